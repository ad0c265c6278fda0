package followup

import (
	"strings"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
)

// multiplier folds the digests of lines into that of a span, so that any span's takes constant time.
const multiplier = 0x9e3779b97f4a7c15

// text is one side of a file, or a message, ready to be searched. Lines count from 1.
type text struct {
	lines []string
	// digests[i] is that of line i+1, and folded[i] that of the first i lines.
	digests, folded []state.Digest
	digest          func(...string) state.Digest
}

func newText(content string, digest func(...string) state.Digest) *text {
	t := &text{lines: diff.SplitLines(content), folded: []state.Digest{0}, digest: digest}
	for i, line := range t.lines {
		t.digests = append(t.digests, digest(squeeze(line)))
		t.folded = append(t.folded, t.folded[i]*multiplier+t.digests[i])
	}
	return t
}

func squeeze(line string) string { return strings.Join(strings.Fields(safetext.Reveal(line)), " ") }

// codeOf returns a function that digests so many lines, from a first.
func (t *text) codeOf(lines int) func(first int) state.Digest {
	shift := state.Digest(1)
	for range lines {
		shift *= multiplier
	}
	return func(first int) state.Digest {
		if first < 1 || first-1+lines > len(t.lines) {
			return 0
		}
		return t.folded[first-1+lines] - t.folded[first-1]*shift
	}
}

// sighting is where a finding's code is, or most likely was.
type sighting struct {
	line int
	// exact is set when the code is there. neighbours counts the lines around it that are, of around.
	exact              bool
	neighbours, around int
}

// score lets code that has moved win over the gap that it left, but lets no twin of
// a line win over the place where that line was rewritten.
func (s sighting) score() int {
	if s.exact {
		return 2*s.neighbours + 5
	}
	return 2 * s.neighbours
}

func (s sighting) familiar() bool { return 2*s.neighbours >= s.around }

// seek finds the place most like a finding's, and of equals the nearest.
func (t *text) seek(f state.Finding) sighting {
	type neighbour struct {
		offset int
		digest state.Digest
	}
	var around []neighbour
	for _, line := range f.Excerpt {
		if text := squeeze(line.Text); text != "" && (line.Number < f.Line || line.Number > f.EndLine) {
			around = append(around, neighbour{line.Number - f.Line, t.digest(text)})
		}
	}
	best, code := sighting{line: 1, around: len(around)}, t.codeOf(f.EndLine-f.Line+1)
	for line := 1; line <= len(t.lines); line++ {
		here := sighting{line: line, exact: f.Code != 0 && code(line) == f.Code, around: len(around)}
		for _, n := range around {
			if i := line - 1 + n.offset; i >= 0 && i < len(t.lines) && t.digests[i] == n.digest {
				here.neighbours++
			}
		}
		if here.score() > best.score() || here.score() == best.score() && distance(line, f.Line) < distance(best.line, f.Line) {
			best = here
		}
	}
	return best
}

func distance(a, b int) int { return max(a-b, b-a) }

// quoted finds the lines that hold a quote, nearest to a line.
func (t *text) quoted(quote string, near int) (first, last int, found bool) {
	wanted := strings.Split(strings.TrimSpace(quote), "\n")
	if wanted[0] == "" || len(wanted) > excerptLines {
		return 0, 0, false
	}
	for i := range wanted {
		wanted[i] = squeeze(wanted[i])
	}
	for start := 0; start+len(wanted) <= len(t.lines); start++ {
		matched := 0
		for matched < len(wanted) && strings.Contains(squeeze(t.lines[start+matched]), wanted[matched]) {
			matched++
		}
		if matched == len(wanted) && (!found || distance(start+1, near) < distance(first, near)) {
			first, last, found = start+1, start+matched, true
		}
	}
	return first, last, found
}

const (
	excerptContext = 2
	excerptLines   = 24
	lineBytes      = 400
)

// excerpt masks before it shortens, and is nil if masking changes the count of lines.
func (t *text) excerpt(first, last int, redact func(string) string) (excerpt []report.ExcerptLine) {
	from := max(first-1-excerptContext, 0)
	to := min(last+excerptContext, from+excerptLines, len(t.lines))
	masked := strings.Split(redact(strings.Join(t.lines[from:to], "\n")), "\n")
	if len(masked) != to-from {
		return nil
	}
	for i, line := range masked {
		excerpt = append(excerpt, report.ExcerptLine{Number: from + i + 1, Text: safetext.Clip(line, lineBytes)})
	}
	return excerpt
}
