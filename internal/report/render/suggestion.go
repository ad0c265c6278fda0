package render

import (
	"assay/internal/report"
	"assay/internal/safetext"
)

// Suggestion is a finding's replacement as a comment on exactly the lines that it replaces.
func Suggestion(f report.Finding) safetext.Markdown {
	block, exact := safetext.Suggestion(*f.Replacement)
	if !exact {
		block = editBlock(f)
	}
	return safetext.Join(safetext.Paragraph(safetext.Strong(safetext.Text(f.Title))), safetext.Prose(f.Body), block, checkedNote(f))
}
