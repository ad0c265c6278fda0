package run

import (
	"context"
	"fmt"
	"slices"

	"assay/internal/forge"
	"assay/internal/publish"
	"assay/internal/trust"
)

// A check belongs to a commit, which anyone can make the head of a pull request of
// their own, against a branch of their choosing. These steps keep such a twin from
// passing, or wiping, the check of another.

// nameCheck gives a stranger's change to a side branch a check of its own.
func (r *pullRequestRun) nameCheck(ctx context.Context, people *accounts) {
	style := &r.Host.Publishing
	if r.Terminal || r.pr.Target == r.pr.DefaultBranch || slices.Contains(style.CheckBranches, r.pr.Target) {
		return
	}
	if !r.Host.Gate.Off && !r.Host.Gate.Trusts(people.enough(ctx, r.pr.Author)) {
		style.CheckName = fmt.Sprintf("%s (%.80s)", style.CheckName, r.pr.Target)
	}
}

// leftRunning recognises the check of this job's earlier attempt.
func (r *pullRequestRun) leftRunning(check forge.CheckResult) bool {
	return check.Outcome == r.progress.Writes.Check.Outcome
}

// guardVerdict looks for a verdict that a stranger's denial would bury.
func (r *pullRequestRun) guardVerdict(ctx context.Context) error {
	if !r.Publish || !r.Host.Gate.NeedsVouch(r.facts) || trust.Decide(r.Host.Gate, r.facts).Outcome != trust.Deny {
		return nil
	}
	style := r.Host.Publishing
	check, err := r.forge.OwnCheck(ctx, r.pr.Head, style.CheckName, "")
	if err != nil {
		return fmt.Errorf("look for an earlier verdict: %w", err)
	}
	r.facts.CheckTaken = publish.Taken(style, check) && !r.leftRunning(check)
	return nil
}
