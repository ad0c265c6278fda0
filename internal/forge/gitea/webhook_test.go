package gitea_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/gitea"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
)

const secret = "a webhook's secret"

type delivery struct {
	header http.Header
	body   []byte
}

// listen gives the next delivery of an event and action, such as "issue_comment.created".
func (s *site) listen(contentType string) func(name string) delivery {
	deliveries := make(chan delivery, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		deliveries <- delivery{r.Header, body}
	}))
	s.t.Cleanup(hook.Close)
	s.repo.HookAs(contentType, hook.URL, secret)
	return func(name string) delivery {
		s.t.Helper()
		for {
			select {
			case d := <-deliveries:
				if must(gitea.ReadWebhook(d.header, d.body))(s.t).Event.Name == name {
					return d
				}
			case <-time.After(time.Minute):
				s.t.Fatal("no delivery of ", name)
			}
		}
	}
}

func (d delivery) proven(secret string) bool {
	holds, err := gitea.Proof(d.header)
	return err == nil && holds(d.body, secret)
}

// renamed keeps only the headers with one prefix, under another.
func (d delivery) renamed(from, to string) delivery {
	header := http.Header{}
	for name := range d.header {
		if suffix, found := strings.CutPrefix(name, from); found {
			header.Set(to+suffix, d.header.Get(name))
		}
	}
	return delivery{header, d.body}
}

func TestRealWebhooks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	next, nextForm := s.listen("json"), s.listen("form")
	pr := s.propose()
	head := s.read(pr.Number).Head
	var seen []delivery
	expect := func(name string, member bool, want forge.Event) delivery {
		t.Helper()
		d := next(name)
		seen = append(seen, d)
		got := must(gitea.ReadWebhook(d.header, d.body))(t)
		if want.Kind == forge.Commented && time.Since(got.Event.At) < time.Hour {
			want.At = got.Event.At
		}
		want.Name, want.Repo = name, s.repo.Name
		equal(t, name, got, forge.Webhook{ID: d.header.Get("X-Gitea-Delivery"), Event: want, Member: member})
		equal(t, name+" is proven", d.proven(secret), true)
		return d
	}
	changed := func(by *giteatest.User, action forge.Action) forge.Event {
		return forge.Event{Kind: forge.Changed, Number: pr.Number, Sender: forge.User{Login: by.Login, Person: true}, Head: head, Action: action}
	}
	commented := func(by *giteatest.User, id int64, body string) forge.Event {
		return forge.Event{Kind: forge.Commented, Number: pr.Number, Sender: forge.User{Login: by.Login, Person: true}, Comment: forge.CommentID(id), Body: body}
	}

	opened := expect("pull_request.opened", true, changed(s.owner, forge.Opened))
	head = s.clone.Commit("More", gittest.Files{"b.txt": "b\n"})
	s.git("push", s.repo.Remote(s.bot), "topic")
	expect("pull_request.synchronized", true, changed(s.bot, forge.Pushed))

	s.owner.Label(pr, "approved")
	expect("pull_request.label_updated", true, changed(s.owner, forge.Labelled))
	s.bot.Unlabel(pr, "approved")
	expect("pull_request.label_updated", false, forge.Event{})

	for _, edit := range []struct {
		fields giteatest.Fields
		action forge.Action
	}{
		{giteatest.Fields{"title": "wip: A change"}, forge.Edited}, {giteatest.Fields{"title": "A change"}, forge.MadeReady},
		{giteatest.Fields{"body": "New"}, forge.Edited}, {giteatest.Fields{"base": "release"}, forge.Retargeted},
	} {
		s.bot.Edit(pr, edit.fields)
		expect("pull_request.edited", false, changed(s.bot, edit.action))
	}
	s.owner.Edit(pr, giteatest.Fields{"state": "closed"})
	expect("pull_request.closed", false, forge.Event{})
	s.owner.Edit(pr, giteatest.Fields{"state": "open"})
	expect("pull_request.reopened", false, changed(s.owner, forge.Reopened))

	const command = "/ask is 1+1 = 2 & 100%; é?"
	id := s.stranger.Comment(pr, command)
	comment := expect("issue_comment.created", false, commented(s.stranger, id, command))
	s.owner.Do("PATCH", fmt.Sprint(s.repo.API(), "/issues/comments/", id), giteatest.Fields{"body": "/review"}, nil)
	expect("issue_comment.edited", false, forge.Event{})
	id = s.owner.CommentOnLine(pr, "a.txt", 2, "/ask why")
	expect("pull_request_comment.reviewed", false, forge.Event{})
	s.owner.Reply(pr, id, "/review")
	expect("issue_comment.created", true, commented(s.owner, pr.InlineComments()[1].ID, "/review"))
	s.owner.Do("POST", s.repo.API()+"/issues", giteatest.Fields{"title": "No pull request"}, nil)
	s.owner.Comment(&giteatest.PullRequest{Repo: s.repo, Number: pr.Number + 1}, "/review")
	expect("issue_comment.created", false, forge.Event{})

	s.git("push", s.repo.Remote(s.stranger), "HEAD:refs/for/main/agit")
	pr.Number += 2
	outside := changed(s.stranger, forge.Opened)
	outside.Fork = true
	expect("pull_request.opened", false, outside)
	outside = commented(s.owner, s.owner.Comment(pr, "/review"), "/review")
	outside.Fork = true
	forkComment := expect("issue_comment.created", true, outside)

	t.Run("a form", func(t *testing.T) {
		form := nextForm("issue_comment.created")
		equal(t, "the comment", must(gitea.ReadWebhook(form.header, form.body))(t).Event.Body, command)
		equal(t, "proven", form.proven(secret), true)
		form.body = append(form.body, "&payload=%7B%7D"...)
		equal(t, "proven with a second field", form.proven(secret), false)
	})
	t.Run("headers", func(t *testing.T) {
		forgejo := comment.renamed("X-Gitea-", "X-Forgejo-")
		equal(t, "Forgejo's", must(gitea.ReadWebhook(forgejo.header, forgejo.body))(t), must(gitea.ReadWebhook(comment.header, comment.body))(t))
		equal(t, "Forgejo's proof", forgejo.proven(secret), true)
		equal(t, "another secret", comment.proven("another") || comment.proven(""), false)
		equal(t, "GitHub's proof", comment.renamed("X-Hub-", "X-Hub-").proven(secret), false)
		fails(t, errOf(gitea.ReadWebhook(comment.renamed("X-Github-", "X-Github-").header, comment.body)), nil, "X-Gitea-Event")
	})
	t.Run("which jobs have secrets", func(t *testing.T) {
		privileged := func(name string, d delivery) bool { return must(gitea.ParseEvent(name, d.body))(t).Privileged }
		equal(t, "privileged", []bool{
			privileged("pull_request", opened), privileged("pull_request_target", opened), privileged("issue_comment", comment), privileged("issue_comment", forkComment),
		}, []bool{false, true, true, false})
	})
	t.Run("damaged payloads", func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			d := seen[random.IntN(len(seen))]
			var payload map[string]any
			equal(t, "decoding", json.Unmarshal(d.body, &payload), nil)
			damage(random, payload)
			d.body = must(json.Marshal(payload))(t)
			got, err := gitea.ReadWebhook(d.header, d.body)
			event := got.Event
			if d.proven(secret) || err != nil && got != (forge.Webhook{}) || event.Label != "" || event.Privileged ||
				event.Kind != forge.Irrelevant && (event.Number <= 0 || event.Repo != s.repo.Name) ||
				event.Kind == forge.Changed && rest.CheckCommit(event.Head) != nil || event.Kind == forge.Commented && event.At.IsZero() {
				t.Fatalf("got %+v, %v from %s", got, err, d.body)
			}
		}
	})
}

// damage spoils a few fields at any depth.
func damage(random *rand.Rand, object map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		inner, isObject := object[key].(map[string]any)
		switch roll := random.IntN(400); {
		case roll < 30:
			object[key] = nil
		case roll == 30:
			object[key] = []any{-1, "../x", true, []any{nil}}[random.IntN(4)]
		case isObject:
			damage(random, inner)
		}
	}
}

func TestADispatchNamesOnePullRequest(t *testing.T) {
	dispatch := func(inputs string) (forge.Event, error) {
		return gitea.ParseEvent("workflow_dispatch", []byte("\uFEFF"+`{"repository":{"full_name":"o/r"},"sender":{"id":-2,"login":"gitea-actions"},"inputs":`+inputs+`}`))
	}
	equal(t, "the event", must(dispatch(`{"pr":" #7","pr_number":7,"sha":"ABCDEF1"}`))(t), forge.Event{
		Kind: forge.Dispatched, Name: "workflow_dispatch", Repo: "o/r", Number: 7, Head: "abcdef1", Sender: forge.User{Login: "gitea-actions"}, Privileged: true,
	})
	equal(t, "no number", must(dispatch(`null`))(t).Number, 0)
	for _, inputs := range []string{`{"pr":7,"pr_number":8}`, `{"pr_number":"-1"}`, `{"sha":"main"}`} {
		fails(t, errOf(dispatch(inputs)), nil, "the input")
	}
}

func TestParsePath(t *testing.T) {
	for path, want := range map[string]string{
		"/o/r.js/pulls/7": "o/r.js 7 true", "/o/r/pulls/7/files": "o/r 7 true", "/o/r/pulls/7.diff": "o/r 7 true",
		"/o/r/pull/7": " 0 false", "/o/../pulls/7": " 0 false", "/o/r%2Fx/pulls/7": " 0 false", "/sub/o/r/pulls/7": " 0 false",
		"/o/r/pulls/0": " 0 false", "/o/r/pulls/99999999999": " 0 false",
	} {
		repo, number, ok := gitea.ParsePath(path)
		equal(t, path, fmt.Sprintf("%s %d %v", repo, number, ok), want)
	}
}
