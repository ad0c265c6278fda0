package model_test

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/modeltest"
)

// TestContract holds every provider to the same behaviour, through real HTTP.
func TestContract(t *testing.T) {
	for name, test := range map[string]func(*testing.T, dialect){
		"sends the request and no sampling parameters": sendsTheRequest,
		"sends a temperature when one is set":          sendsTemperature,
		"asks for plain text":                          asksForPlainText,
		"counts usage and cost":                        countsUsage,
		"puts a refused schema into words":             putsSchemaIntoWords,
		"looks past fences and thinking":               looksPastWrapping,
		"asks again after broken JSON":                 asksAgain,
		"never accepts an unfinished answer":           refusesUnfinishedAnswers,
		"says what was too long":                       saysWhatWasTooLong,
		"keeps the key and the server's words private": keepsTheKeyPrivate,
		"does not follow a redirect elsewhere":         staysAtItsOrigin,
		"refuses an untrusted certificate":             refusesUntrustedCertificate,
		"times out":                                    timesOut,
		"stops when cancelled":                         stopsWhenCancelled,
	} {
		t.Run(name, func(t *testing.T) { eachDialect(t, test) })
	}
}

func sendsTheRequest(t *testing.T, d dialect) {
	r := d.replying(t, good)
	r.wantAnswer()
	r.wantAsked("first")
	got := r.server.Requests()[0]
	if got.API != d.api || got.Key != key || got.System != question.System || got.Prompt != question.Prompt ||
		got.Limit != question.MaxOutputTokens || string(got.Schema) != string(question.Schema.JSON) ||
		got.Cached != (d.api == modeltest.Anthropic) || got.Temperature != nil || got.ReasoningEffort != "" {
		t.Errorf("sent %+v", got)
	}
}

func sendsTemperature(t *testing.T, d dialect) {
	r := d.start(t, setup{temperature: new(0.0)}, modeltest.InTurn(good))
	r.wantAnswer()
	if got := r.server.Requests()[0].Temperature; got == nil || *got != 0 {
		t.Errorf("sent %v, want 0", got)
	}
}

func asksForPlainText(t *testing.T, d dialect) {
	r := d.replying(t, reply{Text: "<think>hm</think>\nIt sorts."})
	call, err := r.Begin(t.Context(), model.Request{Prompt: "What does it do?", MaxOutputTokens: 100})
	if err != nil {
		t.Fatal(err)
	}
	var got string
	err = call.Finish(t.Context(), func(answer string) error { got = answer; return nil })
	if got != "It sorts." || err != nil || r.server.Requests()[0].Schema != nil {
		t.Errorf("got %q, %v from %+v", got, err, r.server.Requests())
	}
}

func countsUsage(t *testing.T, d dialect) {
	r := d.start(t, setup{ceiling: budget.Ceiling{Tokens: 5000}, prices: map[string]*budget.Price{"first": {Input: 2, Output: 10}}},
		modeltest.InTurn(reply{Text: goodJSON, Usage: &modeltest.Usage{Input: 500, CacheRead: 300, CacheWrite: 100, Output: 40}}))
	r.wantAnswer()
	r.wantAnswer()
	got := r.Usage()
	if got.Calls != 2 || got.InputTokens != 1000 || got.CachedTokens != 600 || got.OutputTokens != 80 ||
		!slices.Equal(got.Models, []string{"first"}) || math.Abs(*got.CostUSD-0.0029) > 1e-12 {
		t.Errorf("usage %+v, costing %v", got, *got.CostUSD)
	}
	r.wantLeft(5000 - 1080)
}

func putsSchemaIntoWords(t *testing.T, d dialect) {
	r := d.start(t, setup{}, func(req sent) reply {
		if req.Schema != nil {
			return reply{Status: 400, Error: "this model does not support structured outputs"}
		}
		return good
	})
	r.wantAnswer()
	r.wantAnswer()
	r.wantAsked("first first first")
	if got := r.server.Requests()[2].System; !strings.HasPrefix(got, question.System) || !strings.HasSuffix(got, string(question.Schema.JSON)) {
		t.Errorf("system prompt %q", got)
	}
}

func looksPastWrapping(t *testing.T, d dialect) {
	const draft = `perhaps {"summary":"draft"}`
	for _, answer := range []reply{
		{Text: "```json\n" + goodJSON + "\n```"},
		{Text: "<think>" + draft + "</think>" + goodJSON},
		{Text: draft + "</think>" + goodJSON},
		{Text: goodJSON, Thinking: draft},
	} {
		r := d.replying(t, answer)
		r.wantAnswer()
		r.wantAsked("first")
	}
}

func asksAgain(t *testing.T, d dialect) {
	broken := reply{Text: `{"summary":"fi`}
	r := d.replying(t, broken, broken, good)
	r.wantAnswer()
	last := r.server.Requests()[2]
	if last.System != question.System || !strings.HasPrefix(last.Prompt, question.Prompt) || strings.Count(last.Prompt, "not valid JSON") != 1 {
		t.Errorf("asked again with %+v", last)
	}
	if len(r.waits) > 0 {
		t.Errorf("waited %v", r.waits)
	}
}

func refusesUnfinishedAnswers(t *testing.T, d dialect) {
	const thought = `private {"summary":"fine"}`
	for name, c := range map[string]struct {
		reply    reply
		says     string
		attempts int
	}{
		"broken JSON":           {reply{Text: `{"summary":"private`}, "unusable", 3},
		"prose":                 {reply{Text: "No private findings."}, "unusable", 3},
		"nothing":               {reply{}, "no answer", 3},
		"only thinking":         {reply{Thinking: thought}, "only its thinking", 3},
		"thinking to the limit": {reply{Thinking: thought, Finish: "length"}, "ASSAY_MAX_OUTPUT_TOKENS", 3},
		"only inline thinking":  {reply{Text: "<think>" + thought + "</think>"}, "only its thinking", 3},
		"unclosed thinking":     {reply{Text: "<think>" + thought}, "only its thinking", 3},
		"declined":              {reply{Text: goodJSON, Finish: "content_filter"}, "declined", 1},
		"schema not enforced":   {reply{Text: goodJSON, Finish: "schema_enforcement_failed"}, "stopped before", 3},
		"an unknown stop":       {reply{Text: goodJSON, Finish: "something_new"}, "stopped before", 3},
		"a web page":            {reply{Body: "<html>private</html>"}, "ASSAY_MODEL_URL", 3},
		"another API":           {reply{Body: `{"response":"private"}`}, "ASSAY_MODEL_API", 3},
		"an endless reply":      {reply{Text: goodJSON + strings.Repeat(" ", 8<<20)}, "8 MiB", 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := d.replying(t, c.reply)
			if err := r.wantFailure(c.says); strings.Contains(err.Error()+r.log, "private") {
				t.Errorf("the model's words are in %q or %q", err, r.log)
			}
			if got := len(r.server.Requests()); got != c.attempts {
				t.Errorf("%d attempts, want %d", got, c.attempts)
			}
		})
	}
}

func saysWhatWasTooLong(t *testing.T, d dialect) {
	long := question
	long.Prompt = code(60_000)
	for want, answer := range map[model.TooLongError]reply{
		{Excess: model.Overflow, Window: 8192}:  {Text: goodJSON, Window: 8192},
		{Excess: model.PromptCut, Window: 4096}: {Text: goodJSON, CutAt: 4096},
		{Excess: model.PromptCut, Window: 8192}: {Text: goodJSON, CutAt: 8192, CutToHalf: true},
		{Excess: model.AnswerCut}:               {Text: goodJSON, Finish: "length"},
	} {
		r := d.start(t, setup{models: []string{"first", "second"}}, modeltest.InTurn(answer, good))
		got, err := ask(t.Context(), r.Client, long)
		wantTooLong(t, err, want)
		if got != "" {
			t.Errorf("%v: the answer was used", &want)
		}
		// The caller splits the request, so the same model must stay open.
		r.wantAnswer()
		r.wantAsked("first first")
	}
}

func keepsTheKeyPrivate(t *testing.T, d dialect) {
	r := d.replying(t, reply{Status: 401, Error: "Wrong: " + key + " another-secret\n::error::\x1b[2J" + strings.Repeat("x", 5000)})
	err := r.wantFailure("the key was refused", "401", "check ASSAY_MODEL_KEY")
	r.wantAsked("first")
	if strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "Wrong") {
		t.Errorf("the error quotes the server: %q", err)
	}
	if !strings.Contains(r.log, "Wrong: [key] [masked]") || strings.Contains(r.log, "\x1b") || strings.Count(r.log, "\n") != 1 || len(r.log) > 500 {
		t.Errorf("want one short, masked line in the log, got %q", r.log)
	}
}

func staysAtItsOrigin(t *testing.T, d dialect) {
	other := modeltest.New(t, modeltest.InTurn(good))
	r := d.replying(t, reply{Status: 307, Header: http.Header{"Location": {other.URL + "/chat/completions"}}})
	_ = r.wantFailure("redirected", "ASSAY_MODEL_URL")
	r.wantAsked("first")
	if got := other.Requests(); len(got) > 0 {
		t.Errorf("the other server got %+v", got)
	}
}

func refusesUntrustedCertificate(t *testing.T, d dialect) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") }))
	defer server.Close()
	r := d.start(t, setup{url: server.URL + "/v1"}, nil)
	_ = r.wantFailure("not trusted", "SSL_CERT_FILE")
	if len(r.waits) > 0 || r.Usage().Calls > 0 {
		t.Errorf("waited %v, and used %+v", r.waits, r.Usage())
	}
}

func timesOut(t *testing.T, d dialect) {
	t.Parallel()
	r := d.start(t, setup{timeout: 100 * time.Millisecond}, modeltest.InTurn(reply{Hang: true}))
	_, _ = ask(t.Context(), r.Client, question)
	// On a busy machine an attempt may end before it connects, so any of the three will do.
	if !strings.Contains(r.log, "timed out: raise ASSAY_MODEL_TIMEOUT") || len(r.waits) != 2 {
		t.Errorf("after %d retries the log is %q", len(r.waits), r.log)
	}
}

func stopsWhenCancelled(t *testing.T, d dialect) {
	ctx, cancel := context.WithCancel(t.Context())
	r := d.start(t, setup{models: []string{"first", "second"}, ceiling: budget.Ceiling{Tokens: 3 * worst}}, func(sent) reply {
		cancel()
		return reply{Hang: true}
	})
	if _, err := ask(ctx, r.Client, question); !errors.Is(err, context.Canceled) || r.log != "" {
		t.Errorf("got %v, and logged %q", err, r.log)
	}
	r.wantAsked("first")
	r.wantLeft(2 * worst)
}
