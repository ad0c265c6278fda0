package github

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
)

func TestOwnCommentsGoByAuthorAndMarker(t *testing.T) {
	w := newWorld(t)
	app := w.App("assay", nil)
	for _, by := range []*githubtest.User{w.stranger, w.Actions, app.User, w.maintainer, w.Bot("other"), w.User("github-actions", githubtest.Admin, "OWNER")} {
		w.pr.Comment(by, "> "+marker+" quoted")
		w.pr.Comment(by, marker+by.Login)
		w.pr.CommentOnLine(by, "a.txt", 5, marker+" inline "+by.Login)
	}
	for _, c := range []struct {
		options Options
		self    string
		lookups int
	}{
		{Options{Token: w.Actions.Token}, "github-actions[bot]", 1},
		{Options{Token: w.Alias(w.Actions.Token, "v1.")}, "github-actions[bot]", 2},
		{Options{Token: w.maintainer.Token}, "maintainer", 1},
		{Options{Token: app.Token}, "assay[bot]", 1},
		{Options{Token: w.Actions.Token, AppToken: app.Token, AppID: app.ID, AppKey: app.Key}, "assay[bot]", 1},
		{Options{Token: w.Actions.Token, AppID: app.ID, AppKey: app.Key}, "assay[bot]", 2},
	} {
		client := w.with(c.options)
		equal(t, bodies(client.OwnComments(t.Context(), 1, "another", marker)), []string{marker + c.self})
		equal(t, bodies(client.OwnInlineComments(t.Context(), 1, marker)), []string{marker + " inline " + c.self})
		equal(t, must(client.Self(t.Context())), forge.User{Login: c.self, Person: c.self == "maintainer"})
		w.spent(2 + c.lookups)
	}
	equal(t, bodies(w.as("").OwnComments(t.Context(), 1, marker)), nil)
	fails(t, errOf(w.as("").Self(t.Context())), forge.ErrAnonymous, "GITHUB_TOKEN")
	fails(t, errOf(w.workflow().OwnComments(t.Context(), 0, marker)), nil, "no pull request")
	fails(t, errOf(w.workflow().OwnInlineComments(t.Context(), 0, marker)), nil, "no pull request")
	w.spent(1)
}

func TestIdentityIsLookedUpOnlyWhenItMatters(t *testing.T) {
	w := newWorld(t)
	w.pr.Comment(w.Bot("other"), "unmarked")
	equal(t, bodies(w.as(w.maintainer.Token).OwnComments(t.Context(), 1, marker)), nil)
	w.spent(1)

	w.pr.Comment(w.stranger, marker)
	w.pr.Comment(w.Actions, marker+" ours")
	equal(t, bodies(w.workflow().OwnComments(t.Context(), 1, marker)), []string{marker + " ours"})
	w.spent(1)

	equal(t, bodies(w.with(Options{AppToken: w.App("assay", nil).Token}).OwnComments(t.Context(), 1, marker)), nil)
	w.spent(2)
}

func TestAFailedLookupIsNeverReadAsNoComment(t *testing.T) {
	w := newWorld(t)
	app := w.App("assay", nil)
	for _, self := range []*githubtest.User{app.User, w.maintainer} {
		w.pr.Comment(self, marker)
		client := w.as(self.Token)
		w.Fail(githubtest.Fault{Nth: 2})
		fails(t, errOf(client.OwnComments(t.Context(), 1, marker)), nil, "whose token")
		w.Heal()
		equal(t, bodies(client.OwnComments(t.Context(), 1, marker)), []string{marker})
	}

	w.Limit(githubtest.RateLimit{Requests: 100, Route: "GET /user"})
	fails(t, errOf(w.as(w.maintainer.Token).Self(t.Context())), nil, "rate limit")
}

func TestGraphQLBesideAnAPIWithNoPrefix(t *testing.T) {
	answer := `{"errors":[{"type":"RATE_LIMITED"}]}`
	client := stub(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.URL.Path, "/graphql")
		fmt.Fprint(w, answer)
	})
	client.readyMade = true
	fails(t, errOf(client.Self(t.Context())), nil, "named no account")
	answer = `{"data":{"viewer":{"login":"assay"}}}`
	equal(t, must(client.Self(t.Context())).Login, "assay[bot]")
}

func TestOwnCommentsSince(t *testing.T) {
	w := newWorld(t)
	other, _ := w.Open(w.stranger, githubtest.Proposal{})
	w.pr.Comment(w.Actions, marker+" to be edited")
	w.pr.Comment(w.Actions, marker+" old")
	other.Comment(w.Actions, marker+" new")
	edited, recent := w.pr.Comments()[0], other.Comments()[0]
	w.pr.EditComment(w.maintainer, edited.ID, marker+" edited")

	since := recent.Created.In(time.FixedZone("", 5*3600))
	equal(t, must(w.workflow().OwnCommentsSince(t.Context(), since, marker)), []forge.Comment{
		{ID: forge.CommentID(edited.ID), Number: 1, Body: marker + " edited"},
		{ID: forge.CommentID(recent.ID), Number: 2, Body: marker + " new"},
	})
	w.spent(1)

	for range 998 {
		other.Comment(w.stranger, "flood")
	}
	equal(t, len(must(w.workflow().OwnCommentsSince(t.Context(), since, marker))), 2)
	w.spent(10)
	other.Comment(w.stranger, "one more")
	fails(t, errOf(w.workflow().OwnCommentsSince(t.Context(), since, marker)), nil, "1000 entries")
	w.spent(10)
}
