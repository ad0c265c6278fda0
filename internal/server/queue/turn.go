package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"assay/internal/wait"
)

// turn is a job's sole right to its pull request. River has no such thing, and it takes a cut-off
// machine's late word on a job for that of the machine that took over, so only a turn lets one run.
type turn struct {
	job              *river.Job[task]
	mark, id, pull   string
	starts           int
	received, pushed int64
}

const (
	// A snooze ends by itself only if the call to wake was lost.
	snoozePerPlace = 2 * time.Second
	furthestPlace  = 100
)

// SQL for rows of deliveries. One whose job River has finalised or deleted holds up nothing.
const (
	unfinished = `(SELECT finalized_at IS NULL FROM river_job WHERE river_job.id = job_id)`
	finish     = `UPDATE deliveries SET job_id = NULL, repo = NULL, pull = NULL`
	turnTaken  = `EXISTS (SELECT 1 FROM deliveries WHERE pull = $1 AND turn IS NOT NULL)`
	lastPush   = `(SELECT coalesce(max(place), 0) FROM deliveries WHERE pull = $1 AND push)`
)

// take takes the turn, or else counts the jobs ahead. A finished delivery gives sql.ErrNoRows.
func (q *Queue) take(ctx context.Context, tx *sql.Tx, t *turn) (ahead int, err error) {
	var l lane
	var place int64
	err = tx.QueryRowContext(ctx, `SELECT id, pull, lane, place, received_at FROM deliveries WHERE job_id = $1`, t.job.ID).
		Scan(&t.id, &t.pull, &l, &place, &t.received)
	if err != nil {
		return 0, err
	}
	if err := q.db.Lock(ctx, tx, t.pull); err != nil {
		return 0, err
	}
	var taken bool
	err = tx.QueryRowContext(ctx, `SELECT count(*), `+turnTaken+`, `+lastPush+` FROM
		(SELECT 1 FROM deliveries WHERE pull = $1 AND (lane, place) < ($2, $3) AND `+unfinished+` LIMIT $4) AS ahead`,
		t.pull, l, place, furthestPlace).Scan(&ahead, &taken, &t.pushed)
	if err != nil {
		return 0, err
	}
	if taken || ahead > 0 {
		_, err = tx.ExecContext(ctx, `UPDATE deliveries SET snoozed = true WHERE job_id = $1 AND NOT snoozed`, t.job.ID)
		return max(ahead, 1), err
	}
	// Giving up is no further attempt.
	return 0, tx.QueryRowContext(ctx, `
		UPDATE deliveries SET turn = $2, machine = $3, snoozed = false, starts = CASE WHEN $4 THEN starts ELSE starts + 1 END
		WHERE job_id = $1 RETURNING starts`, t.job.ID, t.mark, q.river.ID(), t.job.Args.GivingUp).Scan(&t.starts)
}

// leave ends a turn and moves its pull request on, unless another machine has done so.
func (q *Queue) leave(ctx context.Context, t turn, result error) (ours bool, err error) {
	err = q.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		if err := q.db.Lock(ctx, tx, t.pull); err != nil {
			return err
		}
		ours, err = changes(ctx, tx, `UPDATE deliveries SET turn = NULL, machine = NULL, turn_ended_at = `+q.db.Now()+`,
			starts = CASE WHEN $3 THEN starts - 1 ELSE starts END
			WHERE job_id = $1 AND turn = $2`, t.job.ID, t.mark, errors.Is(result, errUnbegun) && !t.job.Args.GivingUp)
		if err != nil || !ours {
			return err
		}
		if err := q.conclude(ctx, tx, t.job, result); err != nil {
			return err
		}
		return q.wake(ctx, tx, t.pull)
	})
	if err == nil && ours && result != nil && !errors.Is(result, errUnbegun) {
		q.report(t, result)
	}
	return ours, err
}

// sleeper finds the job whose turn it is, if it has snoozed. One that settles or backs off has not.
func sleeper(ctx context.Context, from querier, pull string) ([]int64, error) {
	return rowsOf(ctx, from, func(id *int64) []any { return []any{id} }, `SELECT job_id FROM
		(SELECT job_id, snoozed FROM deliveries WHERE pull = $1 AND `+unfinished+` ORDER BY lane, place LIMIT 1) AS head
		WHERE snoozed AND NOT `+turnTaken, pull)
}

func (q *Queue) wake(ctx context.Context, tx *sql.Tx, pull string) error {
	jobs, err := sleeper(ctx, tx, pull)
	if len(jobs) > 0 {
		_, err = q.river.JobRetryTx(ctx, tx, jobs[0])
	}
	return err
}

// wakeLate is for a job whose turn came before River had stored its snooze, when it could not be woken.
func (q *Queue) wakeLate(ctx context.Context, job *rivertype.JobRow) {
	var pull string
	if q.db.Reader().QueryRowContext(ctx, `SELECT pull FROM deliveries WHERE job_id = $1 AND snoozed`, job.ID).Scan(&pull) != nil {
		return
	}
	if jobs, _ := sleeper(ctx, q.db.Reader(), pull); len(jobs) > 0 && jobs[0] == job.ID {
		err := q.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return q.wake(ctx, tx, pull) })
		if err != nil && !errors.Is(err, context.Canceled) {
			q.sparingLog.Warn("a job could not be woken, and will start late", "error", err)
		}
	}
}

func (q *Queue) watchPushes(ctx context.Context, t turn, pushed chan<- struct{}) {
	wait.Every(ctx, q.tick(), func() {
		var last int64
		if err := q.db.Reader().QueryRowContext(ctx, `SELECT `+lastPush, t.pull).Scan(&last); err != nil || last == t.pushed {
			return
		}
		t.pushed = last
		select {
		case pushed <- struct{}{}:
		default:
		}
	})
}
