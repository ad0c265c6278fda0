package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"assay/internal/budget"
)

// API is a dialect that a model server speaks.
type API string

// The dialects.
const (
	OpenAI          API = "openai"
	OpenAIResponses API = "openai-responses"
	Azure           API = "azure"
	Anthropic       API = "anthropic"
)

// Model says which models to ask, where, and how.
type Model struct {
	// Name is empty when no model is set.
	Name      string
	Fallbacks []string
	// Weak, if set, is a cheaper model on the same server, for describe, ask and the changelog.
	Weak string
	API  API
	URL  *url.URL
	Key  string
	// MissingKey names the variable to set, when the server needs a key and has none.
	MissingKey string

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

func parseAPI(text string) (API, error) {
	return OneOf(text, OpenAI, OpenAIResponses, Azure, Anthropic)
}

func parseEffort(text string) (string, error) {
	return OneOf(text, "none", "minimal", "low", "medium", "high", "xhigh", "max")
}

func parseTemperature(text string) (*float64, error) {
	temperature, err := parseNumber(text, 2)
	return &temperature, err
}

// vendor is a service whose own variables people expect to work.
type vendor struct {
	api                      API
	keyVariable, urlVariable string
	home                     *url.URL
}

var (
	openAI    = vendor{OpenAI, "OPENAI_API_KEY", "OPENAI_BASE_URL", &url.URL{Scheme: "https", Host: "api.openai.com", Path: "/v1"}}
	anthropic = vendor{Anthropic, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", &url.URL{Scheme: "https", Host: "api.anthropic.com", Path: "/v1"}}
)

// address is the one place to which the vendor's key may go.
func (v vendor) address(env Env) (*url.URL, error) {
	if env[v.urlVariable] == "" {
		return v.home, nil
	}
	u, err := parseURL(env[v.urlVariable])
	if err != nil {
		return nil, &Error{Where: v.urlVariable, Err: err}
	}
	return u, nil
}

func sameOrigin(a, b *url.URL) bool {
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
	if fileURL.text == "" || h.Model.Key == "" || h.values["model_key"] != fileKey || err == nil && h.Model.URL != nil && sameOrigin(meant, h.Model.URL) {
		return
	}
	h.Model.Key, h.values["model_key"] = "", value{source: defaultSource}
	h.Warnings = append(h.Warnings, fmt.Sprintf("the key in %s is for another address, so it is not sent to this server; set ASSAY_MODEL_KEY if it needs one", fileKey.source))
}

// chooseEndpoint fills in the address, dialect and key that the host left implied.
func (h *Host) chooseEndpoint(env Env) error {
	m := &h.Model
	switch {
	case h.RulesOnly:
		return nil
	case m.Name == "" && (m.URL != nil || m.Key != "" || len(m.Fallbacks) > 0):
		return h.blame("model", errors.New("a server, key or fallback is set but no model; name one, or pass --rules-only"))
	case m.Name == "":
		return nil
	case m.URL == nil && (m.API == Azure || m.Key != "" && m.API == ""):
		return h.blame("model_url", errors.New("not set, so Assay cannot tell which server the key belongs to; give its address"))
	}

	if m.API == "" {
		m.API = impliedAPI(*m, env)
		h.values["model_api"] = value{string(m.API), "implied"}
	}
	service := openAI
	if m.API == Anthropic {
		service = anthropic
	}
	address, err := service.address(env)
	if err != nil {
		return err
	}
	if m.URL == nil {
		m.URL = address
		h.values["model_url"] = value{address.String(), "implied"}
	}
	if key := env[service.keyVariable]; m.Key == "" && key != "" && sameOrigin(m.URL, address) {
		h.values["model_key"] = value{key, service.keyVariable}
		if m.Key, err = parseKey(key); err != nil {
			return h.blame("model_key", err)
		}
	}
	if m.Key == "" && sameOrigin(m.URL, service.home) {
		m.MissingKey = service.keyVariable
		if !sameOrigin(address, service.home) { // That variable's key belongs to another server.
			m.MissingKey = variableOf("model_key")
		}
	}
	return nil
}

func impliedAPI(m Model, env Env) API {
	if m.URL != nil {
		switch host := strings.ToLower(m.URL.Hostname()); {
		case host == anthropic.home.Host:
			return Anthropic
		case strings.HasSuffix(host, ".azure.com"):
			return Azure
		default:
			return OpenAI
		}
	}
	if strings.HasPrefix(m.Name, "claude") || env[anthropic.keyVariable] != "" && env[openAI.keyVariable] == "" && env[openAI.urlVariable] == "" {
		return Anthropic
	}
	return OpenAI
}
