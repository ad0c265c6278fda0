package github

import (
	"fmt"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
	"assay/internal/safetext"
)

func description(words string) safetext.Description {
	return safetext.ReadLayout(words).Whole(safetext.Markdown{}).Fill([]safetext.Markdown{someText})
}

func TestADescriptionIsNotSentAfterAPause(t *testing.T) {
	w := newWorld(t)
	writer := w.workflow().Writer()
	w.Fail(githubtest.Fault{Nth: 1})
	fails(t, writer.EditPullRequest(t.Context(), 1, safetext.Title{}, description("stale")), nil, "502")
	w.spent(1)
	w.Heal()
	w.Limit(githubtest.RateLimit{Requests: 1, Wait: time.Minute})
	fails(t, writer.EditPullRequest(t.Context(), 1, safetext.Title{}, description("stale")), nil, "rate limit")
	equal(t, w.pr.Description(), "")
}

func TestANewLabelMayTakeTheRightToWriteIssues(t *testing.T) {
	w := newWorld(t)
	w.Enforce(githubtest.Rules{NoNewLabels: true})
	add := func(c *Client) error { return c.Writer().AddLabels(t.Context(), 1, []string{"new"}) }
	fails(t, add(w.workflow()), forge.ErrForbidden, "grant `issues: write`")
	fails(t, add(w.asApp(w.App("poor", nil))), forge.ErrForbidden, "give the App `issues: write`")
	succeeds(t, add(w.asApp(w.App("rich", githubtest.Grants{"contents": "read", "pull_requests": "write", "checks": "write", "issues": "write"}))))
	equal(t, w.pr.Labels(), []string{"new"})
}

func TestRepliesAreOneWholeThread(t *testing.T) {
	w := newWorld(t)
	w.pr.CommentOnLine(w.stranger, "a.txt", 5, "why?")
	w.pr.CommentOnLine(w.stranger, "a.txt", 5, "other")
	c, first, other := w.workflow(), w.pr.InlineComments()[0], w.pr.InlineComments()[1]
	for range pageSize {
		w.pr.Reply(w.maintainer, other, "noise")
	}
	succeeds(t, c.Writer().Reply(t.Context(), 1, forge.CommentID(first.ID), someText))
	equal(t, must(c.Replies(t.Context(), 1, forge.CommentID(first.ID))), []forge.Post{
		{Author: forge.User{Login: "stranger", Person: true, Association: "NONE"}, Body: "why?"},
		{Author: forge.User{Login: workflowBot, Association: "NONE"}, Body: someText.String()},
	})
	w.Fail(githubtest.Fault{Nth: 1, AfterEffect: true})
	fails(t, c.Writer().Reply(t.Context(), 1, forge.CommentID(first.ID), someText), nil, "502")
	equal(t, len(w.pr.Replies(first.ID)), 2)
	w.Fail(githubtest.Fault{Nth: 2})
	posts, err := c.Replies(t.Context(), 1, forge.CommentID(first.ID))
	fails(t, err, nil, "502")
	equal(t, posts, nil)
}

func TestReactIsRepeatedHarmlessly(t *testing.T) {
	w := newWorld(t)
	w.pr.Comment(w.maintainer, "/review")
	w.pr.CommentOnLine(w.maintainer, "a.txt", 5, "/ask")
	writer := w.workflow().Writer()
	succeeds(t, writer.React(t.Context(), 1, forge.CommentID(w.pr.Comments()[0].ID), false))
	w.Fail(githubtest.Fault{Nth: 1, AfterEffect: true})
	fails(t, writer.React(t.Context(), 1, forge.CommentID(w.pr.InlineComments()[0].ID), true), nil, "502")
	w.spent(4)
	equal(t, fmt.Sprint(w.pr.Comments()[0].Reactions, w.pr.InlineComments()[0].Reactions), "[eyes] [eyes]")
}

func TestAnEventSaysWhereACommentSits(t *testing.T) {
	w := newWorld(t)
	old := w.pr.Head()
	is := func(event githubtest.Event, want forge.Place) {
		t.Helper()
		want.Path = "a.txt"
		equal(t, must(ParseEvent(event.Name, event.Payload)).On, want)
	}
	span := w.pr.CommentOnDiff(w.stranger, githubtest.Comment{Path: "a.txt", Side: "LEFT", StartLine: 3, Line: 5})
	is(span, forge.Place{Commit: old, Removed: true, Line: 3, EndLine: 5})
	is(replaced(span, `"side":"LEFT"`, `"side":"RIGHT"`), forge.Place{Commit: old, Line: 5, EndLine: 5})
	is(replaced(span, `"line":5`, `"line":9`), forge.Place{Commit: old, Removed: true, Line: 3, EndLine: 9})
	is(w.pr.CommentOnDiff(w.stranger, githubtest.Comment{Path: "a.txt"}), forge.Place{Commit: old})

	first := w.pr.InlineComments()[0]
	w.pr.Push(w.stranger, nil)
	w.pr.Outdate(first)
	is(w.pr.Reply(w.maintainer, first, "/ask"), forge.Place{Commit: old, Removed: true, Line: 3, EndLine: 5})

	fails(t, errOf(ParseEvent(span.Name, replaced(span, `"path"`, `"was"`).Payload)), nil, "which file")
	fails(t, errOf(ParseEvent(span.Name, replaced(span, old, "main").Payload)), nil, "commit id")
}
