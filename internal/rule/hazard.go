package rule

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"assay/internal/diff"
	"assay/internal/report"
)

// hazard is a finding in one version of a workflow.
type hazard struct {
	report.Finding
	// key is the same for the same hazard in the other version, wherever it stands.
	key string
	// exposed marks the worse of two grades. Raising a hazard to it is new, and
	// lowering one from it is not.
	exposed bool
}

// introduced makes a rule of the hazards that the head has and the base lacks.
func introduced(find func(*workflow) []hazard) func(*subject, func(report.Finding)) {
	return func(s *subject, emit func(report.Finding)) {
		if s.after == nil {
			return
		}
		type grade struct {
			key     string
			exposed bool
		}
		old := map[grade]int{}
		if s.before != nil {
			for _, h := range find(s.before) {
				old[grade{h.key, h.exposed}]++
			}
		}
		take := func(g grade) bool {
			if old[g] == 0 {
				return false
			}
			old[g]--
			return true
		}
		reported := map[[3]int]bool{}
		for _, h := range untouchedFirst(s, find(s.after)) {
			if take(grade{h.key, h.exposed}) || take(grade{h.key, true}) {
				continue
			}
			if at := [3]int{h.Line, h.Column, h.Severity.Rank()}; !reported[at] {
				reported[at] = true
				emit(h.Finding)
			}
		}
	}
}

// untouchedFirst orders hazards so that, of two alike, the one on an added line
// is the one left over as new.
func untouchedFirst(s *subject, hazards []hazard) []hazard {
	added := map[int]int{}
	for line := range s.lines(diff.Add) {
		added[line.New] = 1
	}
	slices.SortStableFunc(hazards, func(a, b hazard) int { return added[a.Line] - added[b.Line] })
	return hazards
}

// locator finds pieces of one YAML value in the source, in order.
type locator struct {
	w    *workflow
	line int
	// at and limit bound the source that is left to search.
	at, limit int
	// column is that of the offset counted, which only moves forward.
	column, counted int
}

func (w *workflow) locator(n *yaml.Node) *locator {
	// Indentation makes a value longer in the source, but only by so much.
	const slack, stretch = 512, 16
	line := min(max(n.Line, 1), len(w.lineStarts))
	at := w.lineStarts[line-1]
	return &locator{w: w, line: line, at: at, limit: min(at+slack+stretch*len(n.Value), len(w.source)), column: 1, counted: at}
}

// place points f at the next piece. A piece that escapes or folding have respelt
// is not found, and f then points at the whole of the last line reached.
func (l *locator) place(f *report.Finding, piece string) {
	piece, _, _ = strings.Cut(piece, "\n")
	f.Line = l.line
	found := strings.Index(l.w.source[l.at:l.limit], piece)
	if found < 0 {
		l.at = l.limit
		return
	}
	start := l.at + found
	for l.line < len(l.w.lineStarts) && l.w.lineStarts[l.line] <= start {
		l.column, l.counted = 1, l.w.lineStarts[l.line]
		l.line++
	}
	l.at = start + len(piece)
	column, endColumn := columns(l.w.source[l.counted:], start-l.counted, l.at-l.counted)
	f.Line, f.Column, f.EndColumn = l.line, l.column+column-1, l.column+endColumn-1
	l.column, l.counted = f.EndColumn, l.at
}
