package run

import (
	"assay/internal/budget"
	"assay/internal/config"
	"assay/internal/model"
	"assay/internal/model/anthropic"
	"assay/internal/model/openai"
	"assay/internal/model/responses"
)

// ModelClient gives a run its one client, and so its one ceiling.
func (r Runner) ModelClient(settings config.Settings) *model.Client {
	m := settings.Model
	if r.Ledger != nil && r.tab == nil {
		settings.Ceiling = budget.Ceiling{} // Nobody could be charged.
	}
	return model.NewClient(model.Options{
		Routes: routes(m, m.Names()...), Budget: budget.New(settings.Ceiling), Timeout: m.Timeout, Retries: m.Retries,
		Tab: r.tab, Mask: r.Masker.Mask, Notify: r.Warn,
	})
}

func routes(m config.Model, names ...string) (list []model.Route) {
	for _, name := range names {
		list = append(list, model.Route{Name: name, Provider: provider(m, name), Price: m.Prices[name]})
	}
	return list
}

func provider(m config.Model, name string) model.Provider {
	opts := openai.Options{
		BaseURL: m.URL, Key: m.Key, Model: name, Azure: m.API == config.Azure,
		Temperature: m.Temperature, ReasoningEffort: m.ReasoningEffort,
	}
	switch m.API {
	case config.Anthropic:
		return anthropic.New(anthropic.Options{BaseURL: m.URL, Key: m.Key, Model: name, Temperature: m.Temperature})
	case config.OpenAIResponses:
		return responses.New(opts)
	default:
		return openai.New(opts)
	}
}
