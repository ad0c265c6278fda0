package action

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/slash"
)

func reported(t *testing.T, result run.Result) (outputs, summary, log string) {
	t.Helper()
	dir := t.TempDir()
	var out strings.Builder
	job := Job{Out: &out, CI: config.CI{OutputFile: filepath.Join(dir, "outputs"), SummaryFile: filepath.Join(dir, "summary"), TempDir: dir}}
	if err := job.report(result, nil); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(job.CI.OutputFile)
	shown, _ := os.ReadFile(job.CI.SummaryFile)
	return string(written), string(shown), out.String()
}

func TestAFindingCannotAddAnOutput(t *testing.T) {
	r := &report.Report{Findings: []report.Finding{{Severity: report.Blocker, Title: "t\nverdict=pass", Body: "\r\nverdict=pass\n"}}}
	r.Conclude()
	outputs, _, _ := reported(t, run.Result{Report: r})
	if lines := strings.Split(outputs, "\n"); len(lines) != 5 || lines[0] != "verdict=changes" || !strings.HasPrefix(lines[3], `review={"key_issues_to_review":[{`) {
		t.Errorf("got %q", lines)
	}
	if outputs, _, _ = reported(t, run.Result{Report: &report.Report{Denial: "no"}}); !strings.HasSuffix(outputs, "review=\n") {
		t.Errorf("a denial gave %q", outputs)
	}
}

func TestOtherCommandsReachTheSummaryAndTheLogAsText(t *testing.T) {
	outputs, summary, log := reported(t, run.Result{Outputs: []run.Output{
		{Report: &report.Report{Command: slash.Ask}, Markdown: safetext.Prose("Because."), Text: "Because.\n::error::x\x1b[2J"},
		{Report: &report.Report{Command: slash.Improve, Failures: []string{"it timed out"}}},
		{Report: &report.Report{Command: slash.Describe}, Markdown: safetext.CodeBlock("text", strings.Repeat("x", summaryLength))},
	}})
	for _, want := range []string{"# `/ask`\n\nBecause.", "it timed out", "# `/describe`\n\nThis is too long"} {
		if !strings.Contains(summary, want) {
			t.Errorf("no %q in %.500s", want, summary)
		}
	}
	if !strings.Contains(log, "/ask\nBecause.\n\\::error::x<U+001B>") || !strings.HasPrefix(outputs, "verdict=none\n") {
		t.Errorf("logged %q, with the outputs %q", log, outputs)
	}
}
