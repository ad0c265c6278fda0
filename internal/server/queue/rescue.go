package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// River's own rescuer waits for a job's whole timeout. It and the scheduler also wait for
// a leader, and after a crash there is none for 15 seconds. So every machine does their work.

var errSilent = errors.New("the server that ran it stopped without warning")

func (q *Queue) rescue(ctx context.Context) error {
	return errors.Join(q.takeOver(ctx), q.requeue(ctx, q.opts.Lease))
}

// takeOver fails the attempts of machines whose leases have run out. A SQLite file has no other live machine.
func (q *Queue) takeOver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*writeTimeout)
	defer cancel()
	type row struct {
		turn
		jobID int64
	}
	lapsed, err := rowsOf(ctx, q.db.Reader(), func(r *row) []any { return []any{&r.jobID, &r.mark, &r.id, &r.pull, &r.starts} }, `
		SELECT job_id, turn, id, pull, starts FROM deliveries WHERE turn IS NOT NULL AND machine <> $1
		AND NOT EXISTS (SELECT 1 FROM machines WHERE $2 AND machines.id = machine AND lease_until > `+q.db.Now()+`)`, q.river.ID(), q.db.Shared())
	for _, r := range lapsed {
		err = errors.Join(err, q.failSilent(ctx, r.turn, r.jobID))
	}
	return err
}

func (q *Queue) failSilent(ctx context.Context, t turn, jobID int64) error {
	row, err := q.river.JobGet(ctx, jobID)
	if errors.Is(err, river.ErrNotFound) {
		// A deleted job has no attempt left, and nothing to give up.
		t.job = &river.Job[task]{JobRow: &rivertype.JobRow{ID: jobID}, Args: task{GivingUp: true}}
	} else if err != nil {
		return err
	} else if t.job = (&river.Job[task]{JobRow: row}); json.Unmarshal(row.EncodedArgs, &t.job.Args) != nil {
		return errors.New("an interrupted job's arguments cannot be read")
	}
	_, err = q.leave(ctx, t, errSilent)
	return err
}

// requeue makes available the jobs that will soon be due, and those that have been running for too long
// without a turn: their machine never received them, or died before River could store how they ended.
func (q *Queue) requeue(ctx context.Context, tooLong time.Duration) error {
	return q.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		since := q.db.Now() + ` - $1`
		_, err := tx.ExecContext(ctx, `UPDATE river_job SET state = 'available', attempt = attempt - 1
			WHERE state = 'running' AND queue IN ('members', 'strangers') AND `+q.db.Millis("attempted_at")+` <= `+since+`
			AND NOT coalesce((SELECT turn IS NOT NULL OR turn_ended_at > `+since+` FROM deliveries WHERE job_id = river_job.id), false)`,
			tooLong.Milliseconds())
		if err != nil {
			return err
		}
		_, err = q.db.River().UnwrapExecutor(tx).JobSchedule(ctx, &riverdriver.JobScheduleParams{Max: 200, Now: new(time.Now().UTC().Add(2 * q.tick()))})
		return err
	})
}
