package wire_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"assay/internal/model"
	"assay/internal/model/wire"
)

func post(t *testing.T, address, key string) (*model.Failure, error) {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	err = wire.NewEndpoint(u, http.Header{"Api-Key": {key}}, key).Post(t.Context(), "question", &struct{}{})
	f, ok := errors.AsType[*model.Failure](err)
	if !ok {
		t.Fatalf("got %v, want a failure", err)
	}
	return f, err
}

func refusedWith(t *testing.T, status int, body string) (*model.Failure, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	return post(t, server.URL, "")
}

func saying(message string) string { return `{"error":{"param":null,"message":"` + message + `"}}` }

func TestRefusalsGetTheirRemedy(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   model.Kind
		says   string
	}{
		{400, `[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]`, model.Permanent, "ASSAY_MODEL_KEY"},
		{401, "", model.Permanent, "ASSAY_MODEL_KEY"},
		{403, "Forbidden", model.Permanent, "refused for this model"},
		{429, `{"error":{"type":"insufficient_quota","code":"anything"}}`, model.Permanent, "billing"},
		{400, saying("Your credit balance is too low"), model.Permanent, "billing"},
		{400, saying("Budget has been exceeded!"), model.Permanent, "billing"},
		{200, `{"error":{"code":402,"message":"Insufficient credits"}}`, model.Permanent, "billing"},
		{429, saying("Quota exceeded, check your billing details. Please retry in 3s."), model.Transient, "ASSAY_PARALLEL"},
		{404, `{"error":"model 'm' not found"}`, model.Permanent, "ASSAY_MODEL"},
		{404, "404 page not found", model.Permanent, "/v1"},
		{400, saying("m is not a valid model ID"), model.Permanent, "no such model"},
		{400, `{"error":{"code":"content_filter"}}`, model.Rejected, "content filter"},
		{403, saying("Your input was flagged by moderation"), model.Rejected, "content filter"},
		{400, saying("Unsupported value: 'temperature' does not support 0.2"), model.Permanent, "unset ASSAY_TEMPERATURE"},
		{400, saying("Unrecognized request argument: reasoning_effort"), model.Permanent, "ASSAY_REASONING_EFFORT"},
		{400, saying("max_tokens is too large: 16000"), model.Permanent, "lower ASSAY_MAX_OUTPUT_TOKENS"},
		{400, saying("max_tokens: 16000 > 8192"), model.Permanent, "lower ASSAY_MAX_OUTPUT_TOKENS"},
		{400, saying("Invalid schema for response_format 'review'"), model.Rejected, "the log"},
		{422, `{"detail":[{"msg":"field required"}]}`, model.Rejected, "the log"},
	} {
		f, err := refusedWith(t, c.status, c.body)
		if f.Kind != c.kind || !strings.Contains(f.Message, c.says) || f.TooLong != nil ||
			wire.Unsupported(err, wire.LimitField) || wire.Unsupported(err, wire.SchemaField) {
			t.Errorf("%d %s: got %+v, want kind %v and %q", c.status, c.body, f, c.kind, c.says)
		}
	}
}

func TestRefusalsOfTools(t *testing.T) {
	for _, c := range []struct {
		status  int
		says    string
		noTools bool
	}{
		{400, "library/m:latest does not support tools", true},
		{404, "No endpoints found that support tool use.", true},
		{400, "'auto' tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set", true},
		{500, "tools param requires --jinja flag", true},
		{400, "litellm.UnsupportedParamsError: x does not support parameters: ['tools'], for model=m", true},
		{400, "Unrecognized request argument supplied: tools", true},
		{400, "Function calling is not enabled for models/m", true},
		{400, "`tool calling` is not supported with this model", true},
		{500, "error parsing tool call: raw='m does not support tools'", false},
		{400, "this model does not support structured outputs", false},
	} {
		if f, _ := refusedWith(t, c.status, saying(c.says)); f.NoTools != c.noTools || f.NoTools && !f.Free {
			t.Errorf("%d %s: got %+v", c.status, c.says, f)
		}
	}
}

func TestOverflowsNameTheirWindow(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		window int64
	}{
		{400, `{"error":{"code":400,"type":"exceed_context_size_error","n_ctx":4096}}`, 4096},
		{500, `{"error":{"code":500,"type":"exceed_context_size_error","n_ctx":4096}}`, 4096},
		{400, `{"object":"error","message":"max_tokens is too large. This model's maximum context length is 8192 tokens"}`, 8192},
		{400, saying("The prompt (length 9000) is longer than the maximum model length of 8192."), 8192},
		{400, saying("prompt is too long: 210000 tokens > 200000 maximum"), 200000},
		{400, saying("input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000"), 200000},
		{400, saying("The input token count (40000) exceeds the maximum number of tokens allowed (32768)."), 32768},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"maximum context length is 32768"}}}`, 32768},
		{400, saying("litellm.ContextWindowExceededError"), 0},
		{400, saying("maximum context length is 99999999999999999999"), 0},
		{413, "<html>Too big</html>", 0},
	} {
		if f, _ := refusedWith(t, c.status, c.body); f.TooLong == nil || f.TooLong.Window != c.window || !f.Free || f.Kind != model.Rejected {
			t.Errorf("%d %s: got %+v, want a window of %d", c.status, c.body, f, c.window)
		}
	}
}

func TestAStoppedServerCostsNothingAndItsQueryStaysPrivate(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	f, _ := post(t, server.URL+"/v1?key=private", "")
	if f.Kind != model.Unreachable || !f.Free || !strings.Contains(f.Message, server.URL) || strings.Contains(f.Message+f.Detail, "private") {
		t.Errorf("got %+v", f)
	}
}

func TestAKeyWithALineBreakIsNotSent(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") }))
	defer server.Close()
	if f, _ := post(t, server.URL, "private\n"); f.Kind != model.Permanent || !strings.Contains(f.Message, "line break") {
		t.Errorf("got %+v", f)
	}
}
