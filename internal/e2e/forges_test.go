package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
)

func (h *hub) besideGitLab(files gittest.Files) *gitlabtest.Server {
	lab := gitlabtest.New(h.t, files)
	h.set("GITLAB_URL="+lab.URL, "GITLAB_TOKEN="+lab.Bot.Token)
	return lab
}

func TestOneServerKeepsTwoForgesApart(t *testing.T) {
	const labSecret = "lab-secret-5Rt8Yw2Nc6Bd"
	// One run an hour for each author shows whether namesakes share an account.
	h := newHub(t, "ASSAY_CEILINGS=author: 1 runs/hour", "ASSAY_ALLOWED_OWNERS=github:octo,gitlab:octo", "ASSAY_ALLOWED_AUTHORS=github:stranger")
	lab, record := h.besideGitLab(gittest.Files{"README.md": "# Demo\n"}), filepath.Join(t.TempDir(), "audit.jsonl")
	s := h.serve(filepath.Join(t.TempDir(), "server.db"), "ASSAY_GITLAB_WEBHOOK_SECRET="+labSecret, "ASSAY_AUDIT_LOG="+record)
	send := func(event gitlabtest.Event, route, secret string, want int) {
		t.Helper()
		status, text := s.do(event.Request(t.Context(), s.URL+route, secret))
		h.same("the answer, "+text, status, want)
	}

	_, opened := h.branchPR(h.maintainer)
	s.deliver(opened).awaitLog("ran", 1)
	_, merge := lab.Open(lab.User("maintainer", gitlabtest.Maintainer), gitlabtest.Proposal{Files: smallChange})
	send(merge, "/webhooks/gitlab", webhookSecret, http.StatusUnauthorized)
	send(merge, "/webhooks/gitlab", labSecret, http.StatusAccepted)
	h.same("the verdict of a namesake's change", s.awaitLog("ran", 2).Verdict, "pass")
	_, merge = lab.Open(lab.User("stranger", gitlabtest.None), gitlabtest.Proposal{Files: smallChange, Fork: true})
	send(merge, "/webhook", labSecret, http.StatusAccepted)
	h.same("the verdict of a trusted author's namesake", s.awaitLog("ran", 3).Verdict, "denied")
	h.same("calls to the model", len(h.model.Requests()), 2)

	kept, _ := os.ReadFile(record)
	h.says(string(kept), `"repo":"octo/demo"`, `"repo":"gitlab:`+gitlabtest.Repo+`"`)
	h.omits(s.String(), lab.Bot.Token, labSecret)
}

func TestTheTerminalsWaysInReachAnotherForge(t *testing.T) {
	h := newHub(t, planStateKey)
	lab := h.besideGitLab(gittest.Files{"README.md": "# Demo\n"})
	lab.Neighbour("octo/pr-agent-settings", gitlabtest.Public, gittest.Files{".pr_agent.toml": "pr_reviewer.extra_instructions = 'Mind the zero.'"})
	author := lab.User("maintainer", gitlabtest.Maintainer)
	summaries := func(mr *gitlabtest.MergeRequest) (count int) {
		for _, note := range mr.Notes() {
			if strings.HasPrefix(note.Body, summaryMarker) {
				count++
			}
		}
		return count
	}

	mr, _ := lab.Open(author, gitlabtest.Proposal{Files: smallChange})
	plan := filepath.Join(t.TempDir(), "plan.json")
	h.same("the status of saving", h.start(nil, "review", mr.URL()+"/diffs", "--save-plan", plan).wait().status, 0)
	h.same("summaries after saving", summaries(mr), 0)
	content, _ := os.ReadFile(plan)
	gitHubs := h.planFile([]byte(strings.Replace(string(content), `"gitlab:`, `"`, 1)))
	h.says(h.start(nil, "publish", gitHubs, mr.URL()).wait().String(), "it is for the repository")
	h.same("the status of publishing", h.start(nil, "publish", plan, mr.URL()).wait().status, 0)
	h.same("summaries after publishing", summaries(mr), 1)

	mr, _ = lab.Open(author, gitlabtest.Proposal{Files: smallChange})
	theirs := []string{"GITLAB_URL=", "GITLAB_TOKEN=", "CONFIG__GIT_PROVIDER=gitlab", "GITLAB__URL=" + lab.URL, "GITLAB__PERSONAL_ACCESS_TOKEN=" + lab.Bot.Token}
	h.same("the status of PR-Agent's form", h.start(theirs, "--pr_url="+mr.URL(), "review").wait().status, 0)
	h.same("its summaries", summaries(mr), 1)
	h.says(fmt.Sprint(h.model.Requests()[1]), "Mind the zero.")

	h.says(h.start([]string{"GITLAB_TOKEN="}, "review", mr.URL(), "--publish").wait().String(), "GITLAB_TOKEN: not set")
	h.same("requests to GitHub", len(h.Requests()), 0)
}
