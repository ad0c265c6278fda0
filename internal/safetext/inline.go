package safetext

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"assay/internal/lazy"
)

// maxInline is the most bytes that one piece of a line keeps.
const maxInline = 4 << 10

// Inline is part of one line of Markdown. It holds text, not markup: escaping
// waits until the whole line is known, so that two harmless pieces cannot meet
// to form a mention or a link.
type Inline struct{ spans []span }

type span struct {
	text         string
	code, strong bool
	// reference marks a number that the forge is meant to link.
	reference bool
}

// Text is untrusted text on one line. Its `code spans` survive, and any word that
// a forge might act on is shown as code.
func Text(text string) Inline {
	return parseLine(Clip(text, maxInline))
}

// Code is untrusted text shown exactly, as a code span.
func Code(text string) Inline {
	if text == "" {
		return Inline{}
	}
	return Inline{[]span{{text: Reveal(lineBreaks.Replace(Clip(text, maxInline))), code: true}}}
}

// Number is a live reference to a pull request that Assay itself opened. apart is for a
// forge that numbers those apart from its issues.
func Number(n int, apart bool) Inline {
	sign := "#"
	if apart {
		sign = "!"
	}
	return Inline{[]span{{text: sign + strconv.Itoa(n), reference: true}}}
}

// Strong sets its parts in bold.
func Strong(parts ...Inline) Inline {
	line := concat(parts)
	for i := range line.spans {
		line.spans[i].strong = true
	}
	return line
}

func concat(parts []Inline) Inline {
	var line Inline
	for _, part := range parts {
		line.spans = append(line.spans, part.spans...)
	}
	return line
}

var (
	backticks = lazy.Regexp("`+")
	blanks    = strings.NewReplacer("\n", " ", "\t", " ")
)

// parseLine finds code spans in one pass. goldmark's inline parser searches the
// rest of the paragraph for each unmatched opener, which is quadratic.
func parseLine(text string) Inline {
	text = blanks.Replace(Reveal(text))
	runs := backticks().FindAllStringIndex(text, -1)
	closer := make([]int, len(runs))
	nextOfLength := map[int]int{}
	for i, run := range slices.Backward(runs) {
		closer[i] = nextOfLength[run[1]-run[0]]
		nextOfLength[run[1]-run[0]] = i
	}

	var line Inline
	add := func(s span) {
		if s.text != "" {
			line.spans = append(line.spans, s)
		}
	}
	done := 0
	for i, run := range runs {
		if run[0] < done || closer[i] == 0 {
			continue
		}
		end := runs[closer[i]]
		add(span{text: text[done:run[0]]})
		add(span{text: unpad(text[run[1]:end[0]]), code: true})
		done = end[1]
	}
	add(span{text: text[done:]})
	return line
}

func padded(code string) bool {
	return strings.HasPrefix(code, " ") && strings.HasSuffix(code, " ") && strings.Trim(code, " ") != ""
}

func unpad(code string) string {
	if padded(code) {
		return code[1 : len(code)-1]
	}
	return code
}

// blockOpener matches the character that would make a line a list item, a rule,
// a heading's underline, a table, a quick action or a workflow command.
var blockOpener = lazy.Regexp(`^(?:[-+=:/]|[0-9]+[.)](?: |$))`)

var emphasis = strings.NewReplacer("*", `\*`, ">", `\>`)

// quoted is the line's spans, with each word that is not plain as code.
func (l Inline) quoted() []span {
	var quoted []span
	spans := merge(l.spans)
	for i, s := range spans {
		if !s.reference {
			quoted = append(quoted, quoteWords(s)...)
			continue
		}
		// Text that touched a reference could change its repository or its number.
		if i > 0 && strings.TrimRight(spans[i-1].text, " (") == spans[i-1].text {
			s.text = " " + s.text
		}
		if i+1 < len(spans) && strings.TrimLeft(spans[i+1].text, " ).,:;") == spans[i+1].text {
			s.text += " "
		}
		quoted = append(quoted, s)
	}
	return merge(quoted)
}

// markup writes the line as Markdown that opens no block of its own.
func (l Inline) markup() string {
	var out strings.Builder
	strong, inWord := false, false
	for _, s := range l.quoted() {
		// A backtick is legal in an e-mail address, so a span that touches the end
		// of a word can be read as part of one.
		if s.code && inWord {
			out.WriteByte(' ')
		}
		inWord = !s.code && endsInWord(s.text, inWord)
		if s.strong != strong {
			out.WriteString("**")
			strong = s.strong
		}
		if s.code {
			out.WriteString(codeSpan(s.text))
		} else {
			out.WriteString(emphasis.Replace(s.text))
		}
	}
	if strong {
		out.WriteString("**")
	}
	return escapeOpener(strings.TrimSpace(out.String()))
}

// endsInWord reports whether text, closing punctuation aside, ends in an ASCII
// letter or digit. If it is all punctuation, the text before it decides.
func endsInWord(text string, before bool) bool {
	text = strings.TrimRight(text, "-'?!=+*./%")
	if text == "" {
		return before
	}
	last := rune(text[len(text)-1])
	return last <= unicode.MaxASCII && (unicode.IsLetter(last) || unicode.IsDigit(last))
}

func escapeOpener(line string) string {
	// Bold markers around nothing but spaces would read as a rule.
	if strings.Trim(line, "* ") == "" {
		return ""
	}
	opener := strings.TrimSuffix(blockOpener().FindString(line), " ")
	if opener == "" {
		return line
	}
	return line[:len(opener)-1] + `\` + line[len(opener)-1:]
}

// merge joins neighbours of the same style. Two code spans side by side would
// otherwise read as one longer run of backticks.
func merge(spans []span) []span {
	var merged []span
	for len(spans) > 0 {
		first := spans[0]
		var text strings.Builder
		text.WriteString(first.text)
		for spans = spans[1:]; len(spans) > 0 && first.joins(spans[0]); spans = spans[1:] {
			text.WriteString(spans[0].text)
		}
		first.text = text.String()
		merged = append(merged, first)
	}
	return merged
}

func (s span) joins(next span) bool {
	return s.code == next.code && s.strong == next.strong && !s.reference && !next.reference
}
