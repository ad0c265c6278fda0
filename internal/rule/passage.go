package rule

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"assay/internal/diff"
)

// passage is some lines reduced to their words, so that letter case, comment
// marks, wrapping, styled letters and invisible characters disguise nothing.
type passage struct {
	lines []diff.Line
	// words starts with a space, and has one after each word.
	words string
	// starts holds the offset in words of each line.
	starts []int
	// quotes holds the offsets at which a quotation opens and closes, in turn.
	quotes []int
}

var contractions = strings.NewReplacer("n't", " not", "n’t", " not", "N'T", " not", `\n`, " ")

func newPassage(lines []diff.Line) passage {
	p := passage{lines: lines, starts: make([]int, len(lines))}
	words := []byte{' '}
	for i, line := range lines {
		p.starts[i] = len(words)
		text := norm.NFKD.String(line.Text)
		if strings.ContainsAny(text, `'’\`) {
			text = contractions.Replace(text)
		}
		words = p.appendLine(words, text)
	}
	p.words = string(words)
	return p
}

func (p *passage) appendLine(words []byte, text string) []byte {
	var quote rune
	for _, r := range text + " " {
		inWord := words[len(words)-1] != ' '
		switch {
		case 'a' <= r && r <= 'z':
			words = append(words, byte(r))
			continue
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			words = utf8.AppendRune(words, unicode.ToLower(r))
			continue
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Mn):
			continue
		case inWord:
			words = append(words, ' ')
		}
		if r == '“' || r == '”' {
			r = '"'
		}
		if r == quote {
			quote, p.quotes = 0, append(p.quotes, len(words))
		} else if quote == 0 && (r == '"' || r == '`' || r == '\'' && !inWord) {
			quote, p.quotes = r, append(p.quotes, len(words))
		}
	}
	if quote != 0 {
		p.quotes = append(p.quotes, len(words))
	}
	return words
}

// isQuoted reports whether the word at an offset is in quotation marks.
func (p passage) isQuoted(at int) bool {
	passed, _ := slices.BinarySearch(p.quotes, at+1)
	return passed%2 == 1
}

// linesOf returns the lines that hold words[start:end].
func (p passage) linesOf(start, end int) []diff.Line {
	first, _ := slices.BinarySearch(p.starts, start+1)
	last, _ := slices.BinarySearch(p.starts, end)
	return p.lines[first-1 : last]
}
