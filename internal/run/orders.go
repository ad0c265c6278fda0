package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/command/all"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/secret"
	"assay/internal/slash"
	"assay/internal/trust"
)

var reviewAlone = []slash.Order{{Name: slash.Review}}

// order sets what the run is to do. A review, if there is one, comes first.
func (r *pullRequestRun) order(orders ...slash.Order) {
	r.orders, r.facts.Other, r.facts.Costless = orders, "", false
	if len(orders) > 0 && orders[0].Name != slash.Review {
		first, _ := all.Find(orders[0].Name)
		r.facts.Other, r.facts.Costless = orders[0].Name, first.Free && len(orders) == 1
	}
}

func (r *pullRequestRun) reviews() bool { return len(r.orders) > 0 && r.orders[0].Name == slash.Review }

// takeOrder reads a comment's command. Its arguments reach the record and any refusal, so they are masked.
func (r *pullRequestRun) takeOrder(ctx context.Context, order slash.Order) {
	screen := secret.OrWithheld(ctx, secret.NewScanner(r.Masker).Screen)
	r.facts.Rereading, r.facts.Command.Commit = order.Full, order.Commit
	if !slices.Contains(all.Names(), order.Name) {
		r.facts.Malformed = fmt.Sprintf("it does not offer `/%.40s`", order.Name)
	} else if err := config.CheckArguments(order); err != nil {
		r.facts.Malformed = screen(err.Error())
	} else {
		for i := range order.Arguments {
			order.Arguments[i].Value = screen(order.Arguments[i].Value)
		}
	}
	r.order(order)
}

// decide asks the gate twice, since settings can only narrow what an event starts, and
// the repository is fetched only for a request that the gate admits.
func (r *pullRequestRun) decide(ctx context.Context) trust.Decision {
	var settings config.Settings
	var err error
	switch first := trust.Decide(r.Host.Gate, r.facts); first.Outcome {
	case trust.Review, trust.Run:
		settings, err = r.open(ctx).settings, r.source.err
	case trust.Deny:
		settings, err = config.Combine(r.Host, config.Repo{})
	default:
		return first
	}
	// Without its settings, a run goes on to publish that failure.
	if err == nil {
		r.checkOptional = settings.Commands.LegacyMarkers && (!r.Event.Fork || r.Event.Privileged)
		if r.facts.Quiet = settings.Quiet; r.unasked() {
			var orders []slash.Order
			orders, r.facts.Skipped = settings.Automatic(r.Event, r.pr)
			if slices.ContainsFunc(orders, isOther) && (settings.RulesOnly || r.mayBeEcho(ctx)) {
				if orders = slices.DeleteFunc(orders, isOther); len(orders) == 0 {
					r.facts.Skipped = "only a review could run unasked here, and the settings run none"
				}
			}
			if orders = r.unfinished(orders); len(orders) == 0 {
				r.facts.Skipped = cmp.Or(r.facts.Skipped, "an earlier attempt did all that the settings ask for")
			}
			r.order(orders...)
		}
	}
	return trust.Decide(r.Host.Gate, r.facts)
}

func isOther(order slash.Order) bool { return order.Name != slash.Review }

// mayBeEcho reports whether Assay's own write may have caused the event. A command that
// it started would write again, and so on without end. A review remembers its work.
func (r *pullRequestRun) mayBeEcho(ctx context.Context) bool {
	if r.Event.Action != forge.Edited && r.Event.Action != forge.Labelled {
		return false
	}
	if !r.Event.Sender.Person {
		return true
	}
	self, err := r.forge.Self(ctx)
	return err != nil || strings.EqualFold(self.Login, r.Event.Sender.Login)
}

func (r *pullRequestRun) unasked() bool {
	return !r.Host.Warrants.Only && (r.Event.Kind == forge.Changed || r.Event.Kind == forge.Relayed)
}
