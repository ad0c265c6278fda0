package github

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
)

// fetches gives the default branch's tip as git sees it, or nothing.
func (w *world) fetches(remote forge.Remote) string {
	git := w.Git.Command("-c", "http.extraHeader=Authorization: "+remote.Authorization, "ls-remote", remote.URL.String(), "main")
	git.Env = append(git.Env, "GIT_ALLOW_PROTOCOL=http")
	output, _ := git.Output() // A refusal prints nothing.
	return fmt.Sprintf("%.40s", output)
}

func isUnseen(_ forge.Repository, err error) bool { return errors.Is(err, forge.ErrNoRepository) }

func TestRepositoryTellsUnseenFromFailed(t *testing.T) {
	w := newWorld(t)
	docs := w.Neighbour("octo/docs", githubtest.Public, gittest.Files{"d": ""})
	w.Neighbour("octo/inner", githubtest.Internal, nil)
	w.Neighbour("octo/vault", githubtest.Private, nil).Grant(githubtest.Read, w.maintainer)
	for name, want := range map[string]forge.Visibility{githubtest.Repo: forge.Public, "octo/inner": forge.Internal, "OCTO/Vault": forge.Private} {
		equal(t, must(w.as(w.maintainer.Token).Repository(t.Context(), name)).Visibility, want)
	}
	c := w.workflow()
	for _, name := range []string{"octo/vault", "octo/inner", "octo/none"} {
		equal(t, isUnseen(c.Repository(t.Context(), name)), true)
	}
	docs.Rename("other/manual")
	found := must(c.Repository(t.Context(), "octo/docs"))
	equal(t, found.Name+" "+found.DefaultBranch, "other/manual main")
	equal(t, w.fetches(found.Remote), docs.Git.Git("rev-parse", "main"))

	fails(t, errOf(c.Repository(t.Context(), "octo/../user")), nil, "owner/name")
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusBadGateway} {
		w.Fail(githubtest.Fault{Nth: 1, Status: status})
		_, err := c.Repository(t.Context(), "octo/docs")
		equal(t, err != nil && !errors.Is(err, forge.ErrNoRepository), true)
	}
}

func TestAnAppReadsANeighbourWithATokenForThatAlone(t *testing.T) {
	w := newWorld(t)
	w.MakePrivate()
	app, vault := w.App("assay", nil), w.Neighbour("octo/vault", githubtest.Private, gittest.Files{"v": ""})
	vault.Install(app)
	c := w.asApp(app)
	found := must(c.Repository(t.Context(), "octo/vault"))
	must(c.CanRead(t.Context(), "octo/vault", "stranger"))
	equal(t, must(c.Repository(t.Context(), githubtest.Repo)).Remote, c.Remote())
	w.Neighbour("other/vault", githubtest.Private, nil).Install(app)
	equal(t, isUnseen(c.Repository(t.Context(), "other/vault")), true)
	equal(t, w.minted()[1:], []string{`{"repositories":["vault"],"permissions":{"contents":"read"}}`})
	w.toldOfEveryToken()

	equal(t, w.fetches(found.Remote), vault.Git.Git("rev-parse", "main"))
	equal(t, w.fetches(forge.Remote{URL: found.Remote.URL, Authorization: c.Remote().Authorization}), "")
	equal(t, w.fetches(forge.Remote{URL: c.Remote().URL, Authorization: found.Remote.Authorization}), "")

	w.Neighbour("octo/docs", githubtest.Public, nil)
	equal(t, must(c.Repository(t.Context(), "octo/docs")).Visibility, forge.Public)
	equal(t, isUnseen(c.Repository(t.Context(), "octo/none")), true)
	w.Fail(githubtest.Fault{Nth: 1})
	fails(t, errOf(c.Repository(t.Context(), "octo/later")), nil, "502")
}

func TestCanReadIsTrueOnlyWhenKnown(t *testing.T) {
	w := newWorld(t)
	reader := w.User("reader", githubtest.None, "NONE")
	w.Neighbour("octo/docs", githubtest.Public, nil)
	vault := w.Neighbour("octo/vault", githubtest.Private, nil)
	vault.Grant(githubtest.Write, w.maintainer)
	vault.Grant(githubtest.Read, reader)
	for login, want := range map[string]bool{"maintainer": true, "reader": true, "stranger": false, "nobody": false} {
		equal(t, must(w.as(w.maintainer.Token).CanRead(t.Context(), "octo/vault", login)), want)
	}
	equal(t, must(w.workflow().CanRead(t.Context(), "octo/docs", "stranger")), true)
	for _, token := range []string{reader.Token, w.Actions.Token} {
		can, err := w.as(token).CanRead(t.Context(), "octo/vault", "reader")
		equal(t, !can && err != nil, true)
	}
}

func TestReadersAreWholeOrAnError(t *testing.T) {
	w := newWorld(t)
	readers := func(c *Client) ([]string, error) { return c.Readers(t.Context(), githubtest.Repo) }
	fails(t, errOf(readers(w.workflow())), nil, "not private")
	w.MakePrivate()
	want := []string{"maintainer"}
	for i := range pageSize {
		want = append(want, w.User(fmt.Sprintf("member%03d", i), githubtest.Read, "MEMBER").Login)
	}
	app, poor := w.App("assay", nil), w.App("poor", githubtest.Grants{"contents": "read", "pull_requests": "write", "checks": "write"})
	for _, c := range []*Client{w.as(w.maintainer.Token), w.asApp(app), w.with(Options{AppToken: app.Token})} {
		equal(t, must(readers(c)), want)
	}
	for _, c := range []*Client{w.workflow(), w.asApp(poor)} {
		fails(t, errOf(readers(c)), forge.ErrForbidden, "organisation's members")
	}

	w.Neighbour("maintainer/notes", githubtest.Private, nil).Grant(githubtest.Admin, w.maintainer)
	equal(t, must(w.as(w.maintainer.Token).Readers(t.Context(), "maintainer/notes")), want[:1])

	const secondPage = 4
	w.Fail(githubtest.Fault{Nth: secondPage})
	logins, err := readers(w.as(w.maintainer.Token))
	fails(t, err, nil, "502")
	equal(t, logins, nil)
}
