// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"assay/internal/model"
	"assay/internal/model/wire"
)

// version is the one that gateways know too, and the last that takes a temperature.
const version = "2023-06-01"

// Options say which model to ask, and where.
type Options struct {
	// BaseURL may end in /v1 or not. Its query is kept.
	BaseURL *url.URL
	Key     string
	Model   string
	// Temperature is sent only when set.
	Temperature *float64
}

// Provider is one model behind a Messages endpoint.
type Provider struct {
	opts          Options
	endpoint      *wire.Endpoint
	refusesSchema atomic.Bool
}

// New returns a provider. It makes no request.
func New(opts Options) *Provider {
	header := http.Header{"Anthropic-Version": {version}}
	if opts.Key != "" {
		header.Set("X-Api-Key", opts.Key)
	}
	return &Provider{opts: opts, endpoint: wire.NewEndpoint(address(opts.BaseURL), header, opts.Key)}
}

func address(base *url.URL) *url.URL {
	switch path := strings.TrimRight(base.Path, "/"); {
	case strings.HasSuffix(path, "/v1/messages"):
		return base.JoinPath(".") // without a final slash
	case strings.HasSuffix(path, "/v1"):
		return base.JoinPath("messages")
	default:
		return base.JoinPath("v1/messages")
	}
}

// Complete asks once, and again only after the schema was refused at no charge.
func (p *Provider) Complete(ctx context.Context, req model.Request) (model.Response, error) {
	for {
		body := p.request(req)
		var reply answer
		err := p.endpoint.Post(ctx, body, &reply)
		switch {
		case err == nil:
			return reply.response()
		case body.OutputConfig != nil && wire.Unsupported(err, wire.SchemaField):
			p.refusesSchema.Store(true)
		default:
			return model.Response{}, err
		}
	}
}

type request struct {
	Model        string        `json:"model"`
	MaxTokens    int64         `json:"max_tokens"`
	System       []block       `json:"system,omitempty"`
	Tools        []tool        `json:"tools,omitempty"`
	Messages     []message     `json:"messages"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
	Temperature  *float64      `json:"temperature,omitempty"`
}

// block is text, or a tool's result.
type block struct {
	Type         string       `json:"type"`
	Text         string       `json:"text,omitempty"`
	ToolUseID    string       `json:"tool_use_id,omitempty"`
	Content      string       `json:"content,omitempty"`
	CacheControl cacheControl `json:"cache_control,omitzero"`
}

type tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"input_schema"`
	CacheControl cacheControl    `json:"cache_control,omitzero"`
}

type cacheControl struct {
	Type string `json:"type"`
}

// breakpoint caches all that precedes it. A request may have four.
var breakpoint = cacheControl{"ephemeral"}

type message struct {
	Role string `json:"role"`
	// Content is Assay's blocks, or the model's own as they came.
	Content any `json:"content"`
}

type outputConfig struct {
	Format format `json:"format"`
}

type format struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

func (p *Provider) request(req model.Request) request {
	if p.refusesSchema.Load() {
		req = req.SchemaInWords()
	}
	body := request{
		Model:       p.opts.Model,
		MaxTokens:   req.MaxOutputTokens,
		Messages:    messages(req),
		Temperature: p.opts.Temperature,
	}
	if req.System != "" {
		body.System = []block{{Type: "text", Text: req.System, CacheControl: breakpoint}}
	}
	for _, t := range req.Tools() {
		body.Tools = append(body.Tools, tool{Name: t.Name, Description: t.Description, InputSchema: t.Parameters})
	}
	if len(body.Tools) > 0 {
		body.Tools[len(body.Tools)-1].CacheControl = breakpoint
	}
	if len(req.Schema.JSON) > 0 {
		body.OutputConfig = &outputConfig{format{"json_schema", req.Schema.JSON}}
	}
	return body
}

// messages marks a conversation's last two user messages: the last to write the cache, and
// the one before to read it, since the server looks back only twenty blocks for a match.
func messages(req model.Request) []message {
	said := [][]block{{{Type: "text", Text: req.Prompt}}}
	all := []message{{"user", said[0]}}
	for _, turn := range req.Turns() {
		var results []block
		for _, result := range turn.Results {
			results = append(results, block{Type: "tool_result", ToolUseID: result.CallID, Content: result.Text})
		}
		said, all = append(said, results), append(all, message{"assistant", turn.Reply}, message{"user", results})
	}
	if len(req.Tools()) > 0 {
		for _, blocks := range said[max(len(said)-2, 0):] {
			blocks[len(blocks)-1].CacheControl = breakpoint
		}
	}
	return all
}
