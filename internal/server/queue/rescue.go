package queue

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
)

var errSilent = errors.New("the server that ran it stopped without warning")

// endDeadLeases spares a restart the wait: only a dead process can hold a lease in a file that this one has locked.
func (q *Queue) endDeadLeases(ctx context.Context) error {
	if q.db.Shared() {
		return nil
	}
	err := q.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE backlog SET lease_until = 0 WHERE ticket IS NOT NULL AND state = 'running'`)
		return err
	})
	if err != nil {
		return err
	}
	return q.takeOver(ctx)
}

// keepRescuing runs on every machine, so that no rescue waits for an election.
func (q *Queue) keepRescuing(ctx context.Context) {
	log := slog.New(sparing{q.opts.Log.Handler(), new(sync.Map)})
	var suspects map[int64]bool
	rescue := func() {
		ctx, cancel := context.WithTimeout(ctx, q.opts.Lease+writeTimeout)
		defer cancel()
		var err error
		suspects, err = q.replaceLostTickets(ctx, suspects)
		if err = errors.Join(err, q.takeOver(ctx)); err != nil && q.draining.Err() == nil {
			log.Error("could not look for interrupted jobs", "error", err)
		}
	}
	rescue()
	every(ctx, q.tick(), rescue)
}

// takeOver fails the attempts whose leases have run out.
func (q *Queue) takeOver(ctx context.Context) error {
	expired, err := rowsOf(ctx, q.db.Reader(), (*turn).columns,
		`SELECT `+turnColumns+` FROM backlog WHERE ticket IS NOT NULL AND lease_until < `+q.db.Now())
	if err != nil {
		return err
	}
	for _, t := range expired {
		if _, here := q.held.Load(t.ticket); !here {
			err = errors.Join(err, q.conclude(ctx, t, errSilent))
		}
	}
	return err
}

// replaceLostTickets finds the tickets that River gave out and no machine claimed. Each is so for a
// moment, so only those that were suspects last time are replaced, and the rest are returned.
func (q *Queue) replaceLostTickets(ctx context.Context, suspects map[int64]bool) (map[int64]bool, error) {
	unclaimed, err := rowsOf(ctx, q.db.Reader(), func(t *turn) []any { return []any{&t.ticket, &t.repo} }, `
		SELECT ticket, repo FROM backlog WHERE ticket IS NOT NULL AND state = 'released'
		AND NOT coalesce((SELECT river_job.state = 'available' FROM river_job WHERE river_job.id = backlog.ticket), false)`)
	if err != nil {
		return nil, err
	}
	found := map[int64]bool{}
	for _, t := range unclaimed {
		if _, here := q.held.Load(t.ticket); here || !suspects[t.ticket] {
			found[t.ticket] = true
			continue
		}
		err = errors.Join(err, q.move(ctx, t.repo, func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `UPDATE backlog SET state = 'next', ticket = NULL WHERE ticket = $1 AND state = 'released'`, t.ticket)
			if err != nil {
				return err
			}
			return q.release(ctx, tx, t.repo, members, strangers)
		}))
	}
	return found, err
}
