package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"assay/internal/forge"
	"assay/internal/publish"
	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/trust"
)

// A job keeps its plan before the first of its writes. So an attempt that follows either starts
// afresh, with nothing published but a running check, or publishes the same plan at no cost.

// attempt is the way through for a job that can be tried again.
func (r *pullRequestRun) attempt(ctx context.Context) (result Result, err error) {
	if r.Resumed {
		if err := r.load(ctx); err != nil {
			return Result{}, err
		}
	}
	if r.progress.Done {
		r.decision.Reason = "an earlier attempt finished this job"
		return Result{}, nil
	}
	resumed, err := r.readmit(ctx)
	if err == nil && resumed {
		result, err = r.resume(ctx)
	} else if err == nil {
		result, err = r.through(ctx)
	}
	if admitted := r.progress.Admitted; err == nil && admitted != nil && admitted.Outage != "" {
		r.progress = progress{Writes: publish.Progress{Check: r.progress.Writes.Check}, Head: r.facts.Head, Finished: admitted.Finished}
		result.published, err = true, &forge.OutageError{Err: errors.New(admitted.Outage), Wait: admitted.Wait}
	}
	return result, r.end(ctx, err)
}

// end leaves a job either to be tried again, or with no check running.
func (r *pullRequestRun) end(ctx context.Context, err error) error {
	if err = withCause(ctx, err); !Retryable(err) {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTime)
		defer cancel()
		left := r.newPublisher(ctx).CloseOrphan(closing, cmp.Or(err, ErrStale))
		switch err = errors.Join(err, left); {
		case Retryable(left):
			err = errors.Join(errUnconcluded, err)
		// The job may go on with a newer head.
		case errors.Is(err, ErrStale) && !r.facts.Applying:
			r.progress = progress{}
		case r.decision.Outcome != trust.Ignore:
			r.progress = progress{Done: true}
		}
	}
	if r.progress.Admitted != nil {
		r.progress.Admitted.Unreported = report.Usage{}
	}
	// Most events are ignored, and leave nothing to keep.
	if r.Resumed || r.publisher != nil {
		if keepErr := r.keep(ctx); keepErr != nil {
			r.Warn(keepErr.Error())
		}
	}
	return err
}

// withCause says why a run was cancelled, whatever the step that noticed made of it.
func withCause(ctx context.Context, err error) error {
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(context.Cause(ctx), ErrOvertaken):
		return ErrOvertaken
	case errors.Is(err, ctx.Err()):
		return err
	default:
		return errors.Join(err, ctx.Err())
	}
}

func (r *pullRequestRun) asJob(ctx context.Context) *publish.Job {
	if r.Journal == nil {
		return nil
	}
	return &publish.Job{
		Progress: &r.progress.Writes,
		Save:     func() error { return r.keep(ctx) },
		Resumes:  func(err error) bool { return Retryable(withCause(ctx, err)) },
	}
}

func (r *pullRequestRun) admission() *admission {
	admitted := &admission{
		Facts: r.facts, Grant: r.decision.Grant.Names(), PullRequest: r.pr, CheckName: r.Host.Publishing.CheckName,
		Accepted: r.sticky.State.Accepted, Unreported: r.used,
	}
	for _, order := range r.orders {
		admitted.Commands = append(admitted.Commands, order.Name)
	}
	return admitted
}

// keepPlan holds back the posts of the commands that an outage cut short, which will run again.
// An incomplete review is published all the same, for the rules' findings.
func (r *pullRequestRun) keepPlan(result Result, plan publish.Plan) (_ publish.Plan, err error) {
	admitted := r.admission()
	admitted.Last = r.remembered(result)
	if r.progress.Head == r.facts.Head {
		admitted.Finished = r.progress.Finished
	}
	for _, made := range result.Reports() {
		name := made.Command
		if made == result.Report {
			name = slash.Review
		}
		if outage := r.outages.behind(made); outage == nil {
			admitted.Finished = append(admitted.Finished, name)
		} else {
			admitted.Outage, admitted.Wait = r.Masker.Mask(outage.Error()), max(admitted.Wait, outage.Wait)
			plan.Posts = slices.DeleteFunc(plan.Posts, func(post publish.Post) bool { return post.Name == name })
		}
	}
	if admitted.Reports, err = json.Marshal(result.Reports()); err != nil {
		return plan, err
	}
	r.progress.Admitted = admitted
	return plan, r.publisher.Keep(plan, r.pr.Description)
}

// unfinished leaves out the commands that an earlier attempt published.
func (r *pullRequestRun) unfinished(orders []slash.Order) []slash.Order {
	return slices.DeleteFunc(slices.Clone(orders), func(order slash.Order) bool {
		return r.progress.Head == r.facts.Head && slices.Contains(r.progress.Finished, order.Name)
	})
}

// readmit puts the earlier attempt's facts to the gate again, since its own writes have changed
// the forge's. It drops a plan that the event's head, today's policy or another job's summary has outdated.
func (r *pullRequestRun) readmit(ctx context.Context) (bool, error) {
	admitted, kept := r.progress.Admitted, r.progress.Writes.Plan
	if admitted == nil {
		return false, nil
	}
	gate := r.Host.Gate
	if r.Ledger != nil {
		gate.Caps = trust.Caps{} // What the plan cost has been counted.
	}
	decision := trust.Decide(gate, admitted.Facts)
	var sticky publish.Sticky
	if kept != nil && kept.Plan.Summary.Len() > 0 {
		var err error
		if sticky, err = publish.FindSticky(ctx, r.forge, r.Host.Publishing, r.key, admitted.PullRequest.Number); err != nil {
			return false, fmt.Errorf("look for Assay's earlier comment: %w", err)
		}
	}
	otherHead := r.Event.Kind == forge.Changed && r.Event.Head != admitted.Facts.EventHead
	if otherHead || !slices.Equal(decision.Grant.Names(), admitted.Grant) || kept != nil && kept.Outdated(sticky) {
		r.progress.Admitted, r.progress.Writes.Plan = nil, nil
		return false, nil
	}
	r.decision, r.facts, r.pr, r.used = decision, admitted.Facts, admitted.PullRequest, admitted.Unreported
	r.sticky, r.sticky.State.Accepted = sticky, admitted.Accepted
	r.Host.Publishing.CheckName, r.orders = admitted.CheckName, nil
	for _, name := range admitted.Commands {
		r.orders = append(r.orders, slash.Order{Name: name})
	}
	return true, nil
}

// resume makes those of the earlier attempt's writes that are missing.
func (r *pullRequestRun) resume(ctx context.Context) (result Result, err error) {
	if err := r.recordDecision(); err != nil {
		return Result{}, err
	}
	r.publisher = r.newPublisher(ctx)
	if r.progress.Writes.Plan == nil {
		return r.apply(ctx)
	}
	var reports []*report.Report
	plan, err := r.progress.Writes.Plan.Restore()
	if err = errors.Join(err, json.Unmarshal(r.progress.Admitted.Reports, &reports)); err != nil {
		return Result{}, err
	}
	for _, made := range reports {
		if made.Command == "" {
			result.Report = made
		} else {
			result.Outputs = append(result.Outputs, Output{Report: made})
		}
	}
	if err = r.publisher.Adopt(ctx); err == nil {
		err = r.publisher.Publish(ctx, plan, r.progress.Admitted.Last)
	}
	if err == nil {
		result.Conclusion = plan.Check.Conclusion
	}
	return result, err
}
