package action

import (
	"fmt"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

// perLevel is how many annotations of each level a step shows.
const perLevel = 10

var (
	levels         = map[report.Severity]string{report.Blocker: "error", report.Concern: "warning"}
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotate marks the rules' findings in the diff, which even a read-only token can do.
// A model's findings are inline comments, and only where the grant allows those.
func (j Job) annotate(r *report.Report) error {
	var out strings.Builder
	shown := map[string]int{}
	for _, f := range r.Findings {
		level := levels[f.Severity]
		if f.Source == report.FromModel || level == "" || shown[level] == perLevel {
			continue
		}
		shown[level]++
		properties := "title=" + escapeProperty.Replace(safetext.TerminalLine(f.Title))
		if f.Path != "" && f.Side == report.Head {
			if properties += ",file=" + escapeProperty.Replace(safetext.TerminalLine(f.Path)); f.Line > 0 {
				properties += fmt.Sprintf(",line=%d,endLine=%d", f.Line, f.EndLine)
			}
		}
		fmt.Fprintf(&out, "::%s %s::%s\n", level, properties, escapeData.Replace(safetext.Terminal(strings.TrimSpace(f.Body+"\n"+f.Fix))))
	}
	_, err := fmt.Fprint(j.Out, out.String())
	return err
}
