package run

import (
	"context"
	"fmt"

	"assay/internal/command"
	"assay/internal/command/followup"
	"assay/internal/publish"
	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/trust"
)

// gatherDismissal works out what would be dismissed, should the gate allow it.
func (r *pullRequestRun) gatherDismissal(ctx context.Context) error {
	if !r.facts.Dismissing {
		return nil
	}
	command, _ := slash.ParseDismiss(r.Event.Body)
	if len(command.IDs) == 0 && r.Event.ReplyTo != 0 {
		id, err := publish.FindingAt(ctx, r.forge, r.pr.Number, r.Event.ReplyTo)
		if err != nil {
			return fmt.Errorf("look for the thread's finding: %w", err)
		}
		command.IDs = []string{id}
	}
	r.dismissal = followup.Dismissal{IDs: command.IDs, By: r.Event.Sender.Login, Reason: command.Reason}
	r.facts.Dismissable = followup.CanDismiss(r.sticky.State.Memory, command.IDs)
	return nil
}

// dismissed lists, for the record, what the gate let the requester dismiss.
func (r *pullRequestRun) dismissed() (entries []string) {
	if !r.decision.Grant.Allows(trust.Dismiss) {
		return nil
	}
	for _, id := range r.dismissal.IDs {
		if r.dismissal.Reason != "" {
			id += ": " + r.dismissal.Reason
		}
		entries = append(entries, id)
	}
	return entries
}

// followUp reviews in the light of what earlier runs left, if anything.
func (r *pullRequestRun) followUp(ctx context.Context, job command.Job) (_ *report.Report, err error) {
	grant := r.decision.Grant
	opts := followup.Options{
		Memory: r.sticky.State.Memory, Digest: r.key.Digester(r.pr.Number), Reread: grant.Allows(trust.Reread), Redact: r.redactor(ctx),
	}
	if grant.Allows(trust.Dismiss) {
		opts.Dismissal = &r.dismissal
	}
	if opts.Dismissal != nil && !job.Settings.RulesOnly {
		job.RulesOnly, job.NoModel = false, "a dismissal calls no model; a maintainer can comment `/review`"
	}
	if r.followed, err = followup.Run(ctx, job, opts); err != nil {
		return nil, err
	}
	if opts.Dismissal != nil && !r.facts.Earlier.Complete {
		r.followed.Report.Fail("this commit's review was incomplete, which a dismissal does not change; a maintainer can comment `/review`")
	}
	return r.followed.Report, nil
}
