package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/model/modeltest"
)

// newCoraHub has a cora job's variables for the first pull request, and none of Assay's.
func newCoraHub(t *testing.T) *hub {
	h := newHub(t)
	h.settings = []string{
		"GITHUB_SERVER_URL=" + h.URL, "GITHUB_API_URL=" + h.API, "LITELLM_BASE_URL=" + strings.TrimSuffix(h.model.URL, "/v1"),
		"PR_NUMBER=1", "GH_REPO=" + githubtest.Repo, "GH_TOKEN=" + h.Actions.Token, "LLM_GATEWAY_KEY=" + hubModelKey,
		"MAX_TOOL_ITERATIONS=0", "DEP_SOURCE_ROOTS=vendor", "REVIEW_TRIGGER_MAX_RUNS_PER_HOUR=30", "REVIEW_TRIGGER_MAX_RUNS_PER_AUTHOR_PER_HOUR=6",
	}
	return h
}

func TestACoraJobKeepsItsNamesAndItsComment(t *testing.T) {
	h := newCoraHub(t)
	pr, opened := h.branchPR(h.maintainer)
	pr.Comment(h.Actions, "<!-- cora:v1 -->\n<!-- cora:verdict:1 -->\nAn earlier review.")
	h.modelFinds(risk("blocker"))
	run := h.action(opened).ends(ending{0, "changes", "failure", 1})

	h.same("the call", []string{run.prompts[0].Path, run.prompts[0].Model, run.prompts[0].Key}, []string{"/v1/chat/completions", "review", hubModelKey})
	check := h.newestCheck(pr.Head())
	h.same("the check", []string{check.Name, check.ExternalID}, []string{"cora", "cora:verdict:changes"})
	if comments := pr.Comments(); len(comments) != 1 || !strings.HasPrefix(comments[0].Body, "<!-- cora:v1 -->\n") {
		t.Fatalf("comments = %+v", comments)
	}
	h.says(pr.Comments()[0].Body, risk("blocker").Title)
	h.says(run.stderr, "no effect: DEP_SOURCE_ROOTS")
}

func TestACoraJobNeedsNoEventAndMayBringAnAppsToken(t *testing.T) {
	h := newCoraHub(t)
	app := h.App("cora", nil)
	h.set("CORA_GH_TOKEN="+app.Token, "REVIEW_CHECK_RUN_NAME=gate", "REVIEW_MODEL=core")
	pr, _ := h.branchPR(h.maintainer)
	run := h.start(nil, "action").wait().ends(endsPassed)
	h.start(nil, "action").wait().ends(endsPassed.after(0))

	check := h.newestCheck(pr.Head())
	h.same("names", []string{check.Name, check.Author, run.prompts[0].Model}, []string{"gate", app.Login, "core"})
	h.same("comments", []int{len(pr.Comments()), len(pr.Comments(app.User))}, []int{1, 1})

	saved := t.TempDir()
	run = h.start([]string{"AGENT_REVIEW_EVAL_OUTPUT_DIR=" + saved}, "action").wait().ends(ending{0, "pass", "", 1}).wroteNothing()
	h.same("the report", run.outputs["report"], filepath.Join(saved, "report.json"))
}

func TestACoraJobKeepsItsExitStatuses(t *testing.T) {
	h := newCoraHub(t)
	pr, opened := h.forkPR(h.stranger)
	h.start([]string{"PR_NUMBER="}, "action").wait().ends(ending{status: 2})
	h.start([]string{"GH_REPO="}, "action").wait().ends(ending{status: 2})
	h.action(opened, "REVIEW_TRIGGER_FORK_ACTION=sometimes").ends(ending{status: 1})

	// Nothing but the job's own status could stand for the check here.
	h.action(opened, "GH_TOKEN="+h.ReadOnlyToken, "LLM_GATEWAY_KEY=", "GITHUB_JOB=cora").ends(ending{1, "incomplete", "", 0})
	h.signalDuringTheCall(pr.Label(h.maintainer, "cora:approved"), syscall.SIGTERM).ends(ending{1, "incomplete", "timed_out", 1})
}

func TestADenialAndAnOutageConcludeDifferently(t *testing.T) {
	h := newCoraHub(t)
	pr, opened := h.forkPR(h.stranger)
	h.action(opened).ends(ending{0, "denied", "cancelled", 0})
	h.same("a denial", h.newestCheck(pr.Head()).ExternalID, "cora:skip:denied")

	h.modelDoes(modeltest.InTurn(modeltest.Reply{Status: http.StatusUnauthorized}))
	h.action(pr.Label(h.maintainer, "cora:approved")).ends(ending{0, "incomplete", "failure", 1})
	h.same("an outage", h.newestCheck(pr.Head()).ExternalID, "cora:no-body:incomplete")
}
