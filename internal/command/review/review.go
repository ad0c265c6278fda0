// Package review reads a change with the rules and a model, and returns a report.
// It writes nothing.
package review

import (
	"context"
	"slices"

	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/rule"
)

// These are the package command's.
type (
	Job       = command.Job
	Policy    = command.Policy
	Equipment = command.Equipment
)

// Run reviews a change. A step that fails is recorded in the report; an error means
// that there is no report that could safely be shown.
func Run(ctx context.Context, job Job) (*report.Report, error) {
	r := &report.Report{Subject: job.Subject}
	r.Subject.AddedLines, r.Subject.RemovedLines = job.Change.Count()

	written, err := applyRules(ctx, job, r)
	if err != nil {
		return nil, err
	}
	checkProposedSettings(job.Change, r)
	toRead, err := triage(ctx, job, written, r)
	if err != nil {
		return nil, err
	}

	if job.AlreadyRead != nil {
		toRead = slices.DeleteFunc(toRead, func(file *diff.File) bool {
			read := job.AlreadyRead(file)
			if read {
				job.ReadEarlier++
				cover(r, []*diff.File{file}, report.Reviewed, "read by the rules, and by the model in an earlier run")
			}
			return read
		})
	}

	switch {
	case len(job.Change.Files) == 0:
		r.Note("there is nothing to review: the head does not differ from the base")
	case job.AlreadyRead != nil && len(toRead) == 0:
	case job.Model == nil && job.RulesOnly:
		cover(r, toRead, report.RulesOnly, "no model read it")
		r.Note("no model read the change: " + job.NoModel)
	case job.Model == nil:
		cover(r, toRead, report.Unread, "no model could be asked")
		r.Fail("no model review ran: " + job.NoModel)
	case len(toRead) > 0:
		if err := askModel(ctx, job, written, toRead, r); err != nil {
			return nil, err
		}
	}
	r.Conclude()
	return r, nil
}

// originals maps each masked file to the one that its author wrote, which is
// for deciding, and is never shown.
type originals map[*diff.File]*diff.File

// applyRules also masks the change's credentials, so it comes before every other step.
func applyRules(ctx context.Context, job Job, r *report.Report) (originals, error) {
	scrubbed, err := job.Secrets.Scrub(ctx, job.Change)
	if err != nil {
		return nil, err
	}
	written := make(originals, len(job.Change.Files))
	for i, file := range job.Change.Files {
		written[file] = scrubbed.Written.Files[i]
	}
	repo := job.Settings.Repo
	result, err := rule.Check(ctx, rule.Input{Masked: job.Change, Scrubbed: scrubbed, Waivers: repo.Rules, Steers: repo.Steers, Code: job.Code, Secrets: job.Secrets})
	r.Findings, r.Dropped, r.Failures, r.Notes = result.Findings, result.Waived, result.Failures, append(r.Notes, result.Notes...)
	return written, err
}

func askModel(ctx context.Context, job Job, written originals, files []*diff.File, r *report.Report) error {
	failures := len(r.Failures)
	guides, err := loadGuidance(ctx, job, written, files, r)
	if err != nil {
		return err
	}
	if len(r.Failures) > failures && job.Unfinished != nil {
		job.Unfinished(files)
	}
	if job.Equip != nil {
		job.Equipment, err = job.Equip(ctx)
		clean := cleaner{ctx: ctx, secrets: job.Secrets}
		for _, note := range job.Notes {
			r.Note(clean.text(note, bodyBytes))
		}
		if err != nil {
			cover(r, files, report.Unread, "no model could be asked")
			r.Fail("no model review ran: " + clean.text(err.Error(), bodyBytes))
			return ctx.Err()
		}
	}
	reading := newReading(job, guides, written, byRisk(files, r.Findings), r)
	if job.DryRun {
		reading.preview(ctx)
		return nil
	}
	if job.BeforeSpend != nil {
		if err := job.BeforeSpend(ctx, reading.worstCase()); err != nil {
			return err
		}
	}
	if err := reading.run(ctx); err != nil {
		return err
	}
	return collect(ctx, job, reading.answers(), reading.answered(), r)
}
