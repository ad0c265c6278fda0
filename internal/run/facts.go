package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/command/all"
	"assay/internal/forge"
	"assay/internal/slash"
	"assay/internal/trust"
)

var triggers = map[forge.EventKind]trust.Trigger{
	forge.Changed: trust.Automatic, forge.Relayed: trust.Relayed, forge.Queued: trust.Queued,
	forge.Commented: trust.Commanded, forge.Dispatched: trust.Commanded,
}

// Asks reports whether an event asks for anything. One that does not needs no forge.
func Asks(event forge.Event) bool {
	if event.Kind == forge.Commented {
		_, isCommand := slash.ParseOrder(event.Body, all.Names())
		_, applies := slash.ParseApply(event.Body)
		_, accepts := slash.ParseAccept(event.Body)
		_, dismisses := slash.ParseDismiss(event.Body)
		return (isCommand || applies || accepts || dismisses) && event.Sender.Person
	}
	return event.Kind != forge.Irrelevant
}

// gatherFacts asks the forge for no more than the gate needs. A lookup of trust that
// fails leaves its fact at the zero value, which earns nothing.
func (r *pullRequestRun) gatherFacts(ctx context.Context) error {
	f, people := &r.facts, r.people
	switch {
	case r.Terminal:
		f.Trigger, f.Requester.User = trust.Terminal, r.tokenOwner(ctx)
		if r.Order.Name != "" {
			r.order(r.Order)
		}
	case Asks(r.Event):
		f.Trigger, f.Requester.User, f.EventHead = triggers[r.Event.Kind], r.Event.Sender, r.Event.Head
	default:
		return nil
	}
	if f.Trigger == trust.Commanded {
		if err := r.gatherCommand(ctx, people); err != nil || !r.Host.Gate.Heeds(f.Requester) {
			return err
		}
	}
	if f.Trigger == trust.Queued {
		r.gatherQueued(ctx)
		return nil
	}

	if err := r.findPullRequest(ctx); err != nil || trust.Decide(r.Host.Gate, *f).Outcome == trust.Ignore {
		return err
	}
	if err := r.refuseUnsafeCheckout(ctx); err != nil {
		return err
	}
	if err := r.readSticky(ctx); err != nil {
		return err
	}
	if f.Applying {
		return r.gatherApplication(ctx)
	}
	if f.Costless || f.Malformed != "" {
		return nil
	}
	if err := r.locateComment(ctx); err != nil {
		return err
	}
	if err := r.gatherDismissal(ctx); err != nil {
		return err
	}
	r.gatherAcceptance()
	r.gatherTrust(ctx, people)
	r.nameCheck(ctx, people)
	if err := r.confirmEarlier(ctx); err != nil {
		return err
	}
	r.countSpend(ctx, people)
	return cmp.Or(r.guardVerdict(ctx), ctx.Err())
}

// gatherCommand fails when it cannot tell a maintainer's command from a stranger's,
// which would be dropped in silence.
func (r *pullRequestRun) gatherCommand(ctx context.Context, people *accounts) error {
	f := &r.facts
	f.Requester = people.exact(ctx, r.Event.Sender)
	f.Command = trust.Approval{By: f.Requester, At: r.Event.At, Commit: r.Event.Head}
	if order, ok := slash.ParseOrder(r.Event.Body, all.Names()); ok {
		r.takeOrder(ctx, order)
	}
	_, f.Applying = slash.ParseApply(r.Event.Body)
	if _, f.Dismissing = slash.ParseDismiss(r.Event.Body); f.Dismissing || f.Applying {
		f.Command = trust.Approval{}
	}
	if command, ok := slash.ParseAccept(r.Event.Body); ok {
		f.Accepting, f.Command.Commit = true, command.Commit
	}
	if f.Requester.Permission == forge.UnknownPermission && !r.Host.Gate.Heeds(f.Requester) {
		remedy := append(people.lacking(), "run the job again")
		return errors.New("the requester's permission could not be looked up, so the command was not carried out; " + strings.Join(remedy, ", then "))
	}
	return nil
}

// gatherAcceptance works out what would be accepted, should the gate allow it.
func (r *pullRequestRun) gatherAcceptance() {
	if command, _ := slash.ParseAccept(r.Event.Body); len(command.Claims) > 0 {
		r.proposed, r.facts.Acceptable = r.sticky.State.Accepted.With(r.pr.Head, r.Event.Sender.Login, command.Claims)
	}
}

// outcomeUncapped is what the gate would decide if nothing had been spent.
func (r *pullRequestRun) outcomeUncapped() trust.Outcome {
	trial := r.facts
	trial.Spent = &trust.Spent{}
	return trust.Decide(r.Host.Gate, trial).Outcome
}

func (r *pullRequestRun) tokenOwner(ctx context.Context) forge.User {
	owner, err := r.forge.Self(ctx)
	if errors.Is(err, forge.ErrAnonymous) {
		return forge.User{Login: "the terminal's user"}
	}
	if err != nil {
		r.Warn("the token's owner could not be looked up: " + err.Error())
		return forge.User{Login: "the token's owner"}
	}
	return owner
}

func (r *pullRequestRun) findPullRequest(ctx context.Context) (err error) {
	if r.Event.Kind == forge.Relayed {
		err = r.findBySource(ctx)
	} else {
		r.pr, err = r.forge.PullRequest(ctx, r.Event.Number)
	}
	if err != nil {
		return fmt.Errorf("look up the pull request: %w", err)
	}
	f := &r.facts
	f.Head, f.Open, f.SameRepo, f.Private, f.Author.User = r.pr.Head, r.pr.Open, r.pr.SameRepo, r.pr.Private, r.pr.Author
	// A job that names only a number is about whatever the head is.
	if r.Event.Kind == forge.Changed && r.Event.Head == "" {
		f.EventHead, f.Requester = f.Head, f.Author
	}
	// Only the pull request tells its author's association.
	if f.Trigger != trust.Commanded && f.Requester.Login == f.Author.Login {
		f.Requester = f.Author
	}
	return nil
}

// findBySource takes the forge's word for the branch and commit, and nothing from the
// run that was relayed. Of several pull requests, it takes the one for the default branch.
func (r *pullRequestRun) findBySource(ctx context.Context) error {
	open, err := r.forge.OpenPullRequests(ctx, r.Event.Source)
	for _, pr := range open {
		if pr.Head == r.Event.Head && (r.pr.Number == 0 || pr.Target == pr.DefaultBranch) {
			r.pr = pr
		}
	}
	return err
}

func (r *pullRequestRun) gatherTrust(ctx context.Context, people *accounts) {
	f, gate := &r.facts, r.Host.Gate
	if f.Late = !f.SameRepo && (r.Event.HeadLater || r.TakenUp && f.Trigger == trust.Commanded); f.Late && !r.Event.HeadLater {
		r.gatherPusher(ctx, people)
	}
	labels := labelReader{run: r, people: people}
	f.Override = labels.approval(ctx, gate.OverrideLabels)
	if !r.Terminal && gate.NeedsVouch(*f) {
		f.Label = labels.approval(ctx, gate.ApproveLabels)
	}
	if gate.NeedsTime(*f) {
		if since, err := r.forge.HeadSince(ctx, r.pr); err == nil {
			f.HeadSince = since
		} else {
			r.outages.note(err)
			r.Warn("the time of the last push could not be looked up: " + err.Error())
		}
	}
	// A fork's first review that is vouched for is the same whoever wrote the change.
	if !f.Vouched() || f.Earlier.Reviewed || f.SameRepo {
		r.gatherAuthors(ctx, people)
	}
}

func (r *pullRequestRun) gatherPusher(ctx context.Context, people *accounts) {
	pusher, err := r.forge.Pusher(ctx, r.pr)
	if err != nil {
		r.outages.note(err)
		r.Warn("the head counts as a stranger's: " + err.Error())
		return
	}
	if pusher.Login == r.pr.Author.Login {
		pusher = r.pr.Author // Only the pull request tells its author's association.
	}
	r.facts.Pusher = people.enough(ctx, pusher)
}

// gatherAuthors looks up the author and, where it matters, whoever last changed the fork.
func (r *pullRequestRun) gatherAuthors(ctx context.Context, people *accounts) {
	f := &r.facts
	if r.Terminal {
		return
	}
	f.Author = people.enough(ctx, r.pr.Author)
	if f.Trigger != trust.Commanded && !f.SameRepo && r.Host.Gate.Trusts(f.Author) {
		if f.Requester = people.enough(ctx, f.Requester.User); f.Late && r.Host.Gate.Trusts(f.Requester) {
			r.gatherPusher(ctx, people)
		}
	}
}
