package ledger

import (
	"context"
	"database/sql"
)

// Pause stops all spending, or lets it go on. Once it has returned, no machine reserves
// another attempt. Every turn of the switch is kept, with its time.
func (l *Ledger) Pause(ctx context.Context, paused bool) error {
	return l.write(ctx, func(tx *sql.Tx) error {
		if was, err := isPaused(ctx, tx); err != nil || was == paused {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO ledger_pauses (turn, at, paused)
			VALUES ((SELECT COALESCE(MAX(turn), 0) + 1 FROM ledger_pauses), $1, $2)`, l.now().UnixMilli(), paused)
		return err
	})
}

// Paused reports whether spending is stopped.
func (l *Ledger) Paused(ctx context.Context) (bool, error) { return isPaused(ctx, l.db.Reader()) }

func isPaused(ctx context.Context, q querier) (paused bool, err error) {
	err = q.QueryRowContext(ctx, `SELECT COALESCE((SELECT paused FROM ledger_pauses ORDER BY turn DESC LIMIT 1), FALSE)`).Scan(&paused)
	return paused, err
}
