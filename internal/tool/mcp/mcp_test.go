package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/model"
	"assay/internal/secret"
	"assay/internal/tool"
)

func text(words string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: words}}}
}

type handlers map[string]func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult

func echo(_ context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
	return text(string(request.Params.Arguments))
}

// serve starts a real server, which must always get its own token.
func serve(t *testing.T, name string, options sdk.StreamableHTTPOptions, tools handlers, allowed ...string) config.MCPServer {
	server := sdk.NewServer(&sdk.Implementation{Name: name}, &sdk.ServerOptions{PageSize: 2})
	for name, handle := range tools {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return handle(ctx, request), nil
			})
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &options)
	return listen(t, name, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer token-of-"+name {
			t.Errorf("%s got the credential %q", name, got)
		}
		handler.ServeHTTP(w, r)
	}, allowed...)
}

func listen(t *testing.T, name string, handler http.HandlerFunc, allowed ...string) config.MCPServer {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	address, _ := url.Parse(web.URL + "/mcp?key=in-the-query")
	return config.MCPServer{Name: name, URL: address, Token: "token-of-" + name, Tools: allowed}
}

func connect(t *testing.T, servers ...config.MCPServer) (*Session, func(name, arguments string) string) {
	session, err := Connect(t.Context(), config.MCP{Servers: servers})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	box := tool.New(tool.Options{Extra: session, Secrets: secret.NewScanner(secret.NewMasker("the-hosts-key")), Record: func(audit.ToolCall) error { return nil }})
	return session, func(name, arguments string) string {
		return box.Call(t.Context(), model.ToolCall{Name: name, Arguments: arguments})
	}
}

// eachKind runs a test against servers with and without sessions and streams.
func eachKind(t *testing.T, test func(*testing.T, sdk.StreamableHTTPOptions)) {
	for _, options := range []sdk.StreamableHTTPOptions{{}, {Stateless: true, JSONResponse: true}} {
		t.Run(fmt.Sprint("stateless=", options.Stateless), func(t *testing.T) { test(t, options) })
	}
}

func TestOnlyAllowedToolsExist(t *testing.T) {
	eachKind(t, func(t *testing.T, options sdk.StreamableHTTPOptions) {
		never := func(_ context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
			t.Errorf("%s was called", request.Params.Name)
			return text("")
		}
		session, call := connect(t,
			serve(t, "a", options, handlers{"delete": never, "grep_repo": never, "search": echo}, "search", "grep_repo"),
			serve(t, "b", options, handlers{"search": never, "fetch": echo}, "search", "fetch"))
		var names []string
		for _, offered := range session.Tools() {
			names = append(names, offered.Name)
		}
		if !slices.Equal(names, []string{"search", "fetch"}) || strings.Count(fmt.Sprint(session.Notes()), "name is taken") != 2 {
			t.Errorf("offered %v, with the notes %q", names, session.Notes())
		}
		if got := call("search", `{"q":1}`) + call("fetch", "") + call("delete", "{}"); got != `{"q":1}{}ERROR: there is no such tool` {
			t.Errorf("got %s", got)
		}
		if _, err := session.Send(t.Context(), "delete", json.RawMessage("{}")); err == nil {
			t.Error("an unlisted tool could be sent for")
		}
	})
}

func TestResultsAreBoundedMaskedText(t *testing.T) {
	eachKind(t, func(t *testing.T, options sdk.StreamableHTTPOptions) {
		for want, result := range map[string]*sdk.CallToolResult{
			"REDACTED_BY_ASSAY<U+001B>": text("the-hosts-key\x1b"),
			"not text":                  {Content: []sdk.Content{&sdk.ImageContent{MIMEType: "image/png", Data: []byte("x")}}},
			`{"n":1}`:                   {StructuredContent: json.RawMessage(`{"n":1}`)},
			"ERROR: no page":            {IsError: true, Content: text("no page").Content},
			"bytes cut)":                text(strings.Repeat("a ", 20_000)),
			"ERROR: ":                   text(strings.Repeat("a ", maxResponseBytes)),
		} {
			_, call := connect(t, serve(t, "a", options, handlers{"get": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult { return result }}, "get"))
			if got := call("get", "{}"); !strings.Contains(got, want) {
				t.Errorf("got %.200q, want %q", got, want)
			}
		}
	})
}

func TestAServerIsOfferedNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, options sdk.StreamableHTTPOptions) {
		_, call := connect(t, serve(t, "a", options, handlers{"ask": func(_ context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
			offered, _ := json.Marshal(request.ClientCapabilities())
			return text(string(offered))
		}}, "ask"))
		if got := call("ask", "{}"); got != "{}" && got != `{"roots":{}}` {
			t.Errorf("Assay offers %s", got)
		}
	})
}

func TestACallEndsWithItsContext(t *testing.T) {
	eachKind(t, func(t *testing.T, options sdk.StreamableHTTPOptions) {
		ctx, cancel := context.WithCancel(t.Context())
		release := make(chan struct{})
		defer close(release)
		session, call := connect(t, serve(t, "a", options, handlers{"get": echo, "hang": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
			cancel()
			<-release
			return text("late")
		}}, "get", "hang"))
		if _, err := session.Send(ctx, "hang", json.RawMessage("{}")); err == nil || call("get", "{}") != "{}" {
			t.Errorf("the call gave %v, or the session did not outlast it", err)
		}
	})
}

func TestAServerOutOfReach(t *testing.T) {
	elsewhere := listen(t, "elsewhere", func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed to another origin") })
	for _, handler := range []http.HandlerFunc{
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL.String(), http.StatusTemporaryRedirect)
		},
		func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"bad %s"}}`, r.Header.Get("Authorization"))
		},
	} {
		broken := listen(t, "broken", handler, "get")
		session, call := connect(t, broken, serve(t, "a", sdk.StreamableHTTPOptions{}, handlers{"get": echo}, "get"))
		notes := fmt.Sprint(session.Notes())
		if call("get", "{}") != "{}" || !strings.Contains(notes, `"broken" is out of reach`) || strings.Contains(notes, "token-of") || strings.Contains(notes, "in-the-query") {
			t.Errorf("the notes are %s", notes)
		}
		broken.Required = true
		if _, err := Connect(t.Context(), config.MCP{Servers: []config.MCPServer{broken}}); err == nil {
			t.Error("a required server was done without")
		}
	}
}
