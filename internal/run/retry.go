package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/publish"
	"assay/internal/report"
	"assay/internal/trust"
)

// ErrOvertaken is the cause with which to cancel a run whose head has moved. Its check
// is then concluded as overtaken. Any other cancellation leaves a job to be resumed.
var ErrOvertaken = publish.ErrOvertaken

var errUnconcluded = errors.New("the check is still running")

// Retryable reports whether another attempt could do better: after an outage of the forge,
// git or the model, or a stop. If a rate limit asks for a wait, errors.As finds a
// RetryAfter() time.Duration in the error.
func Retryable(err error) bool {
	if errors.Is(err, ErrStale) {
		return errors.Is(err, errUnconcluded)
	}
	_, outage := errors.AsType[*forge.OutageError](err)
	return outage || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// GiveUp ends a job that keeps failing, and takes the request of its attempts. It fails the job's
// check, or starts one to fail where the gate allows, or replies to a trusted command. It can be repeated.
func (r Runner) GiveUp(ctx context.Context, f forge.Forge, request Request, cause error) error {
	run := r.newRun(f, request)
	defer run.close()
	if request.Journal == nil {
		return errors.New("only a job with a journal can be given up")
	}
	if err := run.load(ctx); Retryable(err) || run.progress.Done {
		return err
	}
	if err := run.giveUp(ctx); err != nil {
		return err
	}
	run.progress = progress{Done: true}
	return errors.Join(run.keep(ctx), run.recordFailure(errors.Join(publish.ErrGivenUp, cause)))
}

func (r *pullRequestRun) giveUp(ctx context.Context) error {
	if err := r.newPublisher(ctx).CloseOrphan(ctx, publish.ErrGivenUp); err != nil {
		return err
	}
	if err := r.gatherFacts(ctx); err != nil {
		return err
	}
	r.decision = r.decide(ctx)
	occasion := ""
	// The job's own incomplete review has said why already.
	if r.facts.Trigger == trust.Commanded && (r.progress.Head != r.facts.Head || !r.reviews()) {
		occasion = r.occasion()
	}
	if err := r.recordDecision(); err != nil {
		return err
	}
	return r.newPublisher(ctx).GiveUp(ctx, occasion)
}

// outages are those that a run met and went on from. A nil one notes none.
type outages struct {
	mu   sync.Mutex
	seen []*forge.OutageError
}

func (o *outages) note(err error) {
	if o == nil || err == nil {
		return
	}
	outage, found := errors.AsType[*forge.OutageError](err)
	if _, unreachable := errors.AsType[*git.UnreachableError](err); !found && unreachable {
		outage = &forge.OutageError{Err: err}
	} else if !found {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seen = append(o.seen, outage)
}

func (o *outages) latest() error {
	if o == nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.seen) == 0 {
		return nil
	}
	return o.seen[len(o.seen)-1]
}

// behind finds the outage that a report gives as a reason for being incomplete. One that
// passed is none, or a change too large for its ceiling would be paid for again.
func (o *outages) behind(made *report.Report) *forge.OutageError {
	reasons := slices.Clone(made.Failures)
	for _, c := range made.Coverage {
		if c.Status == report.Unread {
			reasons = append(reasons, c.Reason)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, outage := range slices.Backward(o.seen) {
		if slices.ContainsFunc(reasons, func(reason string) bool { return strings.Contains(reason, outage.Error()) }) {
			return outage
		}
	}
	return nil
}
