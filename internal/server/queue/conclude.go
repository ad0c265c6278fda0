package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

const (
	mostGiveUps       = 8
	longestBackoff    = 15 * time.Minute
	longestRetryAfter = 2 * time.Hour
	longestReason     = 2000
)

func (w worker) NextRetry(job *river.Job[task]) time.Time {
	return time.Now().Add(max(w.opts.backoff(job.Attempt), job.Args.retryAfter))
}

// backoff doubles, and varies so that jobs that failed together do not return together.
func (o Options) backoff(attempt int) time.Duration {
	wait := o.Backoff
	for ; attempt > 1 && wait < longestBackoff; attempt-- {
		wait = min(2*wait, longestBackoff)
	}
	return wait + rand.N(wait/4+1)
}

func retryAfter(err error) time.Duration {
	var asked interface{ RetryAfter() time.Duration }
	if !errors.As(err, &asked) {
		return 0
	}
	return min(asked.RetryAfter(), longestRetryAfter)
}

// reasonOf is an error's text, as both databases can keep it.
func reasonOf(err error) string {
	text := strings.ReplaceAll(err.Error(), "\x00", "")
	return strings.ToValidUTF8(text[:min(len(text), longestReason)], "")
}

func isLast(job *river.Job[task], failure error) bool {
	return !errors.Is(failure, errPutOff) && (errors.Is(failure, ErrFinal) || job.Attempt >= job.MaxAttempts)
}

// conclude stores what must not be parted from the end of a turn by a crash. River stores the rest a moment later.
func (q *Queue) conclude(ctx context.Context, tx *sql.Tx, job *river.Job[task], result error) (err error) {
	switch {
	case result == nil:
		if _, err = river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx, job); errors.Is(err, river.ErrNotFound) {
			err = nil
		}
	case isLast(job, result):
		if err = q.fail(ctx, tx, job, result); err == nil && !job.Args.GivingUp {
			return q.giveUp(ctx, tx, job, result)
		}
	case errors.Is(result, errSilent):
		if err := q.fail(ctx, tx, job, result); err != nil {
			return err
		}
		fallthrough
	case errors.Is(result, errPutOff):
		_, err = tx.ExecContext(ctx, `UPDATE river_job SET priority = $2 WHERE id = $1`, job.ID, interrupted)
		return err
	default:
		return nil
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, finish+` WHERE job_id = $1`, job.ID)
	}
	return err
}

// fail has River cancel the job, discard it, or try it again at once.
func (q *Queue) fail(ctx context.Context, tx *sql.Tx, job *river.Job[task], failure error) error {
	now := time.Now().UTC()
	state, finalised := rivertype.JobStateAvailable, (*time.Time)(nil)
	if errors.Is(failure, ErrFinal) {
		state, finalised = rivertype.JobStateCancelled, &now
	} else if isLast(job, failure) {
		state, finalised = rivertype.JobStateDiscarded, &now
	}
	reason, err := json.Marshal(rivertype.AttemptError{At: now, Attempt: job.Attempt, Error: reasonOf(failure)})
	if err != nil {
		return err
	}
	// A machine that was cut off may have snoozed the job under its turn's holder.
	if _, err := tx.ExecContext(ctx, `UPDATE river_job SET state = 'running' WHERE id = $1 AND finalized_at IS NULL`, job.ID); err != nil {
		return err
	}
	_, err = q.db.River().UnwrapExecutor(tx).JobSetStateIfRunningMany(ctx, &riverdriver.JobSetStateIfRunningManyParams{
		ID: []int64{job.ID}, State: []rivertype.JobState{state}, FinalizedAt: []*time.Time{finalised}, ErrData: [][]byte{reason},
		Attempt: []*int{nil}, ScheduledAt: []*time.Time{nil}, MetadataDoMerge: []bool{false}, MetadataUpdates: [][]byte{nil},
	})
	return err
}

// giveUp inserts the job that takes a failed one's place in line.
func (q *Queue) giveUp(ctx context.Context, tx *sql.Tx, failed *river.Job[task], cause error) error {
	inserted, err := q.river.InsertTx(ctx, tx, task{Record: failed.Args.Record, GivingUp: true, Cause: reasonOf(cause)},
		&river.InsertOpts{Queue: failed.Queue, Priority: interrupted, MaxAttempts: mostGiveUps})
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE deliveries SET job_id = $2 WHERE job_id = $1`, failed.ID, inserted.Job.ID)
	return err
}

func (q *Queue) report(t turn, failure error) {
	log := q.opts.Log.With("delivery", t.id, "pull", t.pull, "attempt", t.starts, "error", reasonOf(failure))
	switch last := isLast(t.job, failure); {
	case t.job.Args.GivingUp:
		log.Error("a failed job could not be concluded", "again", !last)
	case last:
		log.Error("a job has failed for the last time")
	default:
		log.Warn("a job will be tried again")
	}
}
