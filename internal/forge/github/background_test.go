package github

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
)

func TestAMovedIssueIsNotFollowed(t *testing.T) {
	client := stub(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/repositories/9/issues/4" {
			http.Redirect(w, r, "/repositories/9/issues/4", http.StatusMovedPermanently)
			return
		}
		fmt.Fprintf(w, `{"title": "private", "repository_url": "http://%s/repos/octo/inner"}`, r.Host)
	})
	fails(t, errOf(client.Issue(t.Context(), 1)), nil, forge.ErrNoIssue.Error())
}

func TestWhereALogMayLie(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a second redirect was followed") }))
	defer other.Close()
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/largest":
			_, _ = io.WriteString(w, strings.Repeat("x", maxLogBytes))
		case "/huge":
			_, _ = io.WriteString(w, strings.Repeat("x", maxLogBytes+1))
		case "/onward":
			http.Redirect(w, r, other.URL, http.StatusFound)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer store.Close()
	for location, words := range map[string]string{
		store.URL + "/huge": "over the limit of 16 MiB", store.URL + "/onward": "another scheme, host or port", store.URL + "/expired": "status 403",
		strings.Replace(store.URL, "//", "//user:word@", 1): "not plain https", "/relative": "not plain https", store.URL + "/largest": "",
	} {
		client := stub(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, location+"?sig=signed", http.StatusFound)
		})
		err := errOf(client.JobLog(t.Context(), 1))
		if words == "" {
			succeeds(t, err)
			continue
		}
		fails(t, err, nil, words)
		equal(t, strings.Contains(err.Error(), "signed"), false)
	}
}

func TestASecureAPIsLogIsNotReadInTheClear(t *testing.T) {
	equal(t, isLogAddress(must(url.Parse("http://store.test/log")), "https://api.test/"), false)
	equal(t, isLogAddress(must(url.Parse("https://store.test/log")), "https://api.test/"), true)
}

func TestAnAppReadsLogsAndIssuesIfItMay(t *testing.T) {
	w := newWorld(t)
	w.MakePrivate()
	w.AddJob(githubtest.Check{Commit: w.pr.Head(), Name: "test", Conclusion: "failure"}, "log")
	job, issue := forge.CheckID(w.Checks("")[0].ID), w.OpenIssue(w.maintainer, "A", "a")

	able := w.App("able", githubtest.Grants{"contents": "read", "pull_requests": "write", "checks": "write", "actions": "write", "issues": "write"})
	client := w.with(Options{AppID: able.ID, AppKey: able.Key})
	equal(t, must(client.JobLog(t.Context(), job)), "log")
	equal(t, must(client.Issue(t.Context(), issue.Number)).Title, "A")
	equal(t, strings.Count(w.Requests()[1].Body, `"read"`), 3)

	older := w.App("older", nil)
	client = w.with(Options{AppID: older.ID, AppKey: older.Key})
	fails(t, errOf(client.JobLog(t.Context(), job)), forge.ErrForbidden, "actions: read")
	fails(t, errOf(client.Issue(t.Context(), issue.Number)), forge.ErrForbidden, "issues: read")
	equal(t, w.warnings, nil)
}
