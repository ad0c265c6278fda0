package config

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCeilingsAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[SharedCeiling][]string{
		{PerRepository, Day, USD, 50e9}:        {"repository: 50 USD/day", "Repo=$50 per Day", "repository:50usd / day,", "repo: $50.00 USD/day\r\n"},
		{PerAuthor, Hour, Tokens, 2_100_000}:   {"author: 2.1M tokens/hour", "AUTHOR: 2_100_000 Tokens per hour", "author: 2100k tokens/hour"},
		{PerPullRequest, Life, Tokens, 5000}:   {"pull request: 5k tokens", "pull_request: 5000tokens/life", "PR: 5 K tokens"},
		{PerInstallation, Month, Runs, 900}:    {"installation: 900 runs/month", "owner: 900 runs/month"},
		{PerInstallation, Month, USD, 1}:       {"owner: 0.0000000000001 USD/month"},
		{PerInstallation, Month, Tokens, 1e12}: {"owner: 1000B tokens/month"},
	} {
		for _, text := range spellings {
			if got, err := parseCeilings(text); err != nil || !slices.Equal(got, []SharedCeiling{want}) {
				t.Errorf("%q gave %v, %v", text, got, err)
			}
		}
	}
}

func TestWrongCeilingsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"50 USD/day": "want a ceiling such as", "repo: -5 USD/day": "want a ceiling such as", "writer: 5 USD/day": "one of: pull request, author",
		"repo: 5 USD/week": "hour, day, month", "repo: 5 USD": "only a pull request", "repo: 5/day": "needs a unit",
		"repo: 5 EUR/day": "tokens, USD, runs", "repo: $5 tokens/day": "USD", "repo: 0 USD/day": "allows no call",
		"repo: 2,000 tokens/day": "a comma separates", "repo: 1.5 tokens/day": "whole number", "repo: 2M USD/day": "the most",
		"pr: 1 runs, pr: 2 runs": "already", "pr: none, pr: 2 runs": "already", "pr: " + strings.Repeat("9", 400) + " tokens": "whole number",
		"repo: 5 USD/day": "ASSAY_PRICES=spare=",
	} {
		env := Env{"ASSAY_CEILINGS": text, "ASSAY_MODEL": "m", "ASSAY_WEAK_MODEL": "spare", "ASSAY_PRICES": "m=1/1"}
		if _, err := LoadHost("", env, nil); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "ASSAY_CEILINGS") {
			t.Errorf("%.40q gave %v, want %q", text, err, want)
		}
	}
}

func TestAScopeKeepsItsDefaultUntilItIsNamed(t *testing.T) {
	host, err := LoadHost("", Env{"ASSAY_CEILINGS": "author: none; repository: 9 runs/day", "ASSAY_MAX_TOKENS_PER_PR": "7"}, nil)
	want := []SharedCeiling{
		{PerRepository, Day, Runs, 9}, {PerPullRequest, Life, Tokens, 20e6}, {PerInstallation, Day, Tokens, 100e6}, {PerPullRequest, Life, Tokens, 7},
	}
	if got := host.SharedCeilings(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNoSlipInACeilingLiftsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := fmt.Appendf(nil, "author: %dk tokens/hour", 1+random.IntN(99))
		for range 1 + random.IntN(3) {
			const slips = "0.,-_ $/:=e9kM\xff\n"
			text[random.IntN(len(text))] = slips[random.IntN(len(slips))]
		}
		if got, err := parseCeilings(string(text)); err == nil && (len(got) != 1 || got[0].Limit < 1 || got[0].Limit > 1e12) {
			t.Fatalf("%q gave %v", text, got)
		}
	}
}
