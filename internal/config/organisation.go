package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"assay/internal/lazy"
	"assay/internal/rule"
)

// Organisation is the default branch of the owner's settings repository. The zero value is none.
type Organisation struct {
	Files Files
	// Name is like "owner/pr-agent-settings".
	Name    string
	Private bool
}

const noSettingsRepo = "none"

var bareRepoName = lazy.Regexp(`\A\.?[\w-][\w.-]{0,98}\z`)

func parseSettingsRepo(text string) (string, error) {
	if !bareRepoName().MatchString(text) {
		return "", fmt.Errorf("%.60q is not a repository's name without its owner, or %q", text, noSettingsRepo)
	}
	return text, nil
}

// SettingsRepository names, without its owner, the repository whose settings lie under
// those of repo. It is empty when there is none to look for.
func (h Host) SettingsRepository(repo Repo) string {
	switch {
	case strings.EqualFold(h.settingsRepo, noSettingsRepo) || h.Warrants.Only:
		return ""
	case h.settingsRepo != "":
		return h.settingsRepo
	case h.prAgent.skipFiles || h.prAgent.skipOrganisation || repo.alone:
		return ""
	case h.prAgent.present || slices.ContainsFunc(repo.layers, layer.isTheirs):
		return "pr-agent-settings"
	default:
		return ""
	}
}

// Over lays a repository's settings over its organisation's.
func (r Repo) Over(org Organisation) (Repo, error) {
	if org.Files == nil {
		return r, nil
	}
	under, err := loadRepo(org.Files, " in "+org.Name)
	if wrong, ok := errors.AsType[*Error](err); ok && org.Private {
		return Repo{}, &Error{Where: wrong.Where, Err: errors.New("it cannot be read; it is private, so run `assay config` in that repository to see why")}
	}
	if err != nil {
		return Repo{}, err
	}
	for i := range under.layers {
		under.layers[i].private = org.Private
	}
	r.layers = slices.Concat(under.layers, r.layers)

	for _, row := range under.typed {
		if org.Private && !slices.Contains(hostKeys(), row.Key) {
			row.Value = hidden
		}
		if strings.HasPrefix(row.Key, "instructions.") || !slices.ContainsFunc(r.typed, func(own Effective) bool { return own.Key == row.Key }) {
			r.typed = append(slices.Clip(r.typed), row)
		}
	}
	r.FailOn = cmp.Or(r.FailOn, under.FailOn)
	r.Ceiling.Tokens, r.Ceiling.USD = cmp.Or(r.Ceiling.Tokens, under.Ceiling.Tokens), cmp.Or(r.Ceiling.USD, under.Ceiling.USD)
	r.Instructions = slices.Concat(under.Instructions, r.Instructions)
	rules := map[rule.ID]rule.Waiver{}
	maps.Copy(rules, under.Rules)
	maps.Copy(rules, r.Rules)
	r.Rules = rules
	return r, nil
}
