package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/forge"
	"assay/internal/trust"
)

// accounts looks each permission up once.
type accounts struct {
	reader  forge.Reader
	gate    trust.Policy
	warn    func(string)
	outages *outages
	known   map[string]forge.Permission
	// right is one that a lookup needed, and the credential lacks.
	right string
}

func newAccounts(reader forge.Reader, gate trust.Policy, warn func(string), outages *outages) *accounts {
	return &accounts{reader: reader, gate: gate, warn: warn, outages: outages, known: map[string]forge.Permission{}}
}

// enough skips the lookup for an account that the policy trusts without it.
func (a *accounts) enough(ctx context.Context, user forge.User) trust.Account {
	if a.gate.Off || a.gate.Lists(user) {
		return trust.Account{User: user}
	}
	return a.exact(ctx, user)
}

func (a *accounts) exact(ctx context.Context, user forge.User) trust.Account {
	if _, asked := a.known[user.Login]; !asked && user.Login != "" {
		permission, err := a.reader.Permission(ctx, user.Login)
		if err != nil {
			permission = forge.UnknownPermission
			a.outages.note(err)
			if lack, ok := errors.AsType[*forge.RightError](err); ok {
				a.right = lack.Right
			}
			a.warn(fmt.Sprintf("the permission of %s could not be looked up: %v", user.Login, err))
		}
		a.known[user.Login] = permission
	}
	return trust.Account{User: user, Permission: a.known[user.Login]}
}

// lacking tells a maintainer why everyone looks like a stranger, if a missing right is the cause.
func (a *accounts) lacking() []string {
	if a.right == "" {
		return nil
	}
	return []string{"Assay cannot read who has write permission here; grant its account " + a.right}
}

// labelReader finds who applied a label, and reads the history once.
type labelReader struct {
	run     *pullRequestRun
	people  *accounts
	history []forge.Labelling
	read    bool
}

func (l *labelReader) approval(ctx context.Context, names []string) trust.Approval {
	r := l.run
	borne := slices.DeleteFunc(slices.Clone(r.pr.Labels), func(label string) bool { return !trust.HasName(names, label) })
	if len(borne) == 0 {
		return trust.Approval{}
	}
	// The labelling's own event says which head was there.
	if trust.HasName(borne, r.Event.Label) && !r.Event.HeadLater {
		return trust.Approval{By: l.people.exact(ctx, r.Event.Sender), At: r.began, Commit: r.Event.Head}
	}
	if !l.read {
		var err error
		if l.history, err = r.forge.Labellings(ctx, r.pr.Number); err != nil {
			l.history = nil
			r.outages.note(err)
			r.Warn("the labels' history could not be looked up: " + err.Error())
		}
		l.read = true
	}
	for _, labelling := range slices.Backward(l.history) {
		if trust.HasName(borne, labelling.Label) {
			return trust.Approval{By: l.people.exact(ctx, labelling.By), At: labelling.At}
		}
	}
	return trust.Approval{By: trust.Account{User: forge.User{Login: "someone unknown"}}}
}
