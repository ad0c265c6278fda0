package budget

import (
	"context"
	"errors"
)

// Ledger keeps the ceilings that many runs share.
type Ledger interface {
	// Open costs nothing until the tab is used.
	Open(Spender) Tab
}

// Spender is whom a run's spend is charged to.
type Spender struct {
	// Repo is like "owner/name". Author is the pull request's, whoever asked for the run.
	Repo, Author string
	PullRequest  int
}

// Tab is one run's account with a ledger. It is safe for concurrent use.
type Tab interface {
	// Check gives a *Refusal if not even a small attempt could be made. It reserves nothing.
	Check(ctx context.Context) error
	// Expect says what the run's next command may need, so that later runs leave room for it.
	Expect(worst Ceiling)
	// Hold reserves one attempt's worst case, and may wait for attempts in flight. With
	// any error, the attempt must not be made.
	Hold(ctx context.Context, worst Tokens, price *Price) (Settle, error)
	// Close gives up the room that the run expected and did not use.
	Close() error
}

// Settle replaces a worst case with what was used, which is zero for an attempt that was
// free. Until it has succeeded, the worst case stays counted.
type Settle func(used Tokens) error

// Refusal is a ledger's no. It is an [ErrCeiling], is fit to publish, and tells no amount.
type Refusal struct {
	Reason, Remedy string
	// Oversize is set when a smaller attempt might fit.
	Oversize bool
}

func (r *Refusal) Error() string { return r.Reason + ". " + r.Remedy }
func (r *Refusal) Unwrap() error { return ErrCeiling }

// Oversize reports whether a ledger refused an attempt that might fit if it were smaller.
func Oversize(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && refusal.Oversize
}
