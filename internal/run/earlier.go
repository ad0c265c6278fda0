package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"assay/internal/publish"
	"assay/internal/slash"
	"assay/internal/state"
	"assay/internal/trust"
)

// readSticky learns what earlier runs left for this one.
func (r *pullRequestRun) readSticky(ctx context.Context) (err error) {
	if !r.Publish {
		return nil
	}
	if r.sticky, err = publish.FindSticky(ctx, r.forge, r.Host.Publishing, r.key, r.pr.Number); err != nil {
		return fmt.Errorf("look for Assay's earlier comment: %w", err)
	}
	if r.sticky.Invalid != nil {
		r.Warn(r.sticky.Invalid.Error() + "; going on without it")
	}
	// A job's own review that an outage cut short is no reason to refuse it the rest.
	cutShort := r.progress.Head == r.pr.Head && !slices.Contains(r.progress.Finished, slash.Review)
	if last := r.sticky.State.Last; last.Head == r.pr.Head && last.Target == r.pr.Target && (last.Complete || !cutShort) {
		r.facts.Earlier = trust.Earlier{Reviewed: true, Complete: last.Complete, Approved: last.Approved}
	} else {
		r.facts.Retargeted = last.Head == r.pr.Head
	}
	return nil
}

// confirmEarlier forgets a review whose run failed before its check had the verdict,
// so that running the job again finishes the work.
func (r *pullRequestRun) confirmEarlier(ctx context.Context) error {
	if r.outcomeUncapped() != trust.Ignore || r.sticky.State.Last.Unchecked && r.facts.Earlier.Reviewed {
		return nil
	}
	style := r.Host.Publishing
	check, err := r.forge.OwnCheck(ctx, r.pr.Head, style.CheckName, style.Outcomes.Family)
	if err != nil {
		return fmt.Errorf("look for the earlier verdict: %w", err)
	}
	if !publish.HoldsVerdict(style, check) {
		r.facts.Earlier = trust.Earlier{}
	}
	return nil
}

// remembered is what later runs learn of this one. A review that failed before it
// cost anything is left out, since trying it again is free.
func (r *pullRequestRun) remembered(result Result) state.Review {
	if r.facts.Dismissing {
		return r.sticky.State.Last
	}
	if r.decision.Outcome != trust.Review || !result.Report.Complete() && r.used.Calls == 0 {
		return state.Review{}
	}
	return state.Review{
		Head: r.pr.Head, Target: r.pr.Target, Complete: result.Report.Complete(),
		Approved: slices.MaxFunc([]time.Time{r.facts.Label.At, r.facts.Command.At}, time.Time.Compare),
	}
}
