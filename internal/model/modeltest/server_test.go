package modeltest_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"assay/internal/model/modeltest"
)

func TestTheFakeRefusesWhatRealServicesRefuse(t *testing.T) {
	const (
		chat, messages = "/chat/completions", "/messages"
		turn           = `{"model":"m","messages":[{"role":"user","content":"a"}]`
		format         = `,"response_format":{"type":"json_schema","json_schema":{"name":"n","strict":true,"schema":{"type":"object"`
	)
	anthropic := http.Header{"X-Api-Key": {"k"}, "Anthropic-Version": {"2023-06-01"}}
	server := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: "a"}))
	for i, c := range []struct {
		path, body string
		header     http.Header
		says       string
	}{
		{chat, turn + `}`, nil, ""},
		{messages, turn + `,"max_tokens":1}`, anthropic, ""},
		{"/completions", turn + `}`, nil, "no such path"},
		{chat, turn + `,"top_k":1}`, nil, "unknown field"},
		{chat, turn + `,"max_tokens":1,"max_completion_tokens":1}`, nil, "both"},
		{chat, turn + `}`, http.Header{"Authorization": {"k"}}, "bearer"},
		{chat, turn + `}`, anthropic, "takes no X-Api-Key"},
		{chat, turn + format + `}}}}`, nil, "additionalProperties"},
		{chat, turn + format + `,"additionalProperties":false,"properties":{"a":{}}}}}}`, nil, "required"},
		{messages, turn + `}`, anthropic, "max_tokens"},
		{messages, turn + `,"max_tokens":1}`, http.Header{"X-Api-Key": {"k"}}, "anthropic-version"},
		{messages, `{"messages":[{"role":"system"}]}`, anthropic, "role"},
	} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+c.path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		req.Header.Set("Content-Type", "application/json")
		maps.Copy(req.Header, c.header)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if got := server.Requests()[i].Invalid; !strings.Contains(got, c.says) || (resp.StatusCode == http.StatusOK) != (c.says == "") {
			t.Errorf("%s: %s, %q; want %q", c.body, resp.Status, got, c.says)
		}
	}
}
