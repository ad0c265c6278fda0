package source

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/check/pyregex"
	"assay/internal/syntax"
)

func parseSymbol(name string) (question, error) {
	return func(ctx context.Context, f file) check.Result {
		if f.language == syntax.Unknown {
			return f.symbolInText(ctx, name)
		}
		outline, err := f.outline(ctx)
		if err != nil {
			return f.unparsed("target_unparseable", err)
		}
		return f.symbol(outline, strings.ReplaceAll(name, "::", "."))
	}, nil
}

func (f file) symbol(outline *syntax.Outline, name string) check.Result {
	found := outline.Find(name)
	for _, d := range found {
		if !d.Doubtful && f.isSymbol(d) {
			return check.Passed(f.at(d.Header))
		}
	}
	if result, isHidden := f.hidden(outline, name); isHidden {
		return result
	}
	switch {
	case len(found) == 0:
		return check.Failed(f.whole(), "symbol_missing")
	case f.language == syntax.Python:
		return check.Failed(f.at(found[0].Header), "symbol_missing (it is assigned, but is no def or class; see const:)")
	default:
		return check.Failed(f.at(found[0].Header), "symbol_missing (it is only declared)")
	}
}

func (f file) isSymbol(d *syntax.Definition) bool {
	if f.language == syntax.Python {
		return slices.Contains([]syntax.Kind{syntax.Function, syntax.Method, syntax.Type}, d.Kind)
	}
	// A prototype is what a header is for, but in a .c file it may have outlived its function.
	return f.language != syntax.C || !d.Declared || strings.EqualFold(path.Ext(f.path), ".h")
}

// hidden gives an ERROR if the name occurs where a definition of it could not be seen.
func (f file) hidden(outline *syntax.Outline, name string) (check.Result, bool) {
	at, isHidden := outline.MayHide(lastName(name))
	return f.unsure(at, "target_unparseable: line %d names %.80s, where a syntax error or a macro may hide a definition", at.Line, name), isHidden
}

func lastName(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

// symbolInText is dorian's rule, for a file in no known language.
func (f file) symbolInText(ctx context.Context, name string) check.Result {
	pattern, err := pyregex.Compile(`\b(def|class)\s+`+regexp.QuoteMeta(name)+`\b`, false)
	if err != nil {
		return check.Errored("bad_program: %v", err)
	}
	return f.search(ctx, pattern, f.text, "symbol_missing")
}
