package run

import (
	"context"
	"errors"
	"fmt"

	"assay/internal/forge"
	"assay/internal/publish"
	"assay/internal/report"
)

// gatherQueued never fails, since a queue stalls until its commit has a result.
func (r *pullRequestRun) gatherQueued(ctx context.Context) {
	r.facts.Head = r.Event.Head
	pr, err := r.forge.PullRequest(ctx, r.Event.Number)
	if err != nil {
		r.outages.note(err)
		r.Warn("the queued pull request could not be looked up: " + err.Error())
		return
	}
	r.pr, r.facts.Private, r.facts.Author.User = pr, pr.Private, pr.Author
}

// reviewQueued runs the rules on the queue's commit, and carries over the verdict on
// the pull request's own head.
func (r *pullRequestRun) reviewQueued(ctx context.Context, planner publish.Planner) (Result, publish.Plan, error) {
	if r.pr.Head == "" {
		return Result{}, publish.Plan{}, errors.New("the queued pull request is not known, so it has no verdict to carry over")
	}
	style := r.Host.Publishing
	carried, lookupErr := r.forge.OwnCheck(ctx, r.pr.Head, style.CheckName, style.Outcomes.Family)
	r.outages.note(lookupErr)
	result, err := r.work(ctx)
	if err != nil {
		return Result{}, publish.Plan{}, err
	}

	found := result.Report
	switch {
	case lookupErr != nil:
		found.Fail("the pull request's verdict could not be looked up: " + r.Masker.Mask(lookupErr.Error()))
	case carried.Conclusion == forge.Success, carried.Conclusion == forge.Neutral:
		found.Note(fmt.Sprintf("carried over from the pull request's head, %.7s: %s", r.pr.Head, carried.Title))
	default:
		found.Fail(fmt.Sprintf("the pull request's head, %.7s, has no passing verdict from Assay; a maintainer can comment `/review` on it", r.pr.Head))
	}
	if found.Conclude(); found.Verdict == report.Pass && carried.Conclusion == forge.Neutral {
		found.Verdict = report.Minor
	}

	plan := planner.Review(found, nil)
	if lookupErr == nil && carried.Conclusion == forge.Success && carried.Outcome == publish.OverrideOutcome(style) {
		plan.Check = carried
	}
	return result, plan, result.recordWith(r.record)
}
