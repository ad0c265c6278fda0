package recheck

import (
	"cmp"
	"slices"

	"assay/internal/warrant"
)

// RecallDepth is how far downstream a break is flagged.
const RecallDepth = 8

// Recall is a warrant that derives from another. It is flagged, and not rechecked.
type Recall struct {
	WarrantID, Artifact string
	Depth               int
	// Via is the warrant that broke; from [Lineage.Downstream], the one directly upstream.
	Via string
}

// Lineage is the graph of which warrants derive from which.
type Lineage struct {
	supersedes map[string]string
	children   map[string][]*warrant.Warrant
}

// NewLineage builds the graph of those sidecars that hold a warrant.
func NewLineage(sidecars []Sidecar) Lineage {
	l := Lineage{supersedes: map[string]string{}, children: map[string][]*warrant.Warrant{}}
	for _, sidecar := range sidecars {
		w := sidecar.Warrant
		if w == nil {
			continue
		}
		if w.Supersedes != "" {
			l.supersedes[w.ID] = w.Supersedes
		}
		for _, parent := range w.DerivesFrom {
			l.children[parent] = append(l.children[parent], w)
		}
	}
	return l
}

// Downstream lists what derives from the seeds, or from a warrant that one of them
// superseded, the nearest first.
func (l Lineage) Downstream(seeds []string, maxDepth int) (all []Recall) {
	seen, expanded := map[string]bool{}, map[string]bool{}
	for _, id := range seeds {
		seen[id] = true
	}
	frontier := slices.Sorted(slices.Values(seeds))
	for depth := 1; depth <= maxDepth && len(frontier) > 0; depth++ {
		var level []Recall
		for _, via := range frontier {
			for id := via; id != "" && !expanded[id]; id = l.supersedes[id] {
				expanded[id] = true
				for _, child := range l.children[id] {
					if !seen[child.ID] {
						seen[child.ID] = true
						level = append(level, Recall{child.ID, child.Artifact.URI, depth, via})
					}
				}
			}
		}
		slices.SortFunc(level, func(a, b Recall) int { return cmp.Compare(a.WarrantID, b.WarrantID) })
		all, frontier = append(all, level...), frontier[:0]
		for _, recall := range level {
			frontier = append(frontier, recall.WarrantID)
		}
	}
	return all
}

// maxRecalls bounds a list that could otherwise grow with the square of the warrants.
const maxRecalls = 10_000

// recalls lists what lies downstream of each warrant with a new break.
func (r *run) recalls(subjects []*subject) (all []Recall) {
	var broken []string
	var ruling []Sidecar
	for _, s := range subjects {
		if s.ruling.warrant() == nil {
			continue
		}
		ruling = append(ruling, *s.ruling)
		if slices.ContainsFunc(s.candidates, func(c *candidate) bool {
			return c.State == Broken && r.Earlier[c.WarrantID].Claims[c.ID] != Broken
		}) {
			broken = append(broken, s.ruling.Warrant.ID)
		}
	}
	slices.Sort(broken)
	lineage := NewLineage(ruling)
	for _, id := range broken {
		if len(all) >= maxRecalls {
			break
		}
		for _, recall := range lineage.Downstream([]string{id}, RecallDepth) {
			recall.Via = id
			all = append(all, recall)
		}
	}
	return all
}
