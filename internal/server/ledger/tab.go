package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"assay/internal/budget"
	"assay/internal/config"
)

// tab is one run's account. The run has a row in ledger_runs from its first attempt on.
type tab struct {
	*Ledger
	id  string
	who names

	// asked is set once the run may have a row, and weary once it has waited in vain.
	asked, weary atomic.Bool

	mu             sync.Mutex
	used, expected amount
}

// Open implements [budget.Ledger].
func (l *Ledger) Open(s budget.Spender) budget.Tab {
	return &tab{Ledger: l, id: rand.Text(), who: namesOf(s)}
}

func (t *tab) Check(ctx context.Context) error {
	// Without one snapshot, an attempt that was settled meanwhile would look spent at its worst case.
	var snapshot sql.TxOptions // Every transaction of SQLite's is one.
	if t.db.Shared() {
		snapshot.Isolation = sql.LevelRepeatableRead
	}
	tx, err := t.db.Reader().BeginTx(ctx, &snapshot)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	least := t.least
	least.runs = 1
	if err := t.judge(ctx, tx, t.now(), least, amount{}); !isCrowded(err) {
		return err
	}
	return nil
}

// mostExpectedTokens keeps a deep review, whose worst case is its whole ceiling, from making others wait for nothing.
const mostExpectedTokens = 500_000

func (t *tab) Expect(worst budget.Ceiling) {
	if worst.Tokens > mostExpectedTokens {
		worst = budget.Ceiling{Tokens: mostExpectedTokens, USD: worst.USD * mostExpectedTokens / float64(worst.Tokens)}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expected = t.used.plus(amount{tokens: worst.Tokens, nanoUSD: min(budget.NanoUSD(worst.USD), mostNanoUSD)})
}

func (t *tab) Hold(ctx context.Context, worst budget.Tokens, price *budget.Price) (budget.Settle, error) {
	if !worst.Plausible() {
		return nil, errors.New("an attempt's worst case is out of range")
	}
	if price == nil && slices.ContainsFunc(t.ceilings, func(c config.SharedCeiling) bool { return c.Unit == config.USD }) {
		return nil, errNoPrice
	}
	t.asked.Store(true)
	t.mu.Lock()
	h := &hold{tab: t, id: rand.Text(), worst: amountOf(worst, price), expected: t.expected}
	t.mu.Unlock()

	if err := t.await(ctx, h); err != nil {
		return nil, err
	}
	return func(used budget.Tokens) error {
		if used != (budget.Tokens{}) && !used.Plausible() {
			used = worst
		}
		charge := amountOf(used, price)
		t.mu.Lock()
		t.used = t.used.plus(charge)
		t.mu.Unlock()
		return h.settle(charge)
	}, nil
}

// await cannot deadlock: it waits only for attempts in flight, which wait for nothing here,
// or, before a run's first attempt, for runs that are past theirs.
func (t *tab) await(ctx context.Context, h *hold) error {
	began := time.Now()
	err := h.reserve(ctx)
	for wait := 20 * time.Millisecond; isCrowded(err); wait = min(2*wait, 2*time.Second) {
		if t.weary.Load() || time.Since(began) >= t.patience {
			t.weary.Store(true)
			break
		}
		select {
		case <-time.After(wait/2 + mathrand.N(wait/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
		// Those who wait only read, so that they do not hold up those whom they wait for.
		if _, err = h.fits(ctx, t.db.Reader()); !isCrowded(err) {
			err = h.reserve(ctx)
		}
	}
	return err
}

func (t *tab) Close() error {
	if !t.asked.Load() {
		return nil
	}
	return t.writeAnyway(func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM ledger_runs WHERE id = $1`, t.id)
		return err
	})
}
