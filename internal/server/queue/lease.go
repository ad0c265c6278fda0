package queue

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"assay/internal/wait"
)

var errLeaseLost = errors.New("the server lost touch with the database")

// lease is the time in which this machine knows that no other takes over its jobs.
type lease struct {
	mu   sync.Mutex
	ctx  context.Context
	fuse *time.Timer
}

// current ends when the lease does.
func (l *lease) current() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ctx
}

// extend begins a new lease if the last has ended, but one too short to be renewed ends at once.
func (l *lease) extend(until time.Time, shortest time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fuse != nil && l.fuse.Stop() {
		l.fuse.Reset(time.Until(until))
		return
	}
	ctx, end := context.WithCancel(context.Background())
	l.ctx, l.fuse = ctx, time.AfterFunc(time.Until(until), end)
	if time.Until(until) < shortest {
		l.fuse.Stop()
		end()
	}
}

// beat renews the lease. Without it, jobs are stopped with a quarter of the lease to spare.
func (q *Queue) beat(ctx context.Context) error {
	asked := time.Now()
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := q.db.WriteFirst(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO machines (id, lease_until) VALUES ($1, `+q.db.Now()+` + $2)
			ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until`, q.river.ID(), q.opts.Lease.Milliseconds())
		return err
	})
	if err == nil {
		q.lease.extend(asked.Add(q.opts.Lease*3/4), q.opts.Lease/2)
	}
	return err
}

// tick is how often the database is asked what other machines have done.
func (q *Queue) tick() time.Duration { return min(q.opts.Lease/10, time.Second) }

// repeat does a chore every tick, until the queue halts.
func (q *Queue) repeat(complaint string, chore func(context.Context) error) {
	q.chores.Go(func() {
		wait.Every(q.halted, q.tick(), func() {
			if err := chore(q.halted); err != nil && q.halted.Err() == nil {
				q.sparingLog.Error(complaint, "error", err)
			}
		})
	})
}
