package anthropic_test

import (
	"net/url"
	"strings"
	"testing"

	"assay/internal/model"
	"assay/internal/model/anthropic"
	"assay/internal/model/modeltest"
)

func complete(t *testing.T, path string, reply modeltest.Reply) model.Response {
	t.Helper()
	base, err := url.Parse(strings.TrimSuffix(modeltest.New(t, modeltest.InTurn(reply)).URL, "/v1") + path)
	if err != nil {
		t.Fatal(err)
	}
	provider := anthropic.New(anthropic.Options{BaseURL: base, Key: "k", Model: "m"})
	resp, err := provider.Complete(t.Context(), model.Request{Prompt: "Why?", MaxOutputTokens: 100})
	if err != nil {
		t.Errorf("at %q: %v", path, err)
	}
	return resp
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for _, path := range []string{"", "/", "/v1", "/v1/", "/v1/messages", "/v1/messages/"} {
		if got := complete(t, path, modeltest.Reply{Text: "a"}); got.Text != "a" {
			t.Errorf("at %q: %+v", path, got)
		}
	}
}

func TestStopReasons(t *testing.T) {
	for reason, want := range map[string]model.Stop{
		"end_turn": model.Finished, "stop_sequence": model.Finished, "max_tokens": model.OutputLimit,
		"model_context_window_exceeded": model.WindowFull, "refusal": model.Declined,
		"pause_turn": model.Interrupted, "tool_use": model.WantsTools,
	} {
		if got := complete(t, "", modeltest.Reply{Text: "a", Finish: reason}).Stop; got != want {
			t.Errorf("%s: got %v, want %v", reason, got, want)
		}
	}
}

func TestTextBlocksAreJoined(t *testing.T) {
	const body = `{"content":[{"type":"text","text":"a"},{"type":"redacted_thinking","data":"x"},{"type":"text","text":"b"}],
		"stop_reason":"end_turn","usage":{"input_tokens":9,"output_tokens":2,"cache_read_input_tokens":null}}`
	if got := complete(t, "", modeltest.Reply{Body: body}); got.Text != "ab" || got.Used.Total() != 11 {
		t.Errorf("got %+v", got)
	}
}
