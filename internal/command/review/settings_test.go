package review

import (
	"strings"
	"testing"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/report"
)

func TestProposedSettingsAreTriedEachAsItsOwnKind(t *testing.T) {
	for name, good := range map[string]string{config.RepoFile: "fail_on = \"never\"\n", config.PRAgentFile: "[pr_reviewer]\nextra_instructions = \"x\"\n"} {
		for text, notes := range map[string]int{good: 0, "[broken": 1} {
			r := &report.Report{}
			checkProposedSettings(&diff.Change{Files: []*diff.File{{Path: name, Content: diff.Text, New: text}}}, r)
			if len(r.Notes) != notes || notes > 0 && !strings.Contains(r.Notes[0], name) {
				t.Errorf("%s with %q: %q", name, text, r.Notes)
			}
		}
	}
}
