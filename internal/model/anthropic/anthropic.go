// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"assay/internal/budget"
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
	System       []cachedText  `json:"system,omitempty"`
	Messages     []message     `json:"messages"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
	Temperature  *float64      `json:"temperature,omitempty"`
}

type cachedText struct {
	Type         string       `json:"type"`
	Text         string       `json:"text"`
	CacheControl cacheControl `json:"cache_control"`
}

type cacheControl struct {
	Type string `json:"type"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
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
		Messages:    []message{{"user", req.Prompt}},
		Temperature: p.opts.Temperature,
	}
	if req.System != "" {
		body.System = []cachedText{{"text", req.System, cacheControl{"ephemeral"}}}
	}
	if len(req.Schema.JSON) > 0 {
		body.OutputConfig = &outputConfig{format{"json_schema", req.Schema.JSON}}
	}
	return body
}

type answer struct {
	Content    *wire.Content
	StopReason string `json:"stop_reason"`
	// Usage is decoded apart, so that an odd count does not cost the answer.
	Usage json.RawMessage
}

var stops = map[string]model.Stop{
	"end_turn":                      model.Finished,
	"stop_sequence":                 model.Finished,
	"max_tokens":                    model.OutputLimit,
	"model_context_window_exceeded": model.WindowFull,
	"refusal":                       model.Declined,
}

func (a answer) response() (model.Response, error) {
	if a.Content == nil {
		return model.Response{}, wire.NotAnAnswer()
	}
	return model.Response{Text: string(*a.Content), Stop: stops[a.StopReason], Used: tokens(a.Usage)}, nil
}

func tokens(usage json.RawMessage) budget.Tokens {
	// Narrow, unsigned counts refuse negative and absurd values, and cannot overflow below.
	var u struct {
		Uncached   uint32  `json:"input_tokens"`
		CacheRead  uint32  `json:"cache_read_input_tokens"`
		CacheWrite uint32  `json:"cache_creation_input_tokens"`
		Output     *uint32 `json:"output_tokens"`
	}
	if json.Unmarshal(usage, &u) != nil || u.Output == nil {
		return budget.Tokens{}
	}
	t := budget.Tokens{CacheRead: int64(u.CacheRead), CacheWrite: int64(u.CacheWrite), Output: int64(*u.Output)}
	t.Input = int64(u.Uncached) + t.CacheRead + t.CacheWrite
	return t
}
