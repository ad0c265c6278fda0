package rule

import (
	"fmt"

	"assay/internal/diff"
	"assay/internal/report"
)

func settingsEdits(s *subject, emit func(report.Finding)) {
	if !s.steers {
		return
	}
	f := report.Finding{
		Severity: report.Concern,
		Title:    fmt.Sprintf("A file that steers reviews is %s", s.file.Kind),
		Body:     "This review does not use the new version. Once merged, it changes what later reviews read, are told or let pass.",
		Fix:      "Have a maintainer read this edit as a change of policy.",
	}
	for line := range s.lines(diff.Add) {
		f.Line = line.New
		break
	}
	emit(f)
}
