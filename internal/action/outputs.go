package action

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/trust"
)

// summaryLength keeps a job summary under its 1 MiB, at four bytes to a character.
const summaryLength = 250_000

func (j Job) report(result run.Result, failure error) error {
	verdict, reportFile := "none", ""
	var summary safetext.Markdown
	var err error
	switch {
	case result.Report != nil:
		verdict, summary = string(result.Report.Verdict), render.Summary(result.Report, summaryLength)
		reportFile, err = j.saveReport(result.Report)
		err = errors.Join(err, render.Write(j.Out, render.Text, result.Report, render.Options{}), j.annotate(result.Report))
	case failure != nil:
		verdict = string(report.Incomplete)
		summary = safetext.Paragraph(safetext.Text("Assay could not review this: " + j.Runner.Masker.Mask(failure.Error())))
	case result.Decision.Outcome == trust.Override:
		summary = safetext.Paragraph(safetext.Code(result.Decision.OverriddenBy), safetext.Text(" overrode the check for this commit."))
	}

	outputs := fmt.Sprintf("verdict=%s\nconclusion=%s\nreport=%s\n", verdict, result.Conclusion, reportFile)
	return errors.Join(err, appendTo(j.CI.OutputFile, outputs), appendTo(j.CI.SummaryFile, summary.String()))
}

// saveReport returns the JSON file's name, or none outside a runner.
func (j Job) saveReport(r *report.Report) (string, error) {
	dir, err := j.CI.ReportDir, error(nil)
	switch {
	case dir != "":
		err = os.MkdirAll(dir, 0o700)
	case j.CI.OutputFile != "":
		dir, err = os.MkdirTemp(j.CI.TempDir, "assay-report-")
	default:
		return "", nil
	}
	for name, format := range map[string]render.Format{"report.json": render.JSON, "report.md": render.Markdown, "report.sarif": render.SARIF} {
		var content bytes.Buffer
		err = cmp.Or(err, render.Write(&content, format, r, render.Options{Version: j.Version}))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o600)
		}
	}
	if err != nil {
		return "", fmt.Errorf("save the report: %w", err)
	}
	return filepath.Join(dir, "report.json"), nil
}

func appendTo(name, text string) error {
	if name == "" || text == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.TrimSuffix(text, "\n") + "\n")
	return errors.Join(err, file.Close())
}
