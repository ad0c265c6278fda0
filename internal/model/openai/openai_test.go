package openai_test

import (
	"errors"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/modeltest"
	"assay/internal/model/openai"
)

var question = model.Request{Prompt: "Why?", MaxOutputTokens: 100}

func start(t *testing.T, path string, opts openai.Options, respond func(modeltest.Request) modeltest.Reply) (*openai.Provider, *modeltest.Server) {
	t.Helper()
	server := modeltest.New(t, respond)
	base, err := url.Parse(strings.TrimSuffix(server.URL, "/v1") + path)
	if err != nil {
		t.Fatal(err)
	}
	opts.BaseURL, opts.Model = base, "m"
	return openai.New(opts), server
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	const deployment = "/openai/deployments/d"
	local, azure := openai.Options{}, openai.Options{Azure: true, Key: "k"}
	for _, c := range []struct {
		opts       openai.Options
		base, want string
	}{
		{local, "/v1", "/v1"},
		{local, "/v1/", "/v1"},
		{local, "/v1/chat/completions", "/v1"},
		{local, "/v1/chat/completions/", "/v1"},
		{azure, "", "/openai/v1"},
		{azure, "/", "/openai/v1"},
		{azure, deployment + "?api-version=2024-10-21", deployment},
		{azure, deployment + "/chat/completions?api-version=2024-10-21", deployment},
	} {
		p, server := start(t, c.base, c.opts, modeltest.InTurn(modeltest.Reply{Text: "a"}))
		_, err := p.Complete(t.Context(), question)
		if got := server.Requests()[0]; err != nil || got.Path != c.want+"/chat/completions" || got.Key != c.opts.Key {
			t.Errorf("%q: sent %+v, got %v", c.base, got, err)
		}
	}
}

func TestReasoningEffortIsSentWhenSet(t *testing.T) {
	p, server := start(t, "/v1", openai.Options{ReasoningEffort: "low"}, modeltest.InTurn(modeltest.Reply{Text: "a"}))
	if _, err := p.Complete(t.Context(), question); err != nil || server.Requests()[0].ReasoningEffort != "low" {
		t.Errorf("sent %+v, got %v", server.Requests(), err)
	}
}

func TestTheOtherLimitFieldIsTriedOnceAndRemembered(t *testing.T) {
	refusal := modeltest.Reply{Status: 400, Error: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}
	for _, second := range []modeltest.Reply{{Text: "a"}, refusal} {
		p, server := start(t, "/v1", openai.Options{}, modeltest.InTurn(refusal, second))
		for range 2 {
			if _, err := p.Complete(t.Context(), question); (err == nil) != (second.Status == 0) {
				t.Errorf("after %+v: %v", second, err)
			}
		}
		var fields []string
		for _, req := range server.Requests() {
			if req.Limit == question.MaxOutputTokens {
				fields = append(fields, req.LimitField)
			}
		}
		if !slices.Equal(fields, []string{"max_tokens", "max_completion_tokens", "max_completion_tokens"}) {
			t.Errorf("sent %v", fields)
		}
	}
}

func TestARefusalThatMayBeBilledIsNotSentAgain(t *testing.T) {
	p, server := start(t, "/v1", openai.Options{}, modeltest.InTurn(modeltest.Reply{Body: `{"error":{"code":400,"message":"unknown: max_tokens"}}`}))
	_, err := p.Complete(t.Context(), question)
	if f, ok := errors.AsType[*model.Failure](err); !ok || f.Free || len(server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}

func TestCompletionsAsServersWriteThem(t *testing.T) {
	const choice = `"choices":[{"message":{"content":"a"},"finish_reason":"stop"}]`
	finished := func(used budget.Tokens) model.Response {
		return model.Response{Text: "a", Stop: model.Finished, Used: used}
	}
	for body, want := range map[string]model.Response{
		`{"choices":[{"message":{"content":"a","reasoning":"b"},"finish_reason":null}],"error":null}`:                     finished(budget.Tokens{}),
		`{"choices":[{"message":{"content":[{"type":"thinking","text":"b"},{"type":"text","text":"a"}]}}]}`:               finished(budget.Tokens{}),
		`{"choices":[{"message":{"content":null,"refusal":"no"},"finish_reason":"stop"}]}`:                                {Stop: model.Declined},
		`{"choices":[{"message":{"content":"a"},"finish_reason":"error"}]}`:                                               {Text: "a", Stop: model.Interrupted},
		`{` + choice + `,"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":null}}`:                 finished(budget.Tokens{Input: 9, Output: 2}),
		`{` + choice + `,"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":50}}`:                            finished(budget.Tokens{Input: 9, Output: 41}),
		`{` + choice + `,"usage":{"prompt_tokens":9}}`:                                                                    finished(budget.Tokens{}),
		`{` + choice + `,"usage":"none"}`:                                                                                 finished(budget.Tokens{}),
		`{` + choice + `,"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":20}}}`: finished(budget.Tokens{Input: 29, CacheRead: 20, Output: 2}),
	} {
		p, _ := start(t, "/v1", openai.Options{}, modeltest.InTurn(modeltest.Reply{Body: body}))
		if got, err := p.Complete(t.Context(), question); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", body, got, err, want)
		}
	}
}
