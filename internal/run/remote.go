package run

import (
	"context"
	"errors"
	"strings"

	"assay/internal/audit"
	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/git"
	"assay/internal/outside"
	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/trust"
)

// work gives a report for each order, which is incomplete if a step failed. An error
// means that the run was stopped, or could not be recorded.
func (r *pullRequestRun) work(ctx context.Context) (result Result, err error) {
	k, failure := r.prepare(ctx)
	defer k.close()
	// With nothing read there is nothing to publish, so a job waits for its next attempt.
	if r.outages.note(failure); r.outages.latest() != nil {
		return Result{}, r.outages.latest()
	}
	result.Settings, result.policy = k.job.Settings, string(r.source.policy.commit)
	if result.noteWrongSetting(failure); result.settingsErr != nil {
		r.redactor(ctx)(failure.Error()) // It quotes a value, so the masker must learn any credential there.
	}

	if !r.reviews() {
		for _, note := range result.Settings.Notes {
			r.Warn(note)
		}
	}

	for i, order := range r.orders {
		job, jobErr := k.jobFor(order)
		job = r.withStandIn(job, i)
		if jobErr == nil {
			job.Request, jobErr = r.request(ctx, order, job.Settings.Commands.Ask.History)
		}
		if jobErr = errors.Join(failure, jobErr); order.Name == slash.Review {
			r.review(ctx, k, job, jobErr, &result, r.notes(order))
		} else {
			result.Outputs = append(result.Outputs, r.perform(ctx, order.Name, job, jobErr, r.notes(order)))
		}
	}

	if k.job.Model != nil {
		r.used = k.job.Model.Usage()
		r.settle()
	}
	if ctx.Err() != nil && r.used.Calls > 0 {
		err = r.record(audit.Record{Kind: audit.Failed, Head: r.facts.Head, Spend: &r.used})
	}
	if ctx.Err() != nil {
		return Result{}, errors.Join(ctx.Err(), err)
	}
	err = r.reconcile(ctx, k, &result)
	return result, err
}

func (result *Result) noteWrongSetting(failure error) {
	if _, wrong := errors.AsType[*config.Error](failure); wrong {
		result.settingsErr = failure
	}
}

// prepare reads the change, unless no command needs it. Even with an error there is a kit.
func (r *pullRequestRun) prepare(ctx context.Context) (*kit, error) {
	s := r.open(ctx)
	err := s.err
	if err == nil && !r.facts.Costless {
		s.change.Files, err = s.remote.Files(ctx, git.ID(s.subject.Base), git.ID(s.subject.Head), s.settings.Repo.Ignore.Match)
	}
	if err != nil || r.facts.Costless {
		return &kit{job: command.Job{Subject: r.subject(), Settings: s.settings}}, err
	}
	k := r.newKit(ctx, r.grantedJob(s.snapshot, s.settings), s.trees())
	k.pullRequest = r
	k.reach(outside.Options{Neighbours: r.forge, Repo: r.Event.Repo, Requester: r.facts.Requester.Login, Checkouts: r.Checkouts})
	return k, nil
}

func (r *pullRequestRun) review(ctx context.Context, k *kit, job command.Job, failure error, result *Result, notes []string) {
	if result.Settings = job.Settings; failure == nil {
		claimsJob := r.source.claimsJob()
		claimsJob.Fetches = true
		claimsJob.At = func(ctx context.Context, commit string) (*git.Tree, error) {
			return r.source.remote.Commit(ctx, git.ID(commit))
		}
		failure = r.examine(ctx, job, claimsJob, r.claimRights(), result)
	}
	if result.change = job.Change; failure == nil {
		failure = r.assess(ctx, k, job, result.Report)
	}
	if failure == nil {
		failure = r.proposePatches(ctx, k, result)
	}
	if failure != nil {
		r.outages.note(failure)
		result.Report, result.claims, result.change = &report.Report{Subject: r.subject()}, nil, nil
		result.Report.Fail(r.Masker.Mask(failure.Error()))
		result.noteWrongSetting(failure)
	}
	if job.Model != nil && !r.DryRun {
		result.Report.Usage = job.Model.Usage()
	}
	for _, note := range append(notes, job.Settings.Notes...) {
		result.Report.Note(note)
	}
	result.Report.Conclude()
}

func (r *pullRequestRun) subject() report.Subject {
	return report.Subject{Head: r.facts.Head, BaseName: r.pr.Target}
}

func (r *pullRequestRun) grantedJob(s snapshot, settings config.Settings) command.Job {
	grant := r.decision.Grant
	settings.Ceiling = grant.Ceiling(settings.Ceiling)
	job := r.job(s, settings)
	if job.Deep && !grant.Allows(trust.Tools) {
		job.Deep, job.Degraded = false, true
	}
	if r.Plan != nil {
		job.Model, job.Deep = nil, false
	}
	job.MayPatch = settings.Patches && grant.Allows(trust.Patches)
	reserve := r.reserver(job.Model)
	job.BeforeSpend = func(ctx context.Context, worst budget.Ceiling) error {
		r.turn.rest() // The ledger can make a run wait too.
		return reserve(ctx, worst)
	}
	if !grant.Allows(trust.Spend) {
		job.Model, job.RulesOnly, job.NoModel = nil, true, r.decision.Reason
	}
	return job
}

// notes tell a report's reader what the gate decided.
func (r *pullRequestRun) notes(order slash.Order) (notes []string) {
	d := r.decision
	// Words for the model can steer it, so its readers should know of them.
	if len(order.Arguments) > 0 && r.facts.Trigger == trust.Commanded {
		var keys []string
		for _, argument := range order.Arguments {
			keys = append(keys, "`--"+argument.Key+"`")
		}
		notes = append(notes, r.facts.Requester.Login+" set "+strings.Join(keys, ", ")+" for this run")
	}
	if d.Grant.Allows(trust.Spend) && !d.Grant.Allows(trust.Tools) {
		notes = append(notes, "this run is "+d.Reason+"; it gets a quarter of the usual ceiling")
	}
	if d.VouchedBy != "" {
		notes = append(notes, d.VouchedBy+" vouched for this commit")
	}
	if d.OverriddenBy != "" {
		notes = append(notes, d.OverriddenBy+" applied the override label, so the check passes for this commit whatever the verdict")
	}
	for _, warning := range d.Warnings {
		notes = append(notes, "warning: "+warning)
	}
	return notes
}
