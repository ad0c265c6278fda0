package run

import (
	"context"
	"slices"

	"assay/internal/command"
	"assay/internal/command/assess"
	"assay/internal/report"
	"assay/internal/trust"
)

// assesses reports whether a review gets its sections, which are for one that a model reads.
func assesses(job command.Job) bool {
	return job.Settings.UsesModel() && !job.Settings.Warrants.Only && len(job.Change.Files) > 0
}

// assess judges tickets once, and then only when asked to, so that a push stays cheap.
func (r *pullRequestRun) assess(ctx context.Context, k *kit, job command.Job, found *report.Report) error {
	if !assesses(job) || r.facts.Trigger == trust.Queued {
		return nil
	}
	earlier := r.sticky.State.Memory.Tickets
	outdated := len(earlier) == 0 || slices.ContainsFunc(earlier, func(t report.Ticket) bool { return t.Head != r.facts.Head })
	asked := r.facts.Trigger == trust.Commanded || r.Terminal
	opts := assess.Options{Earlier: earlier, Tickets: r.sticky.State.Last.Head == "" || asked && outdated || r.decision.Grant.Allows(trust.Reread)}
	if r.standsIn() {
		opts = assess.Options{Earlier: r.Plan.Reports[0].CleanTickets(job.Change, r.cleaner(ctx))}
	}

	job.Change = k.job.Change.Clone()
	if err := assess.Run(ctx, job, found, opts); err != nil {
		return err
	}
	memory := &r.followed.Memory
	if memory.Tickets = found.Assessment.Tickets; !memory.Fits() {
		memory.Tickets = nil
	}
	return nil
}
