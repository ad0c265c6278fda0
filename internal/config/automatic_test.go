package config

import (
	"strings"
	"testing"

	"assay/internal/forge"
)

func automaticRuns(s Settings, event forge.Event, pr forge.PullRequest) string {
	orders, skipped := s.Automatic(event, pr)
	var typed []string
	for _, order := range orders {
		typed = append(typed, typedOrder(order))
	}
	if (skipped == "") == (len(orders) == 0) {
		return "a reason and commands together, or neither"
	}
	return strings.Join(typed, "+")
}

var person = forge.User{Login: "octocat", Person: true}

func TestWhatEachEventStarts(t *testing.T) {
	const all = "review+describe+improve"
	events := []forge.Event{
		{Action: forge.Opened}, {Action: forge.Pushed}, {Action: forge.ReviewRequested}, {Action: forge.Labelled}, {Action: forge.Edited},
		{Kind: forge.Relayed}, {Kind: forge.Dispatched},
	}
	for _, test := range []struct {
		variables string
		files     tree
		want      string
	}{
		{"", nil, "review,review,,review,review,review,review"},
		{"", tree{PRAgentFile: ""}, all + ",," + all + ",review,review,review,review"},
		{"OPENAI_KEY=k", nil, all + ",," + all + ",review,review,review,review"},
		{"github_action_config.auto_review=false", nil, "describe+improve,,describe+improve,,,,review"},
		{"github_action.auto_describe=false\ngithub_action_config.auto_describe=true", nil, "review+improve,,review+improve,review,review,review,review"},
		{`github_action_config.pr_actions=["synchronize"]`, nil, "," + all + ",,review,review,review,review"},
		{"GITHUB_ACTION_CONFIG__HANDLE_PUSH_TRIGGER=true\ngithub_action_config.pr_actions=[]", nil, ",review+describe,,review,review,review,review"},
		{"config.disable_auto_feedback=true", nil, ",,,,,,review"},
		{"config.disable_auto_feedback=true\nASSAY_WARRANTS_ONLY=true", nil, "review,review,review,review,review,review,review"},
		{
			"", tree{PRAgentFile: "[github_app]\nhandle_pr_actions = ['opened']\npr_commands = ['/improve --committable --config.model=x', '/review -i']"},
			"review -i+improve --committable=true,,,review -i,review -i,review -i,review -i",
		},
		{"github_action_config.auto_describe=false", tree{RepoFile: "[automatic]\ncommands = ['describe', 'add_docs']\nevents = ['opened']"}, "add_docs,,,,,,review"},
	} {
		s := mustSettings(t, test.variables, test.files)
		var got []string
		for _, event := range events {
			event.Sender = person
			got = append(got, automaticRuns(s, event, forge.PullRequest{Author: person}))
		}
		if strings.Join(got, ",") != test.want {
			t.Errorf("%q %v:\n got %s\nwant %s", test.variables, test.files, strings.Join(got, ","), test.want)
		}
	}
}

func TestDraftsAndIgnoreRules(t *testing.T) {
	const present = "OPENAI_KEY=k"
	type change struct {
		forge.PullRequest
		event forge.Event
	}
	bot := forge.User{Login: "renovate[bot]"}
	draft := func(c *change) { c.Draft = true }
	titled := func(title string) func(*change) { return func(c *change) { c.Title = title } }
	labelled := func(label string) func(*change) {
		return func(c *change) {
			c.Labels, c.event.Action, c.event.Label = []string{"Skip Me", label}, forge.Labelled, label
		}
	}
	for i, test := range []struct {
		variables string
		alter     func(*change)
		skipped   string
	}{
		{"", draft, "a draft"},
		{present, draft, "a draft"},
		{"", func(c *change) { c.Draft, c.event = true, forge.Event{Kind: forge.Relayed} }, "a draft"},
		{"", func(c *change) { c.Draft, c.event = true, forge.Event{} }, ""},
		{"REVIEW_MODEL=m", draft, ""},
		{"REVIEW_MODEL=m\nASSAY_AUTOMATIC_DRAFTS=false", draft, "a draft"},
		{"github_app.feedback_on_draft_pr=true", draft, ""},
		{"", titled("[Auto] Bump"), ""},
		{present, titled("[Auto] Bump"), "title"},
		{present, titled("Auto update"), "title"},
		{present, titled("Automate the release"), ""},
		{`config.ignore_pr_title=["^Auto"]`, titled("Automate the release"), ""},
		{`config.ignore_pr_title=["(?<!x)", "(?i)wip"]`, titled("A WIP"), "title"},
		{"config.ignore_pr_source_branches=^release/", func(c *change) { c.Source.Name = "release/1" }, "source branch"},
		{"config.ignore_pr_target_branches=^qa$", func(c *change) { c.Target = "qa" }, "target branch"},
		{"config.ignore_pr_target_branches=^qa$", func(c *change) { c.Source.Name = "qa" }, ""},
		{"config.ignore_pr_authors=cat", func(*change) {}, "author"},
		{"config.ignore_repositories=/old$", func(c *change) { c.event.Repo = "acme/old" }, "repository"},
		{"config.ignore_pr_labels=skip me", labelled("other"), "labels"},
		{"config.ignore_pr_labels=skip me", labelled("assay:override"), ""},
		{"config.ignore_pr_labels=skip me", labelled("assay:approved"), ""},
		{"", func(c *change) { c.Author = bot }, ""},
		{present, func(c *change) { c.Author = bot }, "a bot's pull request"},
		{"github.ignore_bot_pr=false", func(c *change) { c.Author = bot }, ""},
		{present + "\nASSAY_ALLOWED_AUTHORS=renovate[bot]", func(c *change) { c.Author = bot }, ""},
		{"github_app.handle_push_trigger=true", func(c *change) { c.event = forge.Event{Action: forge.Pushed, Sender: bot} }, "a bot's push"},
	} {
		c := change{forge.PullRequest{Author: person}, forge.Event{Kind: forge.Changed, Action: forge.Opened, Sender: person}}
		test.alter(&c)
		orders, skipped := mustSettings(t, test.variables, nil).Automatic(c.event, c.PullRequest)
		if !strings.HasSuffix(skipped, test.skipped) || (len(orders) > 0) != (test.skipped == "") {
			t.Errorf("%d, %q: %v, %q", i, test.variables, orders, skipped)
		}
	}
}
