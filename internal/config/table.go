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
// ASSAY_KEY in the environment. docs/settings.md says what each one means.
type setting struct {
	key      string
	fallback string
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

var hostSettings = slices.Concat(reviewSettings, depthSettings, commandSettings, forgeSettings, instanceSettings, warrantSettings, mcpSettings, ledgerSettings, serverSettings, fileSettings)

var reviewSettings = []setting{
	{key: "model", set: store(asText, func(h *Host) *string { return &h.Model.Name })},
	{key: "model_url", set: store(parseURL, func(h *Host) **url.URL { return &h.Model.URL })},
	{key: "model_key", secret: true, set: store(parseKey, func(h *Host) *string { return &h.Model.Key })},
	{key: "model_api", set: store(parseAPI, func(h *Host) *apis.API { return &h.Model.API })},
	{key: "fallback_models", set: store(asList, func(h *Host) *[]string { return &h.Model.Fallbacks })},
	{key: "weak_model", set: store(asText, func(h *Host) *string { return &h.Model.Weak })},
	{key: "model_timeout", fallback: "120s", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Model.Timeout })},
	{key: "model_retries", fallback: "2", set: store(between(0, 10), func(h *Host) *int { return &h.Model.Retries })},
	{key: "temperature", set: store(parseTemperature, func(h *Host) **float64 { return &h.Model.Temperature })},
	{key: "reasoning_effort", set: store(parseEffort, func(h *Host) *string { return &h.Model.ReasoningEffort })},
	{key: "context_tokens", fallback: "128000", set: store(between[int64](2048, 1e8), func(h *Host) *int64 { return &h.Model.ContextTokens })},
	{key: "max_output_tokens", fallback: "16000", set: store(between[int64](16, 1e6), func(h *Host) *int64 { return &h.Model.MaxOutputTokens })},
	{key: "parallel", fallback: "10", set: store(between(1, 100), func(h *Host) *int { return &h.Model.Parallel })},
	{key: "prices", set: store(parsePrices, func(h *Host) *Prices { return &h.Model.Prices })},
	{key: "max_tokens_per_run", fallback: "2000000", set: store(parseTokens, func(h *Host) *int64 { return &h.Ceiling.Tokens })},
	{key: "max_cost_per_run", set: store(parseDollars, func(h *Host) *float64 { return &h.Ceiling.USD })},
	{key: "rules_only", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.RulesOnly })},
	{key: "fail_on", fallback: "blocker", set: store(parseFailOn, func(h *Host) *FailOn { return &h.FailOn })},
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
