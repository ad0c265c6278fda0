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
	// Restricted is set when no changelog is to be committed.
	Restricted bool
	// Notes name, once, the settings that were given and have no effect.
	Notes []string

	chosen chosen
}

// Combine applies a repository's settings under the host's.
func Combine(host Host, repo Repo) (Settings, error) {
	s := Settings{Host: host, Repo: repo}
	s.chooseOptions()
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

// chooseOptions applies the layers: defaults, the organisation's files, the repository's, then the host's.
func (s *Settings) chooseOptions() {
	files := slices.DeleteFunc(slices.Clone(s.Repo.layers), func(l layer) bool { return l.theirs && s.prAgent.skipFiles })
	present := s.prAgent.present || slices.ContainsFunc(files, layer.isTheirs)
	layers := slices.Concat([]layer{{choices: s.defaults}}, files, s.layers)
	if present {
		layers = slices.Insert(layers, 0, prAgentDefaults)
	}
	for i := range layers {
		layers[i] = layers[i].on(s.Forge())
	}
	s.chosen = resolve(layers...)
	s.Repo.adopt(s.chosen.options)
	s.Commands, s.Skills, s.Quiet = s.chosen.commands(), s.chosen.skills, !s.chosen.publish
	s.Restricted = s.chosen.restricted

	for _, l := range layers {
		// Without PR-Agent, a variable that looks like one of its own is another program's.
		if present || !l.theirs {
			s.Notes = append(s.Notes, l.notes()...)
		}
	}
	s.Notes = slices.Concat(s.Notes, s.chosen.notes(), s.notes)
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

const hidden = "(hidden)"

// Effective lists every setting, with credentials hidden.
func (s Settings) Effective() []Effective {
	var rows []Effective
	for _, setting := range hostSettings {
		v := s.values[setting.key]
		if setting.secret && v.text != "" {
			v.text = hidden
		}
		if address, _, hasQuery := strings.Cut(v.text, "?"); hasQuery && (strings.HasSuffix(setting.key, "_url") || setting.key == "mcp_servers") {
			v.text = address + "?(hidden)"
		}
		rows = append(rows, Effective{Key: setting.key, Value: v.text, Source: v.source})
	}

	options := s.chosen
	if options.from == nil { // These are the host's settings alone.
		options = resolve()
	}
	rows = append(rows, options.effective()...)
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
