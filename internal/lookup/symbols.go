package lookup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"assay/internal/filekind"
	"assay/internal/syntax"
)

const (
	// maxParsedFiles is how many files one question about a name may parse.
	maxParsedFiles = 40
	maxReferences  = 1000
	maxFileMatches = 100
	maxNameMatches = 100_000
)

// Definition is a name's definition at the head.
type Definition struct {
	Path string
	*syntax.Definition
	// Text is its whole source.
	Text string
}

// Reference is a line at the head that uses a name.
type Reference struct {
	Match
	// Within is the qualified name of the definition around it, if any.
	Within string
	// Parsed means that the name is known to be in code, and not in a comment or a string.
	Parsed bool
}

// Definitions finds a plain or dotted name in the languages that have a grammar, nearest
// the change first. Cut means that some files that may define it were not parsed.
func (r *Repo) Definitions(ctx context.Context, name string) (found []Definition, cut bool, err error) {
	name = dotted(name)
	files, cut, err := r.mentions(ctx, name, func(path string) bool { return syntax.LanguageOf(path) != syntax.Unknown })
	if err != nil {
		return nil, false, err
	}
	var likely, others []mentions
	for _, file := range files {
		if slices.ContainsFunc(file, func(match Match) bool { return MayDefine(match.Text, lastPart(name)) }) {
			likely = append(likely, file)
		} else {
			others = append(others, file)
		}
	}
	for i, file := range append(likely, others...) {
		if i == maxParsedFiles {
			return found, true, nil
		}
		outline, err := r.Outline(ctx, Head, file[0].Path)
		if unparsable(err) {
			cut = true
			continue
		} else if err != nil {
			return nil, false, err
		}
		for _, definition := range outline.Find(name) {
			found = append(found, Definition{file[0].Path, definition, outline.Text[definition.Span.Start:definition.Span.End]})
		}
	}
	return found, cut, nil
}

// References finds the lines of source that use a name's last part, nearest the change
// first. It goes by spelling, not by type. Cut means that there may be more.
func (r *Repo) References(ctx context.Context, name string) (found []Reference, cut bool, err error) {
	files, cut, err := r.mentions(ctx, dotted(name), filekind.IsCode)
	if err != nil {
		return nil, false, err
	}
	for i, file := range files {
		var outline *syntax.Outline
		if i < maxParsedFiles {
			if outline, err = r.Outline(ctx, Head, file[0].Path); err != nil && !unparsable(err) {
				return nil, false, err
			}
		}
		if found = append(found, file.uses(lastPart(dotted(name)), outline)...); len(found) > maxReferences {
			return found[:maxReferences], true, nil
		}
	}
	return found, cut, nil
}

// mentions are the lines of one file that hold a name.
type mentions []Match

func (r *Repo) mentions(ctx context.Context, name string, in func(string) bool) (files []mentions, cut bool, err error) {
	var kept int
	var dropped bool
	cut, err = r.Scan(ctx, Names{Names: []string{lastPart(name)}, In: in}, func(_ string, match Match) {
		last := len(files) - 1
		switch {
		case last < 0 || files[last][0].Path != match.Path:
			files = append(files, mentions{match})
		case len(files[last]) < maxFileMatches && kept < maxNameMatches:
			files[last] = append(files[last], match)
			kept++
		default:
			dropped = true
		}
	})
	near := PlaceOf(r.changed...)
	slices.SortStableFunc(files, func(a, b mentions) int { return near.Distance(a[0].Path) - near.Distance(b[0].Path) })
	return files, cut || dropped, err
}

// uses keeps every line when there is no outline.
func (m mentions) uses(name string, outline *syntax.Outline) (found []Reference) {
	inCode := map[int]bool{}
	if outline != nil {
		for identifier := range outline.Identifiers() {
			if identifier.Name == name && !identifier.Defines {
				inCode[identifier.Line] = true
			}
		}
	}
	for _, match := range m {
		if outline == nil {
			found = append(found, Reference{Match: match})
		} else if inCode[match.Line] {
			use := Reference{Match: match, Parsed: true}
			if around := outline.Enclosing(match.Line); len(around) > 0 {
				use.Within = around[len(around)-1].Qualified()
			}
			found = append(found, use)
		}
	}
	return found
}

// unparsable reports whether err concerns one file alone.
func unparsable(err error) bool {
	return slices.ContainsFunc([]error{ErrBinary, syntax.ErrUnsupported, syntax.ErrNotText, syntax.ErrLimit, syntax.ErrCrashed},
		func(kind error) bool { return errors.Is(err, kind) })
}

func dotted(name string) string {
	return strings.NewReplacer("::", ".", "#", ".", "->", ".").Replace(strings.TrimSuffix(strings.TrimSpace(name), "()"))
}

func lastPart(name string) string {
	return strings.TrimRight(name[strings.LastIndexByte(name, '.')+1:], "?!=")
}
