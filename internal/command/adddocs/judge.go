package adddocs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"assay/internal/command/suggest"
	"assay/internal/diff"
	"assay/internal/lazy"
	"assay/internal/report"
	"assay/internal/syntax"
)

var (
	errAlters       = errors.New("it does more than add lines in one place")
	errActs         = errors.New("it adds a directive, or an example that would be run")
	errUnparsed     = errors.New("the file could not be parsed, so comments could not be told from code")
	errAddsCode     = errors.New("it adds something other than a comment or a docstring")
	errNoDefinition = errors.New("it is not beside a definition")
	errOtherSymbol  = errors.New("it is not about the definition that was asked for")
)

// acting matches the comments that a compiler, a linter or a test runner obeys.
var acting = lazy.Regexp(`(?m)` + strings.Join([]string{
	`//(go:|line |export |extern |nolint|lint:)|/\*line |\+build|\+kubebuilder`,
	`^\s*#\s*(!|if\b)|coding[:=]|frozen_string_literal|#\s*(type|typed|pylint|pyright|mypy|ruff|fmt|rubocop|pragma):`,
	`<reference|@ts-|@jsx|__PURE__|sourceMappingURL|eslint-|prettier-ignore|(istanbul|c8) ignore`,
	`(?i:\b(noqa|nosec|nosonar|nosemgrep|nolint)|gitleaks:allow)`,
	// Java reads an escape, and C a joined line, before it looks for comments.
	`\\u+[0-9a-fA-F]{4}|(\\|\?\?/)\s*$`,
	`^\s*>>>`,
}, "|"))

// rustExample matches a fenced or an indented block, either of which is compiled and run as a test.
var rustExample = lazy.Regexp("(?m)```|~~~|^\\s*(//[/!]|\\*)?\\s*\\n\\s*(//[/!]|\\*)( {4}| ?\\t)")

// judge accepts only documentation.
type judge struct {
	parser *syntax.Parser
	// symbol, if set, is the one definition to document, with its members.
	symbol string
}

func onlyAdds(s report.Suggestion) bool {
	edit := suggest.EditOf(s)
	return len(edit.Removed) == 0 && !allBlank(edit.Added)
}

// accept also names the suggestion after what it documents.
func (j judge) accept(ctx context.Context, s *report.Suggestion, file *diff.File) error {
	if !onlyAdds(*s) {
		return errAlters
	}
	edit, language := suggest.EditOf(*s), syntax.LanguageOf(file.Path)
	if added := strings.Join(edit.Added, "\n"); acting().MatchString(added) || language == syntax.Rust && rustExample().MatchString(added) {
		return errActs
	}
	// The new lines follow this many.
	at := s.Line - 1 + len(edit.Before)
	lines := diff.SplitLines(file.New)
	before, after := j.outline(ctx, language, lines), j.outline(ctx, language, slices.Insert(slices.Clone(lines), at, edit.Added...))
	if before == nil || after == nil || !sureUntil(after, at+len(edit.Added)) {
		return errUnparsed
	}
	code := diff.SplitLines(before.Code())
	if at > 0 && strings.HasSuffix(lines[at-1], `\`) || !addsNoCode(code, diff.SplitLines(after.Code()), at) {
		return errAddsCode
	}

	documented := definitionAt(before, code, at)
	switch {
	case documented == nil:
		return errNoDefinition
	case j.symbol != "" && !strings.Contains("."+documented.Qualified()+".", "."+j.symbol+"."):
		return errOtherSymbol
	}
	s.Title, s.Reason, s.Category, s.Score = "Document `"+documented.Qualified()+"`", "", "", nil
	s.Checked = append(s.Checked, "it adds only a comment or a docstring")
	return nil
}

func (j judge) outline(ctx context.Context, language syntax.Language, lines []string) *syntax.Outline {
	if j.parser == nil {
		return nil
	}
	outline, err := j.parser.Outline(ctx, language, strings.Join(lines, "\n")+"\n")
	if err != nil {
		return nil
	}
	return outline
}

// sureUntil reports whether no syntax error can have confused comments with code in the first lines.
func sureUntil(outline *syntax.Outline, lines int) bool {
	return strings.Count(outline.Text[:outline.CommentsSureUntil], "\n") >= lines
}

// addsNoCode compares two files whose comments have been blanked.
func addsNoCode(before, after []string, at int) bool {
	end := at + len(after) - len(before)
	return allBlank(after[at:end]) && slices.Equal(before, slices.Concat(after[:at], after[end:]))
}

// definitionAt finds the definition that text after the first lines of a file would document.
func definitionAt(outline *syntax.Outline, code []string, lines int) *syntax.Definition {
	next := lines + 1
	for next < len(code) && (allBlank(code[next-1:next]) || outline.Language == syntax.Rust && strings.HasPrefix(strings.TrimSpace(code[next-1]), "#[")) {
		next++
	}
	// A definition comes before those inside it, so a class takes the text below its header.
	for _, d := range outline.Definitions {
		above := d.Span.Line <= next && next <= d.Header.EndLine
		below := outline.Language == syntax.Python && d.Kind != syntax.Variable && d.Header.EndLine == lines
		if above || below {
			return d
		}
	}
	return nil
}

func allBlank(lines []string) bool { return strings.TrimSpace(strings.Join(lines, "")) == "" }
