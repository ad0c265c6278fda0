package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/syntax"
)

// The reasons for dropping a replacement while its finding stays.
var (
	ErrInexact      = errors.New("only the replacement, which does not apply exactly")
	ErrBreaksSyntax = errors.New("only the replacement, which breaks the file's syntax")
)

// effect is what an edit does to a file's syntax.
type effect int

const (
	untold effect = iota
	parses
	breaks
)

// TryReplacement applies a finding's replacement to a copy of its file, and removes
// one that breaks the syntax.
func (c *Checker) TryReplacement(ctx context.Context, f *report.Finding, file *diff.File) error {
	lines := diff.SplitLines(file.New)
	var with []string
	if *f.Replacement != "" {
		with = strings.Split(*f.Replacement, "\n")
	}
	edited := strings.Join(slices.Concat(lines[:f.Line-1], with, lines[f.EndLine:]), "\n") + "\n"

	var got effect
	if strings.EqualFold(path.Ext(file.Path), ".json") {
		got = effectOnJSON(file.New, edited)
	} else {
		got = c.effectOnCode(ctx, f, file.New, edited, f.Line+len(with)-1)
	}
	switch got {
	case breaks:
		f.Replacement = nil
		return ErrBreaksSyntax
	case parses:
		f.Checked = append(f.Checked, "the replacement applies exactly, and the file then parses")
	default:
		f.Checked = append(f.Checked, "the replacement applies exactly, but its syntax was not checked")
	}
	return nil
}

func effectOnJSON(before, after string) effect {
	valid := func(text string) bool { return json.Valid([]byte(strings.TrimPrefix(text, "\uFEFF"))) }
	switch {
	case valid(after):
		return parses
	case valid(before):
		return breaks
	default:
		return untold
	}
}

// effectOnCode does not blame an edit, which ends at lastLine, for errors that were there before.
func (c *Checker) effectOnCode(ctx context.Context, f *report.Finding, before, after string, lastLine int) effect {
	language := syntax.LanguageOf(f.Path)
	if c.Parser == nil || language == syntax.Unknown {
		return untold
	}
	ctx, done, allowed := c.begin(ctx)
	if !allowed {
		return untold
	}
	defer done()
	is, err := c.Parser.Outline(ctx, language, after)
	switch {
	case errors.Is(err, syntax.ErrNotText):
		return breaks
	case err != nil:
		return untold
	case len(is.Errors) == 0:
		return parses
	}
	was, err := c.Parser.Outline(ctx, language, before)
	if err == nil && (len(is.Errors) > len(was.Errors) || hasErrorAt(is, f.Line, lastLine) && !hasErrorAt(was, f.Line, f.EndLine)) {
		return breaks
	}
	return untold
}

func hasErrorAt(outline *syntax.Outline, first, last int) bool {
	return slices.ContainsFunc(outline.Errors, func(at syntax.Span) bool { return at.Line <= last && at.EndLine >= first })
}
