// Package all is the table of the APIs that a model's server can speak.
package all

import (
	"slices"

	"assay/internal/model"
	"assay/internal/model/anthropic"
	"assay/internal/model/openai"
	"assay/internal/model/responses"
)

// API is a dialect, by the name that a setting gives it.
type API string

// The dialects that an address or a key can imply.
const (
	OpenAI          API = "openai"
	OpenAIResponses API = "openai-responses"
	Azure           API = "azure"
	Anthropic       API = "anthropic"
)

// Options say which model to ask, and where.
type Options = openai.Options

type row struct {
	api API
	new func(Options) model.Provider
}

// The first row is for a host that names none.
var table = []row{
	{OpenAI, func(o Options) model.Provider { return openai.New(o) }},
	{OpenAIResponses, func(o Options) model.Provider { return responses.New(o) }},
	{Azure, func(o Options) model.Provider { o.Azure = true; return openai.New(o) }},
	{Anthropic, func(o Options) model.Provider {
		return anthropic.New(anthropic.Options{BaseURL: o.BaseURL, Key: o.Key, Model: o.Model, Temperature: o.Temperature})
	}},
}

// APIs lists the dialects.
func APIs() (names []API) {
	for _, r := range table {
		names = append(names, r.api)
	}
	return names
}

// NewProvider makes no request.
func (api API) NewProvider(options Options) model.Provider {
	return table[max(0, slices.Index(APIs(), api))].new(options)
}
