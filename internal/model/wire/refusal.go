package wire

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"assay/internal/lazy"
	"assay/internal/model"
)

// Parameter is a part of a request that a provider can do without, or spell otherwise.
type Parameter int

// The parameters that a server may not support.
const (
	noParameter Parameter = iota
	LimitField
	SchemaField
	EncryptedReasoning
	// ToolsWithReasoning is refused by chat completions, which points to the Responses API.
	ToolsWithReasoning
)

// Refusal is a failure that the server explained.
type Refusal struct {
	failure     model.Failure
	unsupported Parameter
}

func (r *Refusal) Error() string { return r.failure.Message }
func (r *Refusal) Unwrap() error { return &r.failure }

// Unsupported reports whether err is a server's refusal of p, at no charge.
func Unsupported(err error, p Parameter) bool {
	r, ok := errors.AsType[*Refusal](err)
	return ok && r.unsupported == p && r.failure.Free
}

// statusOverloaded is Anthropic's own status.
const statusOverloaded = 529

func anyOf(spellings ...string) func() *regexp.Regexp {
	return lazy.Regexp(strings.Join(spellings, "|"))
}

// Gateways rewrap errors and lose their codes, so causes are known by their words too.
var (
	saysOverflow = anyOf(`context_length_exceeded`, `exceed_context_size`, `contextwindowexceeded`,
		`maximum (context|model|prompt) length`, `exceeds? (the )?(available |model's |maximum )*context`,
		`context length (of|is) only`, `(prompt|input) (is )?too long`, `input token count.* exceeds`, `request.too.large`)
	saysNoQuota = anyOf(`insufficient_quota`, `spend_limit`, `billing_error`, `billing_hard_limit`, `credit balance`,
		`budget_exceeded`, `budget has been exceeded`, `api usage limits`)
	saysBadKey       = anyOf(`api.key.(not.valid|invalid|expired)`, `(invalid|valid|incorrect).api.key`)
	saysFiltered     = anyOf(`content_filter`, `content.?policy`, `moderation`)
	saysUnknownModel = anyOf(`model_not_found`, `invalid model`, `not a valid model`, `unknown.model`)
	saysLimit        = anyOf(`max_tokens`, `max_completion_tokens`, `max_?output_?tokens`)
	saysTooHigh      = anyOf(`too (large|high|big)`, `at most`, `less than`, `maximum`, `exceed`, `range`, `\d > \d`, `<=`)
	saysSchema       = anyOf(`response_(format|schema|mime_type)`, `json_schema`, `output.(config|format)`, `structured.output`, `json mode`, `text\.format`)
	saysUseResponses = anyOf(`(?s)tools.*(/responses|responses api)`)
	// Ollama, OpenRouter, vLLM, LiteLLM and others, each in its own words.
	saysNoTools = anyOf(`(not|n't|that) support (the use of )?(tool|function)`, `enable-auto-tool-choice`,
		`(tools?|tool.(use|calls?|calling)|function.calling)\W{0,3}( is| are)? (not (currently |yet )?(supported|enabled|available)|unsupported)`,
		`(unsupported|unrecognized|unknown|not support) (request )?(param|argument|field)[^.]{0,60}\Wtools\b`)
)

func (e *Endpoint) refusal(resp *http.Response, c complaint) *Refusal {
	status := resp.StatusCode
	free := status/100 == 3 || status == statusOverloaded ||
		status/100 == 4 && status != http.StatusRequestTimeout
	if status/100 == 2 {
		status = http.StatusBadGateway
		if c.status >= 400 && c.status < 600 {
			status = c.status
		}
	}
	r := diagnose(status, c)
	f := &r.failure
	f.Free = free || f.TooLong != nil || f.Free
	f.Detail = e.withoutKey(c.message)

	switch hint := resp.Header.Get("X-Should-Retry"); {
	case hint == "false" && f.Kind == model.Transient:
		f.Kind = model.Rejected
	case hint == "true" && f.Kind == model.Rejected && f.TooLong == nil && !f.NoTools:
		f.Kind = model.Transient
	}
	if f.Kind == model.Transient {
		f.RetryAfter = retryAfter(resp.Header, c)
	}
	return r
}

func diagnose(status int, c complaint) *Refusal {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusBadRequest && saysBadKey().MatchString(c.clues):
		return refuse(model.Permanent, status, "the key was refused", "check ASSAY_MODEL_KEY (or OPENAI_API_KEY, ANTHROPIC_API_KEY)")
	case status == http.StatusPaymentRequired || saysNoQuota().MatchString(c.clues):
		return refuse(model.Permanent, status, "the account has no quota or credit left", "check its billing, or change ASSAY_MODEL_KEY")
	case status == http.StatusRequestEntityTooLarge || saysOverflow().MatchString(c.clues):
		err := &model.TooLongError{Window: c.contextWindow()}
		return &Refusal{failure: model.Failure{Message: err.Error(), TooLong: err}}
	case status == http.StatusTooManyRequests:
		return refuse(model.Transient, status, "the provider's rate limit was reached", "try later, or lower ASSAY_PARALLEL")
	case strings.Contains(c.clues, "tools param requires --jinja"):
		// llama.cpp says so with a 500, before it does any work.
		r := refuseTools(status)
		r.failure.Free = true
		return r
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict:
		return refuse(model.Transient, status, "the server failed or is overloaded", "try later, or set ASSAY_FALLBACK_MODELS")
	case saysUseResponses().MatchString(c.clues):
		r := refuseTools(status)
		r.unsupported = ToolsWithReasoning
		return r
	case saysNoTools().MatchString(c.clues):
		return refuseTools(status)
	case saysFiltered().MatchString(c.clues):
		return refuse(model.Rejected, status, "the provider's content filter refused the prompt", "relax the filter, or try another ASSAY_MODEL")
	case status == http.StatusForbidden:
		return refuse(model.Permanent, status, "the key was refused for this model", "check ASSAY_MODEL_KEY and ASSAY_MODEL")
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || saysUnknownModel().MatchString(c.clues):
		return refuse(model.Permanent, status, "the server has no such model or path", "check ASSAY_MODEL, and that ASSAY_MODEL_URL is the API's base (it often ends in /v1)")
	default:
		return diagnoseParameter(status, c.clues)
	}
}

func diagnoseParameter(status int, clues string) *Refusal {
	switch {
	case saysLimit().MatchString(clues) && saysTooHigh().MatchString(clues):
		return refuse(model.Permanent, status, "the output limit is more than the model allows", "lower ASSAY_MAX_OUTPUT_TOKENS")
	case saysLimit().MatchString(clues):
		r := refuse(model.Permanent, status, "the server refused the output limit", "check ASSAY_MAX_OUTPUT_TOKENS and ASSAY_MODEL_API")
		r.unsupported = LimitField
		return r
	case strings.Contains(clues, "encrypted content is not supported"):
		r := refuse(model.Rejected, status, "the model has no reasoning to pass back", "check ASSAY_MODEL_API")
		r.unsupported = EncryptedReasoning
		return r
	case strings.Contains(clues, "temperature"):
		return refuse(model.Permanent, status, "the model refused the temperature", "unset ASSAY_TEMPERATURE")
	case strings.Contains(clues, "reasoning") && strings.Contains(clues, "effort"), strings.Contains(clues, "not support thinking"):
		return refuse(model.Permanent, status, "the model refused the reasoning effort", "change or unset ASSAY_REASONING_EFFORT")
	}
	r := refuse(model.Rejected, status, "the server refused the request", "see its reason in the log, and check ASSAY_MODEL and ASSAY_MODEL_API")
	// An invalid schema is a fault to show, not a feature that the server lacks.
	if saysSchema().MatchString(clues) && !strings.Contains(clues, "invalid schema") {
		r.unsupported = SchemaField
	}
	return r
}

func refuseTools(status int) *Refusal {
	r := refuse(model.Rejected, status, "the server or its model takes no tools", "enable them there, or try another ASSAY_MODEL")
	r.failure.NoTools = true
	return r
}

func refuse(kind model.Kind, status int, cause, remedy string) *Refusal {
	return &Refusal{failure: model.Failure{Kind: kind, Message: fmt.Sprintf("%s (HTTP %d): %s", cause, status, remedy)}}
}
