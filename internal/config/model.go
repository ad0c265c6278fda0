package config

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"assay/internal/budget"
	apis "assay/internal/model/all"
)

// Model says which models to ask, where, and how.
type Model struct {
	// Name is empty when no model is set.
	Name      string
	Fallbacks []string
	// Weak, if set, is a cheaper model on the same server, for describe, ask and the changelog.
	Weak string
	API  apis.API
	URL  *url.URL
	Key  string
	// MissingKey names the variable to set, when the server needs a key and has none.
	MissingKey string
	// KeyAdvice follows that name, where a runner may have withheld the key.
	KeyAdvice string

	Timeout         time.Duration
	Retries         int
	Parallel        int
	Temperature     *float64
	ReasoningEffort string
	ContextTokens   int64
	MaxOutputTokens int64
	Prices          Prices
}

// Names lists the first choice of model, then the fallbacks.
func (m Model) Names() []string { return append([]string{m.Name}, m.Fallbacks...) }

// Prices holds each model's price by its name.
type Prices map[string]*budget.Price

func parsePrices(text string) (Prices, error) {
	prices := Prices{}
	for _, entry := range parseList(text) {
		name, pair, _ := strings.Cut(entry, "=")
		in, out, _ := strings.Cut(pair, "/")
		input, inErr := parseNumber(in, 1e6)
		output, outErr := parseNumber(out, 1e6)
		if name == "" || inErr != nil || outErr != nil {
			return nil, fmt.Errorf("%.60q is not a price such as my-model=1.25/10, in US dollars per million input and output tokens", entry)
		}
		prices[name] = &budget.Price{Input: input, Output: output}
	}
	return prices, nil
}

func parseAPI(text string) (apis.API, error) {
	return OneOf(text, apis.APIs()...)
}

func parseEffort(text string) (string, error) {
	return OneOf(text, "none", "minimal", "low", "medium", "high", "xhigh", "max")
}

func parseTemperature(text string) (*float64, error) {
	temperature, err := parseNumber(text, 2)
	return &temperature, err
}

func sameOrigin(a, b *url.URL) bool {
	if a == nil || b == nil {
		return false
	}
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	// Equal lengths keep letters outside ASCII from folding to ones within it.
	x, y := a.Hostname(), b.Hostname()
	return a.Scheme == b.Scheme && port(a) == port(b) && len(x) == len(y) && strings.EqualFold(x, y)
}

// bindKey drops a key that was given beside one address, when a setting that outranks
// both has named another server.
func (h *Host) bindKey(fileURL, fileKey value) {
	meant, err := parseURL(fileURL.text)
	if fileURL.text == "" || h.Model.Key == "" || h.values["model_key"] != fileKey || err == nil && sameOrigin(meant, h.Model.URL) {
		return
	}
	h.Model.Key, h.values["model_key"] = "", value{source: defaultSource}
	h.Warnings = append(h.Warnings, fmt.Sprintf("the key in %s is for another address, so it is not sent to this server; set ASSAY_MODEL_KEY if it needs one", fileKey.source))
}
