package config

import "strings"

// meaningOf is what an editor shows for a key of [RepoFile].
func meaningOf(key string) string {
	if command, found := strings.CutSuffix(key, instructionsKey); found {
		return "Further words to the model of the command " + command + "."
	}
	return meanings[key]
}

var meanings = map[string]string{
	"fail_on":            "The least serious finding that gives exit status 1, unless the host sets it. It does not change the check.",
	"max_tokens_per_run": "Lowers the host's ceiling on one run's input and output tokens. It never raises it.",
	"max_cost_per_run":   "Lowers the host's ceiling on one run in US dollars. The host must give a price for every model.",
	"instructions":       "Text for the model about the files that some patterns match.",
	"rules":              "Waivers for the rules, which need no model.",
	"ignore":             "Patterns for files that are listed as skipped and never opened. One with no inner slash matches at any depth.",
	"ignore_wildcards":   "More files to ignore, matched against the whole path, with a * that crosses folders.",
	"ignore_regex":       "More files to ignore, as RE2 expressions that match from the path's start.",
	"ignore_generated":   "More files to ignore, by the tool that generates them.",
	"guidance":           "Files of instructions for the model. A bare name is looked for in every folder, and applies to what that folder holds.",
	"language":           "The language to answer in, such as de-DE.",
	"skills":             "Use the host's skills.",
	"publish":            "Post results to the pull request.",
	"restricted":         "Never offer or make a changelog's commit, whoever asks.",
	"legacy_markers":     "Add the headings and markers that scripts written for PR-Agent look for.",
	"labels":             "All the labels that a model may choose from.",
	"siblings":           "Files of other repositories to show to the model. The host must list each repository.",

	"review":                    "The sections and labels of a review.",
	"review.effort":             "Estimate the effort to review.",
	"review.tests":              "Say whether the change has tests.",
	"review.security":           "Have a section on security.",
	"review.tickets":            "Compare the change with its linked issues.",
	"review.ticket_from_branch": "Also take an issue's number from the branch's name.",
	"review.effort_label":       "Label the effort.",
	"review.security_label":     "Label a concern about security.",

	"describe":             "The description of a change.",
	"describe.type":        "Give the change's type.",
	"describe.summary":     "Give a summary.",
	"describe.bullets":     "Write the summary as a list.",
	"describe.diagram":     "Draw a diagram.",
	"describe.direction":   "The diagram's direction. Empty is the same as adaptive.",
	"describe.turn_above":  "An adaptive diagram runs downwards beyond this many nodes in a row.",
	"describe.walkthrough": "List the files.",
	"describe.fold_above":  "Fold each kind of file beyond this many files.",
	"describe.title":       "Set the title too.",
	"describe.labels":      "Set labels too.",
	"describe.markers":     "Replace only the markers that the author typed.",
	"describe.as_comment":  "Post a comment, and leave the description alone.",
	"describe.persistent":  "With as_comment, edit the last such comment.",

	"improve":               "Suggestions for a change. Their scores run to 10.",
	"improve.committable":   "Post suggestion blocks in place of the table.",
	"improve.inline_from":   "If above 0, post suggestion blocks beside the table from this score.",
	"improve.least_score":   "Drop what scores less.",
	"improve.high_score":    "The least score of a high impact.",
	"improve.medium_score":  "The least score of a medium impact.",
	"improve.problems_only": "Leave out matters of style.",
	"improve.per_call":      "How many suggestions one call may make.",
	"improve.persistent":    "Edit the last table.",
	"improve.post_empty":    "Post even when there is nothing to suggest.",

	"ask":                      "Answers to questions about a change.",
	"ask.history":              "Show the model the thread that the question is in.",
	"add_docs":                 "Suggested documentation.",
	"add_docs.style":           "The style of Python's docstrings.",
	"add_docs.file":            "Document only this file.",
	"add_docs.symbol":          "Document only this class or function.",
	"update_changelog":         "A changelog's entry.",
	"update_changelog.commit":  "Offer the entry as a commit, which waits for approval.",
	"update_changelog.link":    "Link the entry to the pull request.",
	"update_changelog.skip_ci": "Mark the entry's commit [skip ci].",
	"generate_labels":          "The choice of a change's labels.",

	"automatic":                     "What runs unasked.",
	"automatic.off":                 "Run nothing unasked.",
	"automatic.commands":            "What runs on the events, each with any arguments that a comment may give.",
	"automatic.events":              "The events of a pull request that start those commands.",
	"automatic.pushes":              "Run push_commands on a push.",
	"automatic.push_commands":       "What runs on a push.",
	"automatic.drafts":              "Run on drafts too.",
	"automatic.ignore_bots":         "Skip a bot's pull request, unless the host trusts the bot.",
	"automatic.ignore_bot_pushes":   "Skip a bot's push, unless the host trusts the bot.",
	"automatic.ignore_titles":       "Skip a pull request whose title one of these RE2 expressions matches.",
	"automatic.ignore_sources":      "Skip a pull request whose source branch one of these RE2 expressions matches.",
	"automatic.ignore_targets":      "Skip a pull request whose target branch one of these RE2 expressions matches.",
	"automatic.ignore_authors":      "Skip a pull request whose author's login one of these RE2 expressions matches.",
	"automatic.ignore_repositories": "Skip a repository whose owner/name one of these RE2 expressions matches.",
	"automatic.ignore_labels":       "Skip a pull request with one of these labels.",
}
