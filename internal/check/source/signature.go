package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/syntax"
)

var functions = subject{"function_missing", func(d *syntax.Definition) bool { return d.Call != nil }}

// parseSignature reads py-signature if asDorian is set, and signature otherwise.
func parseSignature(operand string, asDorian bool) (question, error) {
	name, spec, err := splitName(operand, "PARAMETERS")
	return func(ctx context.Context, f file) check.Result {
		if asDorian {
			f.language = syntax.Python
		}
		want, err := f.readSignature(ctx, spec)
		if err != nil {
			return f.badProbe(err, `a signature such as "(PARAMETERS) -> RESULT"`, spec)
		}
		outline, err := f.outline(ctx)
		switch {
		case err != nil:
			return f.unparsed("target_unparseable", err)
		case f.language == syntax.Python:
			return f.pythonSignature(ctx, outline, name, want, asDorian)
		default:
			return f.signature(outline, name, want)
		}
	}, err
}

// readSignature takes "(PARAMETERS) REST" as the language writes it, and dorian's
// "PARAMETERS -> RESULT". An arrow may also belong to a parameter, so each reading is tried.
func (f file) readSignature(ctx context.Context, spec string) (syntax.Call, error) {
	isAsync := spec == "async" || strings.HasPrefix(spec, "async ") || strings.HasPrefix(spec, "async(")
	if isAsync {
		spec = strings.TrimSpace(strings.TrimPrefix(spec, "async"))
	}
	type reading struct{ head, result string }
	readings := []reading{{spec, ""}}
	if at := strings.LastIndex(spec, "->"); at >= 0 && at+len("->") < len(spec) {
		readings = append(readings, reading{strings.TrimSpace(spec[:at]), spec[at+len("->"):]})
	}
	for _, r := range readings {
		heads := []string{r.head, "(" + r.head + "\n)"}
		if f.language == syntax.Go {
			// A newline there would need a comma before it.
			heads[1] = "(" + r.head + ")"
		}
		if !strings.HasPrefix(r.head, "(") && !strings.HasPrefix(r.head, "<") && !strings.HasPrefix(r.head, "[") {
			heads = heads[1:]
		}
		for _, head := range heads {
			d, err := f.probe(ctx, functionAround(f.language, head, r.result))
			if err != nil && !errors.Is(err, errNoReading) {
				return syntax.Call{}, err
			} else if err != nil || d.Call == nil {
				continue
			}
			want := *d.Call
			if want.Async = isAsync; r.result == "" && (f.language == syntax.Java || f.language == syntax.C) {
				want.Result = nil
			}
			return want, nil
		}
	}
	return syntax.Call{}, errNoReading
}

// functionAround writes a file that defines one function with this header.
func functionAround(language syntax.Language, head, result string) string {
	after := func(separator string) string {
		if result == "" {
			return probeName + head
		}
		return probeName + head + separator + result
	}
	switch language {
	case syntax.Go:
		return "package p\nfunc " + after(" ") + " {}\n"
	case syntax.Python:
		return "def " + after(" -> ") + ": pass\n"
	case syntax.Rust:
		return "fn " + after(" -> ") + " {}\n"
	case syntax.Ruby:
		return "def " + after(" -> ->") + "\nend\n"
	case syntax.Java:
		generics, _, _ := strings.Cut(head, "(")
		return fmt.Sprintf("class C { %s %s %s%s {} }\n", generics, cmp.Or(result, "void"), probeName, head[len(generics):])
	case syntax.C:
		return fmt.Sprintf("%s %s%s {}\n", cmp.Or(result, "void"), probeName, head)
	default:
		return "function " + after(": ") + " {}\n"
	}
}

func (f file) signature(outline *syntax.Outline, name string, want syntax.Call) check.Result {
	found, result := f.lookUp(outline, name, functions)
	if found == nil {
		return result
	}
	judge := func(d *syntax.Definition) check.Result {
		if at, isNear := errorNear(outline, d.Header); isNear && want.Result != nil {
			return f.misparsed("target_unparseable", at)
		}
		if at, isChanged := outline.ChangedAt(d); isChanged {
			return f.reassigned(name, at)
		}
		if part := f.differingPart(want, *d.Call); part != "" {
			return check.Failed(f.at(d.Header), "signature_mismatch: %.80s: %s", name, part)
		}
		return passed(f.at(d.Header), "signature ok: %.80s", name)
	}

	hasOverloads := slices.Contains([]syntax.Language{syntax.Java, syntax.TypeScript, syntax.TSX, syntax.Rust}, f.language)
	if hasOverloads && len(found) <= maxRivals {
		for _, d := range found {
			if result := judge(d); result.Status == check.Pass && !isConditional(d) {
				return result
			}
		}
	} else {
		found = defining(found)
	}
	result = f.agreed(found, judge)
	// What is hidden may be the overload that matches, or a later definition that does not.
	isFinal := f.language == syntax.C || f.language == syntax.Go || f.language == syntax.Rust && result.Status == check.Pass
	if hidden, isHidden := f.hidden(outline, name); isHidden && !isFinal {
		return hidden
	}
	return result
}

func isConditional(d *syntax.Definition) bool {
	for ; d != nil; d = d.Parent {
		if d.Conditional {
			return true
		}
	}
	return false
}

// differingPart always compares the parameters, and the rest only where the claim states it.
func (f file) differingPart(want, got syntax.Call) string {
	differ := func(want, got []string) bool { return !slices.Equal(want, got) }
	switch {
	case want.Async && !got.Async:
		return "it is not async"
	case differ(f.parameterTokens(want), f.parameterTokens(got)):
		return "the parameters differ"
	case want.TypeParameters.Exists() && differ(f.tokens(want.TypeParameters), f.tokens(got.TypeParameters)):
		return "the type parameters differ"
	case want.Result != nil && differ(f.tokens(want.Result...), f.tokens(got.Result...)):
		return "the result differs"
	case want.Clause.Exists() && differ(f.tokens(want.Clause), f.tokens(got.Clause)):
		return "the clause after the parameters differs"
	default:
		return ""
	}
}

// parameterTokens leaves out the brackets, which Ruby and arrow functions may lack.
func (f file) parameterTokens(call syntax.Call) []string {
	tokens := f.tokens(call.Parameters)
	if len(tokens) >= 2 && tokens[0] == "(" {
		return tokens[1 : len(tokens)-1]
	}
	return tokens
}

func passed(at check.Place, format string, args ...any) check.Result {
	result := check.Passed(at)
	result.Detail = fmt.Sprintf(format, args...)
	return result
}
