package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"assay/internal/slash"
)

// prAgentDefaults are in force where its file or its variables are present.
var prAgentDefaults = defaultsOf(theirDefault,
	field{"ignore_wildcards", "vendor/**"},
	field{"legacy_markers", true},
	field{"review.effort_label", true},
	field{"review.security_label", true},
	field{"automatic.commands", []any{"review", "describe", "improve"}},
	field{"automatic.events", []any{"opened", "reopened", "ready_for_review", "review_requested"}},
	field{"automatic.pushes", false},
	field{"automatic.push_commands", []any{"review", "describe"}},
	field{"automatic.ignore_bots", true},
	field{"automatic.ignore_bot_pushes", true},
	field{"automatic.ignore_titles", []any{`^\[Auto\]`, `^Auto\b`}},
)

func defaultsOf(source string, fields ...field) (l layer) {
	for _, f := range fields {
		l.choices = append(l.choices, choice{f, source})
	}
	return l
}

const (
	customLabels     = "custom_labels"
	useCustomLabels  = "config.enable_custom_labels"
	useOrganisations = "config.use_global_settings_file"
)

// translations are PR-Agent's keys that have another shape than the option that they set.
func translations() []spelling {
	all := []spelling{
		{"config.repo_context_files", "guidance", setContextFiles},
		{"config.repo_context_files", "siblings", setContextFiles},
		{customLabels, "labels", addCustomLabels},
		{useCustomLabels, "labels", switched(func(o *options, on bool) { o.useCustomLabels = on; o.settleLabels() })},
		{"pr_description.collapsible_file_list", "describe.fold_above", setFolding},
	}
	// The older section outranks the newer.
	for _, section := range []string{"github_action_config", "github_action"} {
		for _, command := range []slash.Name{slash.Review, slash.Describe, slash.Improve} {
			all = append(all, spelling{section + ".auto_" + string(command), "automatic.commands", switched(func(o *options, on bool) { o.automatic.include(command, on) })})
		}
	}
	return all
}

func switched(set func(o *options, on bool)) func(*options, field) error {
	return func(o *options, f field) error {
		on, err := parsed(f, parseBool)
		if err == nil {
			set(o, on)
		}
		return err
	}
}

func setContextFiles(o *options, f field) error {
	values, tables := f.split()
	names, err := guidanceNames(values)
	if err != nil {
		return err
	}
	siblings, err := siblingFiles(tables, "repo_id", "file_path")
	if err == nil {
		o.guidance, o.siblings = names, siblings
	}
	return err
}

// addCustomLabels keeps the names' letter case, and the labels of the layers below.
func addCustomLabels(o *options, f field) error {
	tables, err := f.tables()
	if err != nil || len(tables) != 1 || len(tables[0]) > maxLabels {
		return fmt.Errorf(`want up to %d tables such as [custom_labels."Name"]`, maxLabels)
	}
	labels := slices.Clone(o.customLabels)
	for _, name := range slices.Sorted(maps.Keys(tables[0])) {
		label := Label{Name: strings.TrimSpace(name)}
		err := field{value: tables[0][name]}.each(func(f field) (err error) {
			if f.key == "description" {
				label.Description, err = f.text()
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%.60q: %w", name, err)
		}
		labels = append(slices.DeleteFunc(labels, label.sameAs), label)
	}
	if err = checkLabels(labels); err == nil {
		o.customLabels = labels
		o.settleLabels()
	}
	return err
}

func (o *options) settleLabels() {
	if o.Labels = DefaultCommands().Labels; o.useCustomLabels && len(o.customLabels) > 0 {
		o.Labels = o.customLabels
	}
}

func setFolding(o *options, f field) error {
	if text, _ := f.text(); strings.EqualFold(text, "adaptive") {
		return nil
	}
	return switched(func(o *options, always bool) {
		if o.Describe.FoldAbove = neverFold; always {
			o.Describe.FoldAbove = 0
		}
	})(o, f)
}

// alreadySo holds the keys that change nothing, each with the value that describes what
// Assay does anyway. Any other value is reported.
var alreadySo = map[string]string{
	"config.git_provider": "github", "config.use_repo_settings_file": "true", useOrganisations: "true",
	"config.repo_context_from_default_branch": "true", "config.ai_timeout": "120", "config.custom_model_max_tokens": "-1",
	"config.extra_config_url": "", "github.base_url": "https://api.github.com", "github_action_config.enable_output": "true",

	"pr_reviewer.persistent_comment": "true", "pr_reviewer.publish_output_no_suggestions": "true",
	"pr_reviewer.enable_review_coverage_footer": "true", "pr_reviewer.final_update_message": "false",
	"pr_reviewer.require_score_review": "false", "pr_reviewer.require_can_be_split_review": "false", "pr_reviewer.require_todo_scan": "false",
	"pr_reviewer.require_estimate_contribution_time_cost": "false", "pr_reviewer.enable_help_text": "false",

	"pr_description.add_original_user_description": "true", "pr_description.final_update_message": "false",
	"pr_description.enable_large_pr_handling": "true", "pr_description.inline_file_summary": "false",
	"pr_description.enable_help_text": "false", "pr_description.enable_help_comment": "false", "pr_questions.enable_help_text": "false",

	"pr_code_suggestions.enable_help_text": "false", "pr_code_suggestions.enable_chat_text": "false",
	"pr_code_suggestions.demand_code_suggestions_self_review": "false", "pr_code_suggestions.approve_pr_on_self_review": "false",
}

func (f field) isAlreadySo() bool {
	want, listed := alreadySo[f.key]
	text, err := f.text()
	if f.key == "config.git_provider" { // The address, the runner or the route tells the forge.
		return slices.Contains(forgeNames, ForgeName(strings.ToLower(text)))
	}
	return listed && err == nil && strings.EqualFold(text, want)
}

// isTheirOption reports whether key is PR-Agent's name for an option.
func isTheirOption(key string) bool {
	return !isOption(key) && slices.ContainsFunc(spellings, field{key: key}.isSpelt)
}

// prAgentFile is what a .pr_agent.toml says.
type prAgentFile struct {
	layer
	// alone keeps the organisation's settings out.
	alone bool
}

// readPRAgentFile refuses only what is not TOML, since PR-Agent passes over any key that it does not know.
func readPRAgentFile(top table, source string) (prAgentFile, error) {
	file := prAgentFile{layer: layer{source: source, theirs: true}}
	err := top.each(func(section field) error {
		if _, err := section.tables(); err != nil || section.key == customLabels {
			file.read(section)
			return nil //nolint:nilerr // A key outside any section is named, like any other without effect.
		}
		return section.blame(section.each(func(f field) error {
			file.read(field{section.key + "." + f.key, f.value})
			return nil
		}))
	})
	return file, err
}

func (p *prAgentFile) read(f field) {
	var err error
	switch {
	case f.isAlreadySo():
	case f.key == useOrganisations:
		var use bool
		use, err = parsed(f, parseBool)
		p.alone = err == nil && !use
	case isTheirOption(f.key):
		err = p.choose(f, p.source)
	case isTheirHostKey(f.key):
		p.hostOnly = append(p.hostOnly, f.key)
	default:
		p.leaveIdle(choice{f, p.source}, cmp.Or(f.key, `""`))
	}
	if err != nil {
		p.faults = append(p.faults, fmt.Sprintf("%s has no effect (%v)", f.key, err))
	}
}
