package page

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"assay/internal/config"
	"assay/internal/server/ledger"
)

func TestBarsAreInProportionAndInsideTheChart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		days, scale := make([]ledger.Day, 30), int64(2)<<random.IntN(55)
		for i := range days {
			days[i].Tokens = random.Int64N(scale)
		}
		days[0].Tokens, days[1].Tokens = scale, 0
		charts := chartsOf(days)
		if len(charts) != 1 {
			t.Fatalf("%d charts without prices", len(charts))
		}
		c := charts[0]
		if top := c.Rules[len(c.Rules)-1]; top.Y != plotTop || top.Label != brief(roundUp(scale)) || roundUp(scale) > 2*scale {
			t.Fatalf("the top for %d is %+v", scale, top)
		}
		for i, b := range c.Bars {
			exact := float64(c.Bars[0].Height) * float64(days[i].Tokens) / float64(scale)
			if b.X < 0 || b.X+b.Width > 100 || b.Y < plotTop || math.Abs(float64(b.Y+b.Height-plotBottom)) > 1e-9 ||
				math.Abs(float64(b.Height)-exact) > float64(leastBar) || (b.Height == 0) != (days[i].Tokens == 0) {
				t.Fatalf("%d of %d is drawn as %+v", days[i].Tokens, scale, b)
			}
		}
	}
}

func TestGauges(t *testing.T) {
	uses := gaugesOf([]ledger.Standing{{
		SharedCeiling: config.SharedCeiling{Unit: config.Tokens, Limit: 1000},
		Top:           []ledger.Use{{Used: 2000}, {Used: 1000}, {Used: 999}, {Used: 500}, {Used: 0}},
	}})[0].Uses
	want := []use{{"", "2k", 200, 100, bad}, {"", "1k", 100, 100, bad}, {"", "999", 99, 99.9, warning}, {"", "500", 50, 50, plain}}
	if !slices.Equal(uses, want) {
		t.Errorf("got %+v, want %+v", uses, want)
	}
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{count(0), "0"}, {count(1234567), "1,234,567"}, {count(-123456), "-123,456"},
		{brief(999_999), "999.9k"}, {brief(20e6), "20M"}, {brief(1.25e12), "1,250B"},
		{dollars(0), "$0.00"}, {dollars(1e-9), "$0.0001"}, {dollars(0.0042), "$0.0042"}, {dollars(1234.999), "$1,235.00"},
		{took(240), "0.2 s"}, {took(59_999), "59 s"}, {took(3_720_000), "1 h 2 min"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
