package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
)

// turn is a running delivery's row in the backlog.
type turn struct {
	ticket                        int64
	repo, pull, forge, id, record string
	lane                          lane
	received, pushes              int64
	// setbacks counts Work's failures, and then GiveUp's.
	attempts, setbacks int
	cause              sql.NullString
	// leased is no later than the start of the lease, by this machine's clock.
	leased time.Time
}

const turnColumns = `ticket, repo, pull, forge, id, record, lane, received_at, pushes, attempts, setbacks, cause`

func (t *turn) columns() []any {
	return []any{&t.ticket, &t.repo, &t.pull, &t.forge, &t.id, &t.record, &t.lane, &t.received, &t.pushes, &t.attempts, &t.setbacks, &t.cause}
}

var errDrained = errors.New("the server is stopping")

// work is what River calls with a ticket. If it fails, the rescuer issues another.
func (q *Queue) work(ctx context.Context, job *river.Job[ticket]) error {
	if q.draining.Err() != nil {
		return river.JobSnooze(0)
	}
	ctx = context.WithoutCancel(ctx)
	q.held.Store(job.ID, true)
	defer q.held.Delete(job.ID)

	t, valid, err := q.claim(ctx, job)
	if err != nil || !valid {
		return err
	}
	result := q.underLease(ctx, t)

	// Finished work should not be done again just because the database was away for a moment.
	for deadline := time.Now().Add(q.opts.Lease); ; time.Sleep(q.tick()) {
		err := q.conclude(ctx, t, result)
		if err == nil {
			return nil
		}
		if q.halted.Err() != nil || time.Now().After(deadline) {
			q.opts.Log.Error("an attempt's end could not be stored, so it will be repeated", "delivery", t.id, "error", err)
			return err
		}
	}
}

// claim starts a lease, unless the ticket has been replaced.
func (q *Queue) claim(ctx context.Context, job *river.Job[ticket]) (t turn, valid bool, err error) {
	err = q.move(ctx, job.Args.Repo, func(ctx context.Context, tx *sql.Tx) error {
		t.leased = time.Now()
		err := tx.QueryRowContext(ctx, `
			UPDATE backlog SET state = 'running', lease_until = `+q.db.Now()+` + $2,
				attempts = CASE WHEN cause IS NULL THEN attempts + 1 ELSE attempts END
			WHERE ticket = $1 AND state = 'released' RETURNING `+turnColumns, job.ID, q.opts.Lease.Milliseconds()).Scan(t.columns()...)
		if err != nil {
			return err
		}
		return q.release(ctx, tx, t.repo, t.lane)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return turn{}, false, nil
	}
	return t, err == nil, err
}

// attempt calls Work, or GiveUp if Work has had its last.
func (q *Queue) attempt(ctx context.Context, t turn, pushed <-chan struct{}) (err error) {
	select {
	case q.workers <- struct{}{}:
		defer func() { <-q.workers }()
	case <-q.draining.Done():
		return errDrained
	case <-ctx.Done():
		return ctx.Err()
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
	d, err := decode(t.record)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, q.opts.Timeout)
	defer cancel()
	job := Job{Delivery: d, Attempt: t.attempts, Received: time.UnixMilli(t.received), Pushed: pushed}
	switch {
	case !t.cause.Valid:
		return q.opts.Work(ctx, job)
	case q.opts.GiveUp != nil:
		return q.opts.GiveUp(ctx, job, errors.New(t.cause.String))
	}
	return nil
}
