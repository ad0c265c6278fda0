package budget

import "math"

// Price is what a model costs, in US dollars per million tokens.
type Price struct{ Input, Output float64 }

// Tokens counts what one call used, or may use.
type Tokens struct {
	// Input is the whole prompt. CacheRead and CacheWrite are parts of it.
	Input, CacheRead, CacheWrite int64
	// Output includes thinking.
	Output int64
}

const (
	// cacheWriteSurcharge is what writing a five-minute cache adds to the input price.
	cacheWriteSurcharge = 0.25
	// mostTokens is far more than any call uses, and too few to overflow a sum.
	mostTokens = 1 << 30
	// mostNanoUSD, a thousand million dollars, keeps sums of money from overflowing.
	mostNanoUSD = 1e18
)

// Total is the number of tokens that count against a ceiling.
func (t Tokens) Total() int64 { return t.Input + t.Output }

// Plausible reports whether a real call could have used t. The zero value is not
// plausible, since every call has a prompt.
func (t Tokens) Plausible() bool {
	within := func(n, most int64) bool { return 0 <= n && n <= most }
	return t.Input > 0 && t.Input <= mostTokens && within(t.Output, mostTokens) &&
		within(t.CacheRead, t.Input) && within(t.CacheWrite, t.Input-t.CacheRead)
}

// USD is the most that t costs. Cache reads count at the full input price, because
// their discount differs from one provider to the next.
func (p Price) USD(t Tokens) float64 {
	input := float64(t.Input) + cacheWriteSurcharge*float64(t.CacheWrite)
	return (input*p.Input + float64(t.Output)*p.Output) / 1e6
}

// cost holds money as an integer, so that reserving and releasing leave no residue.
type cost struct{ tokens, nanoUSD int64 }

// NanoUSD counts dollars in thousand millionths. It takes an amount that is too large,
// or not a number, as the most there is.
func NanoUSD(usd float64) int64 {
	if nano := usd * 1e9; nano < mostNanoUSD {
		return int64(math.Round(nano))
	}
	return mostNanoUSD
}

func (c cost) plus(d cost) cost  { return cost{c.tokens + d.tokens, c.nanoUSD + d.nanoUSD} }
func (c cost) minus(d cost) cost { return cost{c.tokens - d.tokens, c.nanoUSD - d.nanoUSD} }

func (c cost) within(limit cost) bool { return c.tokens <= limit.tokens && c.nanoUSD <= limit.nanoUSD }

func (c cost) half() cost { return cost{c.tokens / 2, c.nanoUSD / 2} }

// beyond is how far c passes d.
func (c cost) beyond(d cost) cost {
	return cost{max(c.tokens-d.tokens, 0), max(c.nanoUSD-d.nanoUSD, 0)}
}
