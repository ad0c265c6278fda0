package source

import (
	"slices"

	"assay/internal/check"
	"assay/internal/syntax"
)

// subject is the sort of definition that a form is about.
type subject struct {
	// missing is the code for a name that has no such definition.
	missing string
	matches func(*syntax.Definition) bool
}

// lookUp lists the definitions of exactly this name. If it lists none, the result says why.
func (f file) lookUp(outline *syntax.Outline, name string, want subject) ([]*syntax.Definition, check.Result) {
	similar := outline.Find(name)
	exact := filter(similar, func(d *syntax.Definition) bool { return d.Qualified() == name })
	found := filter(exact, want.matches)
	if at := slices.IndexFunc(found, func(d *syntax.Definition) bool { return d.Doubtful }); at >= 0 {
		return nil, f.misparsed("target_unparseable", found[at].Header)
	}
	if len(found) > 0 {
		return found, check.Result{}
	}
	if result, isHidden := f.hidden(outline, name); isHidden {
		return nil, result
	}
	if len(exact) > 0 {
		return nil, f.unsure(exact[0].Header, "not_comparable: %.80s is a %s here, of which this form cannot tell", name, exact[0].Kind)
	}
	if similar = filter(similar, want.matches); len(similar) > 0 {
		return nil, check.Failed(f.at(similar[0].Header), "%s: %.80s (the file has %.80s)", want.missing, name, similar[0].Qualified())
	}
	return nil, check.Failed(f.whole(), "%s: %.80s", want.missing, name)
}

func filter(all []*syntax.Definition, keep func(*syntax.Definition) bool) []*syntax.Definition {
	return slices.DeleteFunc(slices.Clone(all), func(d *syntax.Definition) bool { return !keep(d) })
}

// defining leaves out prototypes, unless they are all that there is.
func defining(all []*syntax.Definition) []*syntax.Definition {
	if bodies := filter(all, func(d *syntax.Definition) bool { return !d.Declared }); len(bodies) > 0 {
		return bodies
	}
	return all
}

// maxRivals bounds the definitions of one name that are compared, since each may cost a parse.
const maxRivals = 256

// agreed judges definitions of which any one may be in effect.
func (f file) agreed(rivals []*syntax.Definition, judge func(*syntax.Definition) check.Result) check.Result {
	name := rivals[0].Qualified()
	if len(rivals) > maxRivals {
		return f.unsure(rivals[0].Header, "ambiguous: %.80s is defined over %d times", name, maxRivals)
	}
	first := judge(rivals[0])
	for _, d := range rivals[1:] {
		switch next := judge(d); {
		case first.Status == check.Error:
			return first
		case next.Status == check.Error:
			return next
		case next.Status != first.Status:
			return f.unsure(d.Header, "ambiguous: %.80s is defined differently at lines %d and %d", name, rivals[0].Header.Line, d.Header.Line)
		}
	}
	return first
}

// reassigned is the ERROR for a definition that may not be the last word on its name.
func (f file) reassigned(name string, at syntax.Span) check.Result {
	return f.unsure(at, "reassigned: line %d may change %.80s", at.Line, name)
}

// errorNear finds a syntax error on these lines or the one above, where in C it may have
// taken part of a type or a value with it.
func errorNear(outline *syntax.Outline, span syntax.Span) (syntax.Span, bool) {
	for _, at := range outline.Errors {
		if outline.Language == syntax.C && at.Line <= span.EndLine && at.EndLine >= span.Line-1 {
			return at, true
		}
	}
	return syntax.Span{}, false
}
