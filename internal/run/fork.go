package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/trust"
)

// lacksSecrets recognises a fork's own run, which has a read-only token and no key.
func (r *pullRequestRun) lacksSecrets() bool {
	host := r.Host
	// A job that publishes a plan never has the model's key, so the plan's spend tells whether secrets were sent.
	if r.Plan != nil && (host.StateKey != "" || r.Plan.Usage().Calls > 0) {
		return false
	}
	return r.Event.Fork && !r.Event.Privileged && !host.HoldsSecrets()
}

// unprivileged runs the rules, which need no grant, and writes nothing.
func (r *pullRequestRun) unprivileged(ctx context.Context) (Result, error) {
	if r.Event.Kind != forge.Changed {
		r.decision.Reason = "a comment on a fork's diff starts a run with no secrets; comment on the conversation instead"
		return Result{}, r.recordDecision()
	}
	r.facts.Requester.User = r.Event.Sender
	if err := r.findPullRequest(ctx); err != nil {
		return Result{}, err
	}
	r.facts.Head = r.Event.Head
	return r.readOnly(ctx, nil)
}

// readOnly reports through the job alone. refusal is the forge's, if a write was tried.
// That is an error unless the run is a fork's own, which is never meant to write.
func (r *pullRequestRun) readOnly(ctx context.Context, refusal error) (Result, error) {
	r.publisher = nil
	r.order(reviewAlone...)
	r.decision = trust.Decision{Outcome: trust.Review, Reason: "this run's token is read-only", Warnings: r.Host.Gate.Warnings(r.facts)}
	if r.Event.Fork && !r.Event.Privileged {
		refusal = nil
		r.decision.Reason = "a fork's run has the rules alone; a maintainer starts the model's review by " + r.Host.Gate.HowToVouch(r.facts)
	}
	if err := r.recordDecision(); err != nil {
		return Result{}, err
	}
	result, err := r.work(ctx)
	if err != nil {
		return Result{}, err
	}
	return result, errors.Join(refusal, r.refuseJobName(), result.recordWith(r.record))
}

// refuseJobName fails a job whose own success would satisfy the required check.
func (r *pullRequestRun) refuseJobName() error {
	if !strings.EqualFold(r.Job, r.Host.Publishing.CheckName) {
		return nil
	}
	return &config.Error{Where: "GITHUB_JOB", Err: errors.New("this job has the name of the verdict's check, so the rules alone could pass for a review; rename the job")}
}

// refuseUnsafeCheckout stops a run that shares its secrets with a stranger's code.
func (r *pullRequestRun) refuseUnsafeCheckout(ctx context.Context) error {
	if !r.Event.Privileged || r.pr.SameRepo {
		return nil
	}
	for _, dir := range r.Checkouts {
		unsafe, err := git.CheckedOut(ctx, dir, git.ID(r.pr.Head))
		if err != nil {
			return fmt.Errorf("check that the fork's code is not checked out: %w", err)
		}
		if unsafe {
			return &config.Error{Where: r.Event.Name, Err: errors.New("refusing to run: this job has secrets, and a fork's head is checked out in it, " +
				"so any step could run a stranger's code; remove the checkout, which Assay does not need")}
		}
	}
	return nil
}
