package budget_test

import (
	"testing"
	"testing/synctest"

	"assay/internal/budget"
)

func TestSpareRoomStopsAtHalfTheCeiling(t *testing.T) {
	dollarAToken := &budget.Price{Input: 1e6}
	for _, ceiling := range []budget.Ceiling{{Tokens: 100}, {Tokens: 1e6, USD: 100}} {
		b := budget.New(ceiling)
		first := b.ReserveSpare(input(30), dollarAToken)
		if first == nil || b.ReserveSpare(input(21), dollarAToken) != nil || first.Grow(input(51)) || !first.Grow(input(50)) {
			t.Fatalf("%+v: spare room that is held does not stop at 50", ceiling)
		}
		first.Settle(input(40))
		if first.Grow(input(1)) || b.ReserveSpare(input(11), dollarAToken) != nil || b.ReserveSpare(input(10), dollarAToken) == nil {
			t.Errorf("%+v: after 40 were spent, want 10 to spare", ceiling)
		}
	}
}

func TestGrowingNeedsFreeRoomAndGivesItAllBack(t *testing.T) {
	b := budget.New(budget.Ceiling{Tokens: 100})
	r := reserve(t, b, 80)
	if r.Grow(input(101)) || !r.Grow(input(100)) || !r.Grow(input(5)) || b.ReserveSpare(input(1), nil) != nil {
		t.Error("want the room to grow to 100, and stay so")
	}
	r.Release()
	wantLeft(t, b, 100)
}

func TestSpareRoomDoesNotPassACallThatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(budget.Ceiling{Tokens: 100})
		r := reserve(t, b, 60)
		go func() { _, _ = b.Reserve(t.Context(), input(60), nil) }()
		synctest.Wait()
		if b.ReserveSpare(input(1), nil) != nil || r.Grow(input(61)) {
			t.Error("spare room was given")
		}
		r.Release()
	})
}
