package github

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/url"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
)

func TestNewRefusesBadOptions(t *testing.T) {
	good := must(url.Parse("http://127.0.0.1:1"))
	for _, repo := range []string{"", "demo", "a/b/c", "a/..", "../b", "a/b?x", "a/b\n", "-a/b", "a/%2e"} {
		fails(t, errOf(New(t.Context(), Options{API: good, Server: good, Repo: repo})), nil, "owner/name")
	}
	for _, bad := range []*url.URL{nil, {Scheme: "file", Host: "127.0.0.1"}, {Scheme: "http"}, must(url.Parse("http://u:p@127.0.0.1:1"))} {
		fails(t, errOf(New(t.Context(), Options{API: bad, Server: good, Repo: "a/b"})), nil, "API address")
		fails(t, errOf(New(t.Context(), Options{API: good, Server: bad, Repo: "a/b"})), nil, "server address")
	}
	fails(t, errOf(New(t.Context(), Options{API: good, Server: good, Repo: "a/b", Token: "a\nb"})), nil, "copy it again")
}

func TestRemoteReachesAForksHeadOverGit(t *testing.T) {
	w := newWorld(t)
	local := gittest.New(t)
	fetch := func(remote forge.Remote, what string) error {
		cmd := local.Command("-c", "http.extraHeader=Authorization: "+remote.Authorization, "fetch", "--filter=blob:none", remote.URL.String(), what)
		cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=http")
		return cmd.Run()
	}
	equal(t, w.as("").Remote(), forge.Remote{URL: must(url.Parse(w.URL + "/octo/demo.git"))})
	w.MakePrivate()
	remote := w.client(t, w.API+"/", w.URL+"/", Options{Token: " " + w.Actions.Token + "\n"}).Remote()
	equal(t, remote.URL.String(), w.URL+"/octo/demo.git")
	equal(t, w.secrets, []string{w.Actions.Token, strings.TrimPrefix(remote.Authorization, "Basic ")})

	succeeds(t, fetch(remote, "refs/pull/1/head"))
	equal(t, local.Git("rev-parse", "FETCH_HEAD"), w.pr.Head())
	equal(t, strings.Count(local.Git("rev-list", "--objects", "--missing=print", "FETCH_HEAD"), "?"), 2)
	fails(t, fetch(remote, w.pr.Branch), nil, "exit status")
	for _, token := range []string{"", "ghp_revoked", w.stranger.Token} {
		fails(t, fetch(w.as(token).Remote(), "main"), nil, "exit status")
	}
	w.spent(0)
}

func TestAMintedTokenIsNarrow(t *testing.T) {
	w := newWorld(t)
	app := w.App("assay", nil)
	client := w.with(Options{Token: w.Actions.Token, AppID: app.ID, AppKey: app.Key})
	equal(t, must(client.Self(t.Context())), forge.User{Login: "assay[bot]"})
	w.spent(2)
	equal(t, w.Requests()[1].Body, `{"repositories":["demo"],"permissions":{"checks":"write","contents":"read","pull_requests":"write"}}`+"\n")
	must(client.Writer().CreateComment(t.Context(), 1, someText))
	equal(t, w.pr.Comments()[0].Author, "assay[bot]")

	reader := w.with(Options{AppID: app.ClientID, AppKey: app.Key, ReadOnly: true})
	fails(t, errOf(reader.Writer().CreateComment(t.Context(), 1, someText)), forge.ErrForbidden, "pull-requests")
	fails(t, errOf(reader.Writer().StartCheck(t.Context(), w.check())), forge.ErrForbidden, "checks")
	equal(t, w.warnings, nil)
	for _, request := range w.Requests() {
		if !slices.Contains(w.secrets, request.Token) {
			t.Errorf("the credential of %s was not masked", request)
		}
	}
}

func TestAKeyAsPeoplePasteIt(t *testing.T) {
	w := newWorld(t)
	app := w.App("assay", nil)
	pkcs8 := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(must(parseKey(app.Key))))})
	keys := []string{"\uFEFF" + app.Key, `"` + app.Key + `"`, string(pkcs8)}
	for _, lineBreak := range []string{"\r\n", `\n`, `\r\n`, " ", "", "\n    "} {
		keys = append(keys, strings.ReplaceAll(app.Key, "\n", lineBreak))
	}
	for _, key := range keys {
		equal(t, must(w.with(Options{AppID: app.ID + "\n", AppKey: key}).Self(t.Context())).Login, "assay[bot]")
	}
}

func TestAnAppThatCannotBeUsedFallsBackWithAWarning(t *testing.T) {
	w := newWorld(t)
	app, weak, removed := w.App("assay", nil), w.App("weak", githubtest.Grants{"contents": "read"}), w.App("removed", nil)
	w.Uninstall(removed)
	otherKey := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 1024)))})
	for _, c := range []struct{ id, key, remedy string }{
		{app.ID, "", "set both"},
		{"", app.Key, "set both"},
		{app.ID, app.Key[:500], "whole .pem file"},
		{app.ID, string(otherKey), "belong together"},
		{"1", app.Key, "belong together"},
		{weak.ID, weak.Key, "pull requests write, checks write"},
		{removed.ID, removed.Key, "install the App on octo/demo"},
	} {
		w.warnings = nil
		id := must(w.with(Options{Token: w.Actions.Token, AppID: c.id, AppKey: c.key}).Writer().CreateComment(t.Context(), 1, someText))
		if len(w.warnings) != 1 || !strings.Contains(w.warnings[0], c.remedy) || strings.Contains(w.warnings[0], app.Key[40:60]) {
			t.Errorf("warned %q, want %q", w.warnings, c.remedy)
		}
		equal(t, len(w.pr.Comments(w.Actions)), 1)
		w.pr.DeleteComment(int64(id))
	}
}
