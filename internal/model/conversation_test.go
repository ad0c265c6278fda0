package model_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/modeltest"
)

var useResponses = reply{Status: 400, Error: "Function tools with reasoning_effort are not supported for first in /v1/chat/completions. " +
	"To use function tools, use /v1/responses or set reasoning_effort to 'none'."}

func (r *rig) wantAPIs(want ...modeltest.API) {
	r.t.Helper()
	var got []modeltest.API
	for _, req := range r.server.Requests() {
		got = append(got, req.API)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("asked %v, want %v", got, want)
	}
}

func TestChatCompletionsHandToolsToResponses(t *testing.T) {
	for _, d := range dialects[:2] {
		r := d.replying(t, useResponses, calling(numbered(0)), good)
		stats, _ := r.converse(withTools(echo))
		wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1})
		r.converse(withTools(echo))
		r.wantAnswer()
		r.wantAPIs(d.api, modeltest.Responses, modeltest.Responses, modeltest.Responses, d.api)
		if r.Usage().Calls != 4 || r.log != "" {
			t.Errorf("charged %d calls; log: %s", r.Usage().Calls, r.log)
		}
	}
}

func TestAGatewayWithoutResponsesGoesWithoutTools(t *testing.T) {
	r := chat.replying(t, useResponses, reply{Status: 404}, good)
	for range 2 {
		stats, _ := r.converse(withTools(echo))
		wantStats(t, stats, model.Stats{Turns: 1, ToolsRefused: true})
	}
	r.wantAPIs(chat.api, modeltest.Responses, chat.api, chat.api)
}

func TestResponsesWithAModelThatDoesNotReason(t *testing.T) {
	r := dialects[2].replying(t, reply{Status: 400, Error: "Encrypted content is not supported with this model."}, good)
	if stats, last := r.converse(withTools(echo)); stats.ToolsRefused || len(last.Tools) == 0 || last.EncryptsReasoning {
		t.Errorf("got %+v after %+v", stats, last)
	}
}

func TestCallsAsServersWriteThem(t *testing.T) {
	r := chat.replying(t, reply{Body: `{"choices":[{"finish_reason":"stop","message":{"content":null,"reasoning":null,"tool_calls":[
		{"index":0,"function":{"name":"read","arguments":{"n":1}},"extra_content":{"google":{"thought_signature":"s"}}},
		{"id":"same","type":"function","function":{"name":"read","arguments":""}},
		{"id":"same","type":"function","function":{"name":"read","arguments":"[2]"}}]}}]}`}, good)
	_, last := r.converse(withTools(echo))
	for i, want := range []string{`found {"n":1}`, "found {}", "found [2]"} {
		if len(last.Results) != 3 || !strings.Contains(last.Results[i].Text, want) {
			t.Fatalf("want %s in %+v", want, last.Results)
		}
	}
}

func TestOllamaDroppingEarlierMessagesIsSeen(t *testing.T) {
	req := withTools(giving(12_000))
	req.Prompt += code(12_000)
	for name, c := range map[string]struct {
		count  int64
		capped bool
	}{"dropped": {3100, true}, "cut at the window": {4096, true}, "whole": {6150, false}, "whole, at a round count": {6144, false}} {
		t.Run(name, func(t *testing.T) {
			second := reply{Text: goodJSON, CutAt: 1 << 20, Usage: &modeltest.Usage{Input: c.count, Output: 9}}
			if stats, _ := chat.replying(t, calling(numbered(0)), second, good).converse(req); stats.Capped != c.capped {
				t.Errorf("got %+v", stats)
			}
		})
	}
}

func TestARetryOfTheLastTurnShedsResultsThatNoLongerFit(t *testing.T) {
	r := chat.start(t, setup{ceiling: budget.Ceiling{Tokens: 20_000}}, modeltest.InTurn(calling(numbered(0)), reply{Status: 500}, good))
	_, last := r.converse(withTools(giving(60_000)))
	wantLastTurn(t, last, "found "+numbered(0))
}

func TestHiddenThinkingIsInTheNextTurnsWorstCase(t *testing.T) {
	req := withTools(echo)
	req.MaxOutputTokens = 50_000
	thoughtful := calling(numbered(0))
	thoughtful.Usage = &modeltest.Usage{Input: 100, Output: 40_000}
	r := chat.replying(t, thoughtful, reply{Text: goodJSON, NoUsage: true})
	r.converse(req)
	if got := r.Usage().InputTokens; got < 40_000 {
		t.Errorf("the worst case had %d tokens of input", got)
	}
}

func TestTheNoteAfterATurnWithToolsHasRoom(t *testing.T) {
	const ceiling = 100_000
	var r *rig
	r = chat.start(t, setup{ceiling: budget.Ceiling{Tokens: ceiling}}, func(req sent) reply {
		if len(req.Tools) > 0 {
			return reply{Text: "Sure!", Usage: &modeltest.Usage{Input: 990, Output: 10}}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		need := worst + int64(len(req.Prompt)-len(question.Prompt))
		if _, err := r.budget.Reserve(ctx, budget.Tokens{Input: ceiling - 1000 - need + 1}, nil); err == nil {
			t.Errorf("fewer than %d tokens were held", need)
		}
		return good
	})
	r.converse(withTools(echo))
}

func TestUsingSharesTheBudgetAndTheUsage(t *testing.T) {
	r := chat.start(t, setup{ceiling: budget.Ceiling{Tokens: 3 * worst}}, modeltest.InTurn(reply{Text: goodJSON, NoUsage: true}))
	other := r.Using([]model.Route{{Name: "other", Provider: chat.new(parseURL(t, r.server.URL), "other", nil)}})
	if _, err := ask(t.Context(), other, question); err != nil {
		t.Fatal(err)
	}
	r.wantAnswer()
	r.wantAsked("other first")
	r.wantLeft(worst)
	if got := r.Usage(); got.Calls != 2 || len(got.Models) != 2 {
		t.Errorf("used %+v", got)
	}
}

// greedyServer never tires of tools, and bills the most that it could.
type greedyServer struct {
	mu               sync.Mutex
	random           *rand.Rand
	billed, forTools int64
}

func (s *greedyServer) respond(req sent) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	used := modeltest.Usage{Input: int64(req.Bytes()+len(req.Schema)) + int64(req.Turn)*req.Limit, Output: req.Limit}
	s.billed += used.Input + used.Output
	r := good
	if len(req.Tools) > 0 {
		s.forTools += used.Input + used.Output
		var arguments []string
		for range 1 + s.random.IntN(5) {
			arguments = append(arguments, numbered(s.random.IntN(20_000)))
		}
		r = []reply{calling(arguments...), calling(arguments...), calling(arguments...), {Text: "Sure!"}, {Status: 500}}[s.random.IntN(5)]
	}
	r.Usage, r.NoUsage = &used, s.random.IntN(8) == 0
	return r
}

func TestEveryConversationThatBeginsEndsInAnAnswerUnderTheCeiling(t *testing.T) {
	sized := func(_ context.Context, call model.ToolCall) string {
		var size struct{ N int }
		_ = model.DecodeJSON(call.Arguments, &size)
		return code(size.N) + strings.Repeat("\xffa", size.N/20)
	}
	var conversations, refused int
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		server := &greedyServer{random: rand.New(rand.NewPCG(seed, 1))}
		limit := 10_000 + random.Int64N(200_000)
		s := setup{ceiling: budget.Ceiling{Tokens: limit}}
		if seed%2 == 1 {
			s.ceiling, s.prices = budget.Ceiling{USD: float64(limit)}, map[string]*budget.Price{"first": {Input: 1e6, Output: 1e6}}
		}
		r := dialects[int(seed/2)%len(dialects)].start(t, s, server.respond)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var calls sync.WaitGroup
		slots := make(chan struct{}, 1+random.IntN(6))
		for range 10 {
			req := withTools(sized)
			req.Prompt, req.MaxTurns, req.Window = code(random.IntN(8000)), 1+random.IntN(8), int64(random.IntN(3))*12_000
			slots <- struct{}{}
			call, err := r.Begin(ctx, req)
			if err != nil {
				<-slots
				refused++
				continue
			}
			calls.Go(func() {
				defer func() { <-slots }()
				if err := call.Finish(ctx, func(text string) error { return model.DecodeJSON(text, &struct{}{}) }); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			})
		}
		calls.Wait()
		cancel()
		usage := r.Usage()
		server.mu.Lock()
		if reported := usage.InputTokens + usage.OutputTokens; server.billed > reported || reported > limit || server.forTools > limit/2 {
			t.Errorf("seed %d: billed %d, %d of it for tools; reported %d; ceiling %d", seed, server.billed, server.forTools, reported, limit)
		}
		server.mu.Unlock()
		if slices.ContainsFunc(r.server.Requests(), func(req sent) bool { return req.Turn > 0 }) {
			conversations++
		}
	}
	if conversations == 0 || refused == 0 {
		t.Errorf("%d runs went past a first turn, and %d calls met the ceiling: want some of each", conversations, refused)
	}
}
