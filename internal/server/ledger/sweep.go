package ledger

import (
	"context"
	"database/sql"

	"assay/internal/config"
)

// Sweep deletes what no ceiling and no chart can need again. It frees no room: a pull
// request's total for its life stays, and so does the spend of a run that crashed.
func (l *Ledger) Sweep(ctx context.Context) error {
	now := l.now()
	// No attempt lasts two days, so nothing is settled in a window that had ended by then.
	old := now.Add(-2 * day)
	const windows = `DELETE FROM ledger_totals WHERE period = $1 AND start < $2`
	for _, step := range []struct {
		query string
		args  []any
	}{
		{`DELETE FROM ledger_holds WHERE at < $1`, []any{old.UnixMilli()}},
		{`DELETE FROM ledger_runs WHERE alive_until < $1`, []any{old.UnixMilli()}},
		{windows, []any{string(config.Hour), startOf(config.Hour, old)}},
		{windows, []any{string(config.Month), startOf(config.Month, old)}},
		{windows, []any{string(config.Day), startOf(config.Day, now.Add(-keptDays*day))}},
		{windows + ` AND scope <> $3`, []any{string(config.Day), startOf(config.Day, old), string(config.PerInstallation)}},
	} {
		err := l.db.Write(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, step.query, step.args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
