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

// option is one such choice.
type option struct {
	// key is its place in .assay.toml. A command's table has the command's name.
	key string
	// theirs are PR-Agent's names for it, separated by spaces. A later one wins.
	theirs string
	// inComment lets a comment set it, for the command whose table it is in.
	inComment bool
	access
	// meaning is Markdown. The manual and the schema are written from it: see reference_test.go.
	meaning string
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
		{
			"ignore", "", fileOnly, ownIgnore,
			"Patterns for files that are listed as skipped and never opened. Symlinks, and files moved in or out, are still read.",
		},
		{
			"ignore_wildcards", "ignore.glob", fileOnly, at(wildcardList, func(o *options) *patterns { return &o.ignore.wildcards }),
			"More files to ignore, matched against the whole path, with a `*` that crosses folders. Setting `ignore` clears those of weaker sources.",
		},
		{
			"ignore_regex", "ignore.regex", fileOnly, at(regexList("^"), func(o *options) *patterns { return &o.ignore.regexes }),
			"More files to ignore, as RE2 expressions that match from the path's start.",
		},
		{
			"ignore_generated", "config.ignore_language_framework", fileOnly, at(generatorList, func(o *options) *patterns { return &o.ignore.generated }),
			"More files to ignore, by generator: `protobuf`, `openapi`, `swagger`, `graphql`, `go_gen`, `grpc_python`, `grpc_java`, `grpc_csharp` or `grpc_typescript`.",
		},
		{
			"guidance", "", fileOnly, at(listOf(guidanceNames), func(o *options) *[]string { return &o.guidance }),
			"Files of instructions for the model. A bare name is looked for in every folder, and applies to what that folder holds.",
		},
		{
			"language", "config.response_language", inComment, at(textOf(parseLanguage), func(o *options) *string { return &o.Language }),
			"The language to answer in, such as `de-DE`.",
		},
		{
			"skills", "skills.enabled", fileOnly, flag(func(o *options) *bool { return &o.skills }),
			"Use the host's `skill_paths`.",
		},
		{
			"publish", "config.publish_output", fileOnly, flag(func(o *options) *bool { return &o.publish }),
			"Post results to the pull request.",
		},
		{
			"restricted", "config.restricted_mode", fileOnly, flag(func(o *options) *bool { return &o.restricted }),
			"Never offer or make a changelog's commit, whoever asks.",
		},
		{
			"legacy_markers", "", fileOnly, flag(func(o *options) *bool { return &o.LegacyMarkers }),
			"Add the headings and markers that scripts written for PR-Agent look for.",
		},
		{
			"labels", "", fileOnly, ownLabels,
			"All the labels that a model may choose from, each with a `name` and a `description`.",
		},
		{
			"siblings", "", fileOnly, at(siblingList, func(o *options) *[]SiblingFile { return &o.siblings }),
			"Files of other repositories to show to the model, each with a `repo` and a `path`. The host must list the repository.",
		},
	}
}

func reviewOptions() []option {
	return []option{
		{
			"review.effort", "pr_reviewer.require_estimate_effort_to_review", inComment, flag(func(o *options) *bool { return &o.Review.Effort }),
			"Estimate the effort to review.",
		},
		{
			"review.tests", "pr_reviewer.require_tests_review", inComment, flag(func(o *options) *bool { return &o.Review.Tests }),
			"Say whether the change has tests.",
		},
		{
			"review.security", "pr_reviewer.require_security_review", inComment, flag(func(o *options) *bool { return &o.Review.Security }),
			"Have a section on security.",
		},
		{
			"review.tickets", "pr_reviewer.require_ticket_analysis_review", inComment, flag(func(o *options) *bool { return &o.Review.Tickets }),
			"Compare the change with its linked issues.",
		},
		{
			"review.ticket_from_branch", "config.extract_issue_from_branch", fileOnly, flag(func(o *options) *bool { return &o.Review.TicketFromBranch }),
			"Also take an issue's number from the branch's name.",
		},
		{
			"review.effort_label", "pr_reviewer.enable_review_labels_effort", fileOnly, flag(func(o *options) *bool { return &o.Review.EffortLabel }),
			"Label the effort.",
		},
		{
			"review.security_label", "pr_reviewer.enable_review_labels_security", fileOnly, flag(func(o *options) *bool { return &o.Review.SecurityLabel }),
			"Label a concern about security.",
		},
		instructionsFor(slash.Review, "pr_reviewer"),
	}
}

func describeOptions() []option {
	const their = "pr_description."
	return []option{
		{
			"describe.type", their + "enable_pr_type", fileOnly, flag(func(o *options) *bool { return &o.Describe.Type }),
			"Give the change's type.",
		},
		{
			"describe.summary", their + "enable_pr_description", fileOnly, flag(func(o *options) *bool { return &o.Describe.Summary }),
			"Give a summary.",
		},
		{
			"describe.bullets", their + "use_bullet_points", fileOnly, flag(func(o *options) *bool { return &o.Describe.Bullets }),
			"Write the summary as a list.",
		},
		{
			"describe.diagram", their + "enable_pr_diagram", inComment, flag(func(o *options) *bool { return &o.Describe.Diagram }),
			"Draw a diagram.",
		},
		{
			"describe.direction", their + "pr_diagram_direction", fileOnly, at(textOf(parseDirection), func(o *options) *string { return &o.Describe.Direction }),
			"The diagram's direction: `LR`, `TD` or `adaptive`, which is the same as none.",
		},
		{
			"describe.turn_above", their + "pr_diagram_direction_threshold", fileOnly, count(1, 100, func(o *options) *int { return &o.Describe.DirectionThreshold }),
			"An adaptive diagram runs downwards beyond this many nodes in a row.",
		},
		{
			"describe.walkthrough", their + "enable_semantic_files_types", inComment, flag(func(o *options) *bool { return &o.Describe.Walkthrough }),
			"List the files.",
		},
		{
			"describe.fold_above", their + "collapsible_file_list_threshold", fileOnly, count(0, neverFold, func(o *options) *int { return &o.Describe.FoldAbove }),
			"Fold each kind of file beyond this many files.",
		},
		{
			"describe.title", their + "generate_ai_title", inComment, flag(func(o *options) *bool { return &o.Describe.Title }),
			"Set the title too.",
		},
		{
			"describe.labels", their + "publish_labels", inComment, flag(func(o *options) *bool { return &o.Describe.Labels }),
			"Set labels too.",
		},
		{
			"describe.markers", their + "use_description_markers", inComment, flag(func(o *options) *bool { return &o.Describe.Markers }),
			"Replace only the markers that the author typed.",
		},
		{
			"describe.as_comment", their + "publish_description_as_comment", inComment, flag(func(o *options) *bool { return &o.Describe.AsComment }),
			"Post a comment, and leave the description alone.",
		},
		{
			"describe.persistent", their + "publish_description_as_comment_persistent", fileOnly, flag(func(o *options) *bool { return &o.Describe.Persistent }),
			"With `as_comment`, edit the last such comment.",
		},
		instructionsFor(slash.Describe, "pr_description"),
	}
}

func improveOptions() []option {
	const their = "pr_code_suggestions."
	return []option{
		{
			"improve.committable", their + "commitable_code_suggestions " + their + "committable_code_suggestions", inComment,
			flag(func(o *options) *bool { return &o.Improve.Committable }),
			"Post suggestion blocks in place of the table.",
		},
		{
			"improve.inline_from", their + "dual_publishing_score_threshold", inComment, score(func(o *options) *int { return &o.Improve.InlineFrom }),
			"If above 0, post suggestion blocks beside the table from this score. Scores run to 10.",
		},
		{
			"improve.least_score", their + "suggestions_score_threshold", inComment, score(func(o *options) *int { return &o.Improve.LeastScore }),
			"Drop what scores less.",
		},
		{
			"improve.high_score", their + "new_score_mechanism_th_high", fileOnly, score(func(o *options) *int { return &o.Improve.High }),
			"The least score of a high impact.",
		},
		{
			"improve.medium_score", their + "new_score_mechanism_th_medium", fileOnly, score(func(o *options) *int { return &o.Improve.Medium }),
			"The least score of a medium impact.",
		},
		{
			"improve.problems_only", their + "focus_only_on_problems", inComment, flag(func(o *options) *bool { return &o.Improve.ProblemsOnly }),
			"Leave out matters of style.",
		},
		{
			"improve.per_call", their + "num_code_suggestions_per_chunk", inComment, count(1, 20, func(o *options) *int { return &o.Improve.PerCall }),
			"How many suggestions one call may make, up to 20.",
		},
		{
			"improve.persistent", their + "persistent_comment", fileOnly, flag(func(o *options) *bool { return &o.Improve.Persistent }),
			"Edit the last table.",
		},
		{
			"improve.post_empty", their + "publish_output_no_suggestions", fileOnly, flag(func(o *options) *bool { return &o.Improve.PostEmpty }),
			"Post even when there is nothing to suggest.",
		},
		instructionsFor(slash.Improve, "pr_code_suggestions"),
	}
}

func otherCommandOptions() []option {
	return []option{
		{
			"ask.history", "pr_questions.use_conversation_history", fileOnly, flag(func(o *options) *bool { return &o.Ask.History }),
			"Show the model the thread that the question is in.",
		},
		instructionsFor(slash.Ask, "pr_questions"),
		{
			"add_docs.style", "pr_add_docs.docs_style", inComment, at(textOf(line(100)), func(o *options) *string { return &o.AddDocs.Style }),
			"The style of Python's docstrings.",
		},
		{
			"add_docs.file", "pr_add_docs.file", inComment, at(textOf(line(500)), func(o *options) *string { return &o.AddDocs.File }),
			"Document only this file.",
		},
		{
			"add_docs.symbol", "pr_add_docs.class_name", inComment, at(textOf(line(200)), func(o *options) *string { return &o.AddDocs.Symbol }),
			"Document only this class or function.",
		},
		instructionsFor(slash.AddDocs, "pr_add_docs"),
		{
			"update_changelog.commit", "pr_update_changelog.push_changelog_changes", inComment, flag(func(o *options) *bool { return &o.Changelog.Commit }),
			"Offer the entry as a commit, which waits for approval.",
		},
		{
			"update_changelog.link", "pr_update_changelog.add_pr_link", inComment, flag(func(o *options) *bool { return &o.Changelog.Link }),
			"Link the entry to the pull request.",
		},
		{
			"update_changelog.skip_ci", "pr_update_changelog.skip_ci_on_push", fileOnly, flag(func(o *options) *bool { return &o.Changelog.SkipCI }),
			"Mark the entry's commit [skip ci].",
		},
		instructionsFor(slash.Changelog, "pr_update_changelog"),
		instructionsFor(slash.Labels, "pr_description"),
	}
}

func automaticOptions() []option {
	// The Action's sections outrank the App's.
	both := func(key string) string { return "github_app." + key + " github_action_config." + key }
	search := regexList("")
	return []option{
		{
			"automatic.off", "config.disable_auto_feedback", fileOnly, flag(func(o *options) *bool { return &o.automatic.off }),
			"Run nothing unasked.",
		},
		{
			"automatic.commands", "github_app.pr_commands", fileOnly, at(orderList, func(o *options) *[]slash.Order { return &o.automatic.commands }),
			"What runs on `events`, each with any arguments that a comment may give.",
		},
		{
			"automatic.events", "github_app.handle_pr_actions github_action_config.pr_actions", fileOnly, at(actionList, func(o *options) *[]forge.Action { return &o.automatic.events }),
			"The events that start `commands`. The others are `review_requested`, `synchronize`, `labeled` and `edited`.",
		},
		{
			"automatic.pushes", both("handle_push_trigger"), fileOnly, flag(func(o *options) *bool { return &o.automatic.pushes }),
			"Run `push_commands` on a push.",
		},
		{
			"automatic.push_commands", both("push_commands"), fileOnly, at(orderList, func(o *options) *[]slash.Order { return &o.automatic.pushCommands }),
			"What runs on a push.",
		},
		{
			"automatic.drafts", both("feedback_on_draft_pr"), fileOnly, flag(func(o *options) *bool { return &o.automatic.drafts }),
			"Run on drafts too. In a job set up for cora, the default is `true`.",
		},
		{
			"automatic.ignore_bots", "github_app.ignore_bot_pr github.ignore_bot_pr", fileOnly, flag(func(o *options) *bool { return &o.automatic.ignoreBots }),
			"Skip a bot's pull request, unless the bot is in `allowed_authors`.",
		},
		{
			"automatic.ignore_bot_pushes", both("push_trigger_ignore_bot_commits"), fileOnly, flag(func(o *options) *bool { return &o.automatic.ignoreBotPushes }),
			"Skip a bot's push, unless the bot is in `allowed_authors`.",
		},
		{
			"automatic.ignore_titles", "config.ignore_pr_title", fileOnly, at(titleList, func(o *options) *patterns { return &o.automatic.titles }),
			"Skip a pull request whose title one of these RE2 expressions matches.",
		},
		{
			"automatic.ignore_sources", "config.ignore_pr_source_branches", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.sources }),
			"Skip a pull request whose source branch one of these RE2 expressions matches.",
		},
		{
			"automatic.ignore_targets", "config.ignore_pr_target_branches", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.targets }),
			"Skip a pull request whose target branch one of these RE2 expressions matches.",
		},
		{
			"automatic.ignore_authors", "config.ignore_pr_authors", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.authors }),
			"Skip a pull request whose author's login one of these RE2 expressions matches.",
		},
		{
			"automatic.ignore_repositories", "config.ignore_repositories", fileOnly, at(search, func(o *options) *patterns { return &o.automatic.repositories }),
			"Skip a repository whose `owner/name` one of these RE2 expressions matches.",
		},
		{
			"automatic.ignore_labels", "config.ignore_pr_labels", fileOnly, at(listOf(field.words), func(o *options) *[]string { return &o.automatic.labels }),
			"Skip a pull request with one of these labels.",
		},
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
	}, "Further words to the model of `" + string(command) + "`."}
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
