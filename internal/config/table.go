package config

import (
	"errors"
	"strings"

	"assay/internal/report"
)

// setting is one thing that a host can set: as key in the host file, and as
// ASSAY_KEY in the environment.
type setting struct {
	key      string
	fallback string
	about    string
	secret   bool
	set      func(h *Host, text string) error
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

var hostSettings = []setting{
	{
		key: "model", about: "The model's name, as its server knows it. Without one, only the rules run.",
		set: store(asText, func(h *Host) *string { return &h.Model.Name }),
	},
	{
		key: "model_url", about: "The server's base address, such as `http://localhost:11434/v1`.",
		set: func(h *Host, text string) (err error) { h.Model.URL, err = parseURL(text); return err },
	},
	{
		key: "model_key", about: "The key for that server.", secret: true,
		set: store(parseKey, func(h *Host) *string { return &h.Model.Key }),
	},
	{
		key: "model_api", about: "`openai`, `azure` or `anthropic`, when the address does not show which.",
		set: store(parseAPI, func(h *Host) *API { return &h.Model.API }),
	},
	{
		key: "fallback_models", about: "Models on the same server to try in turn, separated by commas.",
		set: store(asList, func(h *Host) *[]string { return &h.Model.Fallbacks }),
	},
	{
		key: "model_timeout", fallback: "120s", about: "How long one call may take.",
		set: func(h *Host, text string) (err error) { h.Model.Timeout, err = parseDuration(text); return err },
	},
	{
		key: "model_retries", fallback: "2", about: "How many more tries each model gets after a passing failure.",
		set: store(between(0, 10), func(h *Host) *int { return &h.Model.Retries }),
	},
	{
		key: "temperature", about: "Sent to the model only when set.",
		set: store(parseTemperature, func(h *Host) **float64 { return &h.Model.Temperature }),
	},
	{
		key: "reasoning_effort", about: "Sent to an OpenAI-compatible server only when set.",
		set: store(parseEffort, func(h *Host) *string { return &h.Model.ReasoningEffort }),
	},
	{
		key: "context_tokens", fallback: "128000", about: "The model's window. Calls are sized to fit it.",
		set: store(between[int64](2048, 1e8), func(h *Host) *int64 { return &h.Model.ContextTokens }),
	},
	{
		key: "max_output_tokens", fallback: "16000", about: "The longest answer, thinking included; never over a quarter of the window or the ceiling.",
		set: store(between[int64](16, 1e6), func(h *Host) *int64 { return &h.Model.MaxOutputTokens }),
	},
	{
		key: "parallel", fallback: "10", about: "How many calls may be in flight at once.",
		set: store(between(1, 100), func(h *Host) *int { return &h.Model.Parallel }),
	},
	{
		key: "prices", about: "US dollars per million tokens, as `name=input/output,...`.",
		set: store(parsePrices, func(h *Host) *Prices { return &h.Model.Prices }),
	},
	{
		key: "max_tokens_per_run", fallback: "2000000", about: "The ceiling on one run's input and output tokens.",
		set: store(parseTokens, func(h *Host) *int64 { return &h.Ceiling.Tokens }),
	},
	{
		key: "max_cost_per_run", about: "The ceiling on one run in US dollars. It needs `prices`.",
		set: store(parseDollars, func(h *Host) *float64 { return &h.Ceiling.USD }),
	},
	{
		key: "rules_only", fallback: "false", about: "Call no model, even if one is set.",
		set: store(parseBool, func(h *Host) *bool { return &h.RulesOnly }),
	},
	{
		key: "fail_on", fallback: "blocker", about: "The least serious finding that gives exit status 1: `blocker`, `concern` or `never`.",
		set: store(parseFailOn, func(h *Host) *FailOn { return &h.FailOn }),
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
