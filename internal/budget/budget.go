// Package budget keeps a run's spend under its ceiling: a call's worst case is
// reserved before the call is made, and settled after it.
package budget

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// ErrCeiling means that a call's worst case cannot fit in what is left to spend.
var ErrCeiling = errors.New("the run's spending ceiling was reached")

var (
	errNoPrice   = errors.New("a ceiling in money needs a price for every model: set ASSAY_PRICES")
	errWorstCase = errors.New("a call's worst case is out of range: check ASSAY_MAX_OUTPUT_TOKENS")
)

// Ceiling is the most that a run may spend.
type Ceiling struct {
	// Tokens counts input and output. Zero allows nothing.
	Tokens int64
	// USD is zero when there is no ceiling in money.
	USD float64
}

// Lower applies each bound that limit sets. A field of limit that is zero sets none.
func (c Ceiling) Lower(limit Ceiling) Ceiling {
	if limit.Tokens > 0 {
		c.Tokens = min(c.Tokens, limit.Tokens)
	}
	if limit.USD > 0 && (c.USD == 0 || limit.USD < c.USD) {
		c.USD = limit.USD
	}
	return c
}

// Budget hands out room under a ceiling. It is safe for concurrent use.
type Budget struct {
	limit       cost
	countsMoney bool

	mu          sync.Mutex
	spent, held cost
	// spare is the part of held that Grow gave.
	spare cost
	queue []*Reservation
}

// New returns a budget with nothing spent.
func New(c Ceiling) *Budget {
	b := &Budget{limit: cost{tokens: c.Tokens}, countsMoney: c.USD != 0}
	if c.USD > 0 {
		b.limit.nanoUSD = NanoUSD(c.USD)
	}
	return b
}

// Reservation is room set aside for one call. End it with Settle or Release; only
// the first of those counts.
type Reservation struct {
	budget      *Budget
	worst       Tokens
	price       Price
	cost, spare cost
	// decided receives nil once the room is held, or ErrCeiling.
	decided chan error
	holding bool
}

// Reserve sets aside a call's worst case. While calls in flight may still free
// enough room it waits, first come first served; once the worst case can never fit
// it gives ErrCeiling. The price may be nil unless there is a ceiling in money.
func (b *Budget) Reserve(ctx context.Context, worst Tokens, price *Price) (*Reservation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r, err := b.newReservation(worst, price)
	if err != nil {
		return nil, err
	}

	b.mu.Lock()
	b.queue = append(b.queue, r)
	b.admit()
	b.mu.Unlock()

	select {
	case err := <-r.decided:
		if err != nil {
			return nil, err
		}
		return r, nil
	case <-ctx.Done():
		r.Release()
		return nil, ctx.Err()
	}
}

func (b *Budget) newReservation(worst Tokens, price *Price) (*Reservation, error) {
	if !worst.Plausible() {
		return nil, errWorstCase
	}
	r := &Reservation{budget: b, worst: worst, decided: make(chan error, 1)}
	if b.countsMoney {
		if price == nil || !(price.Input >= 0 && price.Output >= 0) {
			return nil, errNoPrice
		}
		r.price = *price
	}
	r.cost = r.costOf(worst)
	return r, nil
}

// admit decides every waiting reservation that can be decided now.
func (b *Budget) admit() {
	blocked := false
	b.queue = slices.DeleteFunc(b.queue, func(r *Reservation) bool {
		alone := b.spent.plus(r.cost)
		switch {
		case !alone.within(b.limit):
			r.decided <- ErrCeiling
		case !blocked && alone.plus(b.held).within(b.limit):
			b.held = b.held.plus(r.cost)
			r.holding = true
			r.decided <- nil
		default:
			blocked = true
			return false
		}
		return true
	})
}

// Settle charges what the call used and frees the rest. Usage that is unknown (the
// zero value) or not plausible is charged as the worst case. A provider that
// overran the worst case is charged as it reports, so that later calls stop sooner.
func (r *Reservation) Settle(used Tokens) {
	if !used.Plausible() {
		used = r.worst
	}
	r.end(r.costOf(used))
}

// Release frees the room of a call that was never made, or that was refused.
func (r *Reservation) Release() { r.end(cost{}) }

func (r *Reservation) end(charge cost) {
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.holding {
		r.holding = false
		b.held, b.spare = b.held.minus(r.cost), b.spare.minus(r.spare)
		b.spent = b.spent.plus(charge)
		b.spent.nanoUSD = min(b.spent.nanoUSD, mostNanoUSD)
	} else if i := slices.Index(b.queue, r); i >= 0 {
		b.queue = slices.Delete(b.queue, i, i+1)
	}
	b.admit()
}

func (r *Reservation) costOf(t Tokens) cost { return cost{t.Total(), NanoUSD(r.price.USD(t))} }
