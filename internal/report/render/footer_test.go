package render

import (
	"strings"
	"testing"

	"assay/internal/report"
	"assay/internal/slash"
)

func TestAFooterSaysWhatWasLeftOutUsedAndSpent(t *testing.T) {
	r := richReport()
	r.Command = slash.Describe
	for name, got := range map[string]string{"comment": Footer(r, 0).String(), "terminal": FooterText(r)} {
		for _, want := range []string{"timed out", "jobs/job0.go", "lockfile (1 file)", "quote not in the file (1 item)", "store/AGENTS.md", "came from the base", "3 calls"} {
			if !strings.Contains(strings.ToLower(got), strings.ToLower(want)) {
				t.Errorf("the %s's footer lacks %q:\n%s", name, want, got)
			}
		}
		if strings.Contains(got, "verdict") {
			t.Errorf("the %s's footer gives a verdict:\n%s", name, got)
		}
	}
	if got := FooterText(dryRunReport()); !strings.Contains(got, "The shared prefix.") || !strings.Contains(got, "ceiling: ") {
		t.Errorf("a dry run's footer:\n%s", got)
	}
}

func TestAFooterOutOfRoomStillCountsFailuresAndUnreadFiles(t *testing.T) {
	r := richReport()
	for limit := 200; limit < Footer(r, 0).Len()+20; limit += 11 {
		footer := Footer(r, limit)
		got := footer.String()
		named := strings.Contains(got, "timed out") && strings.Contains(got, "(7 files)") && strings.Contains(got, "AGENTS.md")
		if counted := strings.Contains(got, "1 step failed; 7 files unread"); footer.Len() > limit || !named && !counted {
			t.Fatalf("limit %d:\n%s", limit, got)
		}
	}
}

func TestAnotherCommandsJSONKeepsTheCommonFields(t *testing.T) {
	got := written(t, JSON, concluded(report.Report{Command: slash.Labels, Labels: []string{"Tests"}}), Options{})
	for _, want := range []string{`"command": "` + string(slash.Labels), `"findings": []`, `"coverage": []`, `"Tests"`} {
		if !strings.Contains(got, want) || strings.Contains(got, "assessment") {
			t.Errorf("want %s in %s", want, got)
		}
	}
}
