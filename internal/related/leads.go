package related

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"assay/internal/diff"
	"assay/internal/filekind"
	"assay/internal/lookup"
	"assay/internal/syntax"
)

// The limits on how much of a change gives leads.
const (
	maxChangedFiles = 60
	maxChangedBytes = 1 << 20
	maxLeadLines    = 4000
	maxLeads        = 150
	// maxFunctionLines is how far from a changed line the rest of its function gives leads.
	maxFunctionLines = 60
)

// How much a name matters, by where it was seen.
const (
	inChangedLine  = 1.0
	inSameFunction = 0.25
	inTest         = 0.25
	// editedLine is for a name that is on both sides of a hunk, and so is not what changed.
	editedLine = 0.6
)

// lead is a name to look up, with how much its definitions and its uses matter.
type lead struct {
	definitions, uses float64
	// member is set when it was seen as a field or a method, and free when seen alone.
	member, free bool
	// why describes a use.
	why string
}

type leads map[string]*lead

func (l leads) add(name string, more lead) {
	if isKeyword(name) || !lookup.IsName(name) {
		return
	}
	known := l[name]
	if known == nil {
		l[name] = &more
		return
	}
	if more.uses > known.uses {
		known.uses, known.why = more.uses, more.why
	}
	known.definitions = max(known.definitions, more.definitions)
	known.member, known.free = known.member || more.member, known.free || more.free
}

// strongest keeps the leads that are worth a search, and returns their names.
func (l leads) strongest() []string {
	names := slices.SortedFunc(maps.Keys(l), func(a, b string) int {
		return cmp.Or(cmp.Compare(l[b].definitions+l[b].uses, l[a].definitions+l[a].uses), len(b)-len(a), cmp.Compare(a, b))
	})
	for _, name := range names[min(len(names), maxLeads):] {
		delete(l, name)
	}
	return names[:len(l)]
}

func (f *finder) readChange(ctx context.Context, files []*diff.File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file *diff.File) bool {
		return file.Content != diff.Text || file.Private != "" || len(file.Hunks) == 0 || file.Mode == diff.Symlink || file.Mode == diff.Submodule ||
			filekind.IsProse(file.Path) || filekind.IsLockfile(file.Path)
	})
	slices.SortStableFunc(files, func(a, b *diff.File) int { return cmp.Compare(importance(b.Path), importance(a.Path)) })
	for _, file := range files[:min(len(files), maxChangedFiles)] {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !f.admit(file.New) || !f.admit(file.Old) {
			continue
		}
		f.origins = append(f.origins, file.Path)
		f.readFile(ctx, file)
	}
	f.near = lookup.PlaceOf(f.origins...)
	return nil
}

func importance(path string) float64 {
	if filekind.IsTest(path) || !filekind.IsCode(path) {
		return inTest
	}
	return 1
}

func (f *finder) readFile(ctx context.Context, file *diff.File) {
	head, weight := f.newSource(ctx, file.Path, file.New), importance(file.Path)
	head.closeness = max(weight, testCloseness)
	f.sources = append(f.sources, head)
	var added, removed []int
	for _, hunk := range file.Hunks {
		at := 1
		for _, line := range hunk.Lines {
			if line.Op == diff.Remove {
				removed = append(removed, line.Old)
			} else if at = line.New; at <= len(head.lines) {
				head.shown[at] = true
			}
			if line.Op == diff.Add {
				added = append(added, at)
			}
			if line.Op != diff.Keep && at <= len(head.lines) {
				head.changed = append(head.changed, at)
			}
		}
	}
	head.changed = slices.Compact(head.changed)

	after, before := leads{}, leads{}
	after.addChanged(head, added)
	if len(removed) > 0 {
		base := f.newSource(ctx, file.Path, file.Old)
		before.addChanged(base, removed)
		f.noteWords(base)
	}
	f.noteWords(head)
	for _, side := range []leads{after, before} {
		for name, found := range side {
			scale := weight
			if after[name] != nil && before[name] != nil {
				scale *= editedLine
			}
			f.leads.add(name, found.scaled(scale))
		}
	}
	f.addEnclosing(head, weight)
}

func (l lead) scaled(by float64) lead {
	l.definitions, l.uses = l.definitions*by, l.uses*by
	return l
}

func (f *finder) noteWords(s *source) {
	note := func(text string) {
		for w := range words(text) {
			f.mentioned[w.name] = true
		}
	}
	for _, line := range s.code {
		note(line)
	}
	if s.outline != nil {
		for _, imported := range s.outline.Imports {
			note(imported.Path + " " + imported.Name)
		}
	}
}

// addChanged takes leads from what some lines use, and from what they are part of.
func (l leads) addChanged(s *source, lines []int) {
	lines = slices.DeleteFunc(lines[:min(len(lines), maxLeadLines)], func(line int) bool { return line > len(s.lines) })
	l.addUsed(s, lines, inChangedLine)
	if s.outline == nil {
		for _, line := range lines {
			l.addGuessedOwner(s, line)
		}
		return
	}
	for _, d := range s.outline.Definitions {
		at, _ := slices.BinarySearch(lines, d.Span.Line)
		if at == len(lines) || lines[at] > d.Span.EndLine || d.Kind == syntax.Module {
			continue
		}
		found := lead{uses: 1, member: true, free: true, why: "uses " + d.Name + ", which changed"}
		switch {
		case lines[at] <= d.Header.EndLine:
			found.uses = 1.5
		case d.Kind == syntax.Type && s.function[lines[at]] != nil:
			found.uses = 0.3
		}
		// Another definition of the name may be what this one overrides, or must agree with.
		found.definitions = found.uses / 3
		l.add(d.Name, found)
	}
}

// addGuessedOwner looks upwards for the line that defines what a changed line is part of.
func (l leads) addGuessedOwner(s *source, line int) {
	for above := line; above >= max(1, line-maxFunctionLines) && filekind.IsCode(s.path); above-- {
		for w := range words(s.code[above-1]) {
			if !isKeyword(w.name) && lookup.MayDefine(s.code[above-1], w.name) {
				l.add(w.name, lead{uses: 1, member: true, free: true, why: "mentions " + w.name + ", which changed"})
				return
			}
		}
	}
}

// addUsed takes leads from the names in some lines.
func (l leads) addUsed(s *source, lines []int, weight float64) {
	names := s.names()
	for _, line := range lines {
		for w := range words(s.code[line-1]) {
			found := lead{definitions: 1, member: w.member || names.fields[w.name], free: !w.member, why: "also uses " + w.name}
			switch shared := w.member || names.fields[w.name]; {
			case s.outline != nil && !names.inCode[w.name], !filekind.IsCode(s.path):
				// A string or a setting may name something, or may just be prose.
				found.definitions, found.uses, found.member = 0.05, 0.05, true
				if isCompound(w.name) {
					found.definitions, found.uses = 0.5, 0.5
				}
			case w.called:
				found.uses, found.member = 0.3, w.member || names.methods[w.name]
			case shared && w.assigned:
				found.uses = 1.5
			case shared:
				found.uses = 0.6
			case isCompound(w.name) || w.name[0] < 'a':
				found.uses = 0.25
			default: // It is most likely a local variable.
				found.definitions, found.uses = 0.2, 0.05
			}
			l.add(w.name, found.scaled(weight))
		}
	}
}

// fileNames sorts a file's names. Fields and methods are those that can be used with no receiver.
type fileNames struct{ inCode, fields, methods map[string]bool }

func (s *source) names() fileNames {
	if s.outline == nil || s.known.inCode != nil {
		return s.known
	}
	s.known = fileNames{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for identifier := range s.outline.Identifiers() {
		s.known.inCode[identifier.Name] = true
	}
	implicit := s.outline.Language == syntax.Java || s.outline.Language == syntax.Ruby
	for _, d := range s.outline.Definitions {
		switch {
		case isFunction(d):
			s.known.methods[d.Name] = implicit
		case d.Kind == syntax.Variable && d.Parent == nil, d.Kind == syntax.Field && implicit:
			s.known.fields[d.Name] = true
		}
	}
	return s.known
}

// addEnclosing offers the function around each changed line, and takes leads from the rest of it.
func (f *finder) addEnclosing(s *source, weight float64) {
	var rest []int
	next := 1
	for _, line := range s.changed[:min(len(s.changed), maxLeadLines)] {
		at, why := s.around(line), "surrounds the change"
		if d := s.function[line]; d != nil {
			why = "the rest of " + d.Qualified()
		} else if s.statement[line].last == 0 {
			at = s.clamp(line-windowLines, line+windowLines)
		}
		p := f.offer(s, at, line, weight, why)
		p.score, p.encloses = weight, true
		for next = max(next, at.first, line-maxFunctionLines); next <= min(at.last, line+maxFunctionLines); next++ {
			rest = append(rest, next)
		}
	}
	f.leads.addUsed(s, rest, weight*inSameFunction)
}
