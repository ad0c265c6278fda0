package assess

import (
	"fmt"

	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/report"
)

const securityLabel = "Possible security concern"

func effortLabel(level int) string {
	return fmt.Sprintf("Review effort %d/%d", level, report.MostEffort)
}

// Labels are those of an assessed report. Only a review that read everything takes the security label off.
func Labels(r *report.Report, options config.ReviewOptions) (labels command.Labelling) {
	a := r.Assessment
	if a == nil {
		return labels
	}
	if options.EffortLabel && a.Effort != nil {
		for level := 1; level <= report.MostEffort; level++ {
			if labels.Among = append(labels.Among, effortLabel(level)); level == a.Effort.Level {
				labels.Chosen = append(labels.Chosen, effortLabel(level))
			}
		}
	}
	if s := a.Security; options.SecurityLabel && s != nil && (s.Findings > 0 || s.Whole) {
		if labels.Among = append(labels.Among, securityLabel); s.Findings > 0 {
			labels.Chosen = append(labels.Chosen, securityLabel)
		}
	}
	return labels
}
