package gitlab

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func last[T any](items []T) T { return items[len(items)-1] }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// is takes nil for success.
func is(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got the error %v, want %v", what, err, want)
	}
}

func text(words string) safetext.Markdown { return safetext.Paragraph(safetext.Text(words)) }

func noWait(context.Context, time.Duration) error { return nil }

func optionsFor(s *gitlabtest.Server, token string) rest.Options {
	return rest.Options{URL: must(url.Parse(s.URL)), Repo: gitlabtest.Repo, Token: token, Wait: noWait}
}

// scene is a developer's merge request, and the bot's client.
type scene struct {
	*gitlabtest.Server
	dev *gitlabtest.User
	mr  *gitlabtest.MergeRequest
	bot *Client
}

func newScene(t *testing.T, proposal gitlabtest.Proposal) scene {
	t.Parallel()
	s := scene{Server: gitlabtest.New(t, gittest.Files{"a.txt": "one\ntwo\nthree\n", "b.txt": "b\n"})}
	s.dev = s.User("dev", gitlabtest.Developer)
	proposal.Files = gittest.Files{"a.txt": "zero\none\nthree\n"}
	s.mr, _ = s.Open(s.dev, proposal)
	s.bot = must(New(optionsFor(s.Server, s.Bot.Token)))
	return s
}

// canned is for answers that the fake cannot give. They are keyed by the path below the API, with
// "P" for the project. It refuses any other path, and fails the test on a write.
func canned(t *testing.T, answers map[string]string) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, known := answers[strings.Replace(strings.TrimPrefix(r.URL.Path, "/api/v4/"), "projects/g/p", "P", 1)]
		if r.Method != http.MethodGet {
			t.Errorf("got the write %s %s", r.Method, r.URL)
		}
		if !known {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return must(New(rest.Options{URL: must(url.Parse(server.URL)), Repo: "g/p", Token: "token", Wait: noWait}))
}
