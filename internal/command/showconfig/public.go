package showconfig

import (
	"regexp"
	"slices"
	"strings"

	"assay/internal/config"
	"assay/internal/safetext"
	"assay/internal/secret"
)

// publicKeys are all that may be shown, so that a new setting stays unseen until it is added here.
var publicKeys = strings.Fields(`model fallback_models escalation_model second_opinion_model escalate_on
	mode max_turns tool_time model_timeout model_retries temperature reasoning_effort context_tokens max_output_tokens parallel
	max_tokens_per_run rules_only fail_on check_name max_inline_comments request_changes patches
	ignore guidance`)

// publicGroups are the same for every key that begins with one.
var publicGroups = []string{"rules."}

// private matches an address or a host's path, which even a model's name can be.
var private = regexp.MustCompile(`\S*(://|\barn:|\b[A-Za-z]:\\)\S*|(^|\s)["'(]?[~.]*/[^\s/]+/\S+`)

const (
	valueBytes = 200
	noteBytes  = 1500
)

type row struct{ key, value, from string }

// public is what anyone may see of the settings.
type public struct {
	set, defaults []row
	notes         []string
}

func publicOf(settings config.Settings) (p public) {
	masker := secret.NewMasker(settings.Secrets...)
	clean := func(text string, limit int) string {
		return safetext.Clip(strings.TrimSpace(private.ReplaceAllString(masker.Mask(text), "$2(hidden)")), limit)
	}
	for _, setting := range settings.Effective() {
		if !isPublic(setting.Key) || setting.Value == "" {
			continue
		}
		r := row{key: setting.Key, value: clean(setting.Value, valueBytes), from: origin(setting.Source)}
		if r.from == byDefault {
			p.defaults = append(p.defaults, r)
		} else {
			p.set = append(p.set, r)
		}
	}
	for _, note := range settings.Notes {
		p.notes = append(p.notes, clean(note, noteBytes))
	}
	return p
}

func isPublic(key string) bool {
	return slices.Contains(publicKeys, key) || slices.ContainsFunc(publicGroups, func(group string) bool { return strings.HasPrefix(key, group) })
}

const byDefault = "default"

// origin never repeats a source, which may be the path of the host's file.
func origin(source string) string {
	switch {
	case source == byDefault || source == "":
		return byDefault
	case strings.HasPrefix(source, config.RepoFile+" on "):
		return "the repository"
	default:
		return "the host"
	}
}
