package ledger

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/forge/all"
	"assay/internal/forge/github"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/secret"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
	"assay/internal/trust"
)

// stage takes events the whole way, as the server does.
type stage struct {
	*githubtest.Server
	t          *testing.T
	db         *store.DB
	model      *modeltest.Server
	maintainer *githubtest.User
	duringCall func()
	// forge is the one that the fake passes for.
	forge config.ForgeName
}

func newStage(t *testing.T, db *store.DB) *stage {
	s := &stage{Server: githubtest.New(t, gittest.Files{"README.md": "# Demo\n"}), t: t, db: db, duringCall: func() {}}
	s.maintainer = s.User("maintainer", githubtest.Admin, "MEMBER")
	s.model = modeltest.New(t, func(modeltest.Request) modeltest.Reply {
		s.duringCall()
		return modeltest.Reply{Text: `{"summary": "Fine.", "findings": []}`}
	})
	return s
}

// handle gives the result, and how many calls it took.
func (s *stage) handle(event githubtest.Event, settings ...string) (run.Result, int) {
	s.t.Helper()
	host := hostWith(s.t, append([]string{
		"GITHUB_SERVER_URL=" + s.URL, "GITHUB_API_URL=" + s.API, "GITHUB_TOKEN=" + s.Actions.Token,
		"ASSAY_MODEL_URL=" + s.model.URL, "ASSAY_STATE_KEY=a-key-for-the-state", "ASSAY_MODE=quick",
	}, settings...)...)
	l := New(s.db, host)
	l.setClock(noon)
	log, err := audit.Open(audit.Options{})
	must(s.t, err)
	runner := run.Runner{Host: host.On(s.forge), Ledger: l, Masker: secret.NewMasker(), Warn: func(line string) { s.t.Log(line) }, Audit: log, Unattended: true}
	parsed, err := github.ParseEvent(event.Name, event.Payload)
	must(s.t, err)
	parsed.Privileged = true
	forge, err := all.Connect(s.t.Context(), all.Access{Host: host, Writes: true}, parsed.Repo)
	must(s.t, err)
	before := len(s.model.Requests())
	result, err := runner.PullRequest(s.t.Context(), forge, run.Request{Event: parsed, Publish: true})
	must(s.t, err)
	if open := count(s.t, l, "ledger_runs"); open != 0 {
		s.t.Errorf("%d runs are still open", open)
	}
	return result, len(s.model.Requests()) - before
}

func (s *stage) wantSummary(pr *githubtest.PullRequest, words string) {
	s.t.Helper()
	body := strings.ReplaceAll(pr.Comments(s.Actions)[0].Body, `\`, "")
	if !strings.Contains(body, words) || strings.Contains(body, "PER_RUN") {
		s.t.Errorf("the summary should say %q, and name no other ceiling:\n%s", words, body)
	}
}

func TestTheGateRefusesWhatTheLedgerWould(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		const capped = "ASSAY_MAX_RUNS_PER_HOUR=1"
		s, change := newStage(t, db), githubtest.Proposal{Files: gittest.Files{"notes.txt": "A note.\n"}}
		first, opened := s.Open(s.maintainer, change)
		if result, calls := s.handle(opened, capped); result.Report.Verdict != report.Pass || calls != 1 {
			t.Fatalf("%d calls gave %+v", calls, result.Report)
		}
		// In CI, this would lose the count.
		first.DeleteComment(first.Comments(s.Actions)[0].ID)

		second, opened := s.Open(s.maintainer, change)
		if result, calls := s.handle(opened, capped, "ASSAY_ENFORCE_GATE=false"); result.Decision.Outcome != trust.Deny || calls != 0 {
			t.Fatalf("%d calls gave %+v", calls, result.Decision)
		}
		s.wantSummary(second, "hourly ceiling on runs was reached")

		must(t, ledgerWith(t, db, "").Pause(t.Context(), true))
		for command, want := range map[string]string{"/review": "paused", "/describe": "paused", "/help": "", "/config": ""} {
			result, calls := s.handle(second.Comment(s.maintainer, command))
			if calls != 0 || !strings.Contains(result.Decision.Reason, cmp.Or(want, "calls no model")) {
				t.Errorf("%s: %d calls, and %+v", command, calls, result.Decision)
			}
		}
	})
}

func TestARunThatMeetsTheLedgerHalfWayIsIncomplete(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		s, files := newStage(t, db), gittest.Files{}
		for i := range 4 {
			files[fmt.Sprint("notes", i, ".txt")] = strings.Repeat(fmt.Sprintln("A line of the notes in the file with the number", i), 200)
		}
		pr, opened := s.Open(s.maintainer, githubtest.Proposal{Files: files})
		// The whole change does not fit in one call, so it is split, and then the room runs out.
		result, calls := s.handle(opened, "ASSAY_PARALLEL=1", "ASSAY_MAX_TOKENS_PER_PR=22000")
		if result.Report.Verdict != report.Incomplete || calls == 0 {
			t.Fatalf("%d calls gave %+v", calls, result.Report)
		}
		s.wantSummary(pr, "lifetime ceiling on tokens was reached")

		s.duringCall = func() {
			if err := ledgerWith(t, db, "").Pause(t.Context(), true); err != nil {
				t.Error(err)
			}
		}
		pr, opened = s.Open(s.maintainer, githubtest.Proposal{Files: files})
		if result, calls = s.handle(opened, "ASSAY_PARALLEL=1", "ASSAY_CONTEXT_TOKENS=10000"); result.Report.Verdict != report.Incomplete || calls != 1 {
			t.Fatalf("%d calls gave %+v", calls, result.Report)
		}
		s.wantSummary(pr, "spending is paused")
	})
}

func TestANamesakeOnAnotherForgeSharesNeitherSpendNorState(t *testing.T) {
	const capped = "ASSAY_MAX_RUNS_PER_HOUR=1"
	s := newStage(t, storetest.Open(t, storetest.SQLite(t)))
	_, opened := s.Open(s.maintainer, githubtest.Proposal{Files: gittest.Files{"notes.txt": "A note.\n"}})
	// With GitHub's state the change would count as read, and with its account the cap would be reached.
	for _, s.forge = range []config.ForgeName{config.OnGitHub, config.OnGitea} {
		if result, calls := s.handle(opened, capped); result.Report.Verdict != report.Pass || calls != 1 {
			t.Errorf("on %s, %d calls gave %+v", s.forge, calls, result.Report)
		}
	}
}
