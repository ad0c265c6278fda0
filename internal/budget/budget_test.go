package budget_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"assay/internal/budget"
)

func input(n int64) budget.Tokens { return budget.Tokens{Input: n} }

func reserve(t *testing.T, b *budget.Budget, n int64) *budget.Reservation {
	t.Helper()
	r, err := b.Reserve(t.Context(), input(n), nil)
	if err != nil {
		t.Fatalf("reserving %d: %v", n, err)
	}
	return r
}

// wantLeft checks that exactly n tokens are left, and that none of them is held.
func wantLeft(t *testing.T, b *budget.Budget, n int64) {
	t.Helper()
	if _, err := b.Reserve(t.Context(), input(n+1), nil); !errors.Is(err, budget.ErrCeiling) {
		t.Fatalf("reserving %d with %d left: %v", n+1, n, err)
	}
	if n > 0 {
		reserve(t, b, n).Release()
	}
}

// waiter is a reservation that was asked for in the background.
type waiter struct {
	room *budget.Reservation
	err  error
}

func ask(ctx context.Context, b *budget.Budget, n int64) *waiter {
	w := &waiter{}
	go func() { w.room, w.err = b.Reserve(ctx, input(n), nil) }()
	synctest.Wait()
	return w
}

func (w *waiter) waiting() bool {
	synctest.Wait()
	return w.room == nil && w.err == nil
}

func TestZeroCeilingAllowsNothing(t *testing.T) {
	wantLeft(t, budget.New(budget.Ceiling{}), 0)
}

func TestWhatEndingAReservationCharges(t *testing.T) {
	for name, c := range map[string]struct {
		used budget.Tokens
		left int64
	}{
		"less than the worst case": {budget.Tokens{Input: 20, Output: 5}, 75},
		"more than the worst case": {input(90), 10},
		"more than the ceiling":    {input(500), 0},
		"unknown":                  {budget.Tokens{}, 40},
		"negative":                 {budget.Tokens{Input: 20, Output: -19}, 40},
		"absurd":                   {budget.Tokens{Input: math.MaxInt64, Output: 1}, 40},
		"more cached than sent":    {budget.Tokens{Input: 20, CacheRead: 15, CacheWrite: 15}, 40},
	} {
		synctest.Test(t, func(t *testing.T) {
			t.Log(name)
			b := budget.New(budget.Ceiling{Tokens: 100})
			r := reserve(t, b, 60)
			r.Settle(c.used)
			r.Settle(input(1))
			r.Release()
			wantLeft(t, b, c.left)
		})
	}
}

func TestACallWaitsUntilItFitsOrNeverCan(t *testing.T) {
	for used, want := range map[int64]error{40: nil, 41: budget.ErrCeiling} {
		synctest.Test(t, func(t *testing.T) {
			b := budget.New(budget.Ceiling{Tokens: 100})
			first := reserve(t, b, 60)
			second := ask(t.Context(), b, 60)
			if !second.waiting() {
				t.Fatal("the second call did not wait for room")
			}
			first.Settle(input(used))
			if second.waiting() || !errors.Is(second.err, want) {
				t.Errorf("after %d were used: %+v, want error %v", used, second, want)
			}
		})
	}
}

func TestASmallCallWaitsItsTurnUntilTheOneAheadIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(budget.Ceiling{Tokens: 100})
		first := reserve(t, b, 60)
		ctx, cancel := context.WithCancel(t.Context())
		large, small := ask(ctx, b, 60), ask(t.Context(), b, 10)
		if !small.waiting() {
			t.Error("the small call jumped the queue")
		}
		cancel()
		if small.waiting() || small.err != nil || !errors.Is(large.err, context.Canceled) {
			t.Fatalf("large %+v, small %+v", large, small)
		}
		first.Release()
		small.room.Release()
		wantLeft(t, b, 100)
	})
}

func TestMoneyCeiling(t *testing.T) {
	price := &budget.Price{Input: 2, Output: 10}
	for name, c := range map[string]struct {
		usd   float64
		worst budget.Tokens
		price *budget.Price
		fits  bool
	}{
		"exactly":                   {3, budget.Tokens{Input: 1e6, Output: 1e5}, price, true},
		"one token over":            {3, budget.Tokens{Input: 1e6, Output: 1e5 + 1}, price, false},
		"cache writes cost more":    {2.49, budget.Tokens{Input: 1e6, CacheWrite: 1e6}, price, false},
		"but only a quarter more":   {2.5, budget.Tokens{Input: 1e6, CacheWrite: 1e6}, price, true},
		"cache reads cost the same": {1.99, budget.Tokens{Input: 1e6, CacheRead: 1e6}, price, false},
		"a free model":              {1, input(1e6), &budget.Price{}, true},
		"no price":                  {1, input(1), nil, false},
		"a negative price":          {1, input(1), &budget.Price{Input: -1}, false},
		"an infinite price":         {1, input(1), &budget.Price{Output: math.Inf(1)}, false},
		"a negative ceiling":        {-1, input(1), price, false},
		"a ceiling of NaN":          {math.NaN(), input(1), price, false},
		"a negative worst case":     {1, budget.Tokens{Input: 1, Output: -5}, price, false},
	} {
		_, err := budget.New(budget.Ceiling{Tokens: 1e9, USD: c.usd}).Reserve(t.Context(), c.worst, c.price)
		if (err == nil) != c.fits {
			t.Errorf("%s: got %v, want fits=%v", name, err, c.fits)
		}
	}
}

// ledger counts what is spent or held, apart from the budget's own sums.
type ledger struct {
	mu       sync.Mutex
	now, top budget.Tokens
}

func (l *ledger) add(input, output int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.now.Input += input
	l.now.Output += output
	if l.now.Total() > l.top.Total() {
		l.top = l.now
	}
}

func TestParallelSpendNeverPassesTheCeiling(t *testing.T) {
	// At a dollar a token, both kinds of ceiling can be checked against one ledger.
	price := &budget.Price{Input: 1e6, Output: 1e6}
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			limit := 200 + random.Int64N(2000)
			ceiling := budget.Ceiling{Tokens: limit}
			if seed%2 == 1 {
				ceiling = budget.Ceiling{Tokens: 1e9, USD: float64(limit)}
			}
			b := budget.New(ceiling)
			var spend ledger
			var calls sync.WaitGroup
			for call := range uint64(40) {
				calls.Go(func() { randomCall(t.Context(), rand.New(rand.NewPCG(seed, call+1)), b, price, &spend) })
			}
			calls.Wait()
			if top := spend.top.Total(); top == 0 || top > limit {
				t.Fatalf("seed %d: %d spent or held under a ceiling of %d", seed, top, limit)
			}
			left := limit - spend.now.Total()
			if _, err := b.Reserve(t.Context(), input(left+1), price); !errors.Is(err, budget.ErrCeiling) {
				t.Errorf("seed %d: more than %d is left: %v", seed, left, err)
			}
			if _, err := b.Reserve(t.Context(), input(left), price); left > 0 && err != nil {
				t.Errorf("seed %d: less than %d is left: %v", seed, left, err)
			}
		})
	}
}

// randomCall uses coarse times, so that cancelling and freeing room often coincide.
func randomCall(ctx context.Context, random *rand.Rand, b *budget.Budget, price *budget.Price, spend *ledger) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(1+random.IntN(6))*time.Second)
	defer cancel()
	worst := budget.Tokens{Input: 1 + random.Int64N(100), Output: 1 + random.Int64N(100)}
	r, err := b.Reserve(ctx, worst, price)
	if err != nil {
		return
	}
	spend.add(worst.Input, worst.Output)
	time.Sleep(time.Duration(random.IntN(3)) * time.Second)
	switch random.IntN(4) {
	case 0:
		spend.add(-worst.Input, -worst.Output)
		r.Release()
	case 1:
		r.Settle(budget.Tokens{})
	default:
		used := budget.Tokens{Input: 1 + random.Int64N(worst.Input), Output: random.Int64N(worst.Output)}
		spend.add(used.Input-worst.Input, used.Output-worst.Output)
		r.Settle(used)
	}
}
