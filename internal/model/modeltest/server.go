// Package modeltest is a fake model server for tests. It speaks chat completions,
// Responses and Anthropic's Messages on loopback, and refuses what the real services refuse.
package modeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// API names a dialect, as ASSAY_MODEL_API does.
type API string

// A chat completion is Azure's when its path starts with /openai/.
const (
	OpenAI    API = "openai"
	Azure     API = "azure"
	Anthropic API = "anthropic"
	Responses API = "openai-responses"
)

// Request is what a client sent.
type Request struct {
	API API
	// Path and Query are the address that was asked for.
	Path, Query string
	Header      http.Header
	// Key comes from the header that the API reads.
	Key                   string
	Model, System, Prompt string
	// Cached is set when the system prompt was marked for Anthropic's cache.
	Cached bool
	// Breakpoints counts every such mark.
	Breakpoints int
	// Tools are those on offer. The last turn of a capped conversation has none, and
	// has the results so far in its Prompt.
	Tools []Tool
	// Turn counts the model's earlier replies, and Results answer their calls, in order.
	Turn    int
	Results []ToolResult
	// LimitField is the name under which the output limit came, and Limit is its value.
	LimitField string
	Limit      int64
	// Schema is nil when it was put into words, at the end of System.
	Schema          json.RawMessage
	Temperature     *float64
	ReasoningEffort string
	// EncryptsReasoning is set when Responses was asked for reasoning that can be passed back.
	EncryptsReasoning bool
	// Invalid says why the server refused the request without asking for a Reply.
	Invalid string
}

// Server is a running fake.
type Server struct {
	// URL is the API's base, ending in /v1. AzureURL is the base for Azure's dialect.
	URL, AzureURL string

	respond  func(Request) Reply
	closing  chan struct{}
	mu       sync.Mutex
	requests []Request
}

// New starts a server that stops when the test ends. It calls respond, perhaps from
// several goroutines at once, for each valid request.
func New(t interface{ Cleanup(func()) }, respond func(Request) Reply) *Server {
	s := &Server{respond: respond, closing: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL, s.AzureURL = server.URL+"/v1", server.URL+"/openai/v1"
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// InTurn gives the replies in order, and then the last one for ever.
func InTurn(replies ...Reply) func(Request) Reply {
	var mu sync.Mutex
	return func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	}
}

// Requests returns every request so far, invalid ones included, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	req := Request{API: OpenAI, Path: r.URL.Path, Query: r.URL.RawQuery, Header: r.Header}
	switch {
	case strings.HasSuffix(req.Path, "/messages"):
		req.API = Anthropic
	case strings.HasSuffix(req.Path, "/responses"):
		req.API = Responses
	case strings.HasPrefix(req.Path, "/openai/"):
		req.API = Azure
	}
	status, err := req.read(r, body)
	if err != nil {
		req.Invalid = err.Error()
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	s.mu.Unlock()

	reply := Reply{Status: status, Error: req.Invalid}
	if err == nil {
		reply = s.respond(req)
	}
	var ready <-chan time.Time
	if !reply.Hang {
		ready = time.After(reply.Delay)
	}
	select {
	case <-ready:
		reply.write(w, req)
	case <-r.Context().Done():
	case <-s.closing:
	}
}
