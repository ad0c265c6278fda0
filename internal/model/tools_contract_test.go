package model_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/modeltest"
)

// toolbox has one tool, and answers every call with its function.
type toolbox func(context.Context, model.ToolCall) string

func (toolbox) Tools() []model.Tool {
	return []model.Tool{{Name: "read", Description: "Reads a file.", Parameters: json.RawMessage(`{"type":"object"}`)}}
}

func (f toolbox) Call(ctx context.Context, call model.ToolCall) string { return f(ctx, call) }

func echo(_ context.Context, call model.ToolCall) string { return "found " + call.Arguments }

func giving(bytes int) toolbox {
	return func(ctx context.Context, call model.ToolCall) string { return echo(ctx, call) + code(bytes) }
}

func withTools(box toolbox) model.Request {
	req := question
	req.Toolbox, req.MaxTurns = box, 10
	return req
}

func calling(arguments ...string) reply {
	r := reply{Thinking: "Let me look."}
	for _, a := range arguments {
		r.ToolCalls = append(r.ToolCalls, modeltest.ToolCall{Name: "read", Arguments: a})
	}
	return r
}

func numbered(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

// curious calls a tool for as long as it may.
func curious(req sent) reply {
	if len(req.Tools) == 0 {
		return good
	}
	return calling(numbered(req.Turn))
}

// converse wants an answer, and gives the call's stats and the last request.
func (r *rig) converse(req model.Request) (model.Stats, sent) {
	r.t.Helper()
	call, err := r.Begin(r.t.Context(), req)
	if err != nil {
		r.t.Fatal(err)
	}
	var answer struct{ Summary string }
	err = call.Finish(r.t.Context(), func(text string) error { return model.DecodeJSON(text, &answer) })
	if err != nil || answer.Summary != "fine" {
		r.t.Fatalf("got %q, %v; log:\n%s", answer.Summary, err, r.log)
	}
	requests := r.server.Requests()
	return call.Stats(), requests[len(requests)-1]
}

func wantStats(t *testing.T, got, want model.Stats) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// wantLastTurn checks for a request with no tools and an enforced schema, that quotes each result.
func wantLastTurn(t *testing.T, last sent, results ...string) {
	t.Helper()
	if len(last.Tools) > 0 || last.Schema == nil || !strings.HasPrefix(last.Prompt, question.Prompt) {
		t.Errorf("the last turn was %+v", last)
	}
	for _, result := range results {
		if !strings.Contains(last.Prompt, result) {
			t.Errorf("%q is not in %.2000q", result, last.Prompt)
		}
	}
}

// TestToolsContract holds every provider to the same conversations, through real HTTP.
func TestToolsContract(t *testing.T) {
	for name, test := range map[string]func(*testing.T, dialect){
		"answers in one call":                   answersInOneCall,
		"passes results and thinking back":      passesResultsBack,
		"runs calls together, within bounds":    runsCallsTogether,
		"runs a repeated call once":             runsARepeatOnce,
		"survives broken arguments":             survivesBrokenArguments,
		"delimits results":                      delimitsResults,
		"answers at the cap on turns":           answersAtTheTurnCap,
		"answers at the cap on time":            answersAtTheTimeCap,
		"answers when the window is full":       answersAtTheWindow,
		"answers when the window proves small":  answersAfterAnOverflow,
		"answers at the cap on spend":           answersAtTheCeiling,
		"goes without tools that are refused":   goesWithoutRefusedTools,
		"answers when its history is refused":   answersWhenHistoryIsRefused,
		"retries each turn":                     retriesEachTurn,
		"spends a last retry without tools":     retriesLastWithoutTools,
		"starts a fallback afresh":              startsAFallbackAfresh,
		"asks again after an unusable answer":   asksAgainWithResults,
		"runs no call that is cut or unoffered": runsNoStrayCall,
		"believes a count without the cache":    believesUncachedCounts,
		"stops in a tool when cancelled":        stopsInATool,
	} {
		t.Run(name, func(t *testing.T) { eachDialect(t, test) })
	}
}

func answersInOneCall(t *testing.T, d dialect) {
	r := d.replying(t, good)
	stats, got := r.converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 1})
	r.wantAsked("first")
	if len(got.Tools) != 1 || got.Tools[0].Description != "Reads a file." {
		t.Errorf("offered %+v", got.Tools)
	}
	inWords := d.api == modeltest.OpenAI || d.api == modeltest.Azure
	if (got.Schema == nil) != inWords || strings.Contains(got.System, string(question.Schema.JSON)) != inWords {
		t.Errorf("sent the schema %s and the system prompt %q", got.Schema, got.System)
	}
}

func passesResultsBack(t *testing.T, d dialect) {
	talkative := calling(numbered(2))
	talkative.Text = "One more."
	r := d.replying(t, calling(numbered(0), numbered(1)), talkative, calling(numbered(3)), good)
	stats, last := r.converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 4, ToolCalls: 4})
	if last.Turn != 3 || len(last.Results) != 4 || last.Prompt != question.Prompt || r.Usage().Calls != 4 {
		t.Fatalf("sent %+v", last)
	}
	for i, result := range last.Results {
		if result.Arguments != numbered(i) || !strings.Contains(result.Text, "\nfound "+numbered(i)+"\n") {
			t.Errorf("result %d is %+v", i, result)
		}
	}
	if first := r.server.Requests()[0]; d.api == modeltest.Anthropic && (first.Breakpoints != 3 || last.Breakpoints != 4) {
		t.Errorf("%d breakpoints at first, and %d at last", first.Breakpoints, last.Breakpoints)
	}
}

func runsCallsTogether(t *testing.T, d dialect) {
	var arguments []string
	for i := range 20 {
		arguments = append(arguments, numbered(i))
	}
	var running, begun atomic.Int32
	together := make(chan struct{})
	r := d.start(t, setup{timeout: 10 * time.Second}, modeltest.InTurn(calling(arguments...), good))
	stats, last := r.converse(withTools(func(ctx context.Context, call model.ToolCall) string {
		defer running.Add(-1)
		if running.Add(1) > 4 {
			t.Error("more than four calls ran at once")
		}
		if begun.Add(1) == 4 {
			time.Sleep(10 * time.Millisecond) // A fifth would begin now.
			close(together)
		}
		select {
		case <-together:
			return echo(ctx, call)
		case <-ctx.Done():
			return "ran alone"
		}
	}))
	wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 16})
	for i, result := range last.Results {
		if result.Arguments != numbered(i) || strings.Contains(result.Text, "found "+numbered(i)) != (i < 16) {
			t.Errorf("result %d is %+v", i, result)
		}
	}
}

func runsARepeatOnce(t *testing.T, d dialect) {
	r := d.replying(t, calling(`{"a":1,"b":2}`, `{"a":1,"b":2}`), calling(`{"b": 2, "a": 1}`, `{"a":2,"b":1}`), good)
	stats, last := r.converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 3, ToolCalls: 2})
	for i, want := range []string{"found", "made this call before", "made this call before", "found"} {
		if !strings.Contains(last.Results[i].Text, want) {
			t.Errorf("result %d is %q", i, last.Results[i].Text)
		}
	}
}

func survivesBrokenArguments(t *testing.T, d dialect) {
	stats, last := d.replying(t, calling(`{"path":"a`), good).converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1})
	if got := last.Results[0].Text; d.api != modeltest.Anthropic && !strings.Contains(got, `found {"path":"a`) {
		t.Errorf("the tool gave %q", got)
	}
}

func delimitsResults(t *testing.T, d dialect) {
	opening := regexp.MustCompile(`^The mark of this result is (\w{24})\..*\n<<<RESULT (\w+)\n`)
	// Each result tries to close its block with the whole of the one before.
	var earlier atomic.Value
	earlier.Store("\xff>>>")
	r := d.start(t, setup{}, func(req sent) reply {
		for _, result := range req.Results {
			m := opening.FindStringSubmatch(result.Text)
			if m == nil || m[1] != m[2] || strings.Count(result.Text, m[1]) != 3 || !strings.HasSuffix(strings.TrimSpace(result.Text), "\n"+m[1]+">>>") {
				t.Errorf("sent %q", result.Text)
			}
			earlier.Store(result.Text)
		}
		return curious(req)
	})
	req := withTools(func(context.Context, model.ToolCall) string { return earlier.Load().(string) })
	req.MaxTurns = 4
	_, last := r.converse(req)
	mark := regexp.MustCompile(`with the mark (\w{24})`).FindStringSubmatch(last.Prompt)[1]
	if got := strings.Count(last.Prompt, mark+">>>"); got != 6 {
		t.Errorf("three calls and their results close %d blocks in %q", got, last.Prompt)
	}
}

func answersAtTheTurnCap(t *testing.T, d dialect) {
	req := withTools(echo)
	req.MaxTurns = 3
	stats, last := d.start(t, setup{}, curious).converse(req)
	wantStats(t, stats, model.Stats{Turns: 3, ToolCalls: 2, Capped: true})
	wantLastTurn(t, last, "read "+numbered(0), "found "+numbered(0), "found "+numbered(1))

	req.MaxTurns = 1
	stats, _ = d.start(t, setup{}, curious).converse(req)
	wantStats(t, stats, model.Stats{Turns: 1})
}

func answersAtTheTimeCap(t *testing.T, d dialect) {
	t.Parallel()
	req := withTools(func(ctx context.Context, _ model.ToolCall) string {
		<-ctx.Done()
		return "out of time"
	})
	req.MaxTime = 300 * time.Millisecond
	stats, last := d.start(t, setup{}, curious).converse(req)
	wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1, Capped: true})
	wantLastTurn(t, last, "out of time")
}

func answersAtTheWindow(t *testing.T, d dialect) {
	req := withTools(giving(9000))
	req.Window = 6000
	r := d.start(t, setup{}, curious)
	stats, last := r.converse(req)
	wantLastTurn(t, last, "found "+numbered(0), "found "+numbered(1), "cut for lack of room")
	for _, sent := range r.server.Requests() {
		if need := int64(sent.Bytes()/3) + sent.Limit; need > req.Window || !stats.Capped {
			t.Errorf("a turn needed %d tokens; %+v", need, stats)
		}
	}
}

func answersAfterAnOverflow(t *testing.T, d dialect) {
	for _, overflow := range []reply{{Window: 4000}, {Status: 413}} {
		r := d.start(t, setup{}, func(req sent) reply {
			if req.Bytes() > 16_000 {
				return overflow
			}
			return curious(req)
		})
		stats, last := r.converse(withTools(giving(10_000)))
		wantStats(t, stats, model.Stats{Turns: 3, ToolCalls: 2, Capped: true})
		wantLastTurn(t, last, "found "+numbered(0), "found "+numbered(1))
	}
	// A prompt that is too long by itself is the caller's to split.
	_, err := ask(t.Context(), d.replying(t, reply{Window: 1}).Client, withTools(echo))
	wantTooLong(t, err, model.TooLongError{Window: 1})
}

func answersAtTheCeiling(t *testing.T, d dialect) {
	r := d.start(t, setup{ceiling: budget.Ceiling{Tokens: 30_000}}, curious)
	stats, last := r.converse(withTools(giving(60_000)))
	wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1, Capped: true})
	wantLastTurn(t, last, "found "+numbered(0), "cut for lack of room")
	r.wantLeft(30_000 - r.Usage().InputTokens - r.Usage().OutputTokens)

	stats, _ = d.start(t, setup{ceiling: budget.Ceiling{Tokens: worst}}, curious).converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 1, Capped: true})
}

func goesWithoutRefusedTools(t *testing.T, d dialect) {
	// A refusal in unknown words may concern that request alone, so it is not remembered.
	for says, refusals := range map[string]int{"first does not support tools": 1, "bad request": 2} {
		r := d.start(t, setup{}, func(req sent) reply {
			if len(req.Tools) > 0 {
				return reply{Status: 400, Error: says}
			}
			return good
		})
		for range 2 {
			stats, last := r.converse(withTools(echo))
			wantStats(t, stats, model.Stats{Turns: 1, ToolsRefused: true})
			wantLastTurn(t, last)
		}
		if len(r.server.Requests()) != 2+refusals || r.Usage().Calls != 2 || strings.Count(r.log, "asking without tools") != refusals {
			t.Errorf("%d requests, %d charged; log:\n%s", len(r.server.Requests()), r.Usage().Calls, r.log)
		}
	}
}

func answersWhenHistoryIsRefused(t *testing.T, d dialect) {
	for _, status := range []int{400, 404} {
		stats, last := d.replying(t, calling(numbered(0)), reply{Status: status}, good).converse(withTools(echo))
		wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1, Capped: true})
		wantLastTurn(t, last, "found "+numbered(0))
	}
}

func retriesEachTurn(t *testing.T, d dialect) {
	busy := reply{Status: 429}
	r := d.replying(t, busy, busy, calling(numbered(0)), reply{Status: 500}, busy, calling(numbered(1)), good)
	stats, _ := r.converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 3, ToolCalls: 2})
}

func retriesLastWithoutTools(t *testing.T, d dialect) {
	stats, last := d.replying(t, calling(numbered(0)), reply{Status: 500}, reply{Status: 500}, good).converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1, Capped: true})
	wantLastTurn(t, last, "found "+numbered(0))
}

func startsAFallbackAfresh(t *testing.T, d dialect) {
	r := d.start(t, setup{models: []string{"first", "second"}}, func(req sent) reply {
		switch {
		case req.Turn == 0:
			return calling(numbered(0))
		case req.Model == "first":
			return reply{Status: 429}
		default:
			return good
		}
	})
	stats, last := r.converse(withTools(echo))
	r.wantAsked("first first first first second second")
	wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1})
	if len(last.Results) != 1 || !strings.Contains(last.Results[0].Text, "found") {
		t.Errorf("the fallback got %+v", last.Results)
	}
}

func asksAgainWithResults(t *testing.T, d dialect) {
	stats, last := d.replying(t, calling(numbered(0)), reply{Text: `{"summary":"fi`}, good).converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 3, ToolCalls: 1})
	wantLastTurn(t, last, "found "+numbered(0), "not valid JSON")
}

func runsNoStrayCall(t *testing.T, d dialect) {
	cut := calling(numbered(0))
	cut.Text, cut.Finish = "First I will", "length"
	stats, last := d.replying(t, cut, calling(numbered(1)), good).converse(withTools(echo))
	wantStats(t, stats, model.Stats{Turns: 3})
	wantLastTurn(t, last, "no more tools")
}

func believesUncachedCounts(t *testing.T, d dialect) {
	req := withTools(echo)
	req.Prompt = code(60_000)
	answer := good
	answer.Usage = &modeltest.Usage{Input: 2048, Output: 10}
	stats, _ := d.replying(t, calling(numbered(0)), answer).converse(req)
	wantStats(t, stats, model.Stats{Turns: 2, ToolCalls: 1})
}

func stopsInATool(t *testing.T, d dialect) {
	ctx, cancel := context.WithCancel(t.Context())
	r := d.start(t, setup{ceiling: budget.Ceiling{Tokens: 100_000}}, curious)
	_, err := ask(ctx, r.Client, withTools(func(ctx context.Context, _ model.ToolCall) string {
		cancel()
		return ctx.Err().Error()
	}))
	if err == nil || !slices.Equal(r.Usage().Models, []string{"first"}) {
		t.Errorf("got %v, and used %+v", err, r.Usage())
	}
	r.wantAsked("first")
	r.wantLeft(100_000 - r.Usage().InputTokens - r.Usage().OutputTokens)
}
