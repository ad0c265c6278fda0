package related

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// enclosingShare of the budget goes first to the functions around the hunks.
	enclosingShare = 0.6
	// passageShare is the most that any other passage takes.
	passageShare = 0.15
	// leastBytes is the smallest part of a passage that is worth showing.
	leastBytes = 400
	// headingBytes is about what a snippet's heading costs, besides its path and reason.
	headingBytes = 24
	// leastScore keeps a budget from being filled for its own sake.
	leastScore = 0.01
	// bridgeLines is the widest gap between two snippets that is shown to join them.
	bridgeLines = 3
	maxWhyBytes = 120
)

// selection is the lines chosen so far, each with the passage that it was chosen for.
type selection struct {
	left  int
	owner map[*source]map[int]*passage
	rank  map[*passage]int
}

func fit(passages []*passage, budgetBytes int) []Snippet {
	chosen := selection{left: budgetBytes, owner: map[*source]map[int]*passage{}, rank: map[*passage]int{}}
	size, worth := map[*passage]int{}, map[*passage]float64{}
	var enclosing []*passage
	for _, p := range passages {
		size[p] = p.unshownBytes(p.span, budgetBytes)
		worth[p] = p.score / math.Pow(float64(size[p]+leastBytes), 0.4)
		if p.encloses && p.score >= 1 && size[p] > 0 {
			enclosing = append(enclosing, p)
		}
	}

	// The shortest go first, so that what they leave of their share passes to the longest.
	slices.SortStableFunc(enclosing, func(a, b *passage) int { return size[a] - size[b] })
	kept := int((1 - enclosingShare) * float64(budgetBytes))
	for i, p := range enclosing {
		if chosen.left > kept {
			chosen.take(p, max(leastBytes, (chosen.left-kept)/(len(enclosing)-i)))
		}
	}
	slices.SortStableFunc(passages, func(a, b *passage) int { return cmp.Compare(worth[b], worth[a]) })
	for _, p := range passages {
		if p.score >= leastScore && chosen.left > headingBytes {
			chosen.take(p, max(leastBytes, int(passageShare*float64(budgetBytes))))
		}
	}
	return chosen.snippets()
}

// unshownBytes stops counting once it is past limit.
func (s *source) unshownBytes(at span, limit int) (size int) {
	for line := at.first; line <= at.last && size <= limit; line++ {
		if !s.shown[line] {
			size += len(s.lines[line-1]) + 1
		}
	}
	return size
}

// take chooses a whole passage if it can, and else its first line and those around its focus.
func (c *selection) take(p *passage, allowance int) {
	p.why = strings.ToValidUTF8(p.why[:min(len(p.why), maxWhyBytes)], "")
	heading := headingBytes + len(p.path) + len(p.why)
	allowance = min(allowance, c.left-heading)
	if p.unshownBytes(p.span, 0) == 0 {
		return
	}
	for _, whole := range []span{p.withPreamble(p.span), p.span} {
		if p.unshownBytes(whole, allowance) <= allowance {
			c.left -= heading
			c.add(p, whole)
			c.bridge(p, whole)
			return
		}
	}
	if allowance < leastBytes {
		return
	}

	floor := c.left - heading - allowance
	c.left -= heading
	focus := p.focus
	if !p.encloses {
		// Many scraps are of less use than a few that can be read.
		focus = focus[:min(len(focus), max(1, allowance/(2*leastBytes)))]
	}
	grow := func(line int) bool {
		one := span{line, line}
		if line < p.first || line > p.last {
			return true
		}
		fits := c.left-p.unshownBytes(one, 0) >= floor
		if fits {
			c.add(p, one)
		}
		return fits
	}
	grow(p.first)
	for reach := 0; reach <= p.last-p.first; reach++ {
		for _, line := range focus {
			if !grow(line+reach) || !grow(line-reach) {
				return
			}
		}
	}
}

func (c *selection) add(p *passage, at span) {
	if c.owner[p.source] == nil {
		c.owner[p.source] = map[int]*passage{}
	}
	if _, ranked := c.rank[p]; !ranked {
		c.rank[p] = len(c.rank)
	}
	for line := at.first; line <= at.last; line++ {
		if !p.shown[line] {
			p.shown[line], c.owner[p.source][line] = true, p
			c.left -= len(p.lines[line-1]) + 1
		}
	}
}

// bridge fills a short gap on either side of a passage, which is cheaper than a heading.
func (c *selection) bridge(p *passage, at span) {
	for gap := 1; gap <= bridgeLines; gap++ {
		for _, between := range []span{{at.first - gap, at.first - 1}, {at.last + 1, at.last + gap}} {
			if owner := c.owner[p.source]; owner[between.first-1] != nil && owner[between.last+1] != nil && p.unshownBytes(between, headingBytes) <= min(headingBytes, c.left) {
				c.add(p, between)
			}
		}
	}
}

// snippets joins lines that touch. Each run has the rank and the reason of its best passage.
func (c *selection) snippets() []Snippet {
	type run struct {
		span
		best *passage
	}
	var runs []run
	for s, owner := range c.owner {
		for line := 1; line <= len(s.lines); line++ {
			r := run{span{line, line}, owner[line]}
			for ; owner[line] != nil; line++ {
				if r.last = line; c.rank[owner[line]] < c.rank[r.best] {
					r.best = owner[line]
				}
			}
			if r.best != nil {
				runs = append(runs, r)
			}
		}
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Or(c.rank[a.best]-c.rank[b.best], a.first-b.first) })
	snippets := make([]Snippet, len(runs))
	for i, r := range runs {
		snippets[i] = Snippet{r.best.path, r.first, r.last, strings.Join(r.best.lines[r.first-1:r.last], "\n") + "\n", r.best.why}
	}
	return snippets
}
