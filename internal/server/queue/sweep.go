package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// leastRetention outlasts the three days in which GitHub can send a delivery again.
const leastRetention = 4 * 24 * time.Hour

func (q *Queue) sweep(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(q.draining, cancel)()
	err := q.forget(ctx)
	if q.opts.Sweep != nil {
		err = errors.Join(err, q.opts.Sweep(ctx))
	}
	if err != nil && q.draining.Err() == nil {
		q.opts.Log.Error("old records could not be removed", "error", err)
	}
	return err
}

// forget removes old rows a few at a time, so that intake never waits long. River removes its own.
func (q *Queue) forget(ctx context.Context) error {
	err := q.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM machines WHERE lease_until < `+q.db.Now()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, finish+` WHERE job_id IS NOT NULL AND turn IS NULL AND NOT coalesce(`+unfinished+`, false)`)
		return err
	})
	for more := true; more && err == nil; {
		err = q.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			more, err = changes(ctx, tx, `DELETE FROM deliveries WHERE (forge, id) IN
				(SELECT forge, id FROM deliveries WHERE received_at < `+q.db.Now()+` - $1 AND job_id IS NULL LIMIT 200)`, q.opts.Retention.Milliseconds())
			return err
		})
	}
	return err
}
