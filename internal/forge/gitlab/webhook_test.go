package gitlab

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
)

func TestProof(t *testing.T) {
	const body, key = "{}", "whsec_a2V5"
	mac := hmac.New(sha256.New, []byte("key"))
	mac.Write([]byte("id.1." + body))
	signature := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	for _, c := range []struct {
		name, token, signature, id, secret string
		want                               bool
	}{
		{"the token", "s", "", "id", "s", true},
		{"another token", "ss", "", "id", "s", false},
		{"the token, beside a signature by a key that is not known", "s", signature, "id", "s", true},
		{"no secret", "", signature, "id", "", false},
		{"an empty key", "", signature, "id", "whsec_", false},
		{"a signature", "", "v1,AAAA " + signature, "id", key, true},
		{"another delivery's signature", key, signature, "other", key, false},
		{"a signature of another version", "", "v2" + signature[2:], "id", key, false},
	} {
		holds := must(Proof(http.Header{"X-Gitlab-Token": {c.token}, "Webhook-Signature": {c.signature}, "Webhook-Id": {c.id}, "Webhook-Timestamp": {"1"}}))
		equal(t, c.name, holds([]byte(body), c.secret), c.want)
	}
	equal(t, "no proof is refused", errOf(Proof(http.Header{})) != nil, true)
}

func read(event gitlabtest.Event) forge.Event {
	return must(ReadWebhook(event.Header, event.Payload)).Event
}

func TestChanges(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	mr, opening := s.Open(s.dev, gitlabtest.Proposal{Branch: "forked", Fork: true, Draft: true})
	expect := func(event gitlabtest.Event, action forge.Action, label string) {
		t.Helper()
		got := read(event)
		want := forge.Event{Name: got.Name, Repo: gitlabtest.Repo}
		if action != "" {
			want.Kind, want.Number, want.Sender, want.Head = forge.Changed, mr.Number, forge.User{Login: "dev", Person: true}, mr.Head()
			want.Fork, want.Action, want.Label = true, action, label
			want.HeadLater = action == forge.Pushed || action == forge.Labelled
		}
		equal(t, got.Name, got, want)
	}
	expect(opening, forge.Opened, "")
	expect(mr.Push(s.dev, gittest.Files{"c.txt": "c\n"}), forge.Pushed, "")
	expect(mr.Ready(s.dev), forge.MadeReady, "")
	expect(mr.Label(s.dev, "one"), forge.Labelled, "one")
	expect(mr.Label(s.dev, "two"), forge.Labelled, "two")
	expect(mr.Unlabel(s.dev, "one"), "", "")
	expect(mr.Edit(s.dev, "New", ""), forge.Edited, "")
	expect(mr.Edit(s.dev, "", "New"), forge.Edited, "")
	expect(mr.Retarget(s.dev, "other"), forge.Retargeted, "")
	expect(mr.Close(s.dev), "", "")
	expect(mr.Reopen(s.dev), forge.Reopened, "")

	labelling := mr.Label(s.dev, "three")
	labelling.Payload = []byte(strings.Replace(string(labelling.Payload), `"action":"update"`, `"action":"update","oldrev":"abc"`, 1))
	expect(labelling, forge.Pushed, "")
}

func TestNotes(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	got := read(s.mr.Comment(s.dev, "/review"))
	id := last(s.mr.Notes()).ID
	equal(t, "it is dated", got.At.IsZero(), false)
	equal(t, "a note", got, forge.Event{
		Kind: forge.Commented, Name: "note.create", Repo: gitlabtest.Repo, Number: s.mr.Number, Sender: userOf("dev"), Body: "/review", At: got.At, Comment: forge.CommentID(id),
	})
	equal(t, "an edit", read(s.mr.EditNote(s.dev, id, "/review again")).Kind, forge.Irrelevant)
	equal(t, "an internal note", read(s.mr.CommentInternally(s.dev, "/ask why")).Kind, forge.Irrelevant)
	equal(t, "a bot is a person", read(s.mr.Comment(s.Bot, "/review")).Sender.Person, false)

	s.mr.CommentOn(s.dev, gitlabtest.Position{OldPath: "a.txt", NewPath: "a.txt", OldLine: 2}, "Why?")
	reply := read(s.mr.Reply(s.dev, last(s.mr.DiffNotes()), "/ask why"))
	equal(t, "its place", reply.On, forge.Place{Path: "a.txt", Commit: s.mr.Head(), Removed: true, Line: 2, EndLine: 2})
	equal(t, "its thread", len(must(s.bot.Replies(t.Context(), s.mr.Number, reply.ReplyTo))), 2)
	equal(t, "the thread's first note", must(s.bot.Locate(t.Context(), reply)).ReplyTo < reply.Comment, true)
}

//nolint:misspell // GitLab's spelling.
var (
	notePayloadText = `{"object_kind":"note","project":{"path_with_namespace":"g/p"},"user":{"username":"dev"},"merge_request":{"iid":1},
"object_attributes":{"id":2,"noteable_type":"MergeRequest","note":"hi","system":false,"created_at":"2026-01-02 03:04:05 UTC","type":"DiffNote",
"position":{"new_path":"a","head_sha":"` + strings.Repeat("a", 40) + `","new_line":9,"old_line":null,"line_range":{"start":{"new_line":4}}}}}`
	changePayloadText = `{"object_kind":"merge_request","project":{"path_with_namespace":"g/p"},"user":{"username":"dev"},
"object_attributes":{"iid":1,"action":"update","last_commit":{"id":"` + strings.Repeat("a", 40) + `"}},"changes":{"reviewers":{"previous":[],"current":[{"username":"bot"}]}}}`
)

func TestPayloadsOfOtherVersions(t *testing.T) {
	with := func(old, replacement string) forge.Webhook {
		return must(ReadWebhook(nil, []byte(strings.Replace(notePayloadText, old, replacement, 1))))
	}
	for _, spelling := range []string{"2026-01-02 03:04:05 UTC", "2026-01-02T03:04:05.000Z", "2026-01-02 05:04:05 +0200"} {
		equal(t, spelling, with("2026-01-02 03:04:05 UTC", spelling).Event.At, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC))
	}
	on := with("", "").Event.On
	equal(t, "a range", []int{on.Line, on.EndLine}, []int{4, 9})
	equal(t, "a system note", with("false", "true").Event.Kind, forge.Irrelevant)
	equal(t, "an issue's note", with(`"MergeRequest"`, `"Issue"`).Event.Kind, forge.Irrelevant)
	equal(t, "a reviewer", must(ReadWebhook(nil, []byte(changePayloadText))).Event.Action, forge.ReviewRequested)
	equal(t, "with no id, the body tells", []bool{with("", "").ID == with("hi", "hi").ID, with("", "").ID == with("hi", "ho").ID}, []bool{true, false})
	equal(t, "the id", must(ReadWebhook(http.Header{"Idempotency-Key": {"k"}, "X-Gitlab-Event-Uuid": {"u"}}, []byte(notePayloadText))).ID, "k")
}

func TestADamagedPayloadIsRefusedOrWhole(t *testing.T) {
	random, values := rand.New(rand.NewPCG(8, 4)), regexp.MustCompile(`:(?:"[^"]*"|\d+|\[[^\]]*\]|\{[^{}]*\})`)
	damage := []string{":null", ":-1", ":0", `:""`, `:"../x"`, ":[null]", ":{}", ":1e99"}
	for i := range 4000 {
		body := values.ReplaceAllStringFunc([]string{notePayloadText, changePayloadText}[i%2], func(value string) string {
			if random.IntN(8) > 0 {
				return value
			}
			return damage[random.IntN(len(damage))]
		})
		hook, err := ReadWebhook(nil, []byte(body))
		e := hook.Event
		if err != nil || e.Kind == forge.Irrelevant {
			continue
		}
		if e.Number <= 0 || e.Repo != "g/p" || e.Kind == forge.Changed && rest.CheckCommit(e.Head) != nil ||
			e.Kind == forge.Commented && (e.At.IsZero() || e.Comment <= 0) || e.On.Line < 0 || e.On.Line > e.On.EndLine {
			t.Fatalf("%s gave %+v", body, e)
		}
	}
}
