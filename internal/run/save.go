package run

import (
	"cmp"
	"context"

	"assay/internal/patch"
	"assay/internal/publish"
	"assay/internal/safetext"
	"assay/internal/saved"
	"assay/internal/slash"
	"assay/internal/trust"
)

// save takes the place of publishing, in a job that has a model and cannot write.
func (r *pullRequestRun) save(ctx context.Context, result Result, plan publish.Plan) Result {
	result.Pending = r.pending(ctx, result, plan)
	if r.decision.Outcome != trust.Review && r.decision.Outcome != trust.Run {
		return result
	}
	for i, made := range result.Reports() {
		kept := saved.Of(r.orders[i], made)
		if kept.Command == slash.Review {
			kept.Read = r.followed.Memory.Read
		}
		result.Plan.Reports = append(result.Plan.Reports, kept)
	}
	return result
}

// address says what a plan is for, however its run ended.
func (r *pullRequestRun) address(plan *saved.Plan) {
	plan.Repository, plan.Number, plan.Head, plan.Target, plan.Run = r.storedName(), r.number(), r.facts.Head, r.pr.Target, r.id()
}

func (r *pullRequestRun) number() int { return cmp.Or(r.pr.Number, r.Event.Number) }

// pending lists the writes, and shows the patches, which no report does.
func (r *pullRequestRun) pending(ctx context.Context, result Result, plan publish.Plan) safetext.Markdown {
	var writes [][]safetext.Inline
	for _, write := range plan.Describe() {
		writes = append(writes, []safetext.Inline{safetext.Text(write)})
	}
	text := safetext.List(writes...)
	for _, made := range result.Reports() {
		for _, proposed := range made.Patches {
			if checked, err := r.guard(ctx).Check(ctx, patch.KindOf(made.Command), proposed); err == nil {
				words := safetext.Prose(proposed.Title + "\n\n" + proposed.Body)
				text = safetext.Join(text, safetext.Trusted("A patch to be offered:"), safetext.Quote(words), safetext.CodeBlock("diff", checked.Diff))
			}
		}
	}
	return text
}
