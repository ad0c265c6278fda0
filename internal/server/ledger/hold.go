package ledger

import (
	"context"
	"database/sql"
	"time"

	"assay/internal/config"
)

// hold is one attempt's reservation. It is charged to the windows that hold at, however late it is settled.
type hold struct {
	tab *tab
	id  string
	at  time.Time
	// expected is what the whole run may need.
	worst, expected amount
}

// fits gives what to charge, which for a run's first attempt includes the run itself.
func (h *hold) fits(ctx context.Context, q querier) (amount, error) {
	t, charge := h.tab, h.worst
	h.at = t.now()
	var begun bool
	if err := q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM ledger_runs WHERE id = $1)`, t.id).Scan(&begun); err != nil {
		return amount{}, err
	}
	if begun {
		return charge, t.judge(ctx, q, h.at, charge, amount{})
	}
	charge.runs = 1
	return charge, t.judge(ctx, q, h.at, charge, amount{tokens: max(charge.tokens, h.expected.tokens), nanoUSD: max(charge.nanoUSD, h.expected.nanoUSD)})
}

func (h *hold) reserve(ctx context.Context) error {
	t := h.tab
	return t.write(ctx, func(tx *sql.Tx) error {
		charge, err := h.fits(ctx, tx)
		if err != nil {
			return err
		}
		until := h.at.Add(t.lease).UnixMilli()
		if _, err := tx.ExecContext(ctx, `INSERT INTO ledger_runs AS r
			(id, pull_request, author, repository, installation, expected_tokens, expected_nano_usd, tokens, nano_usd, alive_until)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (id) DO UPDATE
			SET expected_tokens = $6, expected_nano_usd = $7, tokens = r.tokens + $8, nano_usd = r.nano_usd + $9, alive_until = $10`,
			t.id, t.who[config.PerPullRequest], t.who[config.PerAuthor], t.who[config.PerRepository], t.who[config.PerInstallation],
			h.expected.tokens, h.expected.nanoUSD, charge.tokens, charge.nanoUSD, until); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO ledger_holds (id, run, at, tokens, nano_usd, alive_until) VALUES ($1, $2, $3, $4, $5, $6)`,
			h.id, t.id, h.at.UnixMilli(), charge.tokens, charge.nanoUSD, until); err != nil {
			return err
		}
		return addToTotals(ctx, tx, t.who, h.at, charge)
	})
}

// settle counts once, however often it is called.
func (h *hold) settle(used amount) error {
	change := used.minus(h.worst)
	return h.tab.writeAnyway(func(ctx context.Context, tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `DELETE FROM ledger_holds WHERE id = $1`, h.id)
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); err != nil || n == 0 {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE ledger_runs SET tokens = tokens + $1, nano_usd = nano_usd + $2 WHERE id = $3`,
			change.tokens, change.nanoUSD, h.tab.id); err != nil {
			return err
		}
		return addToTotals(ctx, tx, h.tab.who, h.at, change)
	})
}
