package run

import (
	"assay/internal/budget"
	"assay/internal/config"
	"assay/internal/model"
	"assay/internal/model/all"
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
		options := all.Options{BaseURL: m.URL, Key: m.Key, Model: name, Temperature: m.Temperature, ReasoningEffort: m.ReasoningEffort}
		list = append(list, model.Route{Name: name, Provider: m.API.NewProvider(options), Price: m.Prices[name]})
	}
	return list
}
