package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/report"
)

func TestAPullRequestIsReviewedPublishedAndRecorded(t *testing.T) {
	h := newHub(t, "ASSAY_PRICES=first=3/15")
	policy := h.Commit(gittest.Files{"CLAUDE.md": "Mind division.\n"})
	pr, opened := h.branchPR(h.maintainer)
	h.modelFinds(risk("blocker"))
	run := h.action(opened).ends(endsBlocked)

	check := h.newestCheck(pr.Head())
	h.same("the check", []string{check.Name, check.ExternalID}, []string{"Assay", "assay:verdict:changes"})
	for _, text := range []string{h.sticky(pr).Body, check.Summary, run.summary} {
		h.says(text, "Assay verdict: changes", risk("blocker").Title, "calc.py:2", "Guidance: CLAUDE.md", "Cost: 1 call", "USD")
	}
	h.same("inline comments", placesOf(pr), []string{"calc.py RIGHT 2"})
	h.same("the review", []string{pr.Reviews()[0].Event, pr.Reviews()[0].Commit}, []string{"COMMENT", pr.Head()})
	h.same("annotations", run.annotations(), []string{})

	var saved report.Report
	if content, err := os.ReadFile(run.outputs["report"]); err != nil || json.Unmarshal(content, &saved) != nil || len(saved.Findings) != 1 {
		t.Errorf("the output names the report %s: %v", content, err)
	}

	var story []string
	for _, record := range run.records {
		if story = append(story, string(record.Kind)); record.Kind == audit.Wrote {
			story[len(story)-1] = record.Writes[0].Action
		}
		h.same("a record's subject", []any{record.Repo, record.PullRequest, record.Head}, []any{githubtest.Repo, pr.Number, pr.Head()})
	}
	h.same("the record", strings.Join(story, ", "), "decided, start check, reviewed, planned, comment inline, write summary, conclude check")
	decided, reviewed := run.record(audit.Decided), run.record(audit.Reviewed)
	h.same("the decision", []string{decided.Requester, decided.Decision, decided.Reason}, []string{"maintainer", "review", "the author is trusted"})
	h.same("the review", []any{reviewed.Base, reviewed.Policy, reviewed.Guidance, reviewed.Spend.Calls}, []any{policy, policy, "[CLAUDE.md]", 1})
	h.says(fmt.Sprint(reviewed.Settings), "{model first ASSAY_MODEL}", "{model_key (hidden) ASSAY_MODEL_KEY}")
	h.omits(run.stderr, riskyLine, "Mind division")
}

func TestEveryCommandStartsAReview(t *testing.T) {
	for name, command := range map[string]func(*hub, *githubtest.PullRequest) githubtest.Event{
		"a comment": func(h *hub, pr *githubtest.PullRequest) githubtest.Event { return pr.Comment(h.insider, "/review") },
		"a comment on the diff": func(h *hub, pr *githubtest.PullRequest) githubtest.Event {
			return pr.CommentOnLine(h.insider, "calc.py", 2, "/review")
		},
		"a dispatch": func(h *hub, pr *githubtest.PullRequest) githubtest.Event {
			return h.Dispatch(h.insider, map[string]string{"pr": fmt.Sprint(pr.Number)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			pr, _ := h.branchPR(h.maintainer)
			run := h.action(command(h, pr)).ends(endsPassed)
			h.says(h.sticky(pr).Body, "Assay verdict: pass")
			h.same("the check", h.newestCheck(pr.Head()).Conclusion, "success")
			h.same("the requester", run.record(audit.Decided).Requester, "insider")
		})
	}
}

func TestEventsThatAskForNothingDoNothing(t *testing.T) {
	h := newHub(t)
	pr, opened := h.branchPR(h.maintainer)
	relayed := pr.Relay(h.maintainer)
	pushAgain(pr, h.maintainer)
	for _, event := range []githubtest.Event{
		opened, relayed, // A push overtook both.
		{Name: "push", Payload: []byte("{}")},
		pr.Close(h.maintainer), pr.Comment(h.maintainer, "/review"),
	} {
		h.action(event).ends(endsIgnored).wroteNothing()
	}
}

func TestAJobThatIsSetUpWronglySaysHow(t *testing.T) {
	h := newHub(t)
	_, opened := h.branchPR(h.maintainer)
	for want, run := range map[string]*hubRun{
		"GITHUB_TOKEN: not set":     h.action(opened, "GITHUB_TOKEN="),
		"the job is for octo/other": h.action(opened, "GITHUB_REPOSITORY=octo/other"),
		"not GitHub's JSON":         h.action(githubtest.Event{Name: "pull_request", Payload: []byte("{")}),
		"the workflow's input pr":   h.action(h.Dispatch(h.maintainer, nil)),
	} {
		run.ends(ending{status: 2, verdict: "incomplete"})
		h.says(run.stderr, want)
		h.says(run.summary, strings.TrimPrefix(want, "GITHUB_TOKEN"))
	}
}

func TestTheTerminalReadsWithoutWriting(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	h.modelFinds(risk("blocker"))
	for _, token := range []string{"", h.maintainer.Token} {
		run := h.terminal(token, pr.URL+"/files").ends(ending{status: 1, calls: 1}).wroteNothing()
		h.says(run.stdout, "calc.py:2", risk("blocker").Title)
	}
}

func TestTheTerminalPublishesAsTheTokensOwner(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	h.modelFinds(risk("concern"))
	h.terminal(h.insider.Token, pr.URL, "--publish").ends(ending{calls: 1})
	run := h.terminal(h.insider.Token, pr.URL, "--publish").ends(ending{})

	h.same("the summary's author", h.sticky(pr).Author, "insider")
	h.says(h.sticky(pr).Body, "Assay verdict: minor", "insider vouched for this commit")
	h.same("inline comments", placesOf(pr), []string{"calc.py RIGHT 2"})
	statuses := h.Statuses(pr.Head())
	h.same("the status", []string{statuses[len(statuses)-1].Context, statuses[len(statuses)-1].State}, []string{"Assay", "success"})

	log := filepath.Join(".local", "state", "assay", "audit.jsonl")
	h.says(run.file(log), `"requester":"insider"`, `"action":"write summary"`)
	h.says(h.start(nil, "audit", "verify", filepath.Join(run.dir, log)).wait().ends(ending{}).stdout, "intact")
}

func TestTheTerminalPublishesWithoutACheckIfItMust(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	h.terminal(h.triager.Token, pr.URL, "--publish").ends(ending{calls: 1})
	h.says(h.sticky(pr).Body, "this token cannot set a check")
	h.says(h.terminal("", pr.URL, "--publish").ends(ending{status: 2}).stderr, "GITHUB_TOKEN")
}

func TestADryRunCallsNoModelAndWritesNothing(t *testing.T) {
	h := newHub(t)
	pr, _ := h.branchPR(h.maintainer)
	run := h.terminal(h.maintainer.Token, pr.URL, "--publish", "--dry-run").ends(ending{}).wroteNothing()
	h.says(run.stdout, riskyLine, "would write summary")
	h.omits(run.stdout, "check: failure")
}

func TestATokenNeverGoesToAnotherServer(t *testing.T) {
	h := newHub(t)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other server got %s", r.URL) }))
	defer other.Close()
	run := h.terminal(h.maintainer.Token, other.URL+"/octo/demo/pull/1", "--publish").ends(ending{status: 2})
	h.says(run.stderr, "the token is for "+strings.TrimPrefix(h.URL, "http://"))
	h.same("requests", len(run.requests), 0)
}

// The fake has Enterprise Server's layout, and fails a test on any path outside it.
func TestAPrivateRepositoryOnEnterpriseServerIsReviewed(t *testing.T) {
	h := newHub(t)
	h.MakePrivate()
	_, opened := h.branchPR(h.maintainer)
	h.action(opened, "GITHUB_SERVER_URL="+h.URL+"/", "GITHUB_API_URL="+h.API+"/").ends(endsPassed)
}

func TestTheMergeQueueCarriesTheVerdictOver(t *testing.T) {
	reviewed := func(claims ...claim) func(*hub, *githubtest.PullRequest) {
		return func(h *hub, pr *githubtest.PullRequest) {
			h.modelFinds(claims...)
			h.action(pr.Ready(h.maintainer))
		}
	}
	unearned := ending{3, "incomplete", "failure", 0}
	for name, c := range map[string]struct {
		files  gittest.Files
		before func(*hub, *githubtest.PullRequest)
		want   ending
	}{
		"a pass":       {smallChange, reviewed(), ending{0, "pass", "success", 0}},
		"a minor":      {smallChange, reviewed(risk("concern")), ending{0, "minor", "neutral", 0}},
		"a failure":    {smallChange, reviewed(risk("blocker")), unearned},
		"none":         {smallChange, func(*hub, *githubtest.PullRequest) {}, unearned},
		"an older one": {smallChange, func(h *hub, pr *githubtest.PullRequest) { reviewed()(h, pr); pushAgain(pr, h.maintainer) }, unearned},
		"a job or App with the check's name": {smallChange, func(h *hub, pr *githubtest.PullRequest) {
			h.AddCheck(h.Actions, githubtest.Check{Commit: pr.Head(), Name: "Assay", Conclusion: "success"})
			h.AddCheck(h.Bot("other"), githubtest.Check{Commit: pr.Head(), Name: "Assay", Conclusion: "success", ExternalID: "assay:verdict:pass"})
		}, unearned},
		"a rule's blocker outranks a pass": {conflicted, func(h *hub, pr *githubtest.PullRequest) {
			h.AddCheck(h.Actions, githubtest.Check{Commit: pr.Head(), Name: "Assay", Conclusion: "success", ExternalID: "assay:verdict:pass"})
		}, ending{1, "changes", "failure", 0}},
		"an override outranks a rule's blocker": {conflicted, func(h *hub, pr *githubtest.PullRequest) {
			h.action(pr.Label(h.maintainer, "assay:override")).ends(endsOverridden)
		}, ending{0, "changes", "success", 0}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			pr, _ := h.Open(h.maintainer, githubtest.Proposal{Files: c.files})
			c.before(h, pr)
			commit, queued := pr.Queue(h.maintainer)
			run := h.action(queued).ends(c.want)
			h.same("the queue's check", h.newestCheck(commit).Conclusion, c.want.check)
			h.same("writes", run.writes(), []string{"POST /check-runs", "PATCH /check-runs/{check_run_id}"})
		})
	}
}

func TestAnAppsTokenIsNarrowedAndUsedForEverything(t *testing.T) {
	h := newHub(t)
	app := h.useApp(nil)
	pr, opened := h.branchPR(h.maintainer)
	h.Before(func(r githubtest.Request) {
		if r.Token == h.Actions.Token {
			t.Errorf("%s used the workflow's token", r)
		}
	})
	h.action(opened).ends(endsPassed)
	run := h.action(pushAgain(pr, h.maintainer)).ends(endsPassed)

	h.same("authors", []string{h.sticky(pr).Author, h.newestCheck(pr.Head()).Author}, []string{app.Login, app.Login})
	h.says(run.requests[1].Body, `"repositories":["demo"]`, `{"checks":"write","contents":"read","pull_requests":"write"}`)
}

func TestAnAppThatCannotBeUsedFallsBackToTheWorkflowsToken(t *testing.T) {
	for remedy, spoil := range map[string]func(*hub){
		"install the App":                func(h *hub) { h.Uninstall(h.useApp(nil)) },
		"give the App these permissions": func(h *hub) { h.useApp(githubtest.Grants{"contents": "read"}) },
		"paste the whole .pem file":      func(h *hub) { h.useApp(nil); h.set("ASSAY_APP_KEY=not a private key") },
	} {
		t.Run(remedy, func(t *testing.T) {
			h := newHub(t)
			spoil(h)
			pr, opened := h.branchPR(h.maintainer)
			h.says(h.action(opened).ends(endsPassed).stderr, remedy)
			h.same("the author", h.sticky(pr).Author, h.Actions.Login)
		})
	}
}
