package responses_test

import (
	"net/url"
	"strings"
	"testing"

	"assay/internal/model"
	"assay/internal/model/modeltest"
	"assay/internal/model/responses"
)

func complete(t *testing.T, path string, reply modeltest.Reply) (model.Response, modeltest.Request) {
	t.Helper()
	server := modeltest.New(t, modeltest.InTurn(reply))
	base, err := url.Parse(strings.TrimSuffix(server.URL, "/v1") + path)
	if err != nil {
		t.Fatal(err)
	}
	provider := responses.New(responses.Options{BaseURL: base, Key: "k", Model: "m", Azure: !strings.HasPrefix(path, "/v1"), ReasoningEffort: "low"})
	resp, err := provider.Complete(t.Context(), model.Request{Prompt: "Why?", MaxOutputTokens: 100})
	if err != nil {
		t.Errorf("at %q: %v", path, err)
	}
	return resp, server.Requests()[0]
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for _, path := range []string{
		"/v1", "/v1/", "/v1/responses", "/v1/responses/", "/v1/chat/completions",
		"", "/", "/openai/v1", "/openai/deployments/d/chat/completions?api-version=2024-10-21",
	} {
		if got, sent := complete(t, path, modeltest.Reply{Text: "a"}); got.Text != "a" || sent.Query != "" || sent.ReasoningEffort != "low" {
			t.Errorf("at %q: sent %+v, got %+v", path, sent, got)
		}
	}
}

func TestOnlyTheAnswerIsRead(t *testing.T) {
	const body = `{"status":"completed","output":[{"type":"reasoning","content":[{"type":"reasoning_text","text":"x"}]},
		{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"x"}]},
		{"type":"message","phase":"final_answer","content":[{"type":"output_text","text":"a"},{"type":"output_text","text":"b"}]}]}`
	if got, _ := complete(t, "/v1", modeltest.Reply{Body: body}); got.Text != "ab" || got.Stop != model.Finished {
		t.Errorf("got %+v", got)
	}
}

func TestARefusalIsNoAnswer(t *testing.T) {
	const body = `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"no"}]}]}`
	if got, _ := complete(t, "/v1", modeltest.Reply{Body: body}); got.Stop != model.Declined {
		t.Errorf("got %+v", got)
	}
}
