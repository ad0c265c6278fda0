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
	// code is lines without their comments.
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

func (f *finder) newSource(ctx context.Context, path, text string) *source {
	s := &source{path: path, lines: diff.SplitLines(text), closeness: 1, passages: map[span]*passage{}}
	s.shown, s.function, s.statement = make([]bool, len(s.lines)+2), make([]*syntax.Definition, len(s.lines)+2), make([]span, len(s.lines)+2)
	if len(text) <= f.parseBytes && syntax.LanguageOf(path) != syntax.Unknown {
		f.parseBytes -= len(text)
		// A file that cannot be parsed is still worth its words.
		if outline, err := f.repo.Parse(ctx, path, text); err == nil {
			if code := diff.SplitLines(outline.Code()); len(code) == len(s.lines) {
				s.outline, s.code = outline, code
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

func (s *source) markFunctions() {
	for _, d := range s.outline.Definitions {
		if at := s.clamp(d.Span.Line, d.Span.EndLine); isFunction(d) && s.function[at.first] == nil && !wrapsModule(d, len(s.lines)) {
			for line := at.first; line <= at.last; line++ {
				s.function[line] = d
			}
		}
	}
}

func isFunction(d *syntax.Definition) bool {
	return d.Kind == syntax.Function || d.Kind == syntax.Method || d.Call != nil
}

// wrapsModule is true of the one function in which a script keeps all its others.
func wrapsModule(d *syntax.Definition, fileLines int) bool {
	length := d.Span.EndLine - d.Span.Line
	return length > 4*statementLines && length > fileLines*4/5
}

// markStatements covers what is no named function, such as a table or a callback.
func (s *source) markStatements(node syntax.Node) {
	for child := range node.Children() {
		at := s.clamp(child.Span().Line, child.Span().EndLine)
		switch {
		case at.last-at.first >= statementLines:
			s.markStatements(child)
		case !child.IsComment() && at.last > s.statement[at.first].last:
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
	for first > 1 && strings.TrimSpace(s.code[first-2]) == "" && strings.TrimSpace(s.lines[first-2]) != "" {
		if first--; at.first-first > preambleLines {
			return at
		}
	}
	return span{first, at.last}
}
