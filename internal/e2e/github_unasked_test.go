package e2e

import (
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
)

func TestARulesOnlyHostStartsNoOtherCommandUnasked(t *testing.T) {
	h, pr, opened := newCommandHub(t, gittest.Files{".pr_agent.toml": ""}, "ASSAY_RULES_ONLY=true")
	h.action(opened).ends(ending{0, "pass", "success", 0})
	h.same("Assay's comments", len(h.posted(pr)), 1)
}

func TestAssaysOwnWritesStartNoOtherCommand(t *testing.T) {
	h, pr, opened := newCommandHub(t, gittest.Files{".pr_agent.toml": "github_action_config.pr_actions = ['opened', 'edited', 'labeled']\n"})
	h.action(opened).ends(ending{0, "pass", "success", 3})
	h.action(pr.Act(h.Actions, "edited")).ends(ending{0, "pass", "success", 0})
	h.action(pr.Label(h.Actions, "Enhancement")).ends(ending{0, "pass", "success", 0})
	h.action(pr.Act(h.insider, "edited")).ends(ending{0, "pass", "success", 2})
	// With a person's token, Assay's writes are that person's.
	h.action(pr.Act(h.maintainer, "edited"), "GITHUB_TOKEN="+h.maintainer.Token, "github_action_config.auto_review=false").ends(endsIgnored)
}

func TestASkippedChangeOfTargetWithdrawsTheVerdict(t *testing.T) {
	h, _, _ := newCommandHub(t, gittest.Files{".assay.toml": "automatic.ignore_titles = ['^WIP']\n"})
	h.Git.Git("branch", "release")
	pr, opened := h.Open(h.insider, githubtest.Proposal{Files: smallChange, Target: "release"})
	h.action(opened).ends(endsPassed)
	h.action(pr.Edit(h.insider, "WIP", "")).ends(endsIgnored).wroteNothing()
	h.action(pr.Retarget(h.insider, "main")).ends(endsDenied)
	h.says(h.sticky(pr).Body, "target branch has changed", "/review "+pr.Head())
	h.action(pr.Act(h.insider, "edited")).ends(endsIgnored).wroteNothing()
	h.same("the check", h.action(pr.Comment(h.maintainer, "/review")).check, "success")
}
