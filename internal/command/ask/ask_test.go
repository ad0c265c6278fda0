package ask

import (
	"fmt"
	"strings"
	"testing"

	"assay/internal/command"
	"assay/internal/command/commandtest"
	"assay/internal/forge"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/report/render"
)

var (
	token = "ghp_" + "Zk3vQ9xT7mB2nL5wR8cY1dF4hJ6pS0aG3eUo"
	top   = "key = " + token + "\n" + strings.Repeat("pad()\n", 6)
	base  = gittest.Files{"a.py": top + "old()\n"}
	head  = gittest.Files{"a.py": top + "lock()\nwrite()\n", "b.py": "other()\n"}
)

func replying(t *testing.T, text string) *modeltest.Server {
	return modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: text}))
}

func answered(t *testing.T, job command.Job) (*report.Report, string) {
	t.Helper()
	r, err := Command.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	view := command.View{Settings: job.Settings, Change: job.Change, Footer: render.Footer(r, 5000)}
	comment := Command.Post(r, view).Comment.String()
	if !strings.HasSuffix(comment, view.Footer.String()) {
		t.Errorf("the footer does not end:\n%s", comment)
	}
	return r, comment
}

// holds takes a leading "!" for text that must not be there.
func holds(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if part, barred := strings.CutPrefix(want, "!"); strings.Contains(text, part) == barred {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestAnAnswerAndItsQuotes(t *testing.T) {
	server := replying(t, `{"answer": "It guards the write. `+token+`", "quotes": [{"path": "a.py", "quote": "lock()"}, 7,
		{"path": "a.py", "quote": "unlock()"}, {"path": "a.py", "quote": "key ="}, {"path": "a.py", "quote": "old()"}]}`)
	job := commandtest.Job(t, base, head, server)
	job.Request.Text = "Why the lock, @octocat? " + token + "\n/approve ![shot](https://example.test/a.png)"
	r, comment := answered(t, job)
	t.Log("\n" + comment + "\n" + Command.Text(r, command.View{}))
	holds(t, server.Requests()[0].Prompt, "Why the lock", "other()", "!ghp_")
	holds(t, comment, "It guards the write.", "`@octocat`", "!\n/approve", "!ghp_", "`a.py:8`", "a.py:8 (before the change)", "!unlock",
		"1 of the model's quotes", "did not see it")
	if !r.Complete() {
		t.Errorf("failures: %v", r.Failures)
	}
}

func TestAQuestionOnLines(t *testing.T) {
	server := replying(t, `{"answer": "Yes."}`)
	job := commandtest.Job(t, base, head, server)
	job.Request = command.Request{
		Text: "Is this safe?", On: forge.Place{Path: "a.py", Commit: job.Subject.Head, Line: 8, EndLine: 9},
		Thread: []forge.Post{{Author: forge.User{Login: "maintainer"}, Body: "It races."}},
	}
	_, comment := answered(t, job)
	holds(t, server.Requests()[0].Prompt, "  7 | pad()\n> 8 | lock()\n> 9 | write()", "It races.", "!other()", "!ghp_", "!may have moved")
	holds(t, comment, "Question on `a.py:8-9`", "Yes.", "!may have moved", "!image")

	job.Request.On = forge.Place{Path: "a.py", Commit: job.Subject.Base, Removed: true, Line: 8, EndLine: 8}
	job.Settings.Commands.Ask.History = false
	_, comment = answered(t, job)
	holds(t, server.Requests()[1].Prompt, "> 8 | old()", "may have moved", "!It races.")
	holds(t, comment, "may have moved")

	job.Request.On.Line, job.Request.On.EndLine = 500, 501
	_, comment = answered(t, job)
	holds(t, comment, "Yes.")
}

func TestNoModelIsAskedWithoutAUsableQuestion(t *testing.T) {
	server := replying(t, `{"answer": "Yes."}`)
	ignoring := gittest.Files{".assay.toml": `ignore = ["b.py"]`}
	job := commandtest.Job(t, ignoring, head, server)
	for want, request := range map[string]command.Request{
		"there is no question":    {Text: " \n"},
		"ask a shorter one":       {Text: strings.Repeat("why ", questionBytes)},
		"no longer in the change": {Text: "Why?", On: forge.Place{Path: "gone.py", Line: 1}},
		"a model may read":        {Text: "Why?", On: forge.Place{Path: "b.py", Line: 1}},
	} {
		job.Request = request
		r, comment := answered(t, job)
		holds(t, comment, "No answer", want)
		if r.Verdict != report.Incomplete || len(server.Requests()) > 0 {
			t.Errorf("%s: %s after %d calls", want, r.Verdict, len(server.Requests()))
		}
	}
}

func TestAnEmptyReplyIsAFailure(t *testing.T) {
	job := commandtest.Job(t, base, head, replying(t, `{"answer": " "}`))
	job.Request.Text = "Why?"
	r, comment := answered(t, job)
	if holds(t, comment, "No answer"); r.Complete() {
		t.Error("the run counts as complete")
	}
}

func TestPartsAreMergedOnce(t *testing.T) {
	large := gittest.Files{}
	for i := range 3 {
		large[fmt.Sprintf("d%d/a.txt", i)] = strings.Repeat("some plain words\n", 900)
	}
	for want, merged := range map[string]modeltest.Reply{"Merged.": {Text: `{"answer": "Merged."}`}, "From part 2": {Status: 400, Error: "no"}} {
		server := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
			if strings.Contains(req.Prompt, "<<<PART") {
				return merged
			}
			return modeltest.Reply{Text: `{"answer": "Partial."}`}
		})
		job := commandtest.Job(t, base, large, server)
		job.Request.Text, job.Settings.Model.ContextTokens = "What changed?", 12_000
		r, comment := answered(t, job)
		requests := server.Requests()
		if parts := strings.Count(requests[len(requests)-1].Prompt, "Partial."); parts < 2 || parts != len(requests)-1 || r.Complete() != (merged.Status == 0) {
			t.Errorf("%d parts in %d calls, and failures %v", parts, len(requests), r.Failures)
		}
		holds(t, comment, want)
	}
}

func TestAnyAnswerFits(t *testing.T) {
	swelling := strings.Repeat("\x01 ", 30_000)
	answer := &report.Answer{Question: swelling, Text: swelling, About: &report.Passage{Path: swelling}}
	for range 100 {
		answer.Cited = append(answer.Cited, report.Passage{Path: swelling, Text: swelling})
	}
	comment := Command.Post(&report.Report{Answer: answer}, command.View{}).Comment
	if comment.Len() > command.Room || !strings.Contains(comment.String(), "bytes cut") {
		t.Errorf("%d characters", comment.Len())
	}
}
