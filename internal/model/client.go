package model

import (
	"context"
	"slices"
	"sync"
	"time"

	"assay/internal/budget"
	"assay/internal/report"
	"assay/internal/wait"
)

// Options configure a Client.
type Options struct {
	// Routes holds the first choice, then the fallbacks.
	Routes []Route
	// Budget bounds the spend. Nil allows nothing.
	Budget *budget.Budget
	// Tab also bounds it, by the ceilings that runs share. It is nil outside the server.
	Tab budget.Tab
	// Timeout bounds each attempt.
	Timeout time.Duration
	// Retries is how many further attempts each route gets after its first.
	Retries int
	// Mask hides secrets in a provider's text. It may be nil.
	Mask func(string) string
	// Notify receives lines for the log, never for a report, one at a time. It may be nil.
	Notify func(string)
}

// Client makes a run's model calls. It is safe for concurrent use.
type Client struct {
	opts   Options
	routes []*route
	sleep  func(context.Context, time.Duration) error
	*ledger
}

// ledger is what the clients of one run share.
type ledger struct {
	notifyMu sync.Mutex

	mu    sync.Mutex
	usage report.Usage
	usd   float64
	// unpriced is set once a model without a price has been charged.
	unpriced bool
}

// NewClient returns a client that has spent nothing.
func NewClient(opts Options) *Client {
	if opts.Budget == nil {
		opts.Budget = budget.New(budget.Ceiling{})
	}
	if opts.Mask == nil {
		opts.Mask = func(text string) string { return text }
	}
	return (&Client{opts: opts, sleep: wait.For, ledger: &ledger{}}).Using(opts.Routes)
}

// Using returns a client that asks other models, from the same budget and with the
// same usage.
func (c *Client) Using(routes []Route) *Client {
	other := *c
	other.opts.Routes, other.routes = routes, nil
	for _, r := range routes {
		other.routes = append(other.routes, &route{Route: r})
	}
	return &other
}

// Quote is what a request would cost on the first route.
type Quote struct {
	// EstimatedTokens is the likely input. ReservedTokens is the worst case, the
	// answer included.
	EstimatedTokens, ReservedTokens int64
	// EstimatedUSD and ReservedUSD price those two, and are nil without a price.
	EstimatedUSD, ReservedUSD *float64
}

// Quote prices a request without sending it.
func (c *Client) Quote(req Request) Quote {
	likely, worst := budget.Tokens{Input: likelyInput(req)}, worstCase(req)
	q := Quote{EstimatedTokens: likely.Total(), ReservedTokens: worst.Total()}
	if price := c.firstPrice(); price != nil {
		q.EstimatedUSD, q.ReservedUSD = new(price.USD(likely)), new(price.USD(worst))
	}
	return q
}

// Usage sums the providers' own counts. An attempt that may have been billed but
// gave no count adds its worst case.
func (c *Client) Usage() report.Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	usage := c.usage
	usage.Models = slices.Sorted(slices.Values(usage.Models))
	if !c.unpriced && (usage.Calls > 0 || c.firstPrice() != nil) {
		usage.CostUSD = new(c.usd)
	}
	return usage
}

func (c *Client) firstPrice() *budget.Price {
	if len(c.routes) == 0 {
		return nil
	}
	return c.routes[0].Price
}

func (c *Client) record(r *route, used budget.Tokens, answered bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.usage.Calls++
	c.usage.InputTokens += used.Input
	c.usage.CachedTokens += used.CacheRead
	c.usage.OutputTokens += used.Output
	if r.Price == nil {
		c.unpriced = true
	} else {
		c.usd += r.Price.USD(used)
	}
	if answered && !slices.Contains(c.usage.Models, r.Name) {
		c.usage.Models = append(c.usage.Models, r.Name)
	}
}

func (c *Client) notify(r *route, f *Failure, next string) {
	if c.opts.Notify == nil {
		return
	}
	line := r.Name + ": " + f.Message
	if detail := c.brief(f.Detail); detail != "" {
		line += " (" + detail + ")"
	}
	c.notifyMu.Lock()
	defer c.notifyMu.Unlock()
	c.opts.Notify(line + next)
}
