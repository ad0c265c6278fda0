package related

import (
	"context"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/lookup"
	"assay/internal/syntax"
)

const (
	// statementLines is the longest statement that stands in for a function.
	statementLines = 80
	// windowLines is the size of a passage where the syntax gives none.
	windowLines = 24
	// preambleLines is how much of the comment above a definition comes with it.
	preambleLines = 6
)

// source is one file's text. Lines count from 1.
type source struct {
	path  string
	lines []string
	// code is lines without their comments and imports.
	code []string
	// outline is nil where there is no grammar, or the file could not be parsed.
	outline *syntax.Outline
	// function holds the outermost function around each line, and statement the span of any other.
	function  []*syntax.Definition
	statement []span
	// closeness, up to 1, is how likely it is that a name means the same here as in the change.
	closeness float64
	// changed lists the lines that were added, or that follow removed ones.
	changed []int
	// shown marks the lines that the prompt already holds.
	shown    []bool
	passages map[span]*passage
	// known is filled by names.
	known fileNames
}

type span struct{ first, last int }

// admit reports whether there is still room to hold a text, whose cost goes by its lines.
func (f *finder) admit(text string) bool {
	const maxLines = 200_000
	total := f.lines + strings.Count(text, "\n")
	if total > maxLines || len(text) > maxChangedBytes {
		return false
	}
	f.lines = total
	return true
}

func (f *finder) newSource(ctx context.Context, path, text string) *source {
	s := &source{path: path, lines: diff.SplitLines(text), closeness: 1, passages: map[span]*passage{}}
	s.shown, s.function, s.statement = make([]bool, len(s.lines)+2), make([]*syntax.Definition, len(s.lines)+2), make([]span, len(s.lines)+2)
	if len(text) <= f.parseBytes && syntax.LanguageOf(path) != syntax.Unknown {
		f.parseBytes -= len(text)
		// A file that cannot be parsed is still worth its words.
		if outline, err := f.repo.Parse(ctx, path, text); err == nil {
			if code := diff.SplitLines(outline.Code()); len(code) == len(s.lines) {
				s.outline, s.code = outline, code
				s.blankImports()
				s.markFunctions()
				s.markStatements(outline.Root())
				return s
			}
		}
	}
	s.code = slices.Clone(s.lines)
	for i, line := range s.code {
		if lookup.IsComment(strings.TrimSpace(line)) {
			s.code[i] = ""
		}
	}
	return s
}

// blankImports keeps an import from passing for a use.
func (s *source) blankImports() {
	for _, imported := range s.outline.Imports {
		if imported.Line <= len(s.code) {
			s.code[imported.Line-1] = ""
		}
	}
}

func (s *source) markFunctions() {
	holdsOthers := map[*syntax.Definition]bool{}
	for _, d := range s.outline.Definitions {
		holdsOthers[d.Parent] = holdsOthers[d.Parent] || isFunction(d)
	}
	for _, d := range s.outline.Definitions {
		at := s.spanOf(d)
		// A script may keep all its functions in one.
		wrapsModule := holdsOthers[d] && at.last-at.first > max(4*statementLines, len(s.lines)*4/5)
		if isFunction(d) && s.function[at.first] == nil && !wrapsModule {
			for line := at.first; line <= at.last; line++ {
				s.function[line] = d
			}
		}
	}
}

func isFunction(d *syntax.Definition) bool {
	return d.Kind == syntax.Function || d.Kind == syntax.Method || d.Call != nil
}

// markStatements covers what is no named function, such as a table or a callback. A line
// or two says little alone, and is left to a window.
func (s *source) markStatements(node syntax.Node) {
	for child := range node.Children() {
		at := s.clamp(child.Span().Line, child.Span().EndLine)
		switch {
		case at.last-at.first >= statementLines:
			s.markStatements(child)
		case !child.IsComment() && at.last-at.first >= 2 && at.last > s.statement[at.first].last:
			for line := at.first; line <= at.last; line++ {
				s.statement[line] = at
			}
		}
	}
}

func (s *source) clamp(first, last int) span {
	return span{min(max(first, 1), len(s.lines)+1), min(last, len(s.lines))}
}

// around returns the passage that a line is read in.
func (s *source) around(line int) span {
	switch d := s.function[line]; {
	case d != nil:
		return s.spanOf(d)
	case s.statement[line].last > 0:
		return s.statement[line]
	}
	// Windows lie on a grid, so that close lines add up in one passage.
	middle := line - line%(windowLines/2) + windowLines/4
	return s.clamp(middle-windowLines/2, middle+windowLines/2)
}

func (s *source) spanOf(d *syntax.Definition) span { return s.clamp(d.Span.Line, d.Span.EndLine) }

// withPreamble adds a short comment above a passage, which often states its contract.
func (s *source) withPreamble(at span) span {
	first := at.first
	for first > 1 && lookup.IsComment(strings.TrimSpace(s.lines[first-2])) {
		if first--; at.first-first > preambleLines {
			return at
		}
	}
	return span{first, at.last}
}
