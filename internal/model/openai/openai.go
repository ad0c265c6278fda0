// Package openai speaks the chat completions API, as served by OpenAI, Azure, Gemini,
// OpenRouter, LiteLLM, Ollama, vLLM and llama.cpp.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"sync/atomic"

	"assay/internal/model"
	"assay/internal/model/responses"
	"assay/internal/model/wire"
)

// Options are the same for both of OpenAI's APIs.
type Options = responses.Options

// Provider is one model behind a chat completions endpoint.
type Provider struct {
	opts     Options
	endpoint *wire.Endpoint
	// What the server has refused so far. Requests start with max_tokens, because a
	// server that wants the newer name says so, while Ollama ignores that name and
	// would write without limit.
	refusesMaxTokens, refusesSchema atomic.Bool
	// responses takes the turns with tools once the server has pointed to it.
	responses      *responses.Provider
	wantsResponses atomic.Bool
}

// New returns a provider. It makes no request.
func New(opts Options) *Provider {
	endpoint := wire.NewEndpoint(address(opts), wire.OpenAIHeader(opts.Key, opts.Azure), opts.Key)
	return &Provider{opts: opts, endpoint: endpoint, responses: responses.New(opts)}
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
		if len(req.Tools()) > 0 && p.wantsResponses.Load() {
			return p.viaResponses(ctx, req)
		}
		body := p.request(req)
		var answer completion
		err := p.endpoint.Post(ctx, body, &answer)
		switch {
		case err == nil:
			return answer.response(len(req.Turns()))
		case body.Tools != nil && wire.Unsupported(err, wire.ToolsWithReasoning):
			p.wantsResponses.Store(true)
		case body.MaxTokens != nil && wire.Unsupported(err, wire.LimitField):
			p.refusesMaxTokens.Store(true)
		case body.ResponseFormat != nil && wire.Unsupported(err, wire.SchemaField):
			p.refusesSchema.Store(true)
		default:
			return model.Response{}, err
		}
	}
}

// viaResponses takes a server that will not serve that API, such as a gateway that
// passed the advice on, as one without tools.
func (p *Provider) viaResponses(ctx context.Context, req model.Request) (model.Response, error) {
	resp, err := p.responses.Complete(ctx, req)
	if f, ok := errors.AsType[*model.Failure](err); ok && f.Kind == model.Permanent && f.Free && len(req.Turns()) == 0 {
		return resp, &model.Failure{
			Free: true, NoTools: true, Detail: f.Detail,
			Message: "the model takes tools only through the Responses API, where " + f.Message,
		}
	}
	return resp, err
}

type request struct {
	Model string `json:"model"`
	// Messages holds Assay's messages, and the model's own as they came.
	Messages            []any           `json:"messages"`
	Tools               []tool          `json:"tools,omitempty"`
	MaxTokens           *int64          `json:"max_tokens,omitempty"`
	MaxCompletionTokens *int64          `json:"max_completion_tokens,omitempty"`
	ResponseFormat      *responseFormat `json:"response_format,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
}

type message struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCallID string `json:"tool_call_id,omitempty"`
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
	// Ollama, vLLM and llama.cpp enforce a schema with a grammar that no tool call fits,
	// and some of Gemini's models refuse the pair.
	if p.refusesSchema.Load() || len(req.Tools()) > 0 {
		req = req.SchemaInWords()
	}
	body := request{Model: p.opts.Model, Temperature: p.opts.Temperature, ReasoningEffort: p.opts.ReasoningEffort}
	if req.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: req.System})
	}
	body.Messages = append(body.Messages, message{Role: "user", Content: req.Prompt})
	for _, turn := range req.Turns() {
		for _, native := range turn.Reply {
			body.Messages = append(body.Messages, native)
		}
		for _, result := range turn.Results {
			body.Messages = append(body.Messages, message{"tool", result.Text, result.CallID})
		}
	}
	for _, t := range req.Tools() {
		body.Tools = append(body.Tools, tool{"function", function(t)})
	}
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
