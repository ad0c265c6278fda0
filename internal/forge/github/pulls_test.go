package github

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
)

func TestPullRequest(t *testing.T) {
	w := newWorld(t)
	w.pr.Label(w.maintainer, "bug")
	want := forge.PullRequest{
		Number: 1, Title: "A change", Author: forge.User{Login: "stranger", Person: true, Association: "NONE"},
		Open: true, Labels: []string{"bug"}, Head: w.pr.Head(),
		Source: forge.Branch{Repo: "stranger/demo", Name: "fix/a&b#1"}, Target: "main", DefaultBranch: "main",
	}
	equal(t, must(w.as("").PullRequest(t.Context(), 1)), want)
	w.spent(1)

	w.pr.DeleteFork()
	want.Source.Repo = ""
	equal(t, must(w.workflow().PullRequest(t.Context(), 1)), want)

	w.MakePrivate()
	w.Git.Git("branch", "release")
	own, _ := w.Open(w.Bot("dependabot"), githubtest.Proposal{Title: "T", Description: "D", Draft: true, Target: "release"})
	own.Close(w.maintainer)
	equal(t, must(w.workflow().PullRequest(t.Context(), 2)), forge.PullRequest{
		Number: 2, Title: "T", Description: "D", Author: forge.User{Login: "dependabot[bot]", Association: "NONE"},
		Draft: true, Head: own.Head(), Source: forge.Branch{Repo: githubtest.Repo, Name: "change-2"}, SameRepo: true,
		Target: "release", DefaultBranch: "main", Private: true,
	})

	fails(t, errOf(w.as("").PullRequest(t.Context(), 1)), nil, "the token can see the repository")
	fails(t, errOf(w.as("ghp_revoked").PullRequest(t.Context(), 1)), nil, "expired or revoked")
	fails(t, errOf(w.as(w.WorkflowToken(nil)).PullRequest(t.Context(), 1)), forge.ErrForbidden, "`pull-requests: read`")
}

func TestAPullRequestNeedsItsFacts(t *testing.T) {
	const shape = `{"number":1,"head":{"sha":%q},"base":{"ref":"main","repo":{"default_branch":%q}}}`
	read := func(commit, branch string) (forge.PullRequest, error) {
		return stub(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, shape, commit, branch) }).PullRequest(t.Context(), 1)
	}
	fails(t, errOf(read("--upload-pack=x", "main")), nil, "not a full commit id")
	fails(t, errOf(read(someCommit, "")), nil, "default branch")
	equal(t, must(read(someCommit, "main")).SameRepo, false)
}

func TestOpenPullRequestsMatchTheWholeSource(t *testing.T) {
	w := newWorld(t)
	w.Open(w.stranger, githubtest.Proposal{Fork: true, ForkName: "other", Branch: w.pr.Branch})
	w.Open(w.maintainer, githubtest.Proposal{Branch: w.pr.Branch})
	closed, _ := w.Open(w.stranger, githubtest.Proposal{Fork: true, Branch: w.pr.Branch})
	closed.Close(w.stranger)

	found := must(w.workflow().OpenPullRequests(t.Context(), forge.Branch{Repo: w.pr.Source, Name: w.pr.Branch}))
	if len(found) != 1 || found[0].Number != 1 || found[0].Head != w.pr.Head() {
		t.Errorf("found %+v", found)
	}
	equal(t, w.Requests()[0].Query.Get("head"), "stranger:fix/a&b#1")
	fails(t, errOf(w.workflow().OpenPullRequests(t.Context(), forge.Branch{Name: "x"})), nil, "gone")
	w.spent(1)
}

func TestPermissionComesFromTheRoleAndNotTheAssociation(t *testing.T) {
	w := newWorld(t)
	client := w.workflow()
	for role, want := range map[githubtest.Role]forge.Permission{
		githubtest.None: forge.CannotWrite, githubtest.Read: forge.CannotWrite, githubtest.Triage: forge.CannotWrite,
		githubtest.Write: forge.CanWrite, githubtest.Maintain: forge.CanWrite, githubtest.Admin: forge.CanWrite,
	} {
		w.User("someone", role, "MEMBER")
		equal(t, must(client.Permission(t.Context(), "someone")), want)
	}
	for _, login := range []string{"nobody", "github-actions[bot]", "maintainer/permission?"} {
		equal(t, must(client.Permission(t.Context(), login)), forge.CannotWrite)
	}
	w.spent(9)
}

func TestAPermissionThatCannotBeLookedUpIsUnknown(t *testing.T) {
	w := newWorld(t)
	odd := stub(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"permission":"owner"}`) })
	reader := w.as(w.User("reader", githubtest.Read, "NONE").Token)
	fails(t, errOf(reader.Permission(t.Context(), "maintainer")), forge.ErrForbidden, "grant the token's account write permission")
	w.Fail(githubtest.Fault{Nth: 1})
	for _, client := range []*Client{w.workflow(), odd} {
		if permission, err := client.Permission(t.Context(), "maintainer"); permission != forge.UnknownPermission || err == nil {
			t.Errorf("got %v, %v", permission, err)
		}
	}
	fails(t, errOf(w.workflow().Permission(t.Context(), "")), nil, "cannot be named")
}

func TestHeadSinceIsTheForgesTimeOfTheLastMove(t *testing.T) {
	w := newWorld(t)
	client, first := w.workflow(), w.pr.Head()
	since := func() time.Time { return must(client.HeadSince(t.Context(), must(client.PullRequest(t.Context(), 1)))) }
	stale := must(client.PullRequest(t.Context(), 1))
	w.Open(w.stranger, githubtest.Proposal{Fork: true, Branch: "unrelated"})
	vouch := must(ParseEvent("issue_comment", w.pr.Comment(w.maintainer, "/review").Payload)).At
	if at := since(); !at.Before(vouch) || time.Since(at).Abs() > 5*time.Minute {
		t.Errorf("pushed at %v, vouched at %v", at, vouch)
	}
	w.spent(3)

	w.pr.Push(w.stranger, gittest.Files{"b.txt": "b\n"})
	fails(t, errOf(client.HeadSince(t.Context(), stale)), nil, "not to this commit")

	w.pr.PushWith(w.stranger, func(r *gittest.Repo) { r.Git("reset", "--hard", first) })
	if at := since(); w.pr.Head() != first || !at.After(vouch) {
		t.Errorf("forced back at %v, vouched at %v", at, vouch)
	}

	w.pr.DeleteFork()
	fails(t, errOf(client.HeadSince(t.Context(), must(client.PullRequest(t.Context(), 1)))), nil, "gone")
}

func TestHeadSinceNeedsADatedMoveOfThatBranch(t *testing.T) {
	for _, answer := range []string{
		`[]`, `[null]`,
		`[{"ref":"refs/heads/b","after":"` + someCommit + `"}]`,
		`[{"ref":"refs/heads/other","after":"` + someCommit + `","timestamp":"2020-01-01T00:00:00Z"}]`,
	} {
		client := stub(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
		pr := forge.PullRequest{Head: someCommit, Source: forge.Branch{Repo: "a/b", Name: "b"}}
		fails(t, errOf(client.HeadSince(t.Context(), pr)), nil, "not to this commit")
	}
}

func TestLabellingsSpanPages(t *testing.T) {
	w := newWorld(t)
	for range 60 {
		w.pr.Label(w.Actions, "noise")
	}
	w.pr.Label(w.maintainer, "assay:approved")
	all := must(w.workflow().Labellings(t.Context(), 1))
	w.spent(2)
	if len(all) != 61 || all[0].By.Person || !all[60].At.After(all[59].At) {
		t.Fatalf("got %+v", all)
	}
	equal(t, all[60], forge.Labelling{Label: "assay:approved", By: forge.User{Login: "maintainer", Person: true}, At: all[60].At})
}
