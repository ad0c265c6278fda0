package render

import (
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/safetext"
)

// mostLinesAbove is how far a block that counts lines may reach. A forge would cut it short, and so replace others.
const mostLinesAbove = 100

// Suggestion is a finding's replacement as a comment on the lines that it replaces. Where it
// could not be committed exactly, it is shown as a diff.
func Suggestion(f report.Finding, style forge.Suggestions) safetext.Markdown {
	above := 0
	if style == forge.ByOffset {
		above = f.EndLine - f.Line
	}
	block, exact := safetext.Suggestion(*f.Replacement, above)
	if !exact || style == forge.NoSuggestions || above > mostLinesAbove {
		block = editBlock(f)
	}
	return safetext.Join(safetext.Paragraph(safetext.Strong(safetext.Text(f.Title))), safetext.Prose(f.Body), block, checkedNote(f))
}
