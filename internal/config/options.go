package config

import (
	"maps"
	"slices"
	"strings"

	"assay/internal/forge"
	"assay/internal/slash"
)

// options are what the host, a repository and in part a comment may all choose.
// Nothing in them reaches [Host].
type options struct {
	Commands
	automatic                   automatic
	ignore                      Ignored
	guidance                    []string
	siblings                    []SiblingFile
	skills, publish, restricted bool

	// PR-Agent's own labels count only once a second setting, perhaps in another place, says so.
	customLabels    []Label
	useCustomLabels bool
}

func defaultOptions() options {
	review := []slash.Order{{Name: slash.Review}}
	return options{
		Commands: DefaultCommands(), guidance: defaultGuidance, skills: true, publish: true,
		automatic: automatic{commands: review, events: []forge.Action{forge.Opened, forge.Reopened, forge.MadeReady}, pushes: true, pushCommands: review},
	}
}

// option is one such choice. docs/settings.md says what each one means.
type option struct {
	// key is its place in .assay.toml. A command's table has the command's name.
	key string
	// theirs are PR-Agent's names for it, separated by spaces. A later one wins.
	theirs string
	// inComment lets a comment set it, for the command whose table it is in.
	inComment bool
	access
}

// access reads an option from a field, and gives it back as a field's value.
type access struct {
	set func(*options, field) error
	get func(*options) any
}

const fileOnly, inComment = false, true

// optionTable is filled in init, since reading a list of commands consults it.
var optionTable []option

func init() {
	optionTable = slices.Concat(generalOptions(), reviewOptions(), describeOptions(), improveOptions(), otherCommandOptions(), automaticOptions())
	spellings = indexSpellings()
}

func generalOptions() []option {
	return []option{
		{"ignore", "", fileOnly, ownIgnore},
		{"ignore_wildcards", "ignore.glob", fileOnly, at(wildcardList, func(o *options) *patterns { return &o.ignore.wildcards })},
		{"ignore_regex", "ignore.regex", fileOnly, at(regexList("^"), func(o *options) *patterns { return &o.ignore.regexes })},
		{"ignore_generated", "config.ignore_language_framework", fileOnly, at(generatorList, func(o *options) *patterns { return &o.ignore.generated })},
		{"guidance", "", fileOnly, at(listOf(guidanceNames), func(o *options) *[]string { return &o.guidance })},
		{"language", "config.response_language", inComment, at(textOf(parseLanguage), func(o *options) *string { return &o.Language })},
		{"skills", "skills.enabled", fileOnly, flag(func(o *options) *bool { return &o.skills })},
		{"publish", "config.publish_output", fileOnly, flag(func(o *options) *bool { return &o.publish })},
		{"restricted", "config.restricted_mode", fileOnly, flag(func(o *options) *bool { return &o.restricted })},
		{"legacy_markers", "", fileOnly, flag(func(o *options) *bool { return &o.LegacyMarkers })},
		{"labels", "", fileOnly, ownLabels},
		{"siblings", "", fileOnly, at(siblingList, func(o *options) *[]SiblingFile { return &o.siblings })},
	}
}

func reviewOptions() []option {
	return []option{
		{"review.effort", "pr_reviewer.require_estimate_effort_to_review", inComment, flag(func(o *options) *bool { return &o.Review.Effort })},
		{"review.tests", "pr_reviewer.require_tests_review", inComment, flag(func(o *options) *bool { return &o.Review.Tests })},
		{"review.security", "pr_reviewer.require_security_review", inComment, flag(func(o *options) *bool { return &o.Review.Security })},
		{"review.tickets", "pr_reviewer.require_ticket_analysis_review", inComment, flag(func(o *options) *bool { return &o.Review.Tickets })},
		{"review.ticket_from_branch", "config.extract_issue_from_branch", fileOnly, flag(func(o *options) *bool { return &o.Review.TicketFromBranch })},
		{"review.effort_label", "pr_reviewer.enable_review_labels_effort", fileOnly, flag(func(o *options) *bool { return &o.Review.EffortLabel })},
		{"review.security_label", "pr_reviewer.enable_review_labels_security", fileOnly, flag(func(o *options) *bool { return &o.Review.SecurityLabel })},
		instructionsFor(slash.Review, "pr_reviewer"),
	}
}

func describeOptions() []option {
	const their = "pr_description."
	return []option{
		{"describe.type", their + "enable_pr_type", fileOnly, flag(func(o *options) *bool { return &o.Describe.Type })},
		{"describe.summary", their + "enable_pr_description", fileOnly, flag(func(o *options) *bool { return &o.Describe.Summary })},
		{"describe.bullets", their + "use_bullet_points", fileOnly, flag(func(o *options) *bool { return &o.Describe.Bullets })},
		{"describe.diagram", their + "enable_pr_diagram", inComment, flag(func(o *options) *bool { return &o.Describe.Diagram })},
		{"describe.direction", their + "pr_diagram_direction", fileOnly, at(textOf(parseDirection), func(o *options) *string { return &o.Describe.Direction })},
		{"describe.turn_above", their + "pr_diagram_direction_threshold", fileOnly, count(1, 100, func(o *options) *int { return &o.Describe.DirectionThreshold })},
		{"describe.walkthrough", their + "enable_semantic_files_types", inComment, flag(func(o *options) *bool { return &o.Describe.Walkthrough })},
		{"describe.fold_above", their + "collapsible_file_list_threshold", fileOnly, count(0, neverFold, func(o *options) *int { return &o.Describe.FoldAbove })},
		{"describe.title", their + "generate_ai_title", inComment, flag(func(o *options) *bool { return &o.Describe.Title })},
		{"describe.labels", their + "publish_labels", inComment, flag(func(o *options) *bool { return &o.Describe.Labels })},
		{"describe.markers", their + "use_description_markers", inComment, flag(func(o *options) *bool { return &o.Describe.Markers })},
		{"describe.as_comment", their + "publish_description_as_comment", inComment, flag(func(o *options) *bool { return &o.Describe.AsComment })},
		{"describe.persistent", their + "publish_description_as_comment_persistent", fileOnly, flag(func(o *options) *bool { return &o.Describe.Persistent })},
		instructionsFor(slash.Describe, "pr_description"),
	}
}

func improveOptions() []option {
	const their = "pr_code_suggestions."
	return []option{
		{
			"improve.committable", their + "commitable_code_suggestions " + their + "committable_code_suggestions", inComment,
			flag(func(o *options) *bool { return &o.Improve.Committable }),
		},
		{"improve.inline_from", their + "dual_publishing_score_threshold", inComment, score(func(o *options) *int { return &o.Improve.InlineFrom })},
		{"improve.least_score", their + "suggestions_score_threshold", inComment, score(func(o *options) *int { return &o.Improve.LeastScore })},
		{"improve.high_score", their + "new_score_mechanism_th_high", fileOnly, score(func(o *options) *int { return &o.Improve.High })},
		{"improve.medium_score", their + "new_score_mechanism_th_medium", fileOnly, score(func(o *options) *int { return &o.Improve.Medium })},
		{"improve.problems_only", their + "focus_only_on_problems", inComment, flag(func(o *options) *bool { return &o.Improve.ProblemsOnly })},
		{"improve.per_call", their + "num_code_suggestions_per_chunk", inComment, count(1, 20, func(o *options) *int { return &o.Improve.PerCall })},
		{"improve.persistent", their + "persistent_comment", fileOnly, flag(func(o *options) *bool { return &o.Improve.Persistent })},
		{"improve.post_empty", their + "publish_output_no_suggestions", fileOnly, flag(func(o *options) *bool { return &o.Improve.PostEmpty })},
		instructionsFor(slash.Improve, "pr_code_suggestions"),
	}
}

func otherCommandOptions() []option {
	return []option{
		{"ask.history", "pr_questions.use_conversation_history", fileOnly, flag(func(o *options) *bool { return &o.Ask.History })},
		instructionsFor(slash.Ask, "pr_questions"),
		{"add_docs.style", "pr_add_docs.docs_style", inComment, at(textOf(line(100)), func(o *options) *string { return &o.AddDocs.Style })},
		{"add_docs.file", "pr_add_docs.file", inComment, at(textOf(line(500)), func(o *options) *string { return &o.AddDocs.File })},
		{"add_docs.symbol", "pr_add_docs.class_name", inComment, at(textOf(line(200)), func(o *options) *string { return &o.AddDocs.Symbol })},
		instructionsFor(slash.AddDocs, "pr_add_docs"),
		{"update_changelog.commit", "pr_update_changelog.push_changelog_changes", inComment, flag(func(o *options) *bool { return &o.Changelog.Commit })},
		{"update_changelog.link", "pr_update_changelog.add_pr_link", inComment, flag(func(o *options) *bool { return &o.Changelog.Link })},
		{"update_changelog.skip_ci", "pr_update_changelog.skip_ci_on_push", fileOnly, flag(func(o *options) *bool { return &o.Changelog.SkipCI })},
		instructionsFor(slash.Changelog, "pr_update_changelog"),
		instructionsFor(slash.Labels, "pr_description"),
	}
}

func automaticOptions() []option {
	// The Action's sections outrank the App's.
	both := func(key string) string { return "github_app." + key + " github_action_config." + key }
	search := regexList("")
	return []option{
		{"automatic.off", "config.disable_auto_feedback", fileOnly, flag(func(o *options) *bool { return &o.automatic.off })},
		{"automatic.commands", "github_app.pr_commands", fileOnly, at(orderList, func(o *options) *[]slash.Order { return &o.automatic.commands })},
		{"automatic.events", "github_app.handle_pr_actions github_action_config.pr_actions", fileOnly, at(actionList, func(o *options) *[]forge.Action { return &o.automatic.events })},
		{"automatic.pushes", both("handle_push_trigger"), fileOnly, flag(func(o *options) *bool { return &o.automatic.pushes })},
		{"automatic.push_commands", both("push_commands"), fileOnly, at(orderList, func(o *options) *[]slash.Order { return &o.automatic.pushCommands })},
		{"automatic.drafts", both("feedback_on_draft_pr"), fileOnly, flag(func(o *options) *bool { return &o.automatic.drafts })},
		{"automatic.ignore_bots", "github_app.ignore_bot_pr github.ignore_bot_pr", fileOnly, flag(func(o *options) *bool { return &o.automatic.ignoreBots })},
		{"automatic.ignore_bot_pushes", both("push_trigger_ignore_bot_commits"), fileOnly, flag(func(o *options) *bool { return &o.automatic.ignoreBotPushes })},
		{"automatic.ignore_titles", "config.ignore_pr_title", fileOnly, at(titleList, func(o *options) *patterns { return &o.automatic.titles })},
		{"automatic.ignore_sources", "config.ignore_pr_source_branches", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.sources })},
		{"automatic.ignore_targets", "config.ignore_pr_target_branches", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.targets })},
		{"automatic.ignore_authors", "config.ignore_pr_authors", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.authors })},
		{"automatic.ignore_repositories", "config.ignore_repositories", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.repositories })},
		{"automatic.ignore_labels", "config.ignore_pr_labels", fileOnly, at(listOf(field.words), func(o *options) *[]string { return &o.automatic.labels })},
	}
}

const instructionsKey = ".instructions"

func instructionsFor(command slash.Name, theirSection string) option {
	return option{string(command) + instructionsKey, theirSection + ".extra_instructions", inComment, access{
		get: func(o *options) any { return o.Instructions[command] },
		set: func(o *options, f field) error {
			text, err := parsed(f, bounded(maxInstructionBytes))
			if err != nil || text == o.Instructions[command] {
				return err
			}
			// Copies of the settings share the old map.
			changed := map[slash.Name]string{}
			maps.Copy(changed, o.Instructions)
			changed[command], o.Instructions = text, changed
			return nil
		},
	}}
}

// spelling is a name under which an option is set.
type spelling struct {
	name, key string
	set       func(*options, field) error
}

// spellings are Assay's and PR-Agent's, in the order in which one source's are applied.
var spellings []spelling

func indexSpellings() (all []spelling) {
	for _, o := range optionTable {
		for _, name := range append(strings.Fields(o.theirs), o.key) {
			all = append(all, spelling{name, o.key, o.set})
		}
	}
	return append(all, translations()...)
}

func isOption(key string) bool {
	return slices.ContainsFunc(optionTable, func(o option) bool { return o.key == key })
}

// optionNames lists what may follow prefix in .assay.toml: keys and tables at the top, or a table's keys.
func optionNames(prefix string) (names []string) {
	for _, o := range optionTable {
		if rest, inside := strings.CutPrefix(o.key, prefix); inside {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}
