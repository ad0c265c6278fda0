package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"assay/internal/budget"
	"assay/internal/lazy"
)

// Scope is whose spend a shared ceiling counts.
type Scope string

// The scopes. An installation is a repository's owner.
const (
	PerPullRequest  Scope = "pull request"
	PerAuthor       Scope = "author"
	PerRepository   Scope = "repository"
	PerInstallation Scope = "installation"
)

// Period is a calendar window in UTC, or a pull request's whole life.
type Period string

// The periods.
const (
	Hour  Period = "hour"
	Day   Period = "day"
	Month Period = "month"
	Life  Period = "life"
)

// Unit is what a shared ceiling counts.
type Unit string

// The units. Amounts of USD are in thousand millionths of a dollar.
const (
	Tokens Unit = "tokens"
	USD    Unit = "USD"
	Runs   Unit = "runs"
)

// SharedCeiling bounds what all of a server's runs spend for each member of a scope.
type SharedCeiling struct {
	Scope  Scope
	Period Period
	Unit   Unit
	Limit  int64
}

// defaultCeilings each hold until the host names their scope.
var defaultCeilings = []SharedCeiling{
	{PerPullRequest, Life, Tokens, 20e6},
	{PerAuthor, Day, Tokens, 20e6},
	{PerRepository, Day, Tokens, 50e6},
	{PerInstallation, Day, Tokens, 100e6},
}

var ledgerSettings = []setting{
	{
		key: "ceilings", set: store(parseCeilings, func(h *Host) *[]SharedCeiling { return &h.ceilings }),
		meaning: "What all runs together may spend, such as `repository: 50 USD/day, author: 2M tokens/hour`. A scope that is not named keeps its [default](ledger.md#ceilings).",
	},
}

// SharedCeilings lists what a server's ledger keeps to: the host's ceilings, the defaults
// of the scopes that those leave out, and the gate's caps.
func (h Host) SharedCeilings() []SharedCeiling {
	defaults := slices.DeleteFunc(slices.Clone(defaultCeilings), func(d SharedCeiling) bool {
		return slices.ContainsFunc(h.ceilings, func(c SharedCeiling) bool { return c.Scope == d.Scope })
	})
	caps := h.Gate.Caps
	all := slices.Concat(h.ceilings, defaults, []SharedCeiling{
		{PerRepository, Hour, Runs, int64(caps.RunsPerHour)},
		{PerAuthor, Hour, Runs, int64(caps.RunsPerAuthorPerHour)},
		{PerPullRequest, Life, Tokens, caps.TokensPerPullRequest},
		{PerPullRequest, Life, USD, nanoLimit(caps.USDPerPullRequest)},
	})
	return slices.DeleteFunc(all, func(c SharedCeiling) bool { return c.Limit == 0 })
}

// nanoLimit never rounds a ceiling down to none.
func nanoLimit(usd float64) int64 {
	if usd == 0 {
		return 0
	}
	return max(budget.NanoUSD(usd), 1)
}

// completeLedger refuses a ceiling in money that could not be counted.
func (h *Host) completeLedger() error {
	if !h.UsesModel() || !slices.ContainsFunc(h.ceilings, func(c SharedCeiling) bool { return c.Unit == USD }) {
		return nil
	}
	for _, name := range h.modelNames() {
		if h.Model.Prices[name] == nil {
			return h.blame("ceilings", fmt.Errorf("a ceiling in money needs each model's price; set ASSAY_PRICES=%s=INPUT/OUTPUT", name))
		}
	}
	return nil
}

const mostCeilings = 64

var (
	ceilingForm = lazy.Regexp(`^(\$?)\s*(\d[\d_]*(?:\.\d+)?)\s*([kmb]?)\s*(\pL*?)\s*(?:(?:/|\bper\s)\s*(\pL+))?$`)
	digitComma  = lazy.Regexp(`\d,\d`)
	multipliers = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9}
	shortScopes = map[string]Scope{"pr": PerPullRequest, "repo": PerRepository, "owner": PerInstallation}
)

// parseCeilings gives a scope that is set to "none" one entry with no limit.
func parseCeilings(text string) (list []SharedCeiling, _ error) {
	if digitComma().MatchString(text) {
		return nil, errors.New("a comma separates ceilings, so write numbers like 2M, 2_000_000 or 0.5")
	}
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;\r\n", r) }) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		c, err := parseCeiling(strings.ToLower(entry))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%.60q: %w", entry, err)
		case slices.ContainsFunc(list, c.clashes):
			return nil, fmt.Errorf("%.60q: an earlier entry sets this ceiling already", entry)
		case len(list) == mostCeilings:
			return nil, fmt.Errorf("more than %d ceilings", mostCeilings)
		}
		list = append(list, c)
	}
	return list, nil
}

func (c SharedCeiling) clashes(d SharedCeiling) bool {
	return c.Scope == d.Scope && (c.Limit == 0 || d.Limit == 0 || c.Period == d.Period && c.Unit == d.Unit)
}

func parseCeiling(entry string) (c SharedCeiling, err error) {
	scope, amount, _ := strings.Cut(strings.Replace(entry, "=", ":", 1), ":")
	amount = strings.TrimSpace(amount)
	parts := ceilingForm().FindStringSubmatch(amount)
	if parts == nil && amount != "none" {
		return c, errors.New(`want a ceiling such as "repository: 50 USD/day" or "author: 2M tokens/hour"`)
	}
	scope = strings.Join(strings.FieldsFunc(scope, func(r rune) bool { return strings.ContainsRune(" \t_-", r) }), " ")
	c.Scope, err = OneOf(cmp.Or(string(shortScopes[scope]), scope), PerPullRequest, PerAuthor, PerRepository, PerInstallation)
	if err != nil || parts == nil {
		return c, err
	}

	sign, number, multiplier, unit, period := parts[1], parts[2], parts[3], parts[4], parts[5]
	if c.Period, err = OneOf(cmp.Or(period, string(Life)), Hour, Day, Month, Life); err != nil {
		return c, err
	}
	if c.Period == Life && c.Scope != PerPullRequest {
		return c, errors.New("only a pull request has a ceiling for its life; end this one with /hour, /day or /month")
	}
	if c.Unit, err = parseUnit(sign, unit); err != nil {
		return c, err
	}
	n, _ := strconv.ParseFloat(strings.ReplaceAll(number, "_", ""), 64) // Too many digits give infinity, which is refused below.
	c.Limit, err = limitOf(n*multipliers[multiplier], c.Unit)
	return c, err
}

func parseUnit(sign, word string) (Unit, error) {
	switch {
	case sign == "" && word == "":
		return "", errors.New("the amount needs a unit: tokens, USD or runs")
	case sign == "":
		return OneOf(word, Tokens, USD, Runs)
	default:
		return OneOf(cmp.Or(word, string(USD)), USD)
	}
}

func limitOf(n float64, unit Unit) (int64, error) {
	switch {
	case n == 0:
		return 0, errors.New(`a ceiling of 0 allows no call; write "none" for no ceiling, or stop spending with "assay serve pause"`)
	case unit == USD && n > 1e6:
		return 0, errors.New("the most is 1M USD")
	case unit == USD:
		return nanoLimit(n), nil
	case n < 1 || n > 1e12 || math.Abs(n-math.Round(n)) > 1e-3:
		return 0, fmt.Errorf("want a whole number of %s, up to 1000B", unit)
	default:
		return int64(math.Round(n)), nil
	}
}
