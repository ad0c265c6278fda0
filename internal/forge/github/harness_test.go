package github

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

const marker = "MARK"

var (
	someCommit = strings.Repeat("a", 40)
	someText   = text("hello")
)

func text(words string) safetext.Markdown { return safetext.Paragraph(safetext.Text(words)) }

// numbered is forty lines, of which the given ones differ.
func numbered(changed ...int) string {
	lines := make([]string, 40)
	for i := range lines {
		lines[i] = strings.Repeat("x", i+1) + "\n"
	}
	for _, line := range changed {
		lines[line-1] = "changed\n"
	}
	return strings.Join(lines, "")
}

// told is what a client passed to its callbacks.
type told struct {
	secrets, warnings []string
	waits             []time.Duration
}

func (d *told) client(t *testing.T, api, server string, options Options) *Client {
	t.Helper()
	options.API, options.Server, options.Repo = must(url.Parse(api)), must(url.Parse(server)), githubtest.Repo
	options.Secret = func(secrets ...string) { d.secrets = append(d.secrets, secrets...) }
	options.Warn = func(warning string) { d.warnings = append(d.warnings, warning) }
	options.Wait = func(_ context.Context, pause time.Duration) error {
		d.waits = append(d.waits, pause)
		return nil
	}
	client, err := New(t.Context(), options)
	succeeds(t, err)
	return client
}

// world is a repository with a stranger's pull request from a fork. Its hunks show
// lines 2 to 8 and 27 to 33 of a.txt.
type world struct {
	*githubtest.Server
	told
	t                    *testing.T
	maintainer, stranger *githubtest.User
	pr                   *githubtest.PullRequest
	opened               githubtest.Event
	counted              int
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Server: githubtest.New(t, gittest.Files{"a.txt": numbered()}), t: t}
	w.maintainer, w.stranger = w.User("maintainer", githubtest.Maintain, "CONTRIBUTOR"), w.User("stranger", githubtest.None, "NONE")
	w.pr, w.opened = w.Open(w.stranger, githubtest.Proposal{Fork: true, Branch: "fix/a&b#1", Files: gittest.Files{"a.txt": numbered(5, 30)}})
	return w
}

func (w *world) with(options Options) *Client { return w.client(w.t, w.API, w.URL, options) }
func (w *world) as(token string) *Client      { return w.with(Options{Token: token}) }
func (w *world) workflow() *Client            { return w.as(w.Actions.Token) }
func (w *world) check() forge.Check           { return forge.Check{Commit: w.pr.Head(), Name: "Assay review"} }

func (w *world) asApp(app *githubtest.App) *Client {
	return w.with(Options{AppID: app.ID, AppKey: app.Key})
}

// toldOfEveryToken checks that each credential that was sent can be masked.
func (w *world) toldOfEveryToken() {
	w.t.Helper()
	for _, request := range w.Requests() {
		if !slices.Contains(w.secrets, request.Token) {
			w.t.Errorf("the token of %s was kept quiet", request)
		}
	}
}

// spent checks how many requests were made since it was last called.
func (w *world) spent(want int) {
	w.t.Helper()
	requests := w.Requests()[w.counted:]
	if w.counted += len(requests); len(requests) != want {
		w.t.Errorf("made %d requests, want %d: %v", len(requests), want, requests)
	}
}

// stub is a client of a server that misbehaves in ways that the fake does not.
func stub(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return new(told).client(t, server.URL, server.URL, Options{Token: "ghs_stub"})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// fails checks an error's words, and that of the errors which callers tell apart it is only kind.
func fails(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
	for _, sentinel := range []error{forge.ErrForbidden, forge.ErrRejected, forge.ErrAnonymous} {
		if errors.Is(err, sentinel) != errors.Is(kind, sentinel) {
			t.Errorf("got the error %v, want the kind %v", err, kind)
		}
	}
}

func bodies(comments []forge.Comment, err error) (all []string) {
	for _, comment := range must(comments, err) {
		all = append(all, comment.Body)
	}
	return all
}
