package render

import "assay/internal/report"

// severityStyle is how each format shows a severity.
type severityStyle struct {
	colour    colour
	sarif     string
	reviewdog string
}

// styleOf treats an unknown severity as the most serious.
func styleOf(severity report.Severity) severityStyle {
	switch severity {
	case report.Nit:
		return severityStyle{boldCyan, "note", "INFO"}
	case report.Concern:
		return severityStyle{boldYellow, "warning", "WARNING"}
	default:
		return severityStyle{boldRed, "error", "ERROR"}
	}
}
