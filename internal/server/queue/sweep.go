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
	err := errors.Join(q.forget(ctx, "deliveries", "received_at"), q.forget(ctx, "failures", "failed_at"))
	if q.opts.Sweep != nil {
		err = errors.Join(err, q.opts.Sweep(ctx))
	}
	if err != nil && q.draining.Err() == nil {
		q.opts.Log.Error("old records could not be removed", "error", err)
	}
	return err
}

// forget removes old rows a few at a time, so that intake never waits long.
func (q *Queue) forget(ctx context.Context, table, stamp string) (err error) {
	for more := true; more && err == nil; {
		err = q.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			more, err = changes(ctx, tx, `DELETE FROM `+table+` WHERE (forge, id) IN
				(SELECT forge, id FROM `+table+` WHERE `+stamp+` < `+q.db.Now()+` - $1 LIMIT 200)`, q.opts.Retention.Milliseconds())
			return err
		})
	}
	return err
}
