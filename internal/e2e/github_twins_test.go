package e2e

import (
	"testing"

	"assay/internal/forge/github/githubtest"
)

func TestAStrangersTwinCannotWipeAVerdict(t *testing.T) {
	h := newHub(t)
	reviewed, opened := h.branchPR(h.maintainer)
	h.action(opened).ends(endsPassed)
	twin, _ := h.forkPR(h.stranger)
	twin.ForcePush(h.stranger, reviewed.Head())
	h.action(twin.Relay(h.stranger)).ends(endsRefused).wroteNothing()
}

func TestADenialDoesNotOvertakeAReviewInProgress(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	relay := pr.Relay(h.stranger)
	h.duringTheCall(func() { h.action(relay) })
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsPassed)
}

func TestAStrangersTwinOnASideBranchCannotPassTheCheck(t *testing.T) {
	h := newHub(t, "ASSAY_UNTRUSTED_ACTION=comment-only")
	h.Open(h.maintainer, githubtest.Proposal{Files: conflicted, Branch: "experiment"})
	twin, _ := h.Open(h.stranger, githubtest.Proposal{Files: smallChange, Fork: true, Target: "experiment"})
	h.action(twin.Relay(h.stranger)).ends(endsPassed)
	h.same("the check's name", h.newestCheck(twin.Head()).Name, "Assay (experiment)")

	pushAgain(twin, h.stranger)
	h.action(twin.Relay(h.stranger), "ASSAY_CHECK_BRANCHES=experiment")
	h.same("the check's name on a listed branch", h.newestCheck(twin.Head()).Name, "Assay")
}

func TestALabelDoesNotOutliveAChangeOfTarget(t *testing.T) {
	for _, label := range []string{"assay:approved", "assay:override"} {
		t.Run(label, func(t *testing.T) {
			h := newHub(t)
			h.Git.Git("branch", "release", "main")
			pr, _ := h.Open(h.stranger, githubtest.Proposal{Files: smallChange, Fork: true, Target: "release"})
			pr.Label(h.maintainer, label)
			h.same("the labelled check", h.action(pr.Relay(h.maintainer)).check, "success")
			pr.Retarget(h.stranger, "main")
			h.action(pr.Relay(h.stranger)).ends(endsDenied)
		})
	}
}
