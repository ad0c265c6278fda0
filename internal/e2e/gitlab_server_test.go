package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

func TestAStrangersForkOnGitLabNeedsAVouchForEachCommit(t *testing.T) {
	l := newLab(t, nil)
	s := l.serve("ASSAY_JOB_BACKOFF=1ms")
	l.modelFinds(risk("blocker"))
	mr, opened := l.Open(l.stranger, gitlabtest.Proposal{Files: smallChange, Fork: true})
	after := func(what string, event gitlabtest.Event, calls int, status string) {
		t.Helper()
		l.same("calls and the status after "+what, []any{s.work(event), l.status(mr)}, []any{calls, status})
	}
	// A fork's head can take a status only once it has a pipeline in the project.
	runTests := func() { mr.RunPipelineInParent(gitlabtest.Job{Name: "tests", State: "success"}) }
	push := func() gitlabtest.Event {
		defer runTests()
		return mr.Push(l.stranger, gittest.Files{"notes.txt": mr.Head() + "\n"})
	}

	forged, _ := s.do(opened.Request(t.Context(), s.Webhook, "not-the-secret"))
	l.same("the answer to a wrong secret", forged, http.StatusUnauthorized)
	after("the opening", opened, 0, "none")
	l.same("the answer to a retry", s.post(opened), http.StatusOK)
	l.says(l.summary(mr), "/review "+mr.Head())
	after("the stranger's command", mr.Comment(l.stranger, "/review"), 0, "none")
	after("a reporter's command", mr.Comment(l.reporter, "/review "+mr.Head()), 0, "none")
	after("a bot's command", mr.Comment(l.BotUser("helpful", gitlabtest.Maintainer), "/review "+mr.Head()), 0, "none")

	vouched := mr.Head()
	runTests()
	after("a vouch", mr.Comment(l.maintainer, "/review "+vouched), 1, "failed")
	l.says(l.summary(mr), "A blocker about return total / count")
	l.same("the threads", threadPlaces(mr), "[calc.py:0 calc.py:2]")

	early := mr.Comment(l.maintainer, "/review")
	after("a push", push(), 0, "canceled")
	l.same("whether it can merge", mr.Mergeable(), false)
	after("a vouch from before the push", early, 0, "canceled")
	after("a vouch for the old commit", mr.Comment(l.maintainer, "/review "+vouched), 0, "canceled")
	after("a vouch from after the push", mr.Comment(l.maintainer, "/review"), 1, "failed")

	after("a second push", push(), 0, "canceled")
	after("the label", mr.Label(l.maintainer, "assay:approved"), 1, "failed")
	after("a push under the label", push(), 0, "canceled")

	l.Fail(gitlabtest.Fault{Route: "GET /projects/{id}/members/all/{user}", Status: http.StatusForbidden})
	after("a vouch whose giver cannot be looked up", mr.Comment(l.maintainer, "/review "+mr.Head()), 0, "canceled")
	l.says(s.String(), "the Reporter role")
	l.Heal()

	late := mr.Comment(l.maintainer, "/review "+mr.Head())
	mr.DeleteFork()
	after("a vouch for a fork that has since gone", late, 0, "canceled")
}

func TestCommandsOnGitLabRunNoQuickAction(t *testing.T) {
	l := newLab(t, nil)
	s := l.serve()
	hostile, _ := json.Marshal(quickActions)
	l.modelDoes(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: fmt.Sprintf(`{"answer": %s, "summary": [%[1]s], "title": "Add a mean", "types": ["Enhancement"],
			"files": [{"path": "calc.py", "summary": %[1]s}]}`, hostile)}
	})
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange})
	mr.ImportDescription("My own words.\r\n/merge\r\n\r\n/label ~owned\r\n\r\n```\r\n/close\r\n```")

	for range 2 {
		l.same("calls for /describe", s.work(mr.Comment(l.maintainer, "/describe")), 1)
		l.says(mr.State().Description, "My own words.", "~owned", "/close", "calc.py")
		l.same("copies of the author's words", strings.Count(mr.State().Description, "My own words."), 1)
	}

	// GitLab leaves these in the question, since there they do not start a line.
	l.same("calls for /ask", s.work(mr.Comment(l.maintainer, "/ask is it safe to\r/merge\n /approve")), 1)
	l.says(fmt.Sprint(l.notes(mr, "")), "is it safe to", "Fine.", "/merge")

	s.work(mr.CommentOn(l.maintainer, gitlabtest.Position{NewPath: "calc.py", NewLine: 2}, "/ask can it fail?"))
	thread := mr.DiffNotes()
	if len(thread) != 2 || thread[1].Discussion != thread[0].Discussion {
		t.Fatalf("the thread is %+v", thread)
	}
	l.says(thread[1].Body, "Fine.", "/merge")
	l.same("quick actions", l.QuickActions(), "[]")
}

func TestASuggestionOnGitLabCountsTheLinesAboveItsThread(t *testing.T) {
	l := newLab(t, nil)
	s := l.serve()
	const quote, replacement = "var a = 1\nvar b = 2\nvar c = 3", "// All at once.\nvar a, b, c = 1, 2, 3"
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: gittest.Files{"calc.go": "package calc\n\n" + quote + "\n"}})
	l.modelDoes(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: fmt.Sprintf(`{"suggestions": [{"path": "calc.go", "quote": %q, "replacement": %q,
			"title": "Declare them together", "reason": "It is shorter.", "category": "bug", "score": 9}]}`, quote, replacement)}
	})
	for range 2 {
		s.work(mr.Comment(l.maintainer, "/improve --committable"))
	}
	if got := threadPlaces(mr); fmt.Sprint(got) != "[calc.go:0 calc.go:5]" {
		t.Fatalf("the threads are %v, and the notes %+v", got, mr.Notes())
	}
	// A fence's own indent is taken off each of its lines.
	if body := mr.DiffNotes()[0].Body; !strings.Contains(body, " ```suggestion:-2+0\n "+strings.ReplaceAll(replacement, "\n", "\n ")+"\n ```") {
		t.Errorf("the thread says:\n%s", body)
	}
}

func TestAnApprovedPatchIsCommittedOnGitLab(t *testing.T) {
	l := newLab(t, gittest.Files{"calc.py": farCalc + "    pass\n"})
	s := l.serve("ASSAY_PATCHES=true", "ASSAY_JUDGE_PATCHES=false")
	l.modelDoes(modeltest.InTurn(answerWith("A small change.", risk("blocker")), modeltest.Reply{Text: farFix}))
	mr, opened := l.Open(l.maintainer, gitlabtest.Proposal{Files: gittest.Files{"calc.py": farCalc + riskyLine + "\n"}})
	s.work(opened)
	command := approval.FindString(strings.Join(l.notes(mr, ""), "\n"))
	s.work(mr.Comment(l.reporter, command))
	l.same("merge requests at a reporter's word", len(l.Merges()), 1)

	s.work(mr.Comment(l.maintainer, command))
	all := l.Merges()
	if len(all) != 2 {
		t.Fatalf("no draft was opened: %+v", mr.Notes())
	}
	draft := all[1]
	l.same("the draft and its target", []any{draft.State().Draft, draft.State().Target}, []any{true, mr.Branch})
	l.same("its parent", l.Project.Git.Git("rev-parse", draft.Head()+"^"), mr.Head())
	l.says(l.Project.Git.Git("show", draft.Head()+":calc.py"), "import math")
}

func TestGitLabsTokenGoesToNoHostThatAPayloadNames(t *testing.T) {
	l := newLab(t, nil)
	s := l.serve()
	mr, opened := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange})
	opened.Payload = bytes.ReplaceAll(opened.Payload, []byte(l.URL), []byte(l.elsewhere))
	opened.Header.Set("X-Gitlab-Instance", l.elsewhere)
	status, _ := s.do(opened.Request(t.Context(), s.URL+"/webhook", webhookSecret))
	s.idle()
	l.same("the answer on PR-Agent's route, and the status", []any{status, l.status(mr)}, "[202 success]")
}

func TestAGitLabHookThatShowsALaterHeadVouchesForNothing(t *testing.T) {
	l := newLab(t, nil)
	s := l.serve()
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange, Fork: true})
	push := func(by *gitlabtest.User) gitlabtest.Event {
		return mr.Push(by, gittest.Files{"notes.txt": mr.Head() + "\n"})
	}
	overtaken := func(event gitlabtest.Event) gitlabtest.Event {
		earlier := mr.Head()
		push(l.stranger)
		event.Payload = bytes.ReplaceAll(event.Payload, []byte(earlier), []byte(mr.Head()))
		return event
	}
	l.same("calls for a maintainer's push", s.work(push(l.maintainer)), 1)
	l.same("calls when it shows a stranger's head", s.work(overtaken(push(l.maintainer))), 0)
	l.says(l.summary(mr), "last changed by someone who is not")
	l.same("calls when a label does", s.work(overtaken(mr.Label(l.maintainer, "assay:approved"))), 0)
}

func TestAPipelineThatComesDuringAReviewGetsItsVerdict(t *testing.T) {
	l := newLab(t, nil)
	s := l.serve()
	l.modelFinds(risk("blocker"))
	mr, opened := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange, Fork: true})
	s.work(opened)
	l.says(l.summary(mr), "has no pipeline in this project", "in the comment alone")

	l.modelDoes(func(modeltest.Request) modeltest.Reply {
		mr.RunPipelineInParent(gitlabtest.Job{Name: "tests", State: "success"})
		return answerWith("A small change.", risk("blocker"))
	})
	s.work(mr.Comment(l.maintainer, "/review full"))
	l.same("the status, a merge, and a warning", []any{l.status(mr), mr.Mergeable(), strings.Contains(l.summary(mr), "comment alone")}, "[failed false false]")
}
