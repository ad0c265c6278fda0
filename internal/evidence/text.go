package evidence

import (
	"regexp"
	"sort"
	"strings"
	"unicode"

	"assay/internal/diff"
	"assay/internal/lazy"
	"assay/internal/report"
	"assay/internal/safetext"
)

// mostMatches bounds the search for a quote as common as "}".
const mostMatches = 10_000

type line struct {
	number  int
	text    string
	changed bool
}

func numbered(content string) []line {
	texts := diff.SplitLines(content)
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i] = line{number: i + 1, text: text}
	}
	return lines
}

// squeeze is the form in which quotes are compared: as the prompt showed the text,
// without the white space that models so often alter.
func squeeze(text string) string {
	if text = safetext.Reveal(text); strings.Contains(text, shownCR) {
		text = trailingCRs().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

// A line that ends in more than one carriage return keeps one in a hunk, and loses it in a longer text.
const shownCR = "<U+000D>"

var trailingCRs = lazy.Regexp(`(?m)(?:` + regexp.QuoteMeta(shownCR) + `)+$`)

// text is a run of lines that can be searched.
type text struct {
	side     report.Side
	lines    []line
	squeezed string
	// starts holds each line's offset in squeezed, and then its length.
	starts []int
}

func newText(side report.Side, lines []line) *text {
	t := &text{side: side, lines: lines, starts: make([]int, 0, len(lines)+1)}
	var squeezed strings.Builder
	for _, l := range lines {
		t.starts = append(t.starts, squeezed.Len())
		squeezed.WriteString(squeeze(l.text))
	}
	t.starts, t.squeezed = append(t.starts, squeezed.Len()), squeezed.String()
	return t
}

func (t *text) lineAt(offset int) int { return sort.SearchInts(t.starts, offset+1) - 1 }

// find returns the likeliest place for a quote.
func (t *text) find(quote string, near Hint) (best match, found bool) {
	quote = squeeze(quote)
	from := 0
	for range mostMatches {
		at := strings.Index(t.squeezed[from:], quote)
		if at < 0 || quote == "" {
			break
		}
		m := t.matchAt(from+at, from+at+len(quote))
		if !found || m.beats(best, near) {
			best, found = m, true
		}
		from = m.end
	}
	return best, found
}

// fileTexts holds the ways in which a model may have read one file.
type fileTexts struct {
	head, base *text
	// shown has removed and added lines together, as the prompt has them.
	shown *text
	hunks []diff.Line
}

func newFileTexts(file *diff.File) *fileTexts {
	head, base := numbered(file.New), numbered(file.Old)
	var shown []line
	var hunks []diff.Line
	for _, hunk := range file.Hunks {
		for _, l := range hunk.Lines {
			shown, hunks = append(shown, line{text: l.Text, changed: l.Op != diff.Keep}), append(hunks, l)
			if l.Op == diff.Add && l.New <= len(head) {
				head[l.New-1].changed = true
			} else if l.Op == diff.Remove && l.Old <= len(base) {
				base[l.Old-1].changed = true
			}
		}
	}
	return &fileTexts{head: newText(report.Head, head), base: newText(report.Base, base), shown: newText(report.Head, shown), hunks: hunks}
}

// find prefers added lines, then removed ones, then lines that the change left alone.
func (f *fileTexts) find(claim Claim) (match, bool) {
	for _, quote := range []string{claim.Quote, withoutSigns(claim.Quote)} {
		head, inHead := f.head.find(quote, claim.NearLine)
		if inHead && head.changed {
			return head, true
		}
		if base, inBase := f.base.find(quote, claim.NearLine); inBase && base.changed && (!inHead || !head.hinted(claim.NearLine)) {
			return base, true
		}
		if inHead {
			return head, true
		}
		if shown, ok := f.shown.find(quote, 0); ok {
			return f.headLinesOf(shown)
		}
	}
	return match{}, false
}

// headLinesOf maps a quote that mixes removed and added lines to the head's.
func (f *fileTexts) headLinesOf(shown match) (match, bool) {
	first, last := 0, 0
	for _, l := range f.hunks[shown.first : shown.last+1] {
		if l.New > 0 && l.New <= len(f.head.lines) {
			if last = l.New; first == 0 {
				first = l.New
			}
		}
	}
	if first == 0 {
		return match{}, false
	}
	return match{text: f.head, first: first - 1, last: last - 1, whole: true}, true
}

// withoutSigns removes a diff's markers, which models often copy with the code.
func withoutSigns(quote string) string {
	var bare strings.Builder
	for l := range strings.Lines(quote) {
		if l[0] == '+' || l[0] == '-' {
			l = l[1:]
		}
		bare.WriteString(l)
	}
	return bare.String()
}
