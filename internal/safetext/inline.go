package safetext

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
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
	backticks = regexp.MustCompile("`+")
	blanks    = strings.NewReplacer("\n", " ", "\t", " ")
)

// parseLine finds code spans in one pass. goldmark's inline parser searches the
// rest of the paragraph for each unmatched opener, which is quadratic.
func parseLine(text string) Inline {
	text = blanks.Replace(Reveal(text))
	runs := backticks.FindAllStringIndex(text, -1)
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
var blockOpener = regexp.MustCompile(`^(?:[-+=:/]|[0-9]+[.)](?: |$))`)

var emphasis = strings.NewReplacer("*", `\*`, ">", `\>`)

// markup writes the line as Markdown that opens no block of its own.
func (l Inline) markup() string {
	var quoted []span
	for _, s := range merge(l.spans) {
		quoted = append(quoted, quoteWords(s)...)
	}

	var out strings.Builder
	strong, inWord := false, false
	for _, s := range merge(quoted) {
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
	opener := strings.TrimSuffix(blockOpener.FindString(line), " ")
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
		for len(spans) > 0 && spans[0].code == first.code && spans[0].strong == first.strong {
			text.WriteString(spans[0].text)
			spans = spans[1:]
		}
		first.text = text.String()
		merged = append(merged, first)
	}
	return merged
}
