package evidence

import (
	"context"

	"assay/internal/check"
	"assay/internal/report"
	"assay/internal/syntax"
)

// FindCode finds a quote of whole lines of code at the head. A comment, a part of a
// string, or a file in which code cannot be told from either, is never found.
func (c *Checker) FindCode(ctx context.Context, file, quote string) (at check.Place, found bool) {
	file, err := check.CleanPath(file)
	if err != nil || !c.Visible(file) {
		return at, false
	}
	outline := c.outlineOf(ctx, c.Head, file)
	if outline == nil {
		return at, false
	}
	code := newText(report.Head, numbered(outline.Code()))
	for _, quote := range []string{quote, withoutSigns(quote)} {
		if m, ok := code.find(quote, 0); ok && m.whole {
			at = check.Place{Path: file, Line: m.first + 1, EndLine: m.last + 1}
			return at, !mayBeComment(outline, at) && namesSomething(outline, at)
		}
	}
	return at, false
}

// namesSomething is false of a lone brace, and of the lines inside a long string.
func namesSomething(outline *syntax.Outline, at check.Place) bool {
	for name := range outline.Identifiers() {
		if name.Line >= at.Line {
			return name.Line <= at.EndLine
		}
	}
	return false
}
