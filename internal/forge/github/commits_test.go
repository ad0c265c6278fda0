package github

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

// inHouse opens a pull request from the repository itself, and gives a commit that fits its head.
func (w *world) inHouse() (*githubtest.PullRequest, forge.Commit) {
	pr, _ := w.Open(w.maintainer, githubtest.Proposal{Branch: "fix/é#1%", Files: gittest.Files{"b.txt": "b\n"}})
	return pr, forge.Commit{
		Branch: pr.Branch, Parent: pr.Head(), Message: safetext.NewTitle("Mend it"), Files: []forge.File{{Path: "b.txt", Content: "c\n"}},
	}
}

// once runs deed ahead of the first request whose route ends so.
func (w *world) once(route string, deed func()) {
	w.Before(func(r githubtest.Request) {
		if strings.HasSuffix(r.Route, route) {
			w.Before(nil)
			deed()
		}
	})
}

// minted lists what each token was asked for.
func (w *world) minted() (bodies []string) {
	for _, request := range w.Requests() {
		if strings.HasSuffix(request.Route, "/access_tokens") {
			bodies = append(bodies, strings.TrimSpace(request.Body))
		}
	}
	return bodies
}

func TestCommitKeepsBytesModesAndOtherFiles(t *testing.T) {
	w := newWorld(t)
	pr, commit := w.inHouse()
	const odd = "\uFEFFa\r\n\xff\x00 no end"
	commit.Files = []forge.File{{Path: "b.txt", Content: odd, Executable: true}, {Path: "new dir/é.md", New: true}}
	fails(t, errOf(w.workflow().Writer().Commit(t.Context(), commit)), forge.ErrForbidden, writeContents)

	id := must(w.as(w.CodeToken).Writer().Commit(t.Context(), commit))
	equal(t, pr.Head(), id)
	equal(t, w.Files(pr.Branch), gittest.Files{"a.txt": numbered(), "b.txt": odd, "new dir/é.md": ""})
	equal(t, w.Git.Git("ls-tree", "-r", "--format=%(objectmode)", id), "100644\n100755\n100644")
	equal(t, w.Git.Git("log", "-1", "--format=%P %s", id), commit.Parent+" Mend it")
}

func TestCommitNeedsTheBranchWhereItWas(t *testing.T) {
	const beforeTheLook, afterTheLook = "/git/commits", "/git/refs/{ref}"
	push := func(w *world, pr *githubtest.PullRequest) { pr.Push(w.maintainer, gittest.Files{"c.txt": ""}) }
	reset := func(w *world, pr *githubtest.PullRequest) { pr.ForcePush(w.maintainer, w.Git.Git("rev-parse", "main")) }
	remove := func(w *world, pr *githubtest.PullRequest) { w.Git.Git("branch", "-D", pr.Branch) }
	for name, c := range map[string]struct {
		route string
		deed  func(*world, *githubtest.PullRequest)
	}{
		"pushed": {beforeTheLook, push}, "reset": {beforeTheLook, reset}, "deleted": {beforeTheLook, remove},
		"pushed late": {afterTheLook, push}, "deleted late": {afterTheLook, remove},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pr, commit := w.inHouse()
			w.once(c.route, func() { c.deed(w, pr) })
			_, err := w.as(w.CodeToken).Writer().Commit(t.Context(), commit)
			equal(t, errors.Is(err, forge.ErrMoved), true)
			equal(t, strings.Contains(w.Git.Git("log", "--all", "--format=%s"), "Mend it"), false)
		})
	}
}

func TestANewBranchMustNotExist(t *testing.T) {
	w := newWorld(t)
	_, commit := w.inHouse()
	writer := w.as(w.CodeToken).Writer()
	commit.NewBranch = true
	equal(t, errors.Is(errOf(writer.Commit(t.Context(), commit)), forge.ErrMoved), true)

	// The same approval, applied twice at once, makes the same commit.
	commit.Branch = "assay/1"
	w.once("/git/refs", func() { must(writer.Commit(t.Context(), commit)) })
	equal(t, errors.Is(errOf(writer.Commit(t.Context(), commit)), forge.ErrMoved), true)
	equal(t, w.Branches(), []string{"assay/1", "fix/é#1%", "main"})
}

func TestTheBranchIsMovedOnceWhateverIsLost(t *testing.T) {
	w := newWorld(t)
	pr, commit := w.inHouse()
	writer := w.as(w.CodeToken).Writer()
	const move = 6
	w.Fail(githubtest.Fault{Nth: move})
	fails(t, errOf(writer.Commit(t.Context(), commit)), nil, "502")
	w.spent(move + 1)
	w.Heal()
	w.Enforce(githubtest.Rules{Protected: pr.Branch})
	fails(t, errOf(writer.Commit(t.Context(), commit)), forge.ErrRejected, "through a pull request")
	equal(t, pr.Head(), commit.Parent)

	w.Enforce(githubtest.Rules{})
	w.Fail(githubtest.Fault{Nth: move, AfterEffect: true})
	equal(t, must(writer.Commit(t.Context(), commit)), pr.Head())
}

func TestCommitRefusesWhatWouldDoSomethingElse(t *testing.T) {
	good := forge.Commit{Branch: "b", Parent: someCommit, Message: safetext.NewTitle("m"), Files: []forge.File{{Path: "a"}}}
	answering := func(body string) forge.Writer {
		return stub(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }).Writer()
	}
	writer := answering("{}")
	for _, branch := range []string{"", "../tags/v1", "a//b", "a/.", "fork:main"} {
		commit := good
		commit.Branch = branch
		fails(t, errOf(writer.Commit(t.Context(), commit)), nil, "not a branch's name")
		fails(t, errOf(writer.OpenDraft(t.Context(), forge.Draft{Source: branch, Target: "main"})), nil, "not a branch's name")
	}
	fails(t, errOf(writer.Commit(t.Context(), forge.Commit{Branch: "b", Parent: "main"})), nil, "commit id")
	fails(t, errOf(writer.Commit(t.Context(), forge.Commit{Branch: "b", Parent: someCommit})), nil, "needs a file")
	fails(t, errOf(writer.Commit(t.Context(), good)), nil, "parent's tree")
	fails(t, errOf(answering(`{"tree":{"sha":"t"}}`).Commit(t.Context(), good)), nil, "file's id")
}

func TestAnAppMayWriteContentsOnlyForACommit(t *testing.T) {
	w := newWorld(t)
	pr, commit := w.inHouse()
	app := w.App("assay", nil)
	c := w.asApp(app)
	equal(t, len(w.minted()), 1)
	equal(t, must(c.Writer().Commit(t.Context(), commit)), pr.Head())
	equal(t, w.minted()[1:], []string{`{"repositories":["demo"],"permissions":{"contents":"write"}}`})
	w.toldOfEveryToken()
	equal(t, w.Requests()[len(w.Requests())-1].Token == c.token, false)

	commit.Parent = pr.Head()
	readOnly := w.with(Options{AppID: app.ID, AppKey: app.Key, ReadOnly: true})
	fails(t, errOf(readOnly.Writer().Commit(t.Context(), commit)), forge.ErrForbidden, writeContents)
	poor := w.asApp(w.App("poor", githubtest.Grants{"contents": "read", "pull_requests": "write", "checks": "write"}))
	fails(t, errOf(poor.Writer().Commit(t.Context(), commit)), forge.ErrForbidden, "give the App `contents: write`")
}

func TestOpenDraftOpensADraftOrNothing(t *testing.T) {
	w := newWorld(t)
	pr, commit := w.inHouse()
	commit.Branch, commit.NewBranch = "assay/1", true
	writer := w.as(w.CodeToken).Writer()
	id := must(writer.Commit(t.Context(), commit))
	draft := forge.Draft{Source: commit.Branch, Target: pr.Branch, Title: commit.Message, Body: someText}

	fails(t, errOf(w.as(w.ReadOnlyToken).Writer().OpenDraft(t.Context(), draft)), forge.ErrForbidden, writePulls)
	w.Enforce(githubtest.Rules{NoDrafts: true})
	fails(t, errOf(writer.OpenDraft(t.Context(), draft)), forge.ErrRejected, "cannot have drafts")
	w.Enforce(githubtest.Rules{NoPullsFromActions: true})
	fails(t, errOf(writer.OpenDraft(t.Context(), draft)), forge.ErrForbidden, "Allow GitHub Actions to create")
	equal(t, len(w.PullRequests(w.Actions)), 0)

	w.Enforce(githubtest.Rules{})
	equal(t, must(writer.OpenDraft(t.Context(), draft)), 3)
	opened := w.PullRequests(w.Actions)[0]
	equal(t, []string{opened.Head(), opened.Target(), opened.Title(), opened.Description()}, []string{id, pr.Branch, "Mend it", someText.String()})
	equal(t, opened.IsDraft(), true)
	fails(t, errOf(writer.OpenDraft(t.Context(), draft)), forge.ErrRejected, "already exists")
}

func TestWhatAServerOpensAsReadyIsClosed(t *testing.T) {
	var last string
	writer := stub(t, func(w http.ResponseWriter, r *http.Request) {
		last = fmt.Sprintf("%s %s %s", r.Method, r.URL.Path, must(io.ReadAll(r.Body)))
		_, _ = io.WriteString(w, `{"number":7}`)
	}).Writer()
	fails(t, errOf(writer.OpenDraft(t.Context(), forge.Draft{Source: "a", Target: "b"})), nil, "it was closed")
	equal(t, last, "PATCH /repos/octo/demo/pulls/7 {\"state\":\"closed\"}\n")
}
