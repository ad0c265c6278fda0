package render

import (
	"assay/internal/report"
	"assay/internal/safetext"
)

// Footer ends any command's comment, in at most limit characters: what failed, what was
// left out, the guidance, the notes and the spend.
func Footer(r *report.Report, limit int) safetext.Markdown { return safetext.Markdown{} }

// FooterText is the same for a terminal.
func FooterText(r *report.Report) string { return "" }
