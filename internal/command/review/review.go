// Package review reads a change with the rules and a model, and returns a report.
// It writes nothing.
package review

import (
	"context"
	"slices"

	"assay/internal/background"
	"assay/internal/budget"
	"assay/internal/check"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/lookup"
	"assay/internal/model"
	"assay/internal/report"
	"assay/internal/rule"
	"assay/internal/secret"
	"assay/internal/syntax"
)

// Policy is a commit that the change's author does not control.
type Policy interface {
	config.Files
	// Prefetch readies files that are about to be read.
	Prefetch(ctx context.Context, paths []string) error
	// Marked returns those of paths to which the commit gives a git attribute.
	Marked(ctx context.Context, attribute string, paths []string) (map[string]bool, error)
}

// Job is everything that one review needs.
type Job struct {
	// Change is masked in place, its paths too.
	Change   *diff.Change
	Subject  report.Subject
	Policy   Policy
	Settings config.Settings
	Secrets  *secret.Scanner
	// Model is nil when only the rules run, and NoModel then says why. That is a
	// failure unless the host meant it.
	Model     *model.Client
	NoModel   string
	RulesOnly bool
	// BeforeSpend is told the worst case before the first call, and can stop it. It may be nil.
	BeforeSpend func(ctx context.Context, worst budget.Ceiling) error
	// Deep adds tools and a second look at each finding. Degraded is a deep review that the
	// gate holds to one pass; it keeps its context.
	Deep, Degraded bool
	// Code searches the two commits.
	Code *lookup.Repo
	// Equip is called once it is certain that a model will be asked. It may be nil.
	Equip func(ctx context.Context) (Equipment, error)
	Equipment
	// Stronger and Second are other readers, which share Model's budget. Either may be nil.
	Stronger, Second *model.Client
	// Checkers execute nothing, and Head is the code that they read. Parser outlines it.
	Checkers   check.Set
	Head, Base *check.Snapshot
	Parser     *syntax.Parser
	// AlreadyRead reports whether an earlier run's model read a file's diff as it now is.
	// It is asked once for each file that a model should read, and may be nil.
	AlreadyRead func(*diff.File) bool
	// Unfinished is told of files that may count as reviewed though a step of their reading
	// failed, so that a later run can read them again. It may be nil.
	Unfinished func([]*diff.File)
	// DryRun plans the model's calls and makes none.
	DryRun bool
	// Progress is told how many of the calls known so far have ended. It may be nil.
	Progress func(done, total int)

	// readEarlier counts the files that AlreadyRead kept from the model.
	readEarlier int
}

// Equipment is what a model gets from outside the repository's code.
type Equipment struct {
	// Tools is nil unless the review is deep.
	Tools model.Toolbox
	// Background has been masked, and Notes say what is missing from either.
	Background []background.Item
	Notes      []string
}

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
				job.readEarlier++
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
