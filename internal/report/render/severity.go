package render

import "assay/internal/report"

// severityStyle is how each format shows a severity.
type severityStyle struct {
	colour      colour
	sarif       string
	reviewdog   string
	codeQuality string
}

// styleOf treats an unknown severity as the most serious.
func styleOf(severity report.Severity) severityStyle {
	switch severity {
	case report.Nit:
		return severityStyle{boldCyan, "note", "INFO", "minor"}
	case report.Concern:
		return severityStyle{boldYellow, "warning", "WARNING", "major"}
	default:
		return severityStyle{boldRed, "error", "ERROR", "blocker"}
	}
}
