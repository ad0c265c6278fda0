package queue

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"github.com/riverqueue/river"
)

// River runs jobs first come, first served. The backlog says when a delivery may join them, by its state:
//
//	behind    another delivery for its pull request goes first
//	next      it leads its pull request, but its repository has enough waiting in River
//	released  River has its ticket
//	running   a machine has its lease
//
// A unique index lets only one of a pull request's deliveries past behind, and a repository's
// deliveries change state only under its lock.

// lane names one of River's queues. On a pull request, the lane whose name sorts first goes first.
type lane string

const (
	members   lane = "members"
	strangers lane = "strangers"
)

func (q *Queue) workersOf(l lane) int {
	if l == strangers {
		return max(1, q.opts.Workers/4)
	}
	return q.opts.Workers
}

func (d Delivery) lane() lane {
	if d.Member {
		return members
	}
	return strangers
}

func (d Delivery) repo() string { return d.Forge + ":" + strings.ToLower(d.Event.Repo) }

// pull names what only one job may work on at a time: a pull request, or else a commit.
func (d Delivery) pull() string {
	if d.Event.Number == 0 {
		return d.repo() + "@" + d.Event.Head
	}
	return d.repo() + "#" + strconv.Itoa(d.Event.Number)
}

func lockOf(repo string) string { return "backlog " + repo }

// move changes a repository's backlog under its lock. A machine makes one move at a time,
// so that intake never waits for a lock behind a crowd of workers.
func (q *Queue) move(ctx context.Context, repo string, do func(context.Context, *sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*writeTimeout)
	defer cancel()
	select {
	case q.moving <- struct{}{}:
		defer func() { <-q.moving }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return q.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := q.db.Lock(ctx, tx, lockOf(repo)); err != nil {
			return err
		}
		return do(ctx, tx)
	})
}

// inRiver is SQL for whether a delivery takes up room there. One that is backing off takes none.
func (q *Queue) inRiver() string {
	return `state = 'released' AND (setbacks = 0 OR due_at <= ` + q.db.Now() + `)`
}

// promote gives the lead of a pull request, if no delivery has it, to the first in line.
func promote(ctx context.Context, tx *sql.Tx, pull string) error {
	_, err := tx.ExecContext(ctx, `
		UPDATE backlog SET state = 'next'
		WHERE (pull, lane, place) = (SELECT pull, lane, place FROM backlog WHERE pull = $1 ORDER BY lane, place LIMIT 1)
		AND NOT EXISTS (SELECT 1 FROM backlog WHERE pull = $1 AND state <> 'behind')`, pull)
	return err
}

// release hands River a repository's next deliveries, until one for each worker waits there.
// So a repository alone can keep every worker busy, and another's job waits one round at most for it.
func (q *Queue) release(ctx context.Context, tx *sql.Tx, repo string, lanes ...lane) error {
	for _, l := range lanes {
		var waiting int
		err := tx.QueryRowContext(ctx, `SELECT count(*) FROM backlog WHERE repo = $1 AND lane = $2 AND `+q.inRiver(), repo, l).Scan(&waiting)
		if err == nil && waiting < q.workersOf(l) {
			err = q.issueTickets(ctx, tx, repo, l, q.workersOf(l)-waiting)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) issueTickets(ctx context.Context, tx *sql.Tx, repo string, l lane, most int) error {
	type leader struct {
		pull     string
		due, now int64
	}
	leaders, err := rowsOf(ctx, tx, func(r *leader) []any { return []any{&r.pull, &r.due, &r.now} }, `
		SELECT pull, due_at, `+q.db.Now()+` FROM backlog WHERE repo = $1 AND lane = $2 AND state = 'next'
		ORDER BY received_at LIMIT $3`, repo, l, most)
	if err != nil {
		return err
	}
	for _, next := range leaders {
		if err := q.issueTicket(ctx, tx, repo, next.pull, l.inTurn(max(next.due, next.now))); err != nil {
			return err
		}
	}
	return nil
}

// first is for an interrupted job, whose check shows as running meanwhile.
func (l lane) first() *river.InsertOpts { return &river.InsertOpts{Queue: string(l), Priority: 1} }

func (l lane) inTurn(due int64) *river.InsertOpts {
	return &river.InsertOpts{Queue: string(l), Priority: 2, ScheduledAt: time.UnixMilli(due)}
}

// issueTicket releases the delivery that leads a pull request.
func (q *Queue) issueTicket(ctx context.Context, tx *sql.Tx, repo, pull string, opts *river.InsertOpts) error {
	inserted, err := q.river.InsertTx(ctx, tx, ticket{Repo: repo}, opts)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE backlog SET state = 'released', ticket = $2 WHERE pull = $1 AND state <> 'behind'`, pull, inserted.Job.ID)
	return err
}
