package propose

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/command/commandtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/patch"
	"assay/internal/report"
	"assay/internal/secret"
)

const (
	credential = "the-hosts-own-credential"
	fix        = `{"title": 5, "edits": [{"path": "./calc.py", "old": "total / count", "new": "total / max(count, 1)"}]}`
)

func setUp(t *testing.T, answers ...string) (command.Job, *report.Report, *modeltest.Server) {
	var replies []modeltest.Reply
	for _, text := range answers {
		replies = append(replies, modeltest.Reply{Text: text})
	}
	server := modeltest.New(t, modeltest.InTurn(replies...))
	job := commandtest.Job(t, gittest.Files{"README.md": "x\n"}, gittest.Files{
		"calc.py": "KEY = '" + credential + "'\n\ndef mean(total, count):\n    return total / count\n", "other.py": "unrelated = 1\n", "action.yml": "runs: x\n",
	}, server)
	job.MayPatch, job.Secrets = true, secret.NewScanner(secret.NewMasker(credential))
	r := &report.Report{Findings: []report.Finding{
		{ID: "a1", Source: report.FromModel, Severity: report.Blocker, Path: "calc.py", Title: "Divides by zero"},
		{Source: report.FromModel, Severity: report.Nit, Path: "other.py", Title: "unrelated"},
		{Source: report.FromRule, Severity: report.Blocker, Path: "other.py", Title: "unrelated"},
		{Source: report.FromModel, Severity: report.Concern, Path: "other.py", Title: "unrelated", Steering: true},
	}}
	for _, file := range job.Change.Files {
		r.Coverage = append(r.Coverage, report.Coverage{Path: file.Path, Status: report.Reviewed})
	}
	return job, r, server
}

func TestOneCallSeesOnlyTheFindingsAndTheirFiles(t *testing.T) {
	job, r, server := setUp(t, fix)
	want := []report.Edit{{Path: "calc.py", Old: "total / count", New: "total / max(count, 1)"}}
	if err := Run(t.Context(), job, r); err != nil || len(r.Patches) != 1 || !slices.Equal(r.Patches[0].Edits, want) || r.Patches[0].Judgement != "" {
		t.Fatalf("%+v, %q, %v", r.Patches, r.Notes, err)
	}
	calls := server.Requests()
	text := calls[0].Prompt
	if len(calls) != 1 || len(calls[0].Tools) > 0 || !strings.Contains(text, "Divides by zero") || !strings.Contains(text, "def mean") ||
		strings.Contains(text, credential) || strings.Contains(text, "unrelated") {
		t.Errorf("%d calls, and the first had\n%s", len(calls), text)
	}
}

func TestWhenNoModelIsAsked(t *testing.T) {
	for name, edit := range map[string]func(*command.Job, *report.Report){
		"not wanted":           func(j *command.Job, _ *report.Report) { j.MayPatch = false },
		"degraded":             func(j *command.Job, _ *report.Report) { j.Degraded = true },
		"dry":                  func(j *command.Job, _ *report.Report) { j.DryRun = true },
		"incomplete":           func(_ *command.Job, r *report.Report) { r.Fail("a call failed") },
		"Assay's commit":       func(j *command.Job, _ *report.Report) { j.Change.Commits[0].Message += patch.Signature },
		"Assay's branch":       func(j *command.Job, _ *report.Report) { j.Request.Branch = patch.Branch(1, "a") },
		"an earlier finding":   func(_ *command.Job, r *report.Report) { r.Findings[0].ID = "earlier" },
		"already suggested":    func(_ *command.Job, r *report.Report) { r.Findings[0].Replacement = new("x") },
		"a protected file":     func(_ *command.Job, r *report.Report) { r.Findings[0].Path = "action.yml" },
		"a file left unread":   func(_ *command.Job, r *report.Report) { r.Coverage = nil },
		"no room for the file": func(j *command.Job, _ *report.Report) { j.Settings.Model.ContextTokens = 40 },
	} {
		job, r, server := setUp(t, fix)
		edit(&job, r)
		if err := Run(t.Context(), job, r, "earlier"); err != nil || len(server.Requests()) > 0 || r.Patches != nil {
			t.Errorf("%s: %v, after %d calls", name, err, len(server.Requests()))
		}
	}

	job, r, server := setUp(t, fix)
	refusal := errors.New("not today")
	job.BeforeSpend = func(context.Context, budget.Ceiling) error { return refusal }
	if err := Run(t.Context(), job, r); !errors.Is(err, refusal) || len(server.Requests()) > 0 {
		t.Errorf("a call that was not reserved: %v", err)
	}
}

func TestABadPatchIsANoteAndNoFailure(t *testing.T) {
	for answer, want := range map[string]string{
		`{"edits": [{"path": "other.py", "old": "1", "new": "2"}]}`:             "not one of the files",
		`{"edits": [{"path": "` + credential + `", "old": "1", "new": "2"}]}`:   secret.Placeholder,
		`{"edits": [{"path": "calc.py", "old": "count", "new": "n"}]}`:          "more than once",
		`{"edits": [{"path": "calc.py", "old": "/ count", "new": "/ (count"}]}`: "breaks the syntax",
		`{"edits": [{"path": "calc.py", "old": " / count"}]}`:                   "no patch was proposed",
	} {
		job, r, _ := setUp(t, answer)
		if err := Run(t.Context(), job, r); err != nil || r.Patches != nil || !r.Complete() || !strings.Contains(strings.Join(r.Notes, ""), want) {
			t.Errorf("%s: %q, %v", answer, r.Notes, err)
		}
	}
}

func TestTheSecondModelJudgesTheActualPatch(t *testing.T) {
	for answer, want := range map[string]report.Judgement{
		`{"sound": true}`: report.Endorsed, `{"sound": false, "reason": "It hides ` + credential + `"}`: report.Disputed, `{"reason": "fine"}`: report.Unjudged,
	} {
		job, r, _ := setUp(t, fix)
		judge := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: answer}))
		job.Second, job.Settings.JudgePatches = commandtest.Client(t, judge, job.Settings.Ceiling), true
		if err := Run(t.Context(), job, r); err != nil || len(r.Patches) != 1 || r.Patches[0].Judgement != want || strings.Contains(r.Patches[0].Objection, credential) {
			t.Fatalf("%s: %+v, %v", answer, r.Patches, err)
		}
		if text := judge.Requests()[0].Prompt; !strings.Contains(text, "\n+    return total / max(count, 1)\n") || strings.Contains(text, credential) {
			t.Errorf("the judge saw\n%s", text)
		}
	}
}
