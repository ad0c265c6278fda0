package queue

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
)

var errLeaseLost = errors.New("the server lost touch with the database")

// tick is how often the database is asked what other machines have done.
func (q *Queue) tick() time.Duration { return min(q.opts.Lease/10, time.Second) }

// underLease runs an attempt, and renews its lease. Failing that, the attempt is stopped
// with a quarter of the lease to spare, before any other machine may take over.
func (q *Queue) underLease(ctx context.Context, t turn) error {
	ctx, stop := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop(nil)
	defer context.AfterFunc(q.halted, func() { stop(errDrained) })()

	asked := t.leased
	safeAfter := func(asked time.Time) time.Duration { return q.opts.Lease*3/4 - time.Since(asked) }
	if safeAfter(asked) <= 0 {
		return errLeaseLost
	}
	fuse := time.AfterFunc(safeAfter(asked), func() { stop(errLeaseLost) })
	defer fuse.Stop()
	watchers.Go(func() {
		every(ctx, q.tick(), func() {
			if time.Since(asked) < q.opts.Lease/5 {
				return
			}
			asking := time.Now()
			switch kept, err := q.renew(ctx, t); {
			case err != nil: // The fuse burns on.
			case kept:
				asked = asking
				fuse.Reset(safeAfter(asked))
			default:
				stop(errLeaseLost)
			}
		})
	})
	pushed := make(chan struct{}, 1)
	watchers.Go(func() { q.watchPushes(ctx, t, pushed) })

	err := q.attempt(ctx, t, pushed)
	if err != nil && ctx.Err() != nil {
		// Whatever the attempt made of being stopped, this is why it failed.
		return context.Cause(ctx)
	}
	return err
}

func (q *Queue) renew(ctx context.Context, t turn) (kept bool, err error) {
	err = q.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		kept, err = changes(ctx, tx, `UPDATE backlog SET lease_until = `+q.db.Now()+` + $2 WHERE ticket = $1`, t.ticket, q.opts.Lease.Milliseconds())
		return err
	})
	return kept, err
}

func (q *Queue) watchPushes(ctx context.Context, t turn, pushed chan<- struct{}) {
	every(ctx, q.tick(), func() {
		var pushes int64
		err := q.db.Reader().QueryRowContext(ctx, `SELECT pushes FROM backlog WHERE ticket = $1`, t.ticket).Scan(&pushes)
		if err != nil || pushes == t.pushes {
			return
		}
		t.pushes = pushes
		select {
		case pushed <- struct{}{}:
		default:
		}
	})
}

func every(ctx context.Context, interval time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			do()
		}
	}
}
