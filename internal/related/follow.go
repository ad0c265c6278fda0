package related

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"assay/internal/filekind"
	"assay/internal/lookup"
	"assay/internal/syntax"
)

const (
	// maxPlaces is how many definitions, and how many uses, of one name are weighed.
	maxPlaces = 300
	maxFocus  = 200
	// A type longer than wholeTypeLines is offered a member at a time.
	wholeTypeLines = 40
	maxMembers     = 20
	// The best furtherPassages give leads of their own, at furtherWeight.
	furtherPassages = 8
	furtherWeight   = 0.4
	furtherSteps    = 3
	wrapperLines    = 8
	neighbourWeight = 0.12
)

// passage is a function, or the like, that may be worth showing.
type passage struct {
	*source
	span
	score float64
	// why is the strongest reason, and strongest is its score.
	why       string
	strongest float64
	// focus lists the lines to keep if it must be trimmed.
	focus []int
	// encloses means that it holds a changed line.
	encloses bool
	// defines means that its strongest reason is a definition, and followed that it has given its leads.
	defines, followed bool
}

// offer adds to a passage's score.
func (f *finder) offer(s *source, at span, focus int, score float64, why string) *passage {
	p := s.passages[at]
	if p == nil {
		p = &passage{source: s, span: at}
		s.passages[at], f.passages = p, append(f.passages, p)
	}
	if p.encloses && !p.shown[focus] {
		return p
	}
	if p.score += score; score > p.strongest && !p.encloses {
		p.why, p.strongest, p.defines = why, score, false
	}
	if score >= p.strongest/2 && len(p.focus) < maxFocus {
		p.focus = append(p.focus, focus)
	}
	return p
}

// place is where a name was found. Definition is nil for a use, and for a guess.
type place struct {
	*source
	line       int
	definition *syntax.Definition
	// fit is how likely it is to be the same thing as the lead.
	fit float64
}

type places map[string][]place

func (p places) add(name string, at place) {
	if len(p[name]) < maxPlaces {
		p[name] = append(p[name], at)
	}
}

// follow shares each lead's weight among the passages that define or use its name.
func (f *finder) follow(wanted leads) {
	definitions, uses := places{}, places{}
	for _, s := range f.sources {
		s.locate(wanted, definitions, uses)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		l := wanted[name]
		var rivals float64
		for _, at := range definitions[name] {
			rivals += at.fit * at.fit
		}
		for _, at := range definitions[name] {
			f.offerDefinition(at, name, l.definitions*at.fit/max(rivals, 0.5))
		}

		rivals = float64(f.spread[name]) / 8
		for _, at := range uses[name] {
			rivals += at.fit
		}
		for _, at := range uses[name] {
			why := l.why
			if filekind.IsTest(at.path) {
				why = "a test that uses " + name
			}
			f.offer(at.source, at.around(at.line), at.line, l.uses*at.fit/math.Pow(max(rivals, 1), 0.7), why)
		}
	}
}

type nameAt struct {
	name string
	line int
}

// locateDefinitions also returns where the leads' names stand in them, which is no use.
func (s *source) locateDefinitions(wanted leads, definitions places) map[nameAt]bool {
	if s.outline == nil {
		return nil
	}
	for _, d := range s.outline.Definitions {
		if l := wanted[d.Name]; l != nil && d.Kind != syntax.Module && d.Span.Line <= len(s.lines) {
			definitions.add(d.Name, place{s, d.Span.Line, d, s.closeness * l.fitsDefinition(d)})
		}
	}
	defined := map[nameAt]bool{}
	for identifier := range s.outline.Identifiers() {
		if identifier.Defines && wanted[identifier.Name] != nil {
			defined[nameAt{identifier.Name, identifier.Line}] = true
		}
	}
	return defined
}

// locate finds the leads' definitions in a file, and their first use in each passage.
func (s *source) locate(wanted leads, definitions, uses places) {
	defined, counted := s.locateDefinitions(wanted, definitions), map[nameAt]bool{}
	for i, text := range s.code {
		for w := range words(text) {
			l, line := wanted[w.name], i+1
			if l == nil || defined[nameAt{w.name, line}] {
				continue
			}
			if s.outline == nil && lookup.MayDefine(text, w.name) {
				definitions.add(w.name, place{s, line, nil, s.closeness})
			} else if key := (nameAt{w.name, s.around(line).first}); !counted[key] && !s.shown[line] && (w.member || l.free || w.assigned) {
				counted[key] = true
				uses.add(w.name, place{s, line, nil, s.closeness})
			}
		}
	}
}

// fitsDefinition is low for a member, when the name was only seen alone.
func (l *lead) fitsDefinition(d *syntax.Definition) float64 {
	if !l.member && d.Scope != "" && d.Kind != syntax.Type && d.Kind != syntax.Constant && (d.Parent == nil || d.Parent.Name != d.Name) {
		return 0.2
	}
	return 1
}

func (f *finder) offerDefinition(at place, name string, score float64) {
	d, why := at.definition, "defines "+name
	switch {
	case d == nil:
		f.offer(at.source, at.clamp(at.line, at.line+windowLines), at.line, score, "may define "+name)
	case d.Kind == syntax.Type && d.Span.EndLine-d.Span.Line > wholeTypeLines:
		f.offer(at.source, at.clamp(at.line, at.line+wholeTypeLines/2), at.line, score/2, why)
		var members float64
		for _, member := range at.outline.Definitions {
			if member.Parent == d && isFunction(member) && members < maxMembers {
				members++
				f.offer(at.source, at.spanOf(member), member.Span.Line, score/(2+members/2), "part of "+name)
			}
		}
	default:
		p := f.offer(at.source, at.spanOf(d), at.line, score, why)
		p.defines = p.defines || p.why == why
	}
}

// furtherLeads goes one step on from the best passages, within the files already read:
// down from a definition to what it calls, and up from a use to what calls that.
func (f *finder) furtherLeads() leads {
	best := slices.DeleteFunc(slices.Clone(f.passages), func(p *passage) bool { return p.encloses || p.followed || filekind.IsTest(p.path) })
	slices.SortStableFunc(best, func(a, b *passage) int { return cmp.Compare(b.score, a.score) })
	further := leads{}
	for _, p := range best[:min(len(best), furtherPassages)] {
		p.followed = true
		weight := furtherWeight * min(p.score, 1)
		if d := p.function[p.first]; d != nil && !p.defines {
			further.add(d.Name, lead{uses: weight, member: true, free: true, why: "uses " + d.Name})
		}
		var lines []int
		for line := p.first; line <= min(p.last, p.first+maxFunctionLines); line++ {
			lines = append(lines, line)
		}
		// A short function only hands its work on, so what it calls matters nearly as much.
		if p.defines && len(lines) <= wrapperLines {
			further.addUsed(p.source, lines, weight*1.5)
		} else {
			further.addUsed(p.source, lines, weight/2)
		}
	}
	for name, l := range further {
		if known := f.leads[name]; known != nil {
			l.definitions, l.uses = max(0, l.definitions-known.definitions), max(0, l.uses-known.uses)
		}
		f.leads.add(name, *l)
	}
	further.strongest()
	return further
}

// addNeighbours offers the rest of each changed file, nearest first, since what is
// written together tends to work together.
func (f *finder) addNeighbours() {
	const halfLife = 100.0
	for _, s := range f.sources {
		for line := 1; line <= len(s.lines) && len(s.changed) > 0; line++ {
			if len(s.code[line-1]) == 0 {
				continue
			}
			at := s.around(line)
			next, _ := slices.BinarySearch(s.changed, line)
			before, after := s.changed[max(next-1, 0)], s.changed[min(next, len(s.changed)-1)]
			gap := min(math.Abs(float64(at.first-before)), math.Abs(float64(after-at.last)))
			if s.function[line] != nil || gap < halfLife {
				// A long function has more that may matter, and one line of imports has little.
				size := min(1, math.Sqrt(float64(at.last-at.first+1)/windowLines))
				f.offer(s, at, line, neighbourWeight*size*importance(s.path)/(1+gap/halfLife), "near the change")
			}
			line = max(line, at.last)
		}
	}
}
