package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/audit"
	"assay/internal/command/review"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/report"
	"assay/internal/trust"
)

// review always gives a report, which is incomplete if a step failed. An error means
// that the run was stopped.
func (r *pullRequestRun) review(ctx context.Context) (Result, *diff.Change, error) {
	result, change, err := r.fetchAndReview(ctx)
	if ctx.Err() != nil {
		return Result{}, nil, ctx.Err()
	}
	if err != nil {
		result.Report, result.claims, change = &report.Report{Subject: r.subject(), Usage: result.usage}, nil, nil
		result.Report.Fail(r.Masker.Mask(err.Error()))
		if _, ok := errors.AsType[*config.Error](err); ok {
			result.settingsErr = err
		}
	}
	for _, note := range r.notes() {
		result.Report.Note(note)
	}
	result.Report.Conclude()
	return result, change, nil
}

func (r *pullRequestRun) fetchAndReview(ctx context.Context) (result Result, change *diff.Change, err error) {
	address := r.forge.Remote()
	remote, err := git.OpenRemote(ctx, git.RemoteOptions{URL: address.URL, Authorization: address.Authorization})
	if err != nil {
		return result, nil, err
	}
	defer remote.Close()

	s, err := r.pin(ctx, remote)
	if err != nil {
		return result, nil, fmt.Errorf("fetch the change: %w", err)
	}
	result.policy = string(s.policy.commit)
	if result.Settings, err = r.settings(s.policy); err != nil {
		return result, nil, err
	}
	if s.change.Files, err = remote.Files(ctx, git.ID(s.subject.Base), git.ID(s.subject.Head), result.Settings.Repo.Ignore.Match); err != nil {
		return result, nil, err
	}

	kit := r.newKit(ctx, r.grantedJob(s, result.Settings), s.trees())
	defer kit.close()
	kit.pullRequest = r
	job := kit.job
	claimsJob := s.claimsJob()
	claimsJob.Fetches = true
	claimsJob.At = func(ctx context.Context, commit string) (*git.Tree, error) { return remote.Commit(ctx, git.ID(commit)) }
	err = r.examine(ctx, job, claimsJob, r.claimRights(), &result)
	if job.Model != nil {
		result.usage = job.Model.Usage()
		r.settle(result.usage)
	}
	if err != nil && result.usage.Calls > 0 {
		err = errors.Join(err, r.record(audit.Record{Kind: audit.Failed, Head: r.facts.Head, Spend: &result.usage}))
	}
	return result, s.change, err
}

// pin fetches the commits. Settings come from the default branch, whatever the target.
func (r *pullRequestRun) pin(ctx context.Context, remote *git.Remote) (snapshot, error) {
	branches, base := []string{r.pr.DefaultBranch}, r.base()
	if !git.IsID(base) {
		branches = append(branches, base)
	}
	tips, err := remote.Branches(ctx, branches...)
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{
		change: &diff.Change{Title: diff.Clean(r.pr.Title), Description: diff.Clean(r.pr.Description)}, subject: r.subject(),
		policy: newPolicy(remote.Store, tips[r.pr.DefaultBranch], r.pr.DefaultBranch),
	}
	s.tip = cmp.Or(tips[base], git.ID(base))
	mergeBase, commits, err := remote.Fetch(ctx, s.tip, git.ID(r.facts.Head), s.policy.commit, s.tip)
	s.subject.Base, s.change.Commits = string(mergeBase), commits
	return s, err
}

// base is a branch or a commit id.
func (r *pullRequestRun) base() string {
	switch named := r.Host.Warrants.Base; {
	case r.Event.Kind == forge.Queued:
		return r.Event.Base
	case r.Host.Warrants.Only && named != "":
		return strings.TrimPrefix(strings.TrimPrefix(named, "refs/heads/"), "origin/")
	default:
		return r.pr.Target
	}
}

func (r *pullRequestRun) subject() report.Subject {
	return report.Subject{Head: r.facts.Head, BaseName: r.pr.Target}
}

func (r *pullRequestRun) grantedJob(s snapshot, settings config.Settings) review.Job {
	grant := r.decision.Grant
	settings.Ceiling = grant.Ceiling(settings.Ceiling)
	job := r.job(s, settings)
	if job.Deep && !grant.Allows(trust.Tools) {
		job.Deep, job.Degraded = false, true
	}
	if job.BeforeSpend = r.reserve; !grant.Allows(trust.Spend) {
		job.Model, job.RulesOnly, job.NoModel = nil, true, r.decision.Reason
	}
	return job
}

// notes tell a report's reader what the gate decided.
func (r *pullRequestRun) notes() (notes []string) {
	d := r.decision
	if d.Grant.Allows(trust.Spend) && !d.Grant.Allows(trust.Tools) {
		notes = append(notes, "this review is "+d.Reason+"; it gets a quarter of the usual ceiling")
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
