package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Settings are what one run goes by: the host's, tightened by the repository's.
type Settings struct {
	Host
	Repo     Repo
	Commands Commands
	// Skills says whether the host's skills are used.
	Skills bool
	// Quiet is set when nothing is to be published.
	Quiet bool
	// Notes name, once, the settings that were given and have no effect.
	Notes []string
}

// Combine applies a repository's settings under the host's.
func Combine(host Host, repo Repo) (Settings, error) {
	s := Settings{Host: host, Repo: repo, Commands: DefaultCommands()}
	s.values = maps.Clone(host.values)
	if repo.FailOn != "" && s.values["fail_on"].source == defaultSource {
		s.FailOn = repo.FailOn
		s.adopt("fail_on")
	}
	s.Ceiling = host.Ceiling.Lower(repo.Ceiling)
	if s.Ceiling.Tokens != host.Ceiling.Tokens {
		s.adopt("max_tokens_per_run")
	}
	if s.Ceiling.USD != host.Ceiling.USD {
		s.adopt("max_cost_per_run")
	}

	if s.UsesModel() && (s.Ceiling.USD > 0 || s.Gate.Caps.USDPerPullRequest > 0) {
		for _, name := range s.modelNames() {
			if s.Model.Prices[name] == nil {
				return Settings{}, s.blame("max_cost_per_run", fmt.Errorf("a ceiling in money needs each model's price; set ASSAY_PRICES=%s=INPUT/OUTPUT", name))
			}
		}
	}
	return s, nil
}

// adopt records that the repository's value for key is the one in effect.
func (s *Settings) adopt(key string) {
	for _, row := range s.Repo.typed {
		if row.Key == key {
			s.values[key] = value{row.Value, row.Source}
		}
	}
}

// UsesModel reports whether a model is meant to read the change.
func (h Host) UsesModel() bool { return h.Model.Name != "" && !h.RulesOnly }

// Effective is one setting, its value and where that came from.
type Effective struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// Effective lists every setting, with credentials hidden.
func (s Settings) Effective() []Effective {
	var rows []Effective
	for _, setting := range hostSettings {
		v := s.values[setting.key]
		if setting.secret && v.text != "" {
			v.text = "(hidden)"
		}
		if address, _, hasQuery := strings.Cut(v.text, "?"); hasQuery && (strings.HasSuffix(setting.key, "_url") || setting.key == "mcp_servers") {
			v.text = address + "?(hidden)"
		}
		rows = append(rows, Effective{Key: setting.key, Value: v.text, Source: v.source})
	}

	for _, fallback := range []Effective{{Key: "ignore"}, {Key: "guidance", Value: strings.Join(defaultGuidance, ", ")}} {
		if !slices.ContainsFunc(s.Repo.typed, func(row Effective) bool { return row.Key == fallback.Key }) {
			fallback.Source = defaultSource
			rows = append(rows, fallback)
		}
	}
	for _, row := range s.Repo.typed {
		if _, shared := s.values[row.Key]; !shared {
			rows = append(rows, row)
		}
	}
	return rows
}

// Overrides lists the settings that are not at their defaults.
func (s Settings) Overrides() []Effective {
	return slices.DeleteFunc(s.Effective(), func(row Effective) bool { return row.Source == defaultSource || row.Source == "" })
}
