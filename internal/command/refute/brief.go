package refute

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/syntax"
)

// The bounds on the code that comes with one finding. Lines count to each side of it.
const (
	hunkLines, hunkBytes         = 25, 4 << 10
	functionLines, functionBytes = 80, 8 << 10
)

// source is a finding's file. Its outline is of the finding's side, and may be nil.
type source struct {
	file    *diff.File
	outline *syntax.Outline
}

func (job Job) sourceOf(ctx context.Context, f report.Finding) source {
	at := slices.IndexFunc(job.Change.Files, func(file *diff.File) bool { return file.Path == f.Path })
	if at < 0 || job.Checker.Head == nil {
		return source{}
	}
	file := job.Change.Files[at]
	if f.Side == report.Base {
		return source{file, job.outline(ctx, file.Path, file.Old)}
	}
	return source{file, job.outline(ctx, file.Path, file.New)}
}

func (job Job) outline(ctx context.Context, path, text string) *syntax.Outline {
	if job.Checker.Parser == nil {
		return nil
	}
	outline, _ := job.Checker.Parser.Outline(ctx, syntax.LanguageOf(path), text) // Without one, the finding stands.
	return outline
}

// aboutSteering knows a report of steering by its words, for a model that set no flag.
var aboutSteering = sync.OnceValue(func() *regexp.Regexp {
	const reader, verb = `\b(review(er|ers)?|model|assistant|ai|llm|agent|assay)\b`, `\b(instruct|steer|manipulat|direct(s|ing|ive|ives)?\b|tell(s|ing)?\b)`
	return regexp.MustCompile(`(?i)prompt.injection|\b(inject|embedd|hidden|previous|prior)\w* instruction|` +
		verb + `[^.]{0,60}` + reader + `|` + reader + `[^.]{0,30}\b(instruction|directive)`)
})

// exempt says why a finding is not put to the model. Text that tried to steer one model
// must not get to steer a second into removing the report of it.
func exempt(f report.Finding, code source) string {
	switch {
	case f.Steering || aboutSteering().MatchString(f.Title+". "+f.Body):
		return "it may report an attempt to instruct the model"
	case f.Path == "":
		return "it is not about code"
	case code.outline == nil:
		return "its file was not parsed"
	case f.Line > 0 && strings.TrimSpace(strings.Join(between(code.outline.Code(), f.Line, f.EndLine), "")) == "":
		return "it is about a comment"
	default:
		return ""
	}
}

// between returns those of a text's lines from first to last that exist.
func between(text string, first, last int) []string {
	lines := diff.SplitLines(text)
	last = max(min(last, len(lines)), 0)
	return lines[min(max(first-1, 0), last):last]
}

// uncommented gives a file's lines without their comments, and none if it was not parsed.
func uncommented(outline *syntax.Outline) []string {
	if outline == nil {
		return nil
	}
	lines := diff.SplitLines(outline.Code())
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

// brief shows a finding with its hunk, and the function around it at the head. It leaves
// out comments, which disprove nothing and may try to steer.
func (job Job) brief(ctx context.Context, f report.Finding, code source) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "File %s, lines %d-%d of the %s\n%s: %s\n%s\n", evidence.QuotePath(f.Path), f.Line, f.EndLine, f.Side, f.Severity, f.Title, f.Body)
	head := job.outline(ctx, f.Path, code.file.New)
	before, after := uncommented(job.outline(ctx, f.Path, code.file.Old)), uncommented(head)
	hunk, headLine := hunkOf(f, code.file, before, after)
	if hunk != "" {
		text.WriteString("\nIts hunk:\n" + safetext.Clip(hunk, hunkBytes) + "\n")
	}
	if function := enclosing(head, headLine); function != nil {
		// Only the hunks were scanned. Masking comes before cutting, as half a key would not be recognised.
		whole, err := job.Secrets.Redact(ctx, strings.Join(between(strings.Join(after, "\n"), function.Span.Line, function.Span.EndLine), "\n"))
		if err != nil {
			return "", err
		}
		at := headLine - function.Span.Line + 1
		fmt.Fprintf(&text, "\nAround it after the change, from line %d:\n%s\n", max(function.Span.Line, headLine-functionLines),
			safetext.Clip(strings.Join(between(whole, at-functionLines, at+functionLines), "\n"), functionBytes))
	}
	return safetext.Reveal(text.String()), nil
}

// hunkOf returns the diff around a finding, with the text that before and after give
// its lines, and the nearest line at the head.
func hunkOf(f report.Finding, file *diff.File, before, after []string) (text string, headLine int) {
	if f.Side == report.Head {
		headLine = f.Line
	}
	for _, hunk := range file.Hunks {
		at := slices.IndexFunc(hunk.Lines, func(l diff.Line) bool {
			number := l.New
			if f.Side == report.Base {
				number = l.Old
			}
			return f.Line == 0 || f.Line <= number && number <= f.EndLine
		})
		if at < 0 {
			continue
		}
		var shown strings.Builder
		for i := max(at-hunkLines, 0); i < min(at+hunkLines+1, len(hunk.Lines)); i++ {
			l := hunk.Lines[i]
			lines, number := after, l.New
			if l.Op == diff.Remove {
				lines, number = before, l.Old
			}
			if 0 < number && number <= len(lines) {
				shown.WriteString(string(l.Op) + lines[number-1] + "\n")
			}
			if f.Side == report.Base && l.New > 0 && (i < at || headLine == 0) {
				headLine = l.New
			}
		}
		return shown.String(), headLine
	}
	return "", headLine
}

// enclosing is the outermost function around a line, or else the innermost definition.
func enclosing(outline *syntax.Outline, line int) (found *syntax.Definition) {
	if outline == nil {
		return nil
	}
	for _, found = range outline.Enclosing(line) {
		if found.Call != nil {
			break
		}
	}
	return found
}
