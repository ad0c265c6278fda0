package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

// task is the arguments of River's two kinds of job for a delivery.
type task struct {
	// Record is text, since PostgreSQL's JSON cannot hold a comment's NUL.
	Record   string `json:"record"`
	GivingUp bool   `json:"giving_up,omitzero"`
	Cause    string `json:"cause,omitzero"`
	// retryAfter goes from Work to NextRetry, which River does not show the error.
	retryAfter time.Duration
}

const deliveryKind, giveUpKind = "delivery", "give_up"

func (t task) Kind() string {
	if t.GivingUp {
		return giveUpKind
	}
	return deliveryKind
}

// KindAliases gives both kinds one worker.
func (task) KindAliases() []string { return []string{giveUpKind} }

type worker struct {
	river.WorkerDefaults[task]
	*Queue
}

var (
	// errPutOff ends a turn at no cost to the job's attempts.
	errPutOff  = errors.New("it was put off")
	errDrained = fmt.Errorf("%w, as the server is stopping", errPutOff)
	errUnbegun = fmt.Errorf("%w before it began", errPutOff)
)

func (w worker) Work(ctx context.Context, job *river.Job[task]) error {
	lease := w.lease.current()
	if w.draining.Err() != nil || lease.Err() != nil {
		return river.JobSnooze(w.tick())
	}
	lasting := context.WithoutCancel(ctx)
	t := turn{job: job, mark: rand.Text()}
	var ahead int
	result := w.write(lasting, func(ctx context.Context, tx *sql.Tx) (err error) {
		ahead, err = w.take(ctx, tx, &t)
		return err
	})
	switch {
	case errors.Is(result, sql.ErrNoRows):
		return nil
	case result != nil:
		// The commit may have gone through, so the turn is left as if it had.
		w.sparingLog.Error("a job could not be begun", "error", result)
		result = errUnbegun
	case ahead > 0:
		return river.JobSnooze(time.Duration(ahead) * snoozePerPlace)
	default:
		result = w.underLease(ctx, lease, t)
	}

	// Finished work should not be done again just because the database was away.
	ours, err := w.leave(lasting, t, result)
	for ; err != nil && w.halted.Err() == nil; ours, err = w.leave(lasting, t, result) {
		w.sparingLog.Error("an attempt's end could not be stored yet", "error", err)
		time.Sleep(w.tick())
	}
	switch {
	case err != nil || !ours:
		return river.JobSnooze(w.tick())
	case errors.Is(result, errPutOff):
		return river.JobSnooze(0)
	case result != nil:
		job.Args.retryAfter = retryAfter(result)
		return errors.New(reasonOf(result))
	}
	return nil
}

func (q *Queue) underLease(ctx, lease context.Context, t turn) error {
	if lease.Err() != nil {
		return errUnbegun
	}
	ctx, stop := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)
	defer context.AfterFunc(lease, func() { stop(errLeaseLost) })()
	pushed := make(chan struct{}, 1)
	watcher.Go(func() { q.watchPushes(ctx, t, pushed) })

	err := q.attempt(ctx, t, pushed)
	// Whatever the attempt made of being stopped, this is why it failed.
	switch {
	case err == nil || ctx.Err() == nil || errors.Is(err, errUnbegun):
		return err
	case q.halted.Err() != nil:
		return errDrained
	}
	return context.Cause(ctx)
}

// attempt calls Work or GiveUp.
func (q *Queue) attempt(ctx context.Context, t turn, pushed <-chan struct{}) (err error) {
	select {
	case q.workers <- struct{}{}:
		defer func() { <-q.workers }()
	case <-q.draining.Done():
	case <-ctx.Done():
	}
	if q.draining.Err() != nil || ctx.Err() != nil {
		return errUnbegun
	}
	defer func() {
		if value := recover(); value != nil {
			q.opts.Log.Error("a job panicked", "delivery", t.id, "stack", string(debug.Stack()))
			// Only the runtime's own messages are known to hold no secret.
			err = fmt.Errorf("panic with a %T", value)
			if fault, ok := value.(runtime.Error); ok {
				err = fmt.Errorf("panic: %w", fault)
			}
		}
	}()
	d, err := decode(t.job.Args.Record)
	if err != nil {
		return err
	}
	// River's timeout would count the wait for a worker that the other lane has.
	ctx, cancel := context.WithTimeout(ctx, q.opts.Timeout)
	defer cancel()
	job := Job{Delivery: d, Attempt: t.starts, Received: time.UnixMilli(t.received), Pushed: pushed}
	switch {
	case !t.job.Args.GivingUp:
		return q.opts.Work(ctx, job)
	case q.opts.GiveUp != nil:
		return q.opts.GiveUp(ctx, job, errors.New(t.job.Args.Cause))
	}
	return nil
}
