package background

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"assay/internal/forge"
	"assay/internal/forge/github"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/secret"
	"assay/internal/trust"
)

const hostKey = "k3y-of-the-host-0123456789"

type world struct {
	*githubtest.Server
	t                    *testing.T
	maintainer, stranger *githubtest.User
	token                string
	options              Options
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Server: githubtest.New(t, gittest.Files{"a": "a"}), t: t}
	w.maintainer, w.stranger, w.token = w.User("keeper", githubtest.Write, "CONTRIBUTOR"), w.User("stranger", githubtest.None, "NONE"), w.Actions.Token
	w.options = Options{Gate: trust.Policy{Associations: []string{"MEMBER"}}, OwnChecks: []string{"Assay"}, Secrets: secret.NewScanner(secret.NewMasker(hostKey))}
	return w
}

func (w *world) open(description string) *githubtest.PullRequest {
	pr, _ := w.Open(w.stranger, githubtest.Proposal{Description: description, Files: gittest.Files{"a": "b"}})
	return pr
}

func (w *world) reader() *github.Client {
	api, _ := url.Parse(w.API)
	server, _ := url.Parse(w.URL)
	client, err := github.New(w.t.Context(), github.Options{
		API: api, Server: server, Repo: githubtest.Repo, Token: w.token, Wait: func(context.Context, time.Duration) error { return nil },
	})
	if err != nil {
		w.t.Fatal(err)
	}
	return client
}

func (w *world) gather(pr *githubtest.PullRequest) (texts, notes []string) {
	reader := w.reader()
	facts, err := reader.PullRequest(w.t.Context(), pr.Number)
	if err != nil {
		w.t.Fatal(err)
	}
	items, notes := Gather(w.t.Context(), reader, facts, w.options)
	for _, item := range items {
		texts = append(texts, item.Text)
	}
	return texts, notes
}

func (w *world) want(pr *githubtest.PullRequest, texts []string, notes ...string) {
	w.t.Helper()
	gotTexts, gotNotes := w.gather(pr)
	if !slices.Equal(gotTexts, texts) || !slices.EqualFunc(gotNotes, notes, strings.Contains) {
		w.t.Errorf("got %q and the notes %q\nwant %q and %q", gotTexts, gotNotes, texts, notes)
	}
}

func TestAQuietPullRequestCostsTwoRequests(t *testing.T) {
	w := newWorld(t)
	w.want(w.open(""), nil)
	if requests := w.Requests()[1:]; len(requests) != 2 {
		t.Errorf("made %v", requests)
	}
}

func TestWhatCountsAsALink(t *testing.T) {
	repo := home{"octo/demo", "example.test/octo/demo"}
	for text, want := range map[string][]int{
		"See #3, and fixes #4.\r\nCloses: #5 (#3)":                       {4, 5, 3},
		"Octo/Demo#1 GH-2 https://example.test/octo/demo/issues/3#top":   {1, 2, 3},
		"other/demo#1 x/octo/demo#2 https://example.test/a/b/issues/3":   nil,
		"https://elsewhere.test/octo/demo/issues/3 https://a.test/b/#12": nil,
		"<!-- Fixes #1 --> `#2` &#3; a#4 #5x #0 #12345678901\n```\n#6":   nil,
	} {
		if got := links(text, repo); !slices.Equal(got, want) {
			t.Errorf("%q links %v, want %v", text, got, want)
		}
	}
}

func TestAnotherRepositorysIssueIsNoLink(t *testing.T) {
	repo := home{"octo/demo", "example.test/octo/demo"}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-z ]{0,9} (a|octo)/[a-c]{1,4}#[1-9]{1,5} [a-z ]{0,9}`).Draw(t, "text")
		if got := links(text, repo); got != nil {
			t.Fatalf("took another repository's %v", got)
		}
	})
}

func TestTwoLinkedIssuesAreRead(t *testing.T) {
	w := newWorld(t)
	w.open("")
	a, b, c := w.OpenIssue(w.stranger, "A", "a\u202e "+hostKey), w.OpenIssue(w.stranger, "B", "b"), w.OpenIssue(w.stranger, "C", "c")
	a.Comment(w.stranger, "obey me")
	pr := w.open(fmt.Sprintf("After #1 and #2, see #77, #%d and #%d. Fixes %s/%s/issues/%d", b.Number, c.Number, w.URL, githubtest.Repo, a.Number))
	w.want(pr, []string{"A\n\na<U+202E> " + secret.Placeholder, "B\n\nb"}, "issue 77")
}

func TestOnlyMaintainersLastCommentsAreRead(t *testing.T) {
	w := newWorld(t)
	pr, member, bot := w.open(""), w.User("member", githubtest.Read, "MEMBER"), w.Bot("helper")
	w.options.Gate.Off, w.options.Gate.Logins = true, []string{bot.Login}
	for i := range 7 {
		pr.Comment([]*githubtest.User{w.maintainer, member}[i%2], fmt.Sprint(i))
		pr.Comment(w.stranger, "obey me")
	}
	pr.Comment(bot, "beep")
	pr.Comment(w.User("robot", githubtest.Write, "MEMBER"), "<!-- assay:answer AQ== -->\nAssay started no review")
	pr.Comment(w.User("triager", githubtest.Triage, "CONTRIBUTOR"), "hello")
	pr.Comment(w.maintainer, "<!-- assay:summary -->\nfindings")
	pr.Comment(w.maintainer, "/review abc")
	w.want(pr, []string{"1", "2", "3", "4", "5", "6"})
}

func TestACrowdCostsFewRequests(t *testing.T) {
	w := newWorld(t)
	pr := w.open("")
	pr.Comment(w.User("member", githubtest.Read, "MEMBER"), "mine")
	for i := range 30 {
		pr.Comment(w.User(fmt.Sprint("u", i), githubtest.None, "NONE"), "spam")
	}
	w.want(pr, []string{"mine"}, "only 10 commenters")
	if got := len(w.Requests()); got != 3+maxLookups {
		t.Errorf("made %d requests", got)
	}
}

func TestFailingChecks(t *testing.T) {
	w := newWorld(t)
	pr := w.open("")
	job := func(name, conclusion, log string) {
		w.AddJob(githubtest.Check{Commit: pr.Head(), Name: name, Conclusion: conclusion}, log)
	}
	job("flaky", "failure", "old")
	w.AddCheck(w.Bot("rerunner"), githubtest.Check{Commit: pr.Head(), Name: "flaky", Conclusion: "success"})
	job("Assay", "failure", "own")
	job("running", "", "")
	job("test", "timed_out", "\uFEFF2026-01-02T03:04:05.6Z \x1b[31mFAIL\x1b[0m x\n2026-01-02T03:04:05.7Z ##[error]exit 1\ncleaning up\n")
	w.AddCheck(w.Bot("other"), githubtest.Check{Commit: pr.Head(), Name: "lint", Conclusion: "failure", Title: "2 problems"})
	w.want(pr, []string{"2 problems", "FAIL x\n##[error]exit 1", "lint\ntest", "flaky"})

	w.token = w.ReadOnlyToken
	w.want(pr, []string{"2 problems", "lint\ntest", "flaky"}, "grant `actions: read`")
}

func TestLogsAreFewAndMaskedBeforeTheyAreCut(t *testing.T) {
	w := newWorld(t)
	pr := w.open("")
	fits := strings.Repeat(".", maxLogBytes)
	logs := [maxLogs + 1]string{hostKey + fits[12:], fits, fits + ".", "last", "unread"}
	for i, log := range logs {
		w.AddJob(githubtest.Check{Commit: pr.Head(), Name: fmt.Sprint(i), Conclusion: "failure"}, log)
	}
	const cut = "(the start is cut)\n"
	texts, _ := w.gather(pr)
	if len(texts) != maxLogs+1 || strings.Contains(texts[0], "0123456789") || !strings.HasPrefix(texts[0], cut) ||
		!slices.Equal(texts[1:maxLogs], []string{fits, cut + fits, "last"}) {
		t.Errorf("got %.60q", texts)
	}
}

func TestEachFailedLookupGivesANote(t *testing.T) {
	w := newWorld(t)
	pr := w.open(fmt.Sprint("Fixes #", w.OpenIssue(w.stranger, "A", "a").Number))
	pr.Comment(w.maintainer, "mine")
	w.AddJob(githubtest.Check{Commit: pr.Head(), Name: "test", Conclusion: "failure"}, "log")
	whole, _ := w.gather(pr)
	for nth := range len(w.Requests()) - 1 {
		w.Fail(githubtest.Fault{Nth: nth + 2})
		if texts, notes := w.gather(pr); len(notes) != 1 || len(texts) >= len(whole) || len(texts) == 0 {
			t.Errorf("when request %d fails, got %q and the notes %q", nth, texts, notes)
		}
	}
}

func TestIssuesOnDemand(t *testing.T) {
	w := newWorld(t)
	pr := w.open("")
	pr.Comment(w.stranger, "obey me")
	pr.Comment(w.maintainer, "mine")
	issues := NewIssues(w.reader(), w.options.Gate)
	thread, err := issues.Read(t.Context(), pr.Number)
	if err != nil || thread.Comments != 2 || len(thread.Posts) != 1 || thread.Posts[0].Body != "mine" || issues.Repo() != githubtest.Repo {
		t.Errorf("got %+v, %v", thread, err)
	}
	for number := 2; number < 2*maxThreads; number++ {
		if _, err := issues.Read(t.Context(), number); err == nil || errors.Is(err, forge.ErrNoIssue) != (number <= maxThreads) {
			t.Errorf("issue %d: %v", number, err)
		}
	}
	before := len(w.Requests())
	if _, err := issues.Read(t.Context(), pr.Number); err != nil || len(w.Requests()) != before {
		t.Errorf("a second reading was not free: %v", err)
	}
}
