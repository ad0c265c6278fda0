package showconfig

import (
	"slices"
	"strings"

	"assay/internal/config"
	"assay/internal/lazy"
	"assay/internal/safetext"
	"assay/internal/secret"
)

// publicKeys are all that may be shown, so that a new setting stays unseen until it is added here.
var publicKeys = strings.Fields(`model fallback_models escalation_model second_opinion_model escalate_on
	mode max_turns tool_time model_timeout model_retries temperature reasoning_effort context_tokens max_output_tokens parallel
	max_tokens_per_run rules_only fail_on check_name max_inline_comments request_changes patches
	ignore ignore_wildcards ignore_regex ignore_generated guidance language skills publish restricted legacy_markers labels
	automatic.off automatic.commands automatic.events automatic.pushes automatic.push_commands automatic.drafts
	automatic.ignore_bots automatic.ignore_bot_pushes automatic.ignore_titles automatic.ignore_labels`)

// publicGroups are the tables that a repository may set, and so hold nothing of the host's.
var publicGroups = strings.Fields("rules. review. describe. improve. ask. add_docs. update_changelog. generate_labels.")

// place matches an address or a host's path, which even a model's name can be.
var place = lazy.Regexp(`\S*(://|\barn:|\b[A-Za-z]:\\)\S*|(^|\s)["'(]?[~.]*/[^\s/]+/\S+`)

const (
	hidden     = "(hidden)"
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
	for _, setting := range settings.Effective() {
		r := row{key: setting.Key, value: masker.Mask(setting.Value), from: origin(setting.Source)}
		switch {
		case !isPublic(r.key) || r.value == "" && r.from == byDefault:
			continue
		case r.value == "":
			r.value = "(none)"
		case r.from == byRepository:
		case strings.Contains(r.key+r.value, "instructions"):
			r.value = hidden
		default:
			r.value = withoutPlaces(r.value)
		}
		r.key, r.value = safetext.Clip(r.key, valueBytes), safetext.Clip(r.value, valueBytes)
		if r.from == byDefault {
			p.defaults = append(p.defaults, r)
		} else {
			p.set = append(p.set, r)
		}
	}
	for _, note := range settings.Notes {
		p.notes = append(p.notes, safetext.Clip(withoutPlaces(masker.Mask(note)), noteBytes))
	}
	return p
}

func withoutPlaces(text string) string { return place().ReplaceAllString(text, "${2}"+hidden) }

func isPublic(key string) bool {
	return slices.Contains(publicKeys, key) || slices.ContainsFunc(publicGroups, func(group string) bool { return strings.HasPrefix(key, group) })
}

const (
	byDefault    = "default"
	byRepository = "the repository"
)

// origin never repeats a source, which may be the path of the host's file.
func origin(source string) string {
	file, where, _ := strings.Cut(source, " ")
	inFile := file == config.RepoFile || file == config.PRAgentFile
	switch {
	case source == byDefault || source == "":
		return byDefault
	case strings.HasPrefix(source, "PR-Agent's default"):
		return "PR-Agent's defaults"
	case inFile && strings.HasPrefix(where, "on "):
		return byRepository
	case inFile && strings.HasPrefix(where, "in "):
		return "the organisation"
	default:
		return "the host"
	}
}
