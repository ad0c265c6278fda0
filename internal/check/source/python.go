package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/syntax"
)

// lastDirect walks a dotted name as dorian does: through statements written directly in
// each body, of which the last wins. It returns the whole path, or nil.
func lastDirect(outline *syntax.Outline, name string, isContainer, isTarget func(*syntax.Definition) bool) (path []*syntax.Definition) {
	var parent *syntax.Definition
	parts := strings.Split(name, ".")
	for i, part := range parts {
		fits := isContainer
		if i == len(parts)-1 {
			fits = isTarget
		}
		found := filter(outline.Definitions, func(d *syntax.Definition) bool {
			return d.Name == part && d.Parent == parent && !d.Conditional && fits(d)
		})
		if len(found) == 0 {
			return nil
		}
		parent = found[len(found)-1]
		path = append(path, parent)
	}
	return path
}

func isClass(d *syntax.Definition) bool      { return d.Kind == syntax.Type }
func isDefOrClass(d *syntax.Definition) bool { return d.Call != nil || isClass(d) }

// rebound finds a later statement that may bind anew a name on the path, or change the last.
func rebound(outline *syntax.Outline, path []*syntax.Definition) (syntax.Span, bool) {
	for _, step := range path {
		for _, d := range outline.Definitions {
			if d.Name == step.Name && d.Parent == step.Parent && d.Span.Start > step.Span.Start && !d.Declared {
				return d.Header, true
			}
		}
	}
	return outline.ChangedAt(path[len(path)-1])
}

// notDirect is the result for a name that dorian's walk does not reach. dorian calls it
// missing even when it is defined in a branch.
func (f file) notDirect(outline *syntax.Outline, name string, want subject, asDorian bool) check.Result {
	for _, d := range outline.Find(name) {
		if !asDorian && d.Qualified() == name && !d.Declared && !isClass(d) {
			return f.unsure(d.Header, "not_comparable: %.80s is not plainly defined, but set at line %d", name, d.Header.Line)
		}
	}
	return check.Failed(f.whole(), "%s: %.80s", want.missing, name)
}

func (f file) pythonConst(outline *syntax.Outline, claim constClaim, asDorian bool) check.Result {
	want, wantsLiteral := evaluate(claim.want)
	if asDorian && !wantsLiteral {
		return check.Errored("bad_program: %.80q is not a literal in Python", claim.source)
	}
	if len(outline.Errors) > 0 {
		return f.misparsed("target_unparseable", outline.Errors[0])
	}
	path := lastDirect(outline, claim.name, isClass, func(d *syntax.Definition) bool { return d.Value.Exists() })
	if path == nil {
		return f.notDirect(outline, claim.name, values, asDorian)
	}
	if at, isRebound := rebound(outline, path); isRebound {
		return f.reassigned(claim.name, at)
	}
	d := path[len(path)-1]
	got, isLiteral := evaluate(d.Value)
	switch {
	case wantsLiteral && !isLiteral:
		return f.nonLiteral(d)
	case wantsLiteral && got.equals(want), !wantsLiteral && sameShape(claim.want, d.Value):
		return f.sameValue(d, claim)
	default:
		return f.otherValue(d, claim)
	}
}

func (f file) pythonSignature(ctx context.Context, outline *syntax.Outline, name string, want syntax.Call, asDorian bool) check.Result {
	if len(outline.Errors) > 0 {
		return f.misparsed("target_unparseable", outline.Errors[0])
	}
	path := lastDirect(outline, name, isDefOrClass, isDefOrClass)
	if path == nil || isClass(path[len(path)-1]) {
		return f.notDirect(outline, name, functions, asDorian)
	}
	if at, isRebound := rebound(outline, path); isRebound && !asDorian {
		return f.reassigned(name, at)
	}
	d := path[len(path)-1]
	if want.Async && !d.Call.Async {
		return check.Failed(f.at(d.Header), "signature_mismatch: %.80s: it is not async", name)
	}
	switch difference, err := f.pythonDifference(ctx, want, *d.Call); {
	case err != nil:
		return f.unsure(d.Header, "signature_uncomparable: %.80s: %v", name, err)
	case difference != "":
		return check.Failed(f.at(d.Header), "signature_mismatch: %.80s: %s", name, difference)
	default:
		return passed(f.at(d.Header), "signature ok: %.80s", name)
	}
}

type parameter struct {
	name, kind        string
	annotation, value syntax.Node
}

func pythonParameters(list syntax.Node) (all []parameter) {
	kind := "ordinary"
	for _, n := range list.Parts() {
		next := parameter{kind: kind, annotation: n.Field("type"), value: n.Field("value")}
		if n.Is("typed_parameter", "default_parameter", "typed_default_parameter") {
			n = n.First()
		}
		switch n.Kind() {
		case "positional_separator":
			for i := range all {
				all[i].kind = "positional-only"
			}
			continue
		case "keyword_separator":
			kind = "keyword-only"
			continue
		case "list_splat_pattern":
			n, next.kind, kind = n.First(), "*", "keyword-only"
		case "dictionary_splat_pattern":
			n, next.kind = n.First(), "**"
		}
		next.name = n.Text()
		all = append(all, next)
	}
	return all
}

// pythonDifference words the first difference. It quotes no default, which may be a secret.
func (f file) pythonDifference(ctx context.Context, wantCall, gotCall syntax.Call) (string, error) {
	want, got := pythonParameters(wantCall.Parameters), pythonParameters(gotCall.Parameters)
	if len(want) != len(got) {
		return fmt.Sprintf("it takes %d parameters, not %d", len(got), len(want)), nil
	}
	for i, w := range want {
		g := got[i]
		if w.name != g.name || w.kind != g.kind {
			return fmt.Sprintf("it has %.80s (%s) in place of %.80s (%s)", g.name, g.kind, w.name, w.kind), nil
		}
		if same, err := f.sameAnnotation(ctx, w.annotation, g.annotation); !same {
			return fmt.Sprintf("the annotation of %.80s is not %.80s", w.name, w.annotation.Text()), err
		}
		if w.value.Exists() && !sameShape(w.value, g.value) {
			return fmt.Sprintf("the default of %.80s is not %.80s", w.name, w.value.Text()), nil
		}
	}
	// A result is one node or none.
	wantResult, gotResult := slices.Concat(wantCall.Result, []syntax.Node{{}})[0], slices.Concat(gotCall.Result, []syntax.Node{{}})[0]
	if same, err := f.sameAnnotation(ctx, wantResult, gotResult); !same {
		return fmt.Sprintf("the result is not %.80s", wantResult.Text()), err
	}
	if wantCall.TypeParameters.Exists() && !sameShape(wantCall.TypeParameters, gotCall.TypeParameters) {
		return "the type parameters differ", nil
	}
	return "", nil
}

// sameAnnotation is true if none is wanted. It reads both again as expressions, because
// the grammar gives one annotation different trees with and without brackets.
func (f file) sameAnnotation(ctx context.Context, want, got syntax.Node) (bool, error) {
	if !want.Exists() || !got.Exists() || want.Text() == got.Text() {
		return !want.Exists() || got.Exists(), nil
	}
	wanted, err := f.expression(ctx, "["+want.Text()+"\n]")
	if err != nil {
		return false, err
	}
	found, err := f.expression(ctx, "["+got.Text()+"\n]")
	return err == nil && sameShape(wanted, found), err
}
