package review

import (
	"context"
	"slices"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
)

// Instructions is [reading.Shapes] for a review.
func Instructions(ctx context.Context, job command.Job) (map[*diff.File]string, error) {
	return reading.Shapes(ctx, job, newTask())
}

// CheckAgain tries the description's claims from an earlier run on a change that has been
// through [Run], with no model. It returns the concerns that they now raise.
func CheckAgain(ctx context.Context, job command.Job, earlier []report.Statement, r *report.Report) ([]report.Finding, error) {
	var said answer
	for _, s := range earlier {
		if !slices.ContainsFunc(r.Statements, func(fresh report.Statement) bool {
			return fresh.Check == s.Check && evidence.Same(fresh.Quote, s.Quote)
		}) {
			said.Claims = append(said.Claims, evidence.Translation{Quote: s.Quote, Check: s.Check, Expect: s.Expect})
		}
	}
	// A claim that the author has since taken out is not worth a mention.
	again := &report.Report{}
	c := newCollector(ctx, job, nil, again)
	concerns := c.statements([]answer{said})
	r.Statements = append(r.Statements, again.Statements...)
	return concerns, c.clean.Err()
}
