package queue

import (
	"context"
	"database/sql"
	"time"
)

// Status is the whole queue's, across machines.
type Status struct {
	Waiting, Running, Failed int
	// Oldest is when the longest-waiting delivery arrived.
	Oldest time.Time
}

// Status counts the jobs.
func (q *Queue) Status(ctx context.Context) (Status, error) {
	var s Status
	var oldest sql.NullInt64
	err := q.db.Reader().QueryRowContext(ctx, `SELECT
		count(*) FILTER (WHERE state <> 'running'), count(*) FILTER (WHERE state = 'running'),
		(SELECT count(*) FROM failures), min(received_at) FILTER (WHERE state <> 'running')
		FROM backlog`).Scan(&s.Waiting, &s.Running, &s.Failed, &oldest)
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
	type row struct {
		Failure
		at     int64
		record string
	}
	rows, err := rowsOf(ctx, q.db.Reader(), func(r *row) []any { return []any{&r.record, &r.at, &r.Attempts, &r.Reason} },
		`SELECT record, failed_at, attempts, reason FROM failures ORDER BY failed_at DESC LIMIT $1`, max(most, 0))
	if err != nil {
		return nil, err
	}
	var failures []Failure
	for _, r := range rows {
		if r.Delivery, err = decode(r.record); err != nil {
			return nil, err
		}
		r.At = time.UnixMilli(r.at)
		failures = append(failures, r.Failure)
	}
	return failures, nil
}
