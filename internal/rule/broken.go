package rule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	gotoken "go/token"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/lazy"
	"assay/internal/lookup"
	"assay/internal/report"
	"assay/internal/syntax"
)

const (
	// A change of at most smallChange source files has even its harmless edits parsed.
	smallChange = 20
	// routineBytes is how much is parsed before only unbalanced edits are.
	routineBytes = 512 << 10
)

var errLargeChange = errors.New("the change is large, and their edits keep brackets and quotes balanced")

// suspicion is how likely an edit is to break its file, judging by the changed lines alone.
type suspicion int

const (
	sameShape suspicion = iota
	newShape
	unbalanced
)

func brokenSyntax(ctx context.Context, v *survey) {
	var edited []*subject
	suspicions := map[*subject]suspicion{}
	for _, s := range v.subjects {
		if language := s.oldLanguage(); language != syntax.Unknown && isFile(s.file.Mode) && language == syntax.LanguageOf(s.path()) && !hasConflict(s) {
			edited, suspicions[s] = append(edited, s), suspect(s, language)
		}
	}
	slices.SortStableFunc(edited, func(a, b *subject) int { return cmp.Compare(suspicions[b], suspicions[a]) })
	for _, s := range edited {
		err := errLargeChange
		affordable := v.bytes < routineBytes && (suspicions[s] == newShape || len(edited) <= smallChange)
		if suspicions[s] == unbalanced || affordable {
			err = checkSyntax(ctx, v, s, suspicions[s] == unbalanced)
		}
		if err != nil {
			v.miss(fmt.Sprintf("%q", s.maskedPath), err)
		}
	}
}

// hasConflict leaves a file to conflict-marker, which names the cause.
func hasConflict(s *subject) (found bool) {
	conflictMarkers(s, func(report.Finding) { found = true })
	return found
}

func suspect(s *subject, language syntax.Language) suspicion {
	var shapes [2][]byte
	var balances [2]balance
	for side, op := range []diff.Op{diff.Remove, diff.Add} {
		for line := range s.lines(op) {
			shapes[side] = appendShape(shapes[side], line.Text)
			balances[side].add(language, line.Text)
		}
	}
	switch {
	case balances[0] != balances[1]:
		return unbalanced
	case !slices.Equal(shapes[0], shapes[1]):
		return newShape
	default:
		return sameShape
	}
}

// appendShape adds a line in which every name and number is the same letter.
func appendShape(shape []byte, line string) []byte {
	for i := range len(line) {
		if !lookup.IsNameByte(line[i]) {
			shape = append(shape, line[i])
		} else if i == 0 || !lookup.IsNameByte(line[i-1]) {
			shape = append(shape, 'a')
		}
	}
	return append(shape, '\n')
}

// balance is what some lines leave open.
type balance struct {
	// depths count each kind of bracket, and Ruby's blocks.
	depths [4]int
	quotes [3]bool
}

var rubyOpener = lazy.Regexp(`(?:^|[=(;]|private|<<)\s*(?:def|class|module|if|unless|while|until|for|case|begin)\b|\bdo\s*(?:\||$)`)

func (b *balance) add(language syntax.Language, line string) {
	for i := range len(line) {
		switch at := strings.IndexByte("([{)]}\"'`", line[i]); {
		case at >= 6:
			b.quotes[at-6] = !b.quotes[at-6]
		case at >= 3:
			b.depths[at-3]--
		case at >= 0:
			b.depths[at]++
		}
	}
	if language == syntax.Ruby {
		if rubyOpener().MatchString(line) {
			b.depths[3]++
		}
		if before, _, found := lookup.Word(line, "end"); found && !strings.HasSuffix(before, ".") {
			b.depths[3]--
		}
	}
}

// The comments and strings of two families of languages, roughly.
var (
	hashProse  = lazy.Regexp(`#.*|(?s:""".*?"""|'''.*?''')|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	slashProse = lazy.Regexp(`//.*|(?s:/\*.*?\*/|""".*?""")|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|\\.`)
)

// soundSpans lists, in order, the outermost nodes of some kinds that hold no syntax error.
func soundSpans(o *syntax.Outline, kinds ...string) (spans []syntax.Span) {
	var visit func(n syntax.Node) bool
	visit = func(n syntax.Node) bool {
		// What the parser had to make up has no text.
		outside, sound := len(spans), !n.Is("ERROR") && n.Text() != ""
		for child := range n.Children() {
			sound = visit(child) && sound
		}
		if sound && n.Is(kinds...) {
			spans = append(spans[:outside], n.Span())
		}
		return sound
	}
	visit(o.Root())
	return spans
}

// withoutLiterals blanks the kinds of quoted text that hashProse and slashProse do not know.
func withoutLiterals(o *syntax.Outline) string {
	var code strings.Builder
	done := 0
	for _, span := range soundSpans(o, "string", "string_literal", "raw_string_literal", "regex", "heredoc_body", "string_array", "symbol_array", "subshell", "character") {
		code.WriteString(o.Text[done:span.Start] + " _")
		done = span.End
	}
	return code.String() + o.Text[done:]
}

// unbalances reports whether an edit changes what a file leaves open, and whether that was nothing.
func unbalances(before, after *syntax.Outline) (changed, wasBalanced bool) {
	was, knownBefore := depthsOf(before)
	is, known := depthsOf(after)
	return knownBefore && known && was != is, was == [4]int{}
}

func depthsOf(o *syntax.Outline) (depths [4]int, known bool) {
	if o.Language == syntax.JavaScript || o.Language == syntax.TypeScript || o.Language == syntax.TSX {
		return scriptDepths(o)
	}
	prose := slashProse
	if o.Language == syntax.Python || o.Language == syntax.Ruby {
		prose = hashProse
	}
	var b balance
	for line := range strings.SplitSeq(prose().ReplaceAllLiteralString(withoutLiterals(o), "_"), "\n") {
		b.add(o.Language, strings.TrimSuffix(line, " _"))
	}
	return b.depths, true
}

// parseForErrors works round the grammars' refusal of a bare "&" in JSX. Wherever
// else one can stand, so can a "|".
func (v *survey) parseForErrors(ctx context.Context, path, text string) (*syntax.Outline, error) {
	o, err := v.parse(ctx, path, text)
	if err == nil && len(o.Errors) > 0 && (o.Language == syntax.JavaScript || o.Language == syntax.TSX) && strings.Contains(text, "&") {
		return v.parse(ctx, path, strings.ReplaceAll(text, "&", "|"))
	}
	return o, err
}

func checkSyntax(ctx context.Context, v *survey, s *subject, isUnbalanced bool) error {
	after, err := v.parseForErrors(ctx, s.path(), s.file.New)
	if err != nil || len(after.Errors) == 0 {
		return err
	}
	before, err := v.parseForErrors(ctx, s.file.OldPath, s.file.Old)
	if err != nil {
		return err
	}
	// A grammar also rejects some valid code, so a blocker needs a second witness.
	changed, wasBalanced := unbalances(before, after)
	line, sure := errorLine(s, after.Errors[0]), isUnbalanced && changed
	likely := sure || after.Language != syntax.C && after.Language != syntax.TypeScript && after.Language != syntax.TSX
	switch {
	case after.Language == syntax.Go:
		line = goErrorLine(after.Text)
		sure = line > 0 && goErrorLine(before.Text) == 0
		likely = sure
	case after.Language == syntax.C && touchesDirective(s):
		return nil
	case len(before.Errors) > 0:
		sure, likely = false, sure && wasBalanced
	}
	if samplePath().MatchString(s.path()) || invalidPath().MatchString(s.path()) {
		sure, likely = false, sure
	}
	f := report.Finding{
		Severity: report.Blocker, Line: line,
		Title: fmt.Sprintf("The file is no longer valid %s", after.Language),
		Body:  "It parsed before this change, and now has a syntax error. The parser stops here; the cause may be in an edit above.",
		Fix:   "Look for a missing or extra bracket, quote or separator in the changed lines.",
	}
	if !sure {
		f.Severity, f.Title = report.Concern, fmt.Sprintf("The file may no longer be valid %s", after.Language)
		f.Body = "The change seems to cause a syntax error, here or in an edit above. It may instead be a sample, a macro, or syntax that is newer than Assay's grammar."
	}
	if likely {
		v.emit(s, f)
	}
	return nil
}

// invalidPath matches source that is often invalid on purpose.
var invalidPath = lazy.Regexp(`(?i)(?:^|/)(?:templates?|tests?/(?:ui|cases))/|\{\{|(?:^|[/_.-])(?:invalid|broken|malformed|syntax[-_]?errors?|(?:compile|parse)[-_]?fail|tmpl|tpl)[/_.-]`)

// touchesDirective reports whether C's preprocessor may be what balances the changed lines.
func touchesDirective(s *subject) bool {
	return slices.ContainsFunc(s.hunks, func(hunk diff.Hunk) bool {
		return slices.ContainsFunc(hunk.Lines, func(line diff.Line) bool {
			return strings.HasPrefix(strings.TrimSpace(line.Text), "#") && !strings.Contains(line.Text, "include") || strings.HasSuffix(line.Text, `\`)
		})
	})
}

// errorLine prefers an edit inside the error, which can span the whole file.
func errorLine(s *subject, span syntax.Span) int {
	for _, hunk := range s.hunks {
		at := 0
		for _, line := range hunk.Lines {
			if at = max(at, line.New); line.Op != diff.Keep && span.Line <= at && at <= span.EndLine {
				return at
			}
		}
	}
	return span.Line
}

// goErrorLine asks Go's own parser, and is 0 for a valid file.
func goErrorLine(text string) int {
	_, err := parser.ParseFile(gotoken.NewFileSet(), "", text, parser.SkipObjectResolution)
	list, failed := errors.AsType[scanner.ErrorList](err)
	if !failed {
		return 0
	}
	// A //line comment changes an error's line, but not its offset.
	return 1 + strings.Count(text[:max(0, min(list[0].Pos.Offset, len(text)-1))], "\n")
}
