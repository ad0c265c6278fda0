package model_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/modeltest"
)

func TestEveryAttemptIsReservedFirst(t *testing.T) {
	costly := reply{Text: "Sure!", NoUsage: true}
	for name, c := range map[string]struct {
		failure reply
		ceiling int64
		asked   string
	}{
		"the first attempt":           {reply{Status: 500}, worst - 1, ""},
		"a retry":                     {reply{Status: 500}, 2*worst - 1, "first"},
		"a second retry":              {reply{Drop: true}, 2 * worst, "first first"},
		"a fallback":                  {reply{Status: 500}, 4*worst - 1, "first first first"},
		"the note on a second asking": {costly, 2 * worst, "first"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, d dialect) {
				r := d.start(t, setup{models: []string{"first", "second"}, ceiling: budget.Ceiling{Tokens: c.ceiling}}, firstFails(c.failure))
				err := r.wantFailure()
				if !errors.Is(err, budget.ErrCeiling) || strings.HasPrefix(err.Error(), "first: ") != (c.asked != "") {
					t.Errorf("got %v, want the ceiling and any failure before it", err)
				}
				r.wantAsked(c.asked)
			})
		})
	}
}

func TestAFallbackIsReservedAtItsOwnPrice(t *testing.T) {
	for _, price := range []*budget.Price{{Input: 1000, Output: 1000}, nil} {
		r := chat.start(t, setup{
			models: []string{"first", "second"}, ceiling: budget.Ceiling{USD: 1},
			prices: map[string]*budget.Price{"first": {Input: 1, Output: 1}, "second": price},
		}, firstFails(reply{Status: 404}))
		if err := r.wantFailure(); errors.Is(err, budget.ErrCeiling) != (price != nil) {
			t.Errorf("at price %v: %v", price, err)
		}
		r.wantAsked("first")
	}
}

func TestWhatAnAttemptIsCharged(t *testing.T) {
	const ceiling = 100_000
	estimate := model.NewClient(model.Options{}).Quote(question).EstimatedTokens + model.EstimateTokens(len(goodJSON))
	for name, c := range map[string]struct {
		reply  reply
		charge int64
	}{
		"rate limits":        {reply{Status: 429}, 0},
		"overload":           {reply{Status: 529}, 0},
		"a refused key":      {reply{Status: 401}, 0},
		"an overflow":        {reply{Window: 1}, 0},
		"server errors":      {reply{Status: 500}, 3 * worst},
		"lost connections":   {reply{Drop: true}, 3 * worst},
		"no count":           {reply{Text: goodJSON, NoUsage: true}, worst},
		"counts of zero":     {reply{Text: goodJSON, Usage: &modeltest.Usage{}}, worst},
		"a negative count":   {reply{Text: goodJSON, Usage: &modeltest.Usage{Input: 50, Output: -40}}, worst},
		"counts far too low": {reply{Text: goodJSON, Usage: &modeltest.Usage{Input: 1}}, estimate},
		"unusable answers":   {reply{Text: "Sure!", Usage: &modeltest.Usage{Input: 90, Output: 10}}, 300},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, d dialect) {
				r := d.start(t, setup{ceiling: budget.Ceiling{Tokens: ceiling}}, modeltest.InTurn(c.reply))
				_, _ = ask(t.Context(), r.Client, question)
				r.wantLeft(ceiling - c.charge)
			})
		})
	}
}

func TestFinishGivesBackRoomThatWasNotUsed(t *testing.T) {
	r := chat.start(t, setup{ceiling: budget.Ceiling{Tokens: worst}}, modeltest.InTurn(good))
	ctx, cancel := context.WithCancel(t.Context())
	call, err := r.Begin(ctx, question)
	if err != nil {
		t.Fatal(err)
	}
	cancel()
	if err := call.Finish(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	r.wantAsked("")
	r.wantLeft(worst)
}

func TestNothingIsCalledWithoutAModelALimitAndABudget(t *testing.T) {
	unlimited := question
	unlimited.MaxOutputTokens = 0
	routes := []model.Route{{Name: "first"}}
	for says, c := range map[string]struct {
		opts model.Options
		req  model.Request
	}{
		"ASSAY_MODEL":             {model.Options{}, question},
		"ASSAY_MAX_OUTPUT_TOKENS": {model.Options{Routes: routes}, unlimited},
		"ceiling":                 {model.Options{Routes: routes}, question},
	} {
		if _, err := model.NewClient(c.opts).Begin(t.Context(), c.req); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}

func TestQuote(t *testing.T) {
	r := chat.start(t, setup{prices: map[string]*budget.Price{"first": {Input: 1e6, Output: 2e6}}}, nil)
	q := r.Quote(model.Request{System: strings.Repeat("a", 200), Prompt: strings.Repeat("b", 500), MaxOutputTokens: 100})
	if q.EstimatedTokens != 200 || *q.EstimatedUSD != 200 || q.ReservedTokens != 1312 || *q.ReservedUSD != 1212*1.25+200 {
		t.Errorf("got %+v, $%v, $%v", q, *q.EstimatedUSD, *q.ReservedUSD)
	}
	r.wantAsked("")
}

// dearServer fails at random, and bills the most that it could for all it may have worked on.
type dearServer struct {
	mu     sync.Mutex
	random *rand.Rand
	billed int64
}

func (s *dearServer) respond(req sent) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	used := modeltest.Usage{Input: int64(len(req.System) + len(req.Prompt) + len(req.Schema)), Output: req.Limit}
	replies := []reply{{Status: 429}, {Status: 500}, {Drop: true}, {Text: "Sure!"}, {Text: goodJSON, NoUsage: true}, good, good}
	r := replies[s.random.IntN(len(replies))]
	if r.Status != http.StatusTooManyRequests {
		s.billed += used.Input + used.Output
	}
	r.Usage = &used
	return r
}

func TestTheBillNeverPassesTheCeiling(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		server := &dearServer{random: rand.New(rand.NewPCG(seed, 1))}
		limit := 10_000 + random.Int64N(20_000)
		s := setup{models: []string{"first", "second"}, ceiling: budget.Ceiling{Tokens: limit}}
		if seed%2 == 1 {
			dollarAToken := &budget.Price{Input: 1e6, Output: 1e6}
			s.ceiling, s.prices = budget.Ceiling{USD: float64(limit)}, map[string]*budget.Price{"first": dollarAToken, "second": dollarAToken}
		}
		r := dialects[int(seed/2)%len(dialects)].start(t, s, server.respond)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var calls sync.WaitGroup
		for range 24 {
			req := question
			// JSON sends each invalid byte as three.
			req.Prompt = code(random.IntN(1000)) + strings.Repeat("\xff", random.IntN(1000))
			calls.Go(func() { _, _ = ask(ctx, r.Client, req) })
		}
		calls.Wait()
		if ctx.Err() != nil {
			t.Fatalf("seed %d: a call never got its answer about room", seed)
		}
		cancel()
		server.mu.Lock()
		usage := r.Usage()
		if reported := usage.InputTokens + usage.OutputTokens; server.billed == 0 || server.billed > reported || reported > limit {
			t.Errorf("seed %d: billed %d, reported %d, ceiling %d", seed, server.billed, reported, limit)
		}
		server.mu.Unlock()
	}
}
