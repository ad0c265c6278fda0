package render

import (
	"strings"
	"testing"

	"assay/internal/report"
)

func TestSummaryFitsEveryLimitAndStaysValid(t *testing.T) {
	r := richReport()
	full := Summary(r, 0)
	if Summary(r, full.Len()) != full {
		t.Error("a summary that fits was shortened")
	}
	for limit := 1; limit < full.Len(); limit += 23 {
		got := Summary(r, limit)
		text := got.String()
		switch {
		case got.Len() > limit:
			t.Fatalf("limit %d gave %d characters", limit, got.Len())
		case limit > 30 && !strings.Contains(text, "verdict: changes"), limit > 200 && !strings.Contains(text, " to fit"):
			t.Fatalf("limit %d lost the verdict or the notice:\n%s", limit, text)
		case strings.Count(text, "<details>") != strings.Count(text, "</details>"), !strings.HasSuffix(toHTML(t, text+"\n\nend"), "<p>end</p>\n"):
			t.Fatalf("limit %d left a block open:\n%s", limit, text)
		case strings.Contains(text, "### Nit") && !strings.Contains(text, "Any signed-in user"),
			strings.Contains(text, "### Concern") && !strings.Contains(text, "Pass the name"):
			t.Fatalf("limit %d cut something more severe first:\n%s", limit, text)
		}
	}
}

func TestSummarySaysHowMuchWasCut(t *testing.T) {
	var findings []report.Finding
	for range 100 {
		for _, severity := range []report.Severity{report.Blocker, report.Nit} {
			findings = append(findings, report.Finding{Severity: severity, Title: "t", Body: strings.Repeat("word ", 200)})
		}
	}
	got := Summary(only(findings...), 65536).String()
	bare := 100 - strings.Count(got, "\n\nword")
	if want := "100 nits left out; " + count(bare, "finding") + " shown by title only"; !strings.Contains(got, want) || len(got) < 64000 {
		t.Errorf("want %q and the room used, got %d bytes:\n%.400s", want, len(got), got)
	}
	if n := strings.Count(got, "### Blocker"); n != 100 {
		t.Errorf("%d blockers are named, want 100", n)
	}
}

func TestLongPathsCannotCrowdOutAFinding(t *testing.T) {
	r := only(report.Finding{Severity: report.Blocker, Title: "t", Body: "the reason"})
	for range 5 {
		r.Coverage = append(r.Coverage, report.Coverage{Path: strings.Repeat("\x01", 4000), Status: report.Skipped, Reason: "binary"})
	}
	if got := Summary(r, 65536).String(); !strings.Contains(got, "the reason") || !strings.Contains(got, "cost left out") {
		t.Errorf("%.400s", got)
	}
}
