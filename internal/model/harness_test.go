package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/anthropic"
	"assay/internal/model/modeltest"
	"assay/internal/model/openai"
	"assay/internal/model/responses"
)

type (
	reply = modeltest.Reply
	sent  = modeltest.Request
)

const (
	key      = "not-a-real-key-0123"
	goodJSON = `{"summary":"fine"}`
)

var (
	good     = reply{Text: goodJSON}
	question = model.Request{
		System: "Review the change.", Prompt: "+if a < b && c {", MaxOutputTokens: 1000,
		Schema: model.Schema{Name: "review", JSON: json.RawMessage(
			`{"type":"object","properties":{"summary":{"type":"string"}},"required":["summary"],"additionalProperties":false}`)},
	}
)

// dialect is a provider under the contract. A new provider adds a line to dialects.
type dialect struct {
	api modeltest.API
	new func(base *url.URL, name string, temperature *float64) model.Provider
}

var (
	chat = dialect{modeltest.OpenAI, func(base *url.URL, name string, temperature *float64) model.Provider {
		return openai.New(openai.Options{BaseURL: base, Key: key, Model: name, Temperature: temperature})
	}}
	dialects = []dialect{
		chat,
		{modeltest.Azure, func(base *url.URL, name string, temperature *float64) model.Provider {
			return openai.New(openai.Options{BaseURL: base.JoinPath("../openai/v1"), Key: key, Model: name, Temperature: temperature, Azure: true})
		}},
		{modeltest.Responses, func(base *url.URL, name string, temperature *float64) model.Provider {
			return responses.New(responses.Options{BaseURL: base, Key: key, Model: name, Temperature: temperature})
		}},
		{modeltest.Anthropic, func(base *url.URL, name string, temperature *float64) model.Provider {
			return anthropic.New(anthropic.Options{BaseURL: base, Key: key, Model: name, Temperature: temperature})
		}},
	}
)

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for _, d := range dialects {
		t.Run(string(d.api), func(t *testing.T) { test(t, d) })
	}
}

// setup holds what a test changes from the usual client: one model, two retries.
type setup struct {
	models      []string
	ceiling     budget.Ceiling
	prices      map[string]*budget.Price
	timeout     time.Duration
	temperature *float64
	// url replaces the fake's address.
	url string
}

// rig is a client and its fake server. It records waits instead of waiting.
type rig struct {
	*model.Client
	t      *testing.T
	server *modeltest.Server
	budget *budget.Budget

	mu    sync.Mutex
	waits []time.Duration
	log   string
}

func (d dialect) replying(t *testing.T, replies ...reply) *rig {
	return d.start(t, setup{}, modeltest.InTurn(replies...))
}

func (d dialect) start(t *testing.T, s setup, respond func(sent) reply) *rig {
	r := &rig{t: t, server: modeltest.New(t, respond)}
	if s.models == nil {
		s.models = []string{"first"}
	}
	if s.ceiling.Tokens == 0 {
		s.ceiling.Tokens = 1e7
	}
	if s.timeout == 0 {
		s.timeout = time.Minute
	}
	if s.url == "" {
		s.url = r.server.URL
	}
	r.budget = budget.New(s.ceiling)
	opts := model.Options{
		Budget: r.budget, Timeout: s.timeout, Retries: 2,
		Mask:   strings.NewReplacer("another-secret", "[masked]").Replace,
		Notify: func(line string) { r.log += line + "\n" },
	}
	for _, name := range s.models {
		opts.Routes = append(opts.Routes, model.Route{Name: name, Provider: d.new(parseURL(t, s.url), name, s.temperature), Price: s.prices[name]})
	}
	r.Client = model.NewClient(opts)
	r.OnSleep(func(wait time.Duration) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.waits = append(r.waits, wait)
	})
	t.Cleanup(func() {
		for _, req := range r.server.Requests() {
			if req.Invalid != "" {
				t.Errorf("the server refused a request: %s", req.Invalid)
			}
		}
	})
	return r
}

func parseURL(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func ask(ctx context.Context, c *model.Client, req model.Request) (summary string, err error) {
	call, err := c.Begin(ctx, req)
	if err != nil {
		return "", err
	}
	var answer struct{ Summary string }
	err = call.Finish(ctx, func(text string) error { return model.DecodeJSON(text, &answer) })
	return answer.Summary, err
}

func (r *rig) wantAnswer() {
	r.t.Helper()
	if got, err := ask(r.t.Context(), r.Client, question); got != "fine" || err != nil {
		r.t.Fatalf("got %q, %v; log:\n%s", got, err, r.log)
	}
}

func (r *rig) wantFailure(words ...string) error {
	r.t.Helper()
	got, err := ask(r.t.Context(), r.Client, question)
	if err == nil || got != "" {
		r.t.Fatalf("got %q, %v; want a failure", got, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			r.t.Errorf("%q does not say %q", err, word)
		}
	}
	return err
}

// wantAsked checks which model each request so far was for.
func (r *rig) wantAsked(want string) {
	r.t.Helper()
	var names []string
	for _, req := range r.server.Requests() {
		names = append(names, req.Model)
	}
	if got := strings.Join(names, " "); got != want {
		r.t.Fatalf("asked %q, want %q", got, want)
	}
}

// wantLeft checks that exactly n tokens are left, and that none of them is still held.
func (r *rig) wantLeft(n int64) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 5*time.Second)
	defer cancel()
	if _, err := r.budget.Reserve(ctx, budget.Tokens{Input: n + 1}, nil); !errors.Is(err, budget.ErrCeiling) {
		r.t.Fatalf("more than %d tokens are left: %v", n, err)
	}
	if _, err := r.budget.Reserve(ctx, budget.Tokens{Input: n}, nil); err != nil {
		r.t.Fatalf("fewer than %d tokens are free: %v", n, err)
	}
}

func wantTooLong(t *testing.T, err error, want model.TooLongError) {
	t.Helper()
	if got, ok := errors.AsType[*model.TooLongError](err); !ok || *got != want {
		t.Errorf("got %v, want %v", err, &want)
	}
}

// worst is the most tokens that one attempt at question can use.
var worst = model.NewClient(model.Options{}).Quote(question).ReservedTokens

// code is about n bytes of ordinary source.
func code(n int) string {
	const line = "+\tif err := store.Save(ctx, order); err != nil { return err }\n"
	return strings.Repeat(line, n/len(line)+1)
}
