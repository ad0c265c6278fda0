package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"assay/internal/budget"
	"assay/internal/config"
)

// tab is one run's account. The run has a row in ledger_runs from its first attempt on.
type tab struct {
	*Ledger
	id  string
	who names

	mu       sync.Mutex
	expected amount
	// asked is set once the run may have a row.
	asked bool
}

// Open implements [budget.Ledger].
func (l *Ledger) Open(s budget.Spender) budget.Tab {
	return &tab{Ledger: l, id: rand.Text(), who: namesOf(s)}
}

func (t *tab) Check(ctx context.Context) error {
	least := t.least
	least.runs = 1
	if err := t.judge(ctx, t.db.Reader(), t.now(), least, amount{}); !isCrowded(err) {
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
	t.expected = t.expected.plus(amount{tokens: worst.Tokens, nanoUSD: min(budget.NanoUSD(worst.USD), mostNanoUSD)})
}

// Hold cannot deadlock: it waits only for attempts in flight, which wait for nothing here,
// or, before a run's first attempt, for runs that are past theirs.
func (t *tab) Hold(ctx context.Context, worst budget.Tokens, price *budget.Price) (budget.Settle, error) {
	if !worst.Plausible() {
		return nil, errors.New("an attempt's worst case is out of range")
	}
	if price == nil && slices.ContainsFunc(t.ceilings, func(c config.SharedCeiling) bool { return c.Unit == config.USD }) {
		return nil, errNoPrice
	}
	t.mu.Lock()
	t.asked = true
	h := &hold{tab: t, id: rand.Text(), worst: amountOf(worst, price), expected: t.expected}
	t.mu.Unlock()

	began := time.Now()
	err := h.reserve(ctx)
	for wait := 50 * time.Millisecond; isCrowded(err) && time.Since(began) < t.patience; wait = min(2*wait, 2*time.Second) {
		select {
		case <-time.After(wait/2 + mathrand.N(wait/2)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		// Those who wait only read, so that they do not hold up those whom they wait for.
		if _, err = h.fits(ctx, t.db.Reader()); !isCrowded(err) {
			err = h.reserve(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return func(used budget.Tokens) error {
		if used != (budget.Tokens{}) && !used.Plausible() {
			used = worst
		}
		return h.settle(amountOf(used, price))
	}, nil
}

func (t *tab) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.asked {
		return nil
	}
	return t.writeAnyway(func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM ledger_runs WHERE id = $1`, t.id)
		return err
	})
}
