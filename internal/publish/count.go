package publish

import (
	"context"
	"strings"

	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

// Reserve counts a run against the caps before it spends, so that a run which is
// then killed, or overtaken by a push, has still been counted.
func (p *Publisher) Reserve(ctx context.Context, run state.Run) error {
	p.Settle(run)
	if p.reserved = true; !p.Grant.Allows(trust.Summary) {
		return p.count(ctx)
	}
	// This write withdraws the claim, so no later run can rely on it too.
	p.noInline, p.Sticky.State.NoInline = p.noInline || p.Sticky.State.NoInline, false
	return p.putSummary(ctx, summaryAction, safetext.Paragraph(safetext.Text("Assay is reviewing "), safetext.Code(p.Grant.Head()), safetext.Text(".")))
}

// Settle sets what a run spent, for the next summary to carry.
func (p *Publisher) Settle(run state.Run) { p.run, p.Sticky.State = run, p.Sticky.State.With(run) }

// release settles the reservation of a run that publishes no review. If a newer review has
// taken the comment over, the reservation stands.
func (p *Publisher) release(ctx context.Context, why safetext.Markdown) error {
	if !p.reserved {
		return nil
	}
	if p.reserved = false; !p.Grant.Allows(trust.Summary) {
		return p.count(ctx)
	}
	now, err := FindSticky(ctx, p.Forge, p.Style, p.Key, p.Number)
	if err != nil || now.Comment.ID != p.Sticky.Comment.ID || strings.TrimSpace(now.Comment.Body) != p.Sticky.Comment.Body {
		return err
	}
	return p.putSummary(ctx, summaryAction, why)
}

// count changes nothing in the summary but this run's spend. It reads the comment again,
// since a review may have run meanwhile.
func (p *Publisher) count(ctx context.Context) error {
	now, err := FindSticky(ctx, p.Forge, p.Style, p.Key, p.Number)
	if err != nil {
		return err
	}
	now.State.Author = p.Sticky.State.Author
	now.State, p.maybeCreated = now.State.With(p.run), false
	text := safetext.Trusted("Assay has not reviewed this pull request. It keeps its count of spend here.")
	if p.Sticky = now; now.Comment.ID != 0 {
		text = state.Unsealed(now.Comment.Body)
	}
	return p.putSummary(ctx, countAction, text)
}
