package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// Status is the whole queue's, across machines.
type Status struct {
	Waiting, Running, Failed int
	// Oldest is when the longest-waiting delivery arrived.
	Oldest time.Time
}

// Status counts the jobs. One that River has fetched only to snooze is waiting.
func (q *Queue) Status(ctx context.Context) (Status, error) {
	var s Status
	var oldest sql.NullInt64
	err := q.db.Reader().QueryRowContext(ctx, `SELECT count(*) - count(turn), count(turn), min(received_at) FILTER (WHERE turn IS NULL),
		(SELECT count(*) FROM river_job WHERE state IN ('cancelled', 'discarded') AND kind = $1)
		FROM deliveries WHERE job_id IS NOT NULL AND `+unfinished, deliveryKind).Scan(&s.Waiting, &s.Running, &oldest, &s.Failed)
	if oldest.Valid {
		s.Oldest = time.UnixMilli(oldest.Int64)
	}
	return s, err
}

// Failure is a job that was given up.
type Failure struct {
	Delivery
	At       time.Time
	Attempts int
	Reason   string
}

// Failures lists the newest first.
func (q *Queue) Failures(ctx context.Context, most int) ([]Failure, error) {
	const longestList = 10_000 // River panics beyond it.
	if most <= 0 {
		return nil, nil
	}
	list, err := q.river.JobList(ctx, river.NewJobListParams().Kinds(deliveryKind).
		States(rivertype.JobStateCancelled, rivertype.JobStateDiscarded).
		OrderBy(river.JobListOrderByFinalizedAt, river.SortOrderDesc).First(min(most, longestList)))
	if err != nil {
		return nil, err
	}
	var failures []Failure
	for _, job := range list.Jobs {
		f := Failure{At: *job.FinalizedAt, Attempts: job.Attempt}
		if n := len(job.Errors); n > 0 {
			f.Reason = job.Errors[n-1].Error
		}
		var args task
		if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
			return nil, err
		}
		if f.Delivery, err = decode(args.Record); err != nil {
			return nil, err
		}
		failures = append(failures, f)
	}
	return failures, nil
}
