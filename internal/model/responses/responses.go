// Package responses speaks OpenAI's Responses API. The server stores nothing: each
// request carries the whole conversation, with the model's reasoning encrypted.
package responses

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"sync/atomic"

	"assay/internal/model"
	"assay/internal/model/wire"
)

// Options say which model to ask, and where.
type Options struct {
	// BaseURL is like http://localhost:11434/v1. Its query is kept.
	BaseURL *url.URL
	// Key may be empty for a local server.
	Key   string
	Model string
	// Azure sends the key in the api-key header.
	Azure bool
	// Temperature and ReasoningEffort are sent only when set.
	Temperature     *float64
	ReasoningEffort string
}

// Provider is one model behind a Responses endpoint.
type Provider struct {
	opts     Options
	endpoint *wire.Endpoint
	// What the server has refused so far.
	refusesEncryption, refusesSchema atomic.Bool
}

// New returns a provider. It makes no request.
func New(opts Options) *Provider {
	return &Provider{opts: opts, endpoint: wire.NewEndpoint(address(opts), wire.OpenAIHeader(opts.Key, opts.Azure), opts.Key)}
}

func address(opts Options) *url.URL {
	u := *opts.BaseURL
	base := strings.TrimRight(u.Path, "/")
	base = strings.TrimSuffix(strings.TrimSuffix(base, "/responses"), "/chat/completions")
	// Azure serves this API for the whole resource, and its v1 takes no dated version.
	if resource, _, deployed := strings.Cut(base, "/openai/deployments/"); deployed || base == "" && opts.Azure {
		query := u.Query()
		query.Del("api-version")
		base, u.RawQuery = resource+"/openai/v1", query.Encode()
	}
	u.Path, u.RawPath = base+"/responses", ""
	return &u
}

// Complete asks once, and again only after a parameter was refused at no charge.
func (p *Provider) Complete(ctx context.Context, req model.Request) (model.Response, error) {
	for {
		body := p.request(req)
		var reply answer
		err := p.endpoint.Post(ctx, body, &reply)
		switch {
		case err == nil:
			return reply.response()
		case body.Include != nil && wire.Unsupported(err, wire.EncryptedReasoning):
			p.refusesEncryption.Store(true)
		case body.Text != nil && wire.Unsupported(err, wire.SchemaField):
			p.refusesSchema.Store(true)
		default:
			return model.Response{}, err
		}
	}
}

type request struct {
	Model        string `json:"model"`
	Instructions string `json:"instructions,omitempty"`
	// Input holds messages, results, and the model's own items as they came.
	Input           []any     `json:"input"`
	Tools           []tool    `json:"tools,omitempty"`
	Store           bool      `json:"store"`
	Include         []string  `json:"include,omitempty"`
	MaxOutputTokens int64     `json:"max_output_tokens"`
	Text            *text     `json:"text,omitempty"`
	Reasoning       reasoning `json:"reasoning,omitzero"`
	Temperature     *float64  `json:"temperature,omitempty"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type result struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output string `json:"output"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is sent as false, or optional parameters would become required.
	Strict bool `json:"strict"`
}

type text struct {
	Format format `json:"format"`
}

type format struct {
	Type   string          `json:"type"`
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

type reasoning struct {
	Effort string `json:"effort"`
}

func (p *Provider) request(req model.Request) request {
	if p.refusesSchema.Load() {
		req = req.SchemaInWords()
	}
	body := request{
		Model: p.opts.Model, Instructions: req.System, Input: []any{message{"user", req.Prompt}},
		MaxOutputTokens: req.MaxOutputTokens, Reasoning: reasoning{p.opts.ReasoningEffort}, Temperature: p.opts.Temperature,
	}
	for _, t := range req.Tools() {
		body.Tools = append(body.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	if body.Tools != nil && !p.refusesEncryption.Load() {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	for _, turn := range req.Turns() {
		for _, item := range turn.Reply {
			body.Input = append(body.Input, item)
		}
		for _, r := range turn.Results {
			body.Input = append(body.Input, result{"function_call_output", r.CallID, r.Text})
		}
	}
	if len(req.Schema.JSON) > 0 {
		body.Text = &text{format{"json_schema", req.Schema.Name, true, req.Schema.JSON}}
	}
	return body
}
