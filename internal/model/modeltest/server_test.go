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

		chatTools = `{"model":"m","tools":[{"type":"function","function":{"name":"t","parameters":{"type":"object"}}}]`
		chatCall  = `,"messages":[{"role":"user","content":"a"},{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"t","arguments":"{}"}}]}`
		tools     = `{"model":"m","max_tokens":1,"tools":[{"name":"t","input_schema":{"type":"object"}}]`
		replied   = `,"messages":[{"role":"user","content":"a"},{"role":"assistant","content":[`
		use       = `{"type":"tool_use","id":"1","name":"t","input":{}}`
		result    = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"r"}]}`
		marked    = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
		create    = `{"model":"m","max_output_tokens":16,"tools":[{"type":"function","name":"t","strict":false,"parameters":{"type":"object"}}]`
		input     = `,"store":false,"input":[{"role":"user","content":"a"}`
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
		{chat, chatTools + chatCall + `,{"role":"tool","tool_call_id":"1","content":"r"}]}`, nil, ""},
		{chat, chatTools + chatCall + `]}`, nil, "has no result"},
		{chat, chatTools + chatCall + `,{"role":"tool","tool_call_id":"2","content":"r"}]}`, nil, "no call awaits"},
		{chat, chatTools + strings.Replace(chatCall, `"{}"`, `"{"`, 1) + `]}`, nil, "not JSON"},
		{chat, `{"model":"m"` + chatCall + `]}`, nil, "the tools that it called"},
		{chat, turn + `,"tool_choice":"required"}`, nil, "forced"},
		{messages, tools + replied + use + `]},` + result + `]}`, anthropic, ""},
		{messages, tools + replied + use + `,` + strings.Replace(use, "1", "2", 1) + `]},` + result + `,` + strings.Replace(result, "1", "2", 1) + `]}`, anthropic, "has no result"},
		{messages, tools + replied + `{"type":"thinking","thinking":"hm"},` + use + `]},` + result + `]}`, anthropic, "signature"},
		{messages, tools + replied + strings.Replace(use, "1", "1_thought", 1) + `]}]}`, anthropic, "with the thinking"},
		{messages, turn + `,"max_tokens":1,"tool_choice":{"type":"any"}}`, anthropic, "forced"},
		{messages, turn + `,"max_tokens":1,"system":[` + strings.Repeat(marked+",", 4) + marked + `]}`, anthropic, "at most 4"},
		{"/responses", create + input + `]}`, nil, ""},
		{"/responses", create + `,"input":[]}`, nil, "store"},
		{"/responses", create + input + `,{"type":"reasoning","id":"rs_1"}]}`, nil, "encrypted"},
		{"/responses", create + input + `,{"type":"function_call","call_id":"1","name":"t","arguments":"{}"}]}`, nil, "has no result"},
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
