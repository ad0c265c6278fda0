// Package ledger keeps the ceilings that all of a server's runs share. An attempt's
// worst case joins the totals in a transaction before the attempt is made, so nothing
// that happens to a process can leave spend uncounted.
package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"assay/internal/budget"
	"assay/internal/config"
	"assay/internal/server/store"
)

// Ledger is safe for concurrent use, and any number may share a database.
type Ledger struct {
	db       *store.DB
	ceilings []config.SharedCeiling
	// turn keeps those who wait for the lock from taking all of the database's connections.
	turn chan struct{}
	// least is the worst case of the smallest attempt.
	least amount
	// lease is how long a run that is not heard from counts as alive.
	lease time.Duration
	// patience bounds a wait for room that others hold.
	patience time.Duration
	now      func() time.Time
}

// New keeps to the host's ceilings and caps.
func New(db *store.DB, host config.Host) *Ledger {
	smallest := budget.Tokens{Input: leastPromptTokens, Output: host.Model.MaxOutputTokens}
	least := amountOf(smallest, host.Model.Prices[host.Model.Name])
	least.nanoUSD = min(least.nanoUSD, amountOf(smallest, host.Model.Prices[cmp.Or(host.Model.Weak, host.Model.Name)]).nanoUSD)
	return &Ledger{
		db: db, ceilings: host.SharedCeilings(), turn: make(chan struct{}, 1), least: least,
		lease: host.Model.Timeout + 30*time.Second, patience: 2 * time.Minute, now: time.Now,
	}
}

// leastPromptTokens is under the worst case of any command's instructions.
const leastPromptTokens = 1000

// write runs one transaction at a time among all machines.
func (l *Ledger) write(ctx context.Context, do func(*sql.Tx) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return l.db.Write(ctx, func(tx *sql.Tx) error {
		if err := l.db.Lock(ctx, tx, "ledger"); err != nil {
			return err
		}
		return do(tx)
	})
}

// writeAnyway is for what must be written even after a run was stopped.
func (l *Ledger) writeAnyway(do func(context.Context, *sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	return l.write(ctx, func(tx *sql.Tx) error { return do(ctx, tx) })
}

// querier is a transaction, or the database's reader.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// each runs a query, and calls scan for every row.
func each(ctx context.Context, q querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
