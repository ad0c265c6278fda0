package history

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"assay/internal/server/store"
)

// sweepBatch keeps each transaction short, since deliveries wait behind it on SQLite.
const sweepBatch = 500

// Sweep forgets the runs that are older than retention. Zero keeps everything. Counts,
// which hold no one's words, last for CountedDays at least.
func Sweep(ctx context.Context, db *store.DB, retention time.Duration) error {
	if retention <= 0 {
		return nil
	}
	now := time.Now()
	firstDay := dayOf(now.Add(-max(retention, CountedDays*day)))
	for _, sweep := range []struct {
		statement string
		before    int64
	}{
		{`DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE ended_at < $1 ORDER BY ended_at LIMIT $2)`, now.Add(-retention).UnixMilli()},
		{`DELETE FROM run_counts WHERE (repo, day, kind) IN (SELECT repo, day, kind FROM run_counts WHERE day < $1 ORDER BY day LIMIT $2)`, firstDay},
		// A finding is remembered for as long as a day that counts it.
		{`DELETE FROM finding_fates WHERE (forge, repo, number, id) IN
			(SELECT forge, repo, number, id FROM finding_fates WHERE seen_at < $1 ORDER BY seen_at LIMIT $2)`, firstDay},
	} {
		for deleted := int64(sweepBatch); deleted == sweepBatch; {
			err := db.Write(ctx, func(tx *sql.Tx) error {
				result, err := tx.ExecContext(ctx, sweep.statement, sweep.before, sweepBatch)
				if err == nil {
					deleted, err = result.RowsAffected()
				}
				return err
			})
			if err != nil {
				return fmt.Errorf("forget old runs: %w", err)
			}
		}
	}
	return nil
}
