// Package openai speaks the chat completions API, as served by OpenAI, Azure, Gemini,
// OpenRouter, LiteLLM, Ollama, vLLM and llama.cpp.
package openai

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

// Provider is one model behind a chat completions endpoint.
type Provider struct {
	opts     Options
	endpoint *wire.Endpoint
	// What the server has refused so far. Requests start with max_tokens, because a
	// server that wants the newer name says so, while Ollama ignores that name and
	// would write without limit.
	refusesMaxTokens, refusesSchema atomic.Bool
}

// New returns a provider. It makes no request.
func New(opts Options) *Provider {
	header := http.Header{}
	if opts.Key != "" && opts.Azure {
		header.Set("Api-Key", opts.Key)
	} else if opts.Key != "" {
		header.Set("Authorization", "Bearer "+opts.Key)
	}
	return &Provider{opts: opts, endpoint: wire.NewEndpoint(address(opts), header, opts.Key)}
}

func address(opts Options) *url.URL {
	const path = "/chat/completions"
	switch base := strings.TrimRight(opts.BaseURL.Path, "/"); {
	case strings.HasSuffix(base, path):
		return opts.BaseURL.JoinPath(".") // without a final slash
	case base == "" && opts.Azure:
		return opts.BaseURL.JoinPath("openai/v1", path)
	default:
		return opts.BaseURL.JoinPath(path)
	}
}

// Complete asks once, and again only after a parameter was refused at no charge.
func (p *Provider) Complete(ctx context.Context, req model.Request) (model.Response, error) {
	for {
		body := p.request(req)
		var reply completion
		err := p.endpoint.Post(ctx, body, &reply)
		switch {
		case err == nil:
			return reply.response()
		case body.MaxTokens != nil && wire.Unsupported(err, wire.LimitField):
			p.refusesMaxTokens.Store(true)
		case body.ResponseFormat != nil && wire.Unsupported(err, wire.SchemaField):
			p.refusesSchema.Store(true)
		default:
			return model.Response{}, err
		}
	}
}

type request struct {
	Model               string          `json:"model"`
	Messages            []message       `json:"messages"`
	MaxTokens           *int64          `json:"max_tokens,omitempty"`
	MaxCompletionTokens *int64          `json:"max_completion_tokens,omitempty"`
	ResponseFormat      *responseFormat `json:"response_format,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type responseFormat struct {
	Type       string     `json:"type"`
	JSONSchema jsonSchema `json:"json_schema"`
}

type jsonSchema struct {
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

func (p *Provider) request(req model.Request) request {
	if p.refusesSchema.Load() {
		req = req.SchemaInWords()
	}
	body := request{Model: p.opts.Model, Temperature: p.opts.Temperature, ReasoningEffort: p.opts.ReasoningEffort}
	if req.System != "" {
		body.Messages = append(body.Messages, message{"system", req.System})
	}
	body.Messages = append(body.Messages, message{"user", req.Prompt})
	if p.refusesMaxTokens.Load() {
		body.MaxCompletionTokens = &req.MaxOutputTokens
	} else {
		body.MaxTokens = &req.MaxOutputTokens
	}
	if len(req.Schema.JSON) > 0 {
		body.ResponseFormat = &responseFormat{"json_schema", jsonSchema{req.Schema.Name, true, req.Schema.JSON}}
	}
	return body
}
