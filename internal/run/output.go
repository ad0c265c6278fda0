package run

import (
	"context"

	"assay/internal/command"
	"assay/internal/command/all"
	"assay/internal/publish"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/safetext"
	"assay/internal/slash"
)

// footerRoom is the most that a footer takes of a command's comment.
const footerRoom = 8000

// Output is what a command other than a review made.
type Output struct {
	Report *report.Report
	// Markdown and Text hold all of it. Text has not been made safe.
	Markdown safetext.Markdown
	Text     string

	command command.Command
	view    command.View
}

// perform runs a command other than a review. One that fails still has an output, which says so.
func (r Runner) perform(ctx context.Context, name slash.Name, job command.Job, failure error, notes []string) Output {
	chosen, _ := all.Find(name)
	var made *report.Report
	if failure == nil {
		made, failure = chosen.Run(ctx, job)
	}
	if failure != nil {
		r.outages.note(failure)
		made, job.Change = &report.Report{Subject: job.Subject}, nil
		made.Fail(r.Masker.Mask(failure.Error()))
	}
	for _, note := range notes {
		made.Note(note)
	}
	return outputOf(chosen, made, command.View{Settings: job.Settings, Change: job.Change, Number: job.Request.Number})
}

func outputOf(chosen command.Command, made *report.Report, view command.View) Output {
	made.Command = chosen.Name
	made.Conclude()
	view.Footer = render.Footer(made, footerRoom)
	return Output{
		Report: made, Markdown: chosen.Post(made, view).Comment, Text: chosen.Text(made, view) + render.FooterText(made),
		command: chosen, view: view,
	}
}

// noteWrites tells a dry run's reader what would have been written.
func (result Result) noteWrites(plan publish.Plan) {
	if reports := result.Reports(); len(reports) > 0 {
		for _, write := range plan.Describe() {
			reports[0].Note("would " + write)
		}
	}
	for i, output := range result.Outputs {
		result.Outputs[i] = outputOf(output.command, output.Report, output.view)
	}
}

// Reports lists the review's, if there is one, and then each output's.
func (result Result) Reports() (reports []*report.Report) {
	if result.Report != nil {
		reports = append(reports, result.Report)
	}
	for _, output := range result.Outputs {
		reports = append(reports, output.Report)
	}
	return reports
}
