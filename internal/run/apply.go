package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/check"
	"assay/internal/command/propose"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/patch"
	"assay/internal/publish"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/slash"
	"assay/internal/state"
	"assay/internal/trust"
)

// proposePatches adds to a review's report, before any other command runs. Unless a person
// asks, only findings that are new get a patch, so a push does not pay for the same one again.
func (r *pullRequestRun) proposePatches(ctx context.Context, k *kit, result *Result) error {
	job := k.job
	if !job.MayPatch {
		return nil
	}
	var earlier []string
	for _, f := range r.sticky.State.Memory.Findings {
		if f.Standing == state.Open && r.unasked() {
			earlier = append(earlier, f.ID)
		}
	}
	// The guard must read symlinks, which a checker's view of the head refuses.
	job.Change, job.Head = result.change, &check.Snapshot{Files: r.guard(ctx).Head}
	job.Request.Branch = r.pr.Source.Name
	return propose.Run(ctx, job, result.Report, earlier...)
}

// offerPatches adds to a plan the patches of the review's report and of each output's.
func (r *pullRequestRun) offerPatches(ctx context.Context, result Result, plan publish.Plan) publish.Plan {
	offer := func(made *report.Report, change *diff.Change, skipCI bool) {
		if made == nil || len(made.Patches) == 0 {
			return
		}
		var planned publish.Offer
		err := r.open(ctx).err
		if err == nil {
			venue := publish.Venue{PullRequest: r.pr, Guard: r.guard(ctx), Change: change, Key: r.key, SkipCI: skipCI}
			planned, err = r.planner().Offer(ctx, made, venue)
		}
		if err != nil {
			r.Warn("a patch was not offered: " + r.redactor(ctx)(err.Error()))
			return
		}
		plan.Offers = append(plan.Offers, planned)
	}
	offer(result.Report, result.change, false)
	for _, output := range result.Outputs {
		offer(output.Report, output.view.Change, output.view.Settings.Commands.Changelog.SkipCI)
	}
	return plan
}

// guard needs a source that has been opened.
func (r *pullRequestRun) guard(ctx context.Context) patch.Guard {
	return patch.Guard{Head: r.source.trees().head.FS(ctx), Repo: r.source.settings.Repo, Secrets: secret.NewScanner(r.Masker)}
}

// gatherApplication finds the patch that the requester approves, should the gate allow it.
func (r *pullRequestRun) gatherApplication(ctx context.Context) (err error) {
	_, r.facts.Application, err = r.findApproval(ctx)
	return err
}

func (r *pullRequestRun) findApproval(ctx context.Context) (a publish.Approval, facts trust.Application, err error) {
	id, _ := slash.ParseApply(r.Event.Body)
	if id == "" {
		return a, facts, nil
	}
	if a, err = publish.FindApproval(ctx, r.forge, r.key, r.pr.Number, id, r.occasion()); err != nil {
		return a, facts, fmt.Errorf("look for the patch: %w", err)
	}
	a.By = r.Event.Sender.Login
	return a, trust.Application{
		ID: id, Head: a.Head, SparesDefault: publish.SparesDefault(patch.KindOf(a.Command), r.pr), Unapplied: !a.Applied, Unused: !a.Used,
	}, nil
}

// apply writes the approved patch. The fetch takes time, so the comments are read again after it.
func (r *pullRequestRun) apply(ctx context.Context) (Result, error) {
	if r.publisher == nil {
		r.Warn("patch " + r.facts.Application.ID + " was not applied, since this run publishes nothing")
		return Result{}, nil
	}
	r.open(ctx)
	approval, now, err := r.findApproval(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := r.outages.latest(); err != nil {
		return Result{}, err
	}
	// An earlier attempt's receipt says either how it ended, or that it is still to be finished.
	switch resumed := r.progress.Admitted != nil; {
	case resumed && approval.Receipt != 0 && !approval.Used:
		return Result{}, nil
	case !resumed || !approval.Used || approval.Applied:
		r.facts.Application = now
	}
	if r.decision = trust.Decide(r.Host.Gate, r.facts); r.decision.Outcome == trust.Apply {
		r.progress.Admitted = r.admission()
		return Result{}, r.publisher.Apply(ctx, approval, patchSource{r})
	}
	if err := r.recordDecision(); err != nil {
		return Result{}, err
	}
	return r.publish(ctx, Result{Report: r.denial()}, r.planner().Reply())
}

// patchSource is a run's [publish.Repository].
type patchSource struct{ run *pullRequestRun }

func (s patchSource) Check(ctx context.Context, offer state.Offer) (checked patch.Checked, err error) {
	source, kind := s.run.open(ctx), patch.KindOf(offer.Command)
	if err = source.err; err == nil && kind == patch.Changelog && source.settings.Restricted {
		err = errors.New("the setting `restricted` forbids a changelog's commit")
	} else if err == nil {
		checked, err = s.run.guard(ctx).Check(ctx, kind, offer.Patch)
	}
	if s.run.outages.note(err); err != nil && s.run.outages.latest() != nil {
		return patch.Checked{}, s.run.outages.latest()
	} else if err != nil {
		return patch.Checked{}, errors.New(s.run.redactor(ctx)(err.Error()))
	}
	return checked, nil
}

func (s patchSource) Holds(ctx context.Context, branch string, files []forge.File) (bool, error) {
	holds, err := s.holds(ctx, branch, files)
	if s.run.outages.note(err); err != nil {
		err = cmp.Or(s.run.outages.latest(), err)
	}
	return holds, err
}

func (s patchSource) holds(ctx context.Context, branch string, files []forge.File) (bool, error) {
	remote, err := s.run.openRemote(ctx, s.run.forge.Remote())
	if err != nil {
		return false, err
	}
	defer remote.Close()
	tips, err := remote.Branches(ctx, branch)
	if err != nil {
		return false, err
	}
	head, tip := git.ID(s.run.facts.Head), tips[branch]
	base, commits, err := remote.Fetch(ctx, head, tip)
	if err != nil || base != head || len(commits) != 1 {
		return false, err
	}
	changed, err := remote.Files(ctx, head, tip, func(string) bool { return false })
	if err != nil || len(changed) != len(files) {
		return false, err
	}
	for _, file := range files {
		if !slices.ContainsFunc(changed, func(c *diff.File) bool { return c.Path == file.Path && c.Kind == diff.Modified && c.Mode == c.OldMode }) {
			return false, nil
		}
		content, err := remote.Tree(tip).ReadFile(file.Path, int64(len(file.Content)))
		if _, longer := errors.AsType[*git.TooLargeError](err); longer {
			return false, nil
		} else if err != nil || content != file.Content {
			return false, err
		}
	}
	return true, nil
}
