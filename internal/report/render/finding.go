package render

import (
	"cmp"
	"fmt"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

// ruleID is the finding's rule, or its source when it has none.
func ruleID(f report.Finding) string {
	return cmp.Or(f.Rule, string(f.Source), "finding")
}

func lastLine(f report.Finding) int { return max(f.Line, f.EndLine) }

func covers(f report.Finding, line int) bool {
	return f.Line > 0 && f.Line <= line && line <= lastLine(f)
}

// onHead reports whether the finding's line numbers count in a file as it now is.
func onHead(f report.Finding) bool {
	return f.Path != "" && f.Line > 0 && f.Side != report.Base
}

// place names where a finding is, with its lines.
func place(f report.Finding) string {
	name := cmp.Or(f.Path, f.Where, "the change")
	switch {
	case f.Line <= 0:
		return name
	case f.Path == "":
		return fmt.Sprintf("%s, line %d", name, f.Line)
	case lastLine(f) > f.Line:
		return fmt.Sprintf("%s:%d-%d", name, f.Line, f.EndLine)
	default:
		return fmt.Sprintf("%s:%d", name, f.Line)
	}
}

// sideNote warns that a finding's line numbers are not today's.
func sideNote(f report.Finding) string {
	switch {
	case f.Side != report.Base:
		return ""
	case f.Line > 0:
		return " (removed lines, numbered as in the base)"
	default:
		return " (in the base)"
	}
}

// flagged returns the excerpt's lines that the finding is about.
func flagged(f report.Finding) []string {
	var lines []string
	for _, line := range f.Excerpt {
		if covers(f, line.Number) {
			lines = append(lines, lineText(line))
		}
	}
	return lines
}

// lineText leaves out the carriage return of a CRLF file.
func lineText(line report.ExcerptLine) string {
	return strings.TrimSuffix(line.Text, "\r")
}

// replacementLines returns the lines that would take the finding's place.
func replacementLines(f report.Finding) []string {
	if f.Replacement == nil || *f.Replacement == "" {
		return nil
	}
	lines := strings.Split(*f.Replacement, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
	}
	return lines
}

// hasEdit reports whether the finding has a replacement that changes something.
func hasEdit(f report.Finding) bool {
	if f.Replacement == nil {
		return false
	}
	return *f.Replacement == "" || strings.Join(replacementLines(f), "\n") != strings.Join(flagged(f), "\n")
}

// applicable reports whether another program may offer the replacement as an
// edit. Such text cannot be escaped, so it must be safe as it stands.
func applicable(f report.Finding) bool {
	return onHead(f) && hasEdit(f) && safetext.Verbatim(*f.Replacement)
}

// message is a finding as another program will post it. It names the place, and
// shows the replacement, when the program cannot be given them as data.
func message(f report.Finding) safetext.Markdown {
	blocks := []safetext.Markdown{safetext.Paragraph(safetext.Text(cmp.Or(strings.TrimSpace(f.Title), ruleID(f))))}
	if !onHead(f) {
		blocks = append(blocks, safetext.Paragraph(safetext.Text("In "), safetext.Code(place(f)), safetext.Text(sideNote(f)+".")))
	}
	blocks = append(blocks, safetext.Prose(f.Body), advice(f))
	if hasEdit(f) && !applicable(f) {
		blocks = append(blocks, editBlock(f))
	}
	return safetext.Join(append(blocks, checkedNote(f))...)
}

// Inline is a finding as a comment on its own lines.
func Inline(f report.Finding) safetext.Markdown {
	title := safetext.Paragraph(append(item{safetext.Strong(safetext.Text(capital(string(f.Severity))+": "), safetext.Text(f.Title))}, label(f)...)...)
	if hasEdit(f) {
		return safetext.Join(title, safetext.Prose(f.Body), advice(f), editBlock(f), checkedNote(f))
	}
	return safetext.Join(title, safetext.Prose(f.Body), advice(f), checkedNote(f))
}

func advice(f report.Finding) safetext.Markdown {
	if f.Fix == "" {
		return safetext.Markdown{}
	}
	return safetext.Prose("Fix: " + f.Fix)
}

func editBlock(f report.Finding) safetext.Markdown {
	var lines []string
	for _, line := range flagged(f) {
		lines = append(lines, "-"+line)
	}
	for _, line := range replacementLines(f) {
		lines = append(lines, "+"+line)
	}
	return quoteLines("diff", lines)
}

// quoteLines shows code in a comment, where a minified line has no place.
func quoteLines(language string, lines []string) safetext.Markdown {
	const maxLines, maxColumns = 40, 240

	if len(lines) == 0 {
		return safetext.Markdown{}
	}
	shown, more := first(lines, maxLines)
	var code strings.Builder
	for _, line := range shown {
		code.WriteString(columns.Truncate(line, maxColumns, ellipsis) + "\n")
	}
	if more > 0 {
		code.WriteString(ellipsis + " " + count(more, "more line"))
	}
	return safetext.CodeBlock(language, code.String())
}
