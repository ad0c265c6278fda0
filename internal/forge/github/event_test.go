package github

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
)

func replaced(event githubtest.Event, old, with string) githubtest.Event {
	event.Payload = bytes.ReplaceAll(event.Payload, []byte(old), []byte(with))
	return event
}

func TestParseEvent(t *testing.T) {
	w := newWorld(t)
	head, base := w.pr.Head(), w.Git.Git("rev-parse", "main")
	stranger, maintainer := forge.User{Login: "stranger", Person: true}, forge.User{Login: "maintainer", Person: true}
	is := func(event githubtest.Event, name string, want forge.Event) {
		t.Helper()
		want.Name, want.Repo = name, githubtest.Repo
		if _, action, _ := strings.Cut(name, "."); want.Kind == forge.Changed && want.Action == "" {
			want.Action = forge.Action(action)
		}
		equal(t, must(ParseEvent(event.Name, event.Payload)), want)
	}

	change := forge.Event{Kind: forge.Changed, Number: 1, Sender: stranger, Head: head, Fork: true}
	is(w.opened, "pull_request.opened", change)
	is(replaced(w.opened, `"opened"`, `"reopened"`), "pull_request.reopened", change)
	is(w.pr.Ready(w.stranger), "pull_request.ready_for_review", change)
	is(w.pr.Edit(w.stranger, "new", "new"), "pull_request.edited", change)
	is(w.pr.Act(w.stranger, "review_requested"), "pull_request.review_requested", change)
	change.Action = forge.Retargeted
	is(w.pr.Retarget(w.stranger, "main"), "pull_request.edited", change)
	change.Action, change.Privileged = forge.Opened, true
	is(githubtest.Event{Name: "pull_request_target", Payload: append([]byte("\uFEFF"), w.opened.Payload...)}, "pull_request_target.opened", change)
	is(w.pr.Label(w.maintainer, "ok"), "pull_request.labeled", forge.Event{Kind: forge.Changed, Number: 1, Sender: maintainer, Head: head, Fork: true, Label: "ok"})
	own, _ := w.Open(w.maintainer, githubtest.Proposal{})
	is(own.Push(w.Actions, nil), "pull_request.synchronize", forge.Event{Kind: forge.Changed, Number: 2, Sender: forge.User{Login: "github-actions[bot]"}, Head: own.Head()})

	// The sender is made to differ from the comment's author.
	commented := replaced(w.pr.Comment(w.stranger, "/review"), `"sender":`, `"was":`)
	comment := forge.Event{Kind: forge.Commented, Number: 1, Sender: stranger, Body: "/review", At: w.pr.Comments()[0].Created, Privileged: true}
	comment.Sender.Association, comment.Comment = "NONE", forge.CommentID(w.pr.Comments()[0].ID)
	is(commented, "issue_comment.created", comment)
	onLine := w.pr.CommentOnLine(w.stranger, "a.txt", 5, "/review")
	comment.At, comment.Privileged, comment.Fork = w.pr.InlineComments()[0].Created, false, true
	comment.Comment, comment.On = forge.CommentID(w.pr.InlineComments()[0].ID), forge.Place{Path: "a.txt", Commit: head, Line: 5, EndLine: 5}
	is(onLine, "pull_request_review_comment.created", comment)

	relay := replaced(w.pr.Relay(w.stranger), `"sender":`, `"was":`)
	is(relay, "workflow_run.completed", forge.Event{
		Kind: forge.Relayed, Sender: stranger, Privileged: true, Head: head, Source: forge.Branch{Repo: w.pr.Source, Name: w.pr.Branch}, Fork: true,
	})
	is(own.Relay(w.maintainer), "workflow_run.completed", forge.Event{
		Kind: forge.Relayed, Sender: maintainer, Privileged: true, Head: own.Head(), Source: forge.Branch{Repo: githubtest.Repo, Name: own.Branch},
	})
	is(w.Dispatch(w.maintainer, nil), "workflow_dispatch", forge.Event{Kind: forge.Dispatched, Sender: maintainer, Privileged: true})
	commit, queued := w.pr.Queue(w.maintainer)
	queue := forge.Event{Kind: forge.Queued, Number: 1, Sender: maintainer, Head: commit, Base: base}
	is(queued, "merge_group.checks_requested", queue)
	is(replaced(queued, "queue/main/", "queue/pr-9-abc/pr-8-abc/"), "merge_group.checks_requested", queue)

	is(w.pr.Unlabel(w.maintainer, "ok"), "pull_request.unlabeled", forge.Event{})
	is(own.Close(w.maintainer), "pull_request.closed", forge.Event{})
	is(w.pr.EditComment(w.maintainer, w.pr.Comments()[0].ID, "/review"), "issue_comment.edited", forge.Event{})
	is(w.pr.EditComment(w.maintainer, w.pr.InlineComments()[0].ID, "/review"), "pull_request_review_comment.edited", forge.Event{})
	is(replaced(commented, `"pull_request":`, `"was":`), "issue_comment.created", forge.Event{})
	is(replaced(relay, `"event":"pull_request"`, `"event":"push"`), "workflow_run.completed", forge.Event{})
	is(replaced(relay, `"action":"completed"`, `"action":"requested"`), "workflow_run.requested", forge.Event{})
	is(replaced(queued, "checks_requested", "destroyed"), "merge_group.destroyed", forge.Event{})
	is(githubtest.Event{Name: "pull_request_review", Payload: w.opened.Payload}, "pull_request_review.opened", forge.Event{})

	w.pr.DeleteFork()
	is(w.pr.Ready(w.stranger), "pull_request.ready_for_review", forge.Event{Kind: forge.Changed, Number: 1, Sender: stranger, Head: head, Fork: true})
}

func TestDispatchInputs(t *testing.T) {
	parse := func(inputs string) (forge.Event, error) {
		return ParseEvent("workflow_dispatch", []byte(`{"repository":{"full_name":"a/b"},"inputs":`+inputs+`}`))
	}
	for inputs, want := range map[string]string{
		`{"pr":"12"}`: "12 ", `{"pr":12}`: "12 ", `{"pr_number":" #12 "}`: "12 ", `{"pr":"","pr_number":12}`: "12 ", `{"pr":null,"x":true}`: "0 ",
		`{"pr":"1","sha":" ABCDEF1 "}`: "1 abcdef1", `{"sha":"` + someCommit + `"}`: "0 " + someCommit,
	} {
		event := must(parse(inputs))
		equal(t, fmt.Sprint(event.Number, " ", event.Head), want)
	}
	for _, inputs := range []string{`{"pr":"x"}`, `{"pr":-1}`, `{"pr":1.5}`, `{"pr":true}`, `{"pr":1,"pr_number":2}`, `{"sha":"main"}`, `{"sha":"abc"}`} {
		fails(t, errOf(parse(inputs)), nil, "give ")
	}
}

func TestABrokenEventIsAnErrorAndNotIrrelevant(t *testing.T) {
	w := newWorld(t)
	commit, queued := w.pr.Queue(w.maintainer)
	commented, relay := w.pr.Comment(w.maintainer, "x"), w.pr.Relay(w.stranger)
	for _, c := range []struct {
		event githubtest.Event
		words string
	}{
		{githubtest.Event{Name: "pull_request"}, "JSON"},
		{githubtest.Event{Name: "pull_request", Payload: []byte("null")}, "owner/name"},
		{githubtest.Event{Name: "push", Payload: []byte("{}" + strings.Repeat(" ", maxPayloadBytes))}, "25 MB"},
		{githubtest.Event{Name: "push", Payload: bytes.Repeat([]byte("["), 1<<20)}, "depth"},
		{replaced(w.opened, `"action"`, `"was"`), "no action"},
		{replaced(w.opened, `"pull_request"`, `"was"`), "no pull request"},
		{replaced(w.opened, w.pr.Head(), "--upload-pack=x"), "commit id"},
		{replaced(commented, `"comment"`, `"was"`), "no dated comment"},
		{replaced(commented, `"issue"`, `"was"`), "no pull request"},
		{replaced(relay, `"workflow_run"`, `"was"`), "what started"},
		{replaced(relay, w.pr.Head(), "main"), "commit id"},
		{replaced(queued, commit, "main"), "commit id"},
		{replaced(queued, `"base_sha"`, `"was"`), "commit id"},
		{replaced(queued, "/pr-1-", "/"), "no pull request"},
	} {
		fails(t, errOf(ParseEvent(c.event.Name, c.event.Payload)), nil, c.words)
	}
}

// isSound reports whether an event holds what its kind promises.
func isSound(e forge.Event) bool {
	needsNumber := e.Kind == forge.Changed || e.Kind == forge.Commented || e.Kind == forge.Queued
	needsHead := e.Kind == forge.Changed || e.Kind == forge.Relayed || e.Kind == forge.Queued
	return e.Name != "" && (!needsNumber || e.Number > 0) && (!needsHead || len(e.Head) == 40) && (e.Kind == forge.Irrelevant || e.Repo != "")
}

func TestAnEventWithFieldsMissingIsSoundOrAnError(t *testing.T) {
	w := newWorld(t)
	_, queued := w.pr.Queue(w.maintainer)
	random := rand.New(rand.NewPCG(3, 4))
	for _, event := range []githubtest.Event{w.opened, queued, w.pr.Comment(w.stranger, "x"), w.pr.CommentOnLine(w.stranger, "a.txt", 5, "x"), w.pr.Relay(w.stranger)} {
		for range 300 {
			parts := strings.Split(string(event.Payload), `":`)
			for range 1 + random.IntN(6) {
				parts[random.IntN(len(parts)-1)] += "_gone"
			}
			payload := strings.Join(parts, `":`)
			if got, err := ParseEvent(event.Name, []byte(payload)); err == nil && (!isSound(got) || got.Kind == forge.Changed && !got.Fork) {
				t.Fatalf("%s gave %+v", payload, got)
			}
		}
	}
}

func TestGitHubsExampleEventsParse(t *testing.T) {
	var hooks []struct {
		Name     string
		Examples []json.RawMessage
	}
	succeeds(t, json.Unmarshal(must(os.ReadFile(githubtest.OctokitFile(t, "webhooks-examples/api.github.com/index.json"))), &hooks))
	kinds := map[forge.EventKind]int{}
	for _, hook := range hooks {
		for i, example := range hook.Examples {
			// No example is of a run that a pull request started.
			example = bytes.ReplaceAll(example, []byte(`"repository_dispatch"`), []byte(`"pull_request"`))
			event, err := ParseEvent(hook.Name, example)
			if err != nil || !isSound(event) || event.Kind != forge.Irrelevant && event.Sender.Login == "" {
				t.Errorf("%s example %d: %+v, %v", hook.Name, i, event, err)
			}
			kinds[event.Kind]++
		}
	}
	t.Log(kinds)
	equal(t, len(kinds), 6)
}
