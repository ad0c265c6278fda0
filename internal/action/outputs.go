package action

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/trust"
)

// summaryLength keeps a job summary under its 1 MiB, at four bytes to a character.
const summaryLength = 250_000

func (j Job) report(result run.Result, failure error) error {
	others, err := j.showOutputs(result.Outputs)
	verdict, reportFile, review := "none", "", ""
	var summary safetext.Markdown
	switch r := result.Report; {
	case r != nil:
		var saveErr, reviewErr error
		verdict, summary = string(r.Verdict), render.Summary(r, summaryLength-others.Len())
		reportFile, saveErr = j.saveReport(r)
		if r.Denial == "" {
			review, reviewErr = render.LegacyOutput(r)
		}
		err = errors.Join(err, saveErr, reviewErr, render.Write(j.Out, render.Text, r, render.Options{}))
		if j.CI.Forge == config.OnGitHub {
			err = errors.Join(err, j.annotate(r))
		}
	case failure != nil:
		verdict = string(report.Incomplete)
		summary = safetext.Paragraph(safetext.Text("Assay could not review this: " + j.Runner.Masker.Mask(failure.Error())))
	case result.Decision.Outcome == trust.Override:
		summary = safetext.Paragraph(safetext.Code(result.Decision.OverriddenBy), safetext.Text(" overrode the check for this commit."))
	}

	outputs := fmt.Sprintf("verdict=%s\nconclusion=%s\nreport=%s\nreview=%s\n", verdict, result.Conclusion, reportFile, review)
	return errors.Join(err, appendTo(j.CI.OutputFile, outputs), appendTo(j.CI.SummaryFile, safetext.Join(summary, others).String()))
}

// showOutputs logs what the other commands made, and returns it for the summary, of which it may take half.
func (j Job) showOutputs(outputs []run.Output) (summary safetext.Markdown, err error) {
	for _, output := range outputs {
		name := "/" + string(output.Report.Command)
		_, writeErr := fmt.Fprint(j.Out, safetext.Terminal(name+"\n"+strings.TrimSuffix(output.Text, "\n")+"\n\n"))
		err = cmp.Or(err, writeErr)

		body := output.Markdown
		if body.Len() == 0 {
			body = render.Footer(output.Report, summaryLength/10)
		}
		if summary.Len()+body.Len() > summaryLength/2 {
			body = safetext.Trusted("This is too long for the summary. The job's log has it.")
		}
		summary = safetext.Join(summary, safetext.Heading(1, safetext.Code(name)), body)
	}
	return summary, err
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
