// Package assess adds a review's sections: effort, tests, security and linked tickets.
// Only the tickets need a model, and no section changes the verdict.
package assess

import (
	"context"
	"slices"

	"assay/internal/background"
	"assay/internal/command"
	"assay/internal/report"
)

// Options say whether tickets are judged, which reads the whole change once more.
type Options struct {
	// Tickets has them judged afresh. Otherwise those of Earlier that are still linked are carried over.
	Tickets bool
	Earlier []report.Ticket
}

// Run assesses a review whose findings are final. It may mask the job's change in place, and
// leaves the report's usage to the caller. An error means that the run must stop.
func Run(ctx context.Context, job command.Job, r *report.Report, opts Options) error {
	commands := job.Settings.Commands
	r.Assessment = &report.Assessment{}
	linked := append(background.Numbers(authorsWords(job)), branchNumbers(job)...)

	var err error
	switch {
	case !commands.Review.Tickets || job.Request.Number == 0 || len(linked) == 0:
	case !opts.Tickets || job.Model == nil || job.Degraded || !job.Deep && !commands.LegacyMarkers:
		r.Assessment.Tickets = slices.DeleteFunc(slices.Clone(opts.Earlier), func(t report.Ticket) bool { return !slices.Contains(linked, t.Number) })
	case job.DryRun:
		r.Note("the dry run leaves out the calls that judge linked issues, which read the change once more")
	default:
		r.Assessment.Tickets, err = judgeTickets(ctx, job, r)
	}
	Compute(r, job.Change, commands.Review)
	return err
}
