package run

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/report"
	"assay/internal/state"
	"assay/internal/trust"
)

// countSpend fills in what earlier runs spent, once nothing else stands in a review's way.
func (r *pullRequestRun) countSpend(ctx context.Context, people *accounts) {
	if r.Ledger != nil {
		r.openTab(ctx)
		return
	}
	if !r.Host.Gate.Caps.Any() || r.facts.Dismissing || !slices.Contains([]trust.Outcome{trust.Review, trust.Run}, r.outcomeUncapped()) {
		return
	}
	spent, err := r.spent(ctx)
	if err != nil {
		r.Warn("earlier runs could not be counted: " + err.Error())
		r.gatherAuthors(ctx, people) // Only a trusted author goes on uncounted.
		return
	}
	r.facts.Spent = &spent
}

// openTab hands the caps to the ledger, so that the comment's state has no say in them.
func (r *pullRequestRun) openTab(ctx context.Context) {
	r.Host.Gate.Caps = trust.Caps{}
	r.tab = r.Ledger.Open(budget.Spender{Repo: r.storedName(), PullRequest: r.pr.Number, Author: r.Host.Forge().Qualify(r.pr.Author.Login)})
	if !r.Host.UsesModel() {
		return
	}
	err := r.tab.Check(ctx)
	if refusal, refused := errors.AsType[*budget.Refusal](err); refused {
		r.facts.Spent = &trust.Spent{Refusal: refusal}
	} else if err != nil {
		// The run goes on, since no attempt is made without the ledger's word.
		r.Warn("the ledger could not be read: " + err.Error())
	}
}

func (r *pullRequestRun) spent(ctx context.Context) (trust.Spent, error) {
	total := r.withoutThisPlan(r.sticky.State).Total()
	spent := trust.Spent{Tokens: total.Tokens, USD: total.USD}
	switch {
	case r.Host.RulesOnly:
		return trust.Spent{}, nil
	case !r.Publish:
		return spent, errors.New("a run that publishes nothing keeps no count")
	case !r.key.Usable():
		return spent, errors.New("there is no lasting secret to sign the count with; set ASSAY_STATE_KEY")
	case r.sticky.Invalid != nil:
		return spent, r.sticky.Invalid
	case !r.Host.Gate.Caps.Hourly():
		return spent, nil
	}

	since := r.began.Add(-time.Hour)
	comments, err := r.forge.OwnCommentsSince(ctx, since, r.Host.Publishing.Markers...)
	for _, comment := range comments {
		// One edited comment must not lock everyone out of every other pull request.
		if other, err := r.key.Open(comment.Number, comment.Body); err == nil {
			runs := r.withoutThisPlan(other).RunsSince(since)
			if spent.RunsThisHour += runs; strings.EqualFold(other.Author, r.pr.Author.Login) {
				spent.AuthorRunsThisHour += runs
			}
		}
	}
	return spent, err
}

// reserver puts the run on the count before each command's first call, where caps are set.
func (r *pullRequestRun) reserver(client *model.Client) func(context.Context, budget.Ceiling) error {
	return func(ctx context.Context, worst budget.Ceiling) error {
		if r.tab != nil {
			r.tab.Expect(worst)
		}
		if r.publisher == nil || !r.Host.Gate.Caps.Any() || !r.key.Usable() {
			return nil
		}
		run := r.asRun(client.Usage())
		run.Tokens, run.USD = run.Tokens+worst.Tokens, run.USD+worst.USD
		return r.publisher.Reserve(ctx, run)
	}
}

// settle replaces the reservation with what was spent.
func (r *pullRequestRun) settle() {
	if r.tab != nil {
		if err := r.tab.Close(); err != nil {
			r.Warn("the ledger could not be told of the run's end: " + err.Error())
		}
	}
	if r.publisher != nil {
		r.publisher.Settle(r.asRun(r.used))
	}
}

func (r *pullRequestRun) asRun(usage report.Usage) state.Run {
	run := state.Run{ID: r.id(), At: r.began.UTC().Truncate(time.Second), Spend: state.Spend{Tokens: usage.InputTokens + usage.OutputTokens}}
	if usage.CostUSD != nil {
		run.USD = *usage.CostUSD
	}
	return run
}

// id is the same whenever one plan is published.
func (r *pullRequestRun) id() string {
	if r.Plan != nil {
		return r.planID
	}
	return strconv.FormatInt(r.began.UnixNano(), 36)
}
