package source

import (
	"context"
	"errors"
	"slices"

	"assay/internal/check"
	"assay/internal/syntax"
)

var values = subject{"const_missing", func(d *syntax.Definition) bool {
	return d.Call == nil && slices.Contains([]syntax.Kind{syntax.Constant, syntax.Variable, syntax.Field, syntax.Macro}, d.Kind)
}}

// constClaim says that a name has a value.
type constClaim struct {
	name, source string
	want         syntax.Node
}

// parseConst reads py-const if asDorian is set, and const otherwise.
func parseConst(operand string, asDorian bool) (question, error) {
	name, source, err := splitName(operand, "VALUE")
	if err == nil && source == "" {
		err = errors.New("want FILE::NAME::VALUE")
	}
	return func(ctx context.Context, f file) check.Result {
		if asDorian {
			f.language = syntax.Python
		}
		want, err := f.expression(ctx, source)
		if err != nil {
			return f.badProbe(err, "a value", source)
		}
		claim := constClaim{name, source, want}
		outline, err := f.outline(ctx)
		switch {
		case err != nil:
			return f.unparsed("target_unparseable", err)
		case f.language == syntax.Python:
			return f.pythonConst(outline, claim, asDorian)
		default:
			return f.constant(ctx, outline, claim)
		}
	}, err
}

// expression parses a value on its own.
func (f file) expression(ctx context.Context, source string) (syntax.Node, error) {
	assignment := probeName + " = " + source + "\n"
	switch f.language {
	case syntax.Go:
		assignment = "package p\nvar " + assignment
	case syntax.Python:
		assignment = probeName + " = (" + source + "\n)\n"
	case syntax.Java:
		assignment = "class C { int " + assignment + "; }\n"
	case syntax.Rust:
		assignment = "const " + probeName + ": T = " + source + "\n;\n"
	case syntax.C:
		assignment = "int " + assignment + ";\n"
	case syntax.Ruby:
	default:
		assignment = "const " + assignment
	}
	d, err := f.probe(ctx, assignment)
	if err != nil {
		return syntax.Node{}, err
	} else if !d.Value.Exists() {
		return syntax.Node{}, errNoReading
	}
	return d.Value, nil
}

func (f file) constant(ctx context.Context, outline *syntax.Outline, claim constClaim) check.Result {
	found, result := f.lookUp(outline, claim.name, values)
	if found == nil {
		return result
	}
	found = defining(found)
	// A constant that the compiler guards cannot be changed by anything hidden.
	isFinal := found[0].Kind == syntax.Constant && slices.Contains([]syntax.Language{syntax.Go, syntax.Rust, syntax.C}, f.language) ||
		found[0].Kind == syntax.Macro
	if hidden, isHidden := f.hidden(outline, claim.name); isHidden && !isFinal {
		return hidden
	}
	return f.agreed(found, func(d *syntax.Definition) check.Result {
		if at, isNear := errorNear(outline, d.Header); isNear && d.Kind != syntax.Macro {
			return f.misparsed("target_unparseable", at)
		}
		if at, isChanged := outline.ChangedAt(d); isChanged {
			return f.reassigned(claim.name, at)
		}
		return f.compareValue(ctx, d, claim)
	})
}

func (f file) compareValue(ctx context.Context, d *syntax.Definition, claim constClaim) check.Result {
	value := d.Value
	if d.Kind == syntax.Macro && value.Exists() {
		var err error
		if value, err = f.expression(ctx, value.Text()); err != nil && !errors.Is(err, errNoReading) {
			return f.unparsed("target_unparseable", err)
		}
	}
	want, got := f.valueTokens(claim.want), f.valueTokens(value)
	switch {
	case !value.Exists() || hasTextElsewhere(value):
		return f.nonLiteral(d)
	case slices.Equal(want, got):
		return f.sameValue(d, claim)
	case isLiteral(want) && !isLiteral(got):
		// "15 * 2" may well be 30.
		return f.nonLiteral(d)
	default:
		return f.otherValue(d, claim)
	}
}

// hasTextElsewhere finds a Ruby heredoc, whose text follows its statement.
func hasTextElsewhere(n syntax.Node) bool {
	return n.Is("heredoc_beginning") || slices.ContainsFunc(n.Parts(), hasTextElsewhere)
}

func (f file) nonLiteral(d *syntax.Definition) check.Result {
	return f.unsure(d.Span, "non_literal: the value of %.80s is not written out", d.Qualified())
}

func (f file) sameValue(d *syntax.Definition, claim constClaim) check.Result {
	return passed(f.at(d.Header), "const ok: %.80s == %s", claim.name, shown(claim.source))
}

func (f file) otherValue(d *syntax.Definition, claim constClaim) check.Result {
	return check.Failed(f.at(d.Header), "const_value_mismatch: %.80s != %s", claim.name, shown(claim.source))
}

// shown never cuts a value, since part of a credential would not be recognised and masked.
func shown(value string) string {
	if len(value) > 80 {
		return "the claimed value"
	}
	return value
}
