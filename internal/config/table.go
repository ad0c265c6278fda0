package config

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"assay/internal/report"

	apis "assay/internal/model/all"
)

// setting is one thing that a host can set: as key in the host file, and as
// ASSAY_KEY in the environment.
type setting struct {
	key      string
	fallback string
	secret   bool
	set      func(h *Host, text string) error
	// meaning is Markdown. The manual and action.yml are written from it: see reference_test.go.
	meaning string
}

// store makes a setting's set function from its parser and its place in Host.
func store[T any](parse func(string) (T, error), place func(*Host) *T) func(*Host, string) error {
	return func(h *Host, text string) (err error) {
		*place(h), err = parse(text)
		return err
	}
}

func asText(text string) (string, error)   { return text, nil }
func asList(text string) ([]string, error) { return parseList(text), nil }

func between[T int | int64](least, most T) func(string) (T, error) {
	return func(text string) (T, error) { return parseCount(text, least, most) }
}

var parseTokens = between[int64](1, 1e12)

func parseKey(text string) (string, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("the credential holds a space, a line break or a character outside ASCII; copy it again")
	}
	return text, nil
}

var hostSettings = slices.Concat(reviewSettings, depthSettings, commandSettings, forgeSettings, instanceSettings, warrantSettings, mcpSettings, ledgerSettings, serverSettings, fileSettings)

var reviewSettings = []setting{
	{
		key: "model", set: store(asText, func(h *Host) *string { return &h.Model.Name }),
		meaning: "The model's name, as its server knows it. Without one, only the rules run.",
	},
	{
		key: "model_url", set: store(parseURL, func(h *Host) **url.URL { return &h.Model.URL }),
		meaning: "The base address of the model's server, such as `http://localhost:11434/v1`.",
	},
	{
		key: "model_key", secret: true, set: store(parseKey, func(h *Host) *string { return &h.Model.Key }),
		meaning: "The key for the model's server.",
	},
	{
		key: "model_api", set: store(parseAPI, func(h *Host) *apis.API { return &h.Model.API }),
		meaning: "`openai`, `openai-responses`, `azure` or `anthropic`, when the address does not show which.",
	},
	{
		key: "fallback_models", set: store(asList, func(h *Host) *[]string { return &h.Model.Fallbacks }),
		meaning: "Models on the same server to try in turn, separated by commas.",
	},
	{
		key: "weak_model", set: store(asText, func(h *Host) *string { return &h.Model.Weak }),
		meaning: "A cheaper model on the same server, for `describe`, `ask` and `update_changelog`.",
	},
	{
		key: "model_timeout", fallback: "120s", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Model.Timeout }),
		meaning: "How long one call may take.",
	},
	{
		key: "model_retries", fallback: "2", set: store(between(0, 10), func(h *Host) *int { return &h.Model.Retries }),
		meaning: "How many more tries each model gets after a passing failure.",
	},
	{
		key: "temperature", set: store(parseTemperature, func(h *Host) **float64 { return &h.Model.Temperature }),
		meaning: "Sent only when set.",
	},
	{
		key: "reasoning_effort", set: store(parseEffort, func(h *Host) *string { return &h.Model.ReasoningEffort }),
		meaning: "From `none` to `max`. Sent to an OpenAI-compatible server only when set.",
	},
	{
		key: "context_tokens", fallback: "128000", set: store(between[int64](2048, 1e8), func(h *Host) *int64 { return &h.Model.ContextTokens }),
		meaning: "The model's window. Calls are sized to fit it.",
	},
	{
		key: "max_output_tokens", fallback: "16000", set: store(between[int64](16, 1e6), func(h *Host) *int64 { return &h.Model.MaxOutputTokens }),
		meaning: "The longest answer, thinking included; never over a quarter of the window or the ceiling.",
	},
	{
		key: "parallel", fallback: "10", set: store(between(1, 100), func(h *Host) *int { return &h.Model.Parallel }),
		meaning: "How many calls may be in flight at once.",
	},
	{
		key: "prices", set: store(parsePrices, func(h *Host) *Prices { return &h.Model.Prices }),
		meaning: "US dollars per million tokens, as `name=input/output,...`.",
	},
	{
		key: "max_tokens_per_run", fallback: "2000000", set: store(parseTokens, func(h *Host) *int64 { return &h.Ceiling.Tokens }),
		meaning: "The ceiling on one run's input and output tokens.",
	},
	{
		key: "max_cost_per_run", set: store(parseDollars, func(h *Host) *float64 { return &h.Ceiling.USD }),
		meaning: "The ceiling on one run in US dollars. It needs a price for every model.",
	},
	{
		key: "rules_only", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.RulesOnly }),
		meaning: "Call no model, even if one is set.",
	},
	{
		key: "fail_on", fallback: "blocker", set: store(parseFailOn, func(h *Host) *FailOn { return &h.FailOn }),
		meaning: "The least serious finding that gives exit status 1: `blocker`, `concern` or `never`.",
	},
}

func hostKeys() []string {
	keys := make([]string, len(hostSettings))
	for i, s := range hostSettings {
		keys[i] = s.key
	}
	return keys
}

// FailOn says which findings fail a run. The zero value fails on a blocker.
type FailOn string

// The values of FailOn.
const (
	FailNever     FailOn = "never"
	FailOnBlocker FailOn = "blocker"
	FailOnConcern FailOn = "concern"
)

func parseFailOn(text string) (FailOn, error) {
	if failOn, found := dorianFailOn[strings.ToLower(text)]; found {
		return failOn, nil
	}
	return OneOf(text, FailOnBlocker, FailOnConcern, FailNever)
}

// Fails reports whether the report has a finding that fails the run.
func (f FailOn) Fails(r *report.Report) bool {
	switch f {
	case FailNever:
		return false
	case FailOnConcern:
		return r.HasFinding(report.Concern)
	default:
		return r.HasFinding(report.Blocker)
	}
}
