package evidence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const (
	excerptContext   = 2
	excerptLines     = 24
	excerptLineBytes = 1000
)

// match is a place that holds a quote.
type match struct {
	text *text
	// start and end are offsets in the squeezed text; first and last index its lines.
	start, end  int
	first, last int
	// whole is set when the quote is all of its lines, and changed when one of them is.
	whole, changed bool
}

func (t *text) matchAt(start, end int) match {
	m := match{text: t, start: start, end: end, first: t.lineAt(start), last: t.lineAt(end - 1)}
	m.whole = t.starts[m.first] == start && t.starts[m.last+1] == end
	m.changed = slices.ContainsFunc(m.lines(), func(l line) bool { return l.changed })
	return m
}

func (m match) lines() []line { return m.text.lines[m.first : m.last+1] }

func (m match) distance(near Hint) int {
	return max(m.text.lines[m.first].number-int(near), int(near)-m.text.lines[m.last].number, 0)
}

func (m match) hinted(near Hint) bool { return near > 0 && m.distance(near) == 0 }

func (m match) beats(other match, near Hint) bool {
	switch {
	case m.changed != other.changed:
		return m.changed
	case m.whole != other.whole:
		return m.whole
	default:
		return m.distance(near) < other.distance(near)
	}
}

// place points a finding at the match.
func (m match) place(f *report.Finding) {
	t := m.text
	first, last := t.lines[m.first], t.lines[m.last]
	f.Side, f.Line, f.EndLine = t.side, first.number, last.number
	// Spelling out a hidden character moves the columns after it.
	if !m.whole && safetext.Reveal(first.text) == first.text && safetext.Reveal(last.text) == last.text {
		f.Column = column(first.text, m.start-t.starts[m.first])
		f.EndColumn = column(last.text, m.end-1-t.starts[m.last]) + 1
	}

	from := max(m.first-excerptContext, 0)
	for _, l := range t.lines[from:min(m.last+excerptContext+1, from+excerptLines, len(t.lines))] {
		f.Excerpt = append(f.Excerpt, report.ExcerptLine{Number: l.number, Text: shorten(l.text)})
	}
}

// shorten cuts between words, since half a credential would not be recognised.
func shorten(text string) string {
	if len(text) <= excerptLineBytes {
		return text
	}
	return text[:strings.LastIndexAny(text[:excerptLineBytes], " \t\"',;(){}")+1] + "…"
}

// column finds the code point that holds an offset in the squeezed line.
func column(text string, offset int) int {
	n := 0
	for _, r := range text {
		n++
		if !unicode.IsSpace(r) {
			if offset -= utf8.RuneLen(r); offset < 0 {
				break
			}
		}
	}
	return n
}

// replacement rewrites the match's whole lines. It is nil unless the quote is exact,
// since an edit made from a near miss would damage the indentation.
func (m match) replacement(claim Claim) *string {
	if claim.Replacement == nil || m.text.side != report.Head {
		return nil
	}
	texts := make([]string, 0, len(m.lines()))
	for _, l := range m.lines() {
		texts = append(texts, l.text)
	}
	present, quote := strings.Join(texts, "\n"), lineText(claim.Quote)
	if strings.Count(present, quote) != 1 {
		return nil
	}
	before, after, _ := strings.Cut(present, quote)
	with := lineText(*claim.Replacement)
	if strings.TrimSpace(before) == "" {
		// The quote left out its indentation; the replacement may not have.
		with = strings.TrimPrefix(with, before)
	}
	edited := before + with + after
	if edited == present || strings.Contains(edited, secret.Placeholder) {
		return nil
	}
	if strings.TrimSpace(edited) == "" {
		edited = ""
	}
	return &edited
}

func lineText(text string) string {
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}
