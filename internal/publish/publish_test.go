package publish

import (
	"context"
	"errors"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

// ledger is a forge that notes each write.
type ledger struct {
	forge.Reader
	forge.Editor
	forge.Committer
	target string
	writes []string
}

func (l *ledger) note(write string) error { l.writes = append(l.writes, write); return nil }

func (l *ledger) React(context.Context, int, forge.CommentID, bool) error { return l.note("react") }

func (l *ledger) Traits() forge.Traits { return forge.Traits{} }

func (l *ledger) Writer() forge.Writer { return l }

func (l *ledger) ResolveThreads(context.Context, int, []forge.ThreadID) error { return nil }

func (l *ledger) PullRequest(context.Context, int) (forge.PullRequest, error) {
	return forge.PullRequest{Head: head, Target: l.target, Labels: []string{automerge}}, nil
}

func (l *ledger) OwnComments(context.Context, int, ...string) ([]forge.Comment, error) {
	return nil, nil
}

func (l *ledger) OwnInlineComments(context.Context, int, ...string) ([]forge.Comment, error) {
	return nil, nil
}

func (l *ledger) StartCheck(context.Context, forge.Check) (forge.CheckID, error) {
	return 1, l.note("start")
}

func (l *ledger) FinishCheck(_ context.Context, _ forge.CheckID, _ forge.Check, result forge.CheckResult, _ safetext.Markdown) error {
	return l.note(string(result.Conclusion))
}

func (l *ledger) CreateComment(context.Context, int, safetext.Markdown) (forge.CommentID, error) {
	return 1, l.note("comment")
}

func (l *ledger) EditComment(context.Context, int, forge.CommentID, safetext.Markdown) error {
	return l.note("edit")
}

func (l *ledger) CreateReview(context.Context, int, forge.Review) error { return l.note("review") }
func (l *ledger) RemoveLabel(context.Context, int, string) error        { return l.note("unlabel") }

// publishAll asks for every write of a review, and for a check that passes. The record
// takes that many entries, and then fails.
func publishAll(t *testing.T, l *ledger, grant trust.Grant, records int) (writes string, err error) {
	plan := Planner{Style: style, Decision: trusted}.Review(concluded(nil, finding(report.Blocker, report.Head, 2, 2)), twoHunks(t))
	plan.Check.Conclusion = forge.Success
	p := New(Options{Forge: l, Grant: grant, Style: style, Number: 1, Warn: func(string) {}, Record: func(audit.Record) error {
		if records--; records < 0 {
			return errors.New("the disk is full")
		}
		return nil
	}})
	if err = p.Begin(t.Context()); err != nil {
		err = p.Abandon(t.Context(), err)
	} else {
		err = p.Publish(t.Context(), plan, state.Review{})
	}
	return strings.Join(l.writes, " "), err
}

const everyWrite = "start unlabel review comment success"

func TestAPlanBeyondTheGrantIsRefusedAndFailsTheCheck(t *testing.T) {
	for want, grant := range map[string]trust.Grant{
		everyWrite:                      trusted.Grant,
		"start unlabel comment failure": untrusted.Grant,
		"start comment failure":         denied.Grant,
		"start failure":                 queued.Grant,
		"":                              {},
	} {
		if got, err := publishAll(t, &ledger{}, grant, 100); got != want || (err == nil) != (want == everyWrite) {
			t.Errorf("%q wrote %q: %v", grant.Names(), got, err)
		}
	}
}

func TestOnceTheRecordFailsOnlyTheCheckIsWritten(t *testing.T) {
	for records, want := range []string{
		"start failure", "start failure", "start unlabel failure", "start unlabel review failure", "start unlabel review comment failure",
	} {
		if got, err := publishAll(t, &ledger{}, trusted.Grant, records); got != want || err == nil {
			t.Errorf("after %d records, wrote %q: %v", records, got, err)
		}
	}
}

func TestANewTargetMakesAReviewStale(t *testing.T) {
	if got, err := publishAll(t, &ledger{target: "release"}, trusted.Grant, 100); got != "start cancelled" || !errors.Is(err, ErrStale) {
		t.Errorf("wrote %q: %v", got, err)
	}
}
