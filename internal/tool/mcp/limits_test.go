package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestToolsPastTheLimitsAreLeftOutWithANote(t *testing.T) {
	const frame = `{"title":"%s","type":"object"}`
	server := sdk.NewServer(&sdk.Implementation{Name: "a"}, nil)
	var allowed []string
	for i := range maxTools + 2 {
		size := maxSchemaBytes
		if i == 0 {
			size++
		}
		allowed = append(allowed, fmt.Sprintf("t%02d", i))
		schema := fmt.Sprintf(frame, strings.Repeat("a", size-len(frame)+len("%s")))
		server.AddTool(&sdk.Tool{Name: allowed[i], InputSchema: json.RawMessage(schema)}, nil)
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	session, _ := connect(t, listen(t, "a", handler.ServeHTTP, allowed...))
	notes := session.Notes()
	if len(session.Tools()) != maxTools || len(notes) != 2 || !strings.Contains(notes[0], "8 KiB") || !strings.Contains(notes[1], "already 32") {
		t.Errorf("offered %d tools, with the notes %q", len(session.Tools()), notes)
	}
}

func TestAnAnswerPastTheLimitFails(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "a"}, nil)
	server.AddTool(&sdk.Tool{Name: "get", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return text("found"), nil })
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	for past, want := range []string{"found", "ERROR: "} {
		_, call := connect(t, listen(t, "a", func(w http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, r)
			body := answer.Body.String()
			if strings.Contains(body, `"found"`) {
				body = strings.Repeat(" ", maxResponseBytes+past-len(body)) + body
			}
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			fmt.Fprint(w, body)
		}, "get"))
		if got := call("get", "{}"); !strings.HasPrefix(got, want) {
			t.Errorf("%d past the limit: got %.200q", past, got)
		}
	}
}
