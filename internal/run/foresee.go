package run

import (
	"context"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/slash"
	"assay/internal/trust"
)

// Supposition is an event that has not happened, in a job with secrets, on a pull request that
// has no labels, reviews or spend yet. A comment comes after the push of the head.
type Supposition struct {
	// Event's Action is neither an edit nor a labelling.
	Event       forge.Event
	PullRequest forge.PullRequest
	// Permissions holds the author's and the sender's, by login.
	Permissions map[string]forge.Permission
}

// Foresee gives the decision that [Runner.PullRequest] would take, and the commands that it
// would be about. It reaches no forge.
func (r Runner) Foresee(ctx context.Context, settings config.Settings, s Supposition) (trust.Decision, []slash.Order, error) {
	if !Asks(s.Event) {
		return trust.Decision{Reason: "the comment is not a person's command"}, nil, nil
	}
	r.Host, s.Event.At = settings.Host, time.Now()
	run := r.newRun(nil, Request{Event: s.Event})
	run.pr, run.source, run.people.known = s.PullRequest, &source{settings: settings}, s.Permissions

	f := &run.facts
	*f = trust.Facts{
		Trigger: triggers[s.Event.Kind], Head: run.pr.Head, EventHead: s.Event.Head, HeadSince: s.Event.At.Add(-time.Minute),
		Open: run.pr.Open, SameRepo: run.pr.SameRepo, Private: run.pr.Private, Spent: &trust.Spent{},
		Author: run.people.exact(ctx, run.pr.Author), Requester: run.people.exact(ctx, s.Event.Sender),
	}
	if f.Trigger == trust.Commanded {
		if err := run.gatherCommand(ctx, run.people); err != nil {
			return trust.Decision{}, nil, err
		}
		f.Application.ID, _ = slash.ParseApply(s.Event.Body)
		run.gatherAcceptance()
	}
	decision := run.decide(ctx)
	return decision, run.orders, nil
}
