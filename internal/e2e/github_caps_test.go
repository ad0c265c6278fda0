package e2e

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/model/modeltest"
)

func TestCapsCountOnlyRunsThatSpent(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=2", "ASSAY_MAX_RUNS_PER_AUTHOR_PER_HOUR=1")
	spam, _ := h.forkPR(h.stranger)
	for range 2 {
		h.action(spam.Relay(h.stranger)).ends(endsDenied)
	}
	first, opened := h.branchPR(h.maintainer)
	h.action(opened, "ASSAY_MAX_TOKENS_PER_RUN=1000").ends(ending{3, "incomplete", "failure", 0})
	h.action(opened).ends(endsPassed)

	// A cap costs no head its verdict.
	h.action(first.Label(h.maintainer, "bug")).ends(endsRefused).wroteNothing()
	h.action(first.Comment(h.maintainer, "/review")).ends(endsRefused)
	h.says(h.sticky(first).Body, "Assay verdict: pass")

	second, opened := h.branchPR(h.maintainer)
	h.action(opened).ends(endsDenied)
	h.says(h.sticky(second).Body, "this author has reached the cap")
	h.action(spam.Comment(h.maintainer, "/review")).ends(endsPassed)
	third, opened := h.branchPR(h.insider)
	h.action(opened).ends(endsDenied)
	h.says(h.sticky(third).Body, "this repository has reached its cap")
}

func TestARunThatNeverPublishesStillCounts(t *testing.T) {
	for name, cutShort := range map[string]func(*hub, *githubtest.PullRequest, githubtest.Event){
		"killed": func(h *hub, _ *githubtest.PullRequest, event githubtest.Event) {
			h.signalDuringTheCall(event, syscall.SIGKILL).ends(ending{-1, "", "in_progress", 1})
		},
		"stopped": func(h *hub, pr *githubtest.PullRequest, event githubtest.Event) {
			h.signalDuringTheCall(event, syscall.SIGTERM).ends(ending{130, "incomplete", "timed_out", 1})
			h.says(h.sticky(pr).Body, "stopped before it finished")
		},
		"overtaken": func(h *hub, pr *githubtest.PullRequest, event githubtest.Event) {
			h.duringTheCall(func() { pushAgain(pr, h.maintainer) }, risk("concern"))
			h.action(event).ends(ending{3, "incomplete", "cancelled", 1})
			h.omits(h.sticky(pr).Body, risk("concern").Title)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=1")
			pr, opened := h.branchPR(h.maintainer)
			cutShort(h, pr, opened)
			h.action(pushAgain(pr, h.maintainer)).ends(endsDenied)
		})
	}
}

func TestAPullRequestsSpendIsCappedAcrossPushes(t *testing.T) {
	for _, limit := range []string{"ASSAY_MAX_TOKENS_PER_PR=18000", "ASSAY_MAX_COST_PER_PR=0.18"} {
		t.Run(limit, func(t *testing.T) {
			h := newHub(t, limit, "ASSAY_PRICES=first=10/10", "ASSAY_MAX_OUTPUT_TOKENS=4000")
			pr, opened := h.branchPR(h.maintainer)
			h.modelDoes(modeltest.InTurn(modeltest.Reply{Text: cleanAnswer, Usage: &modeltest.Usage{Input: 2000, Output: 15_000}}))
			h.action(opened).ends(endsPassed)
			// What is left cannot hold another call's worst case.
			h.action(pushAgain(pr, h.maintainer)).ends(ending{3, "incomplete", "failure", 0})
			h.says(h.sticky(pr).Body, "ceiling was reached")
		})
	}
}

func TestRunsThatCannotBeCountedAreForTrustedAuthorsOnly(t *testing.T) {
	for name, spoil := range map[string]func(*hub){
		"no key to sign with": func(h *hub) { h.set("ASSAY_MODEL_KEY=") },
		"no list of comments": func(h *hub) {
			h.Limit(githubtest.RateLimit{Requests: 2, Route: "GET /repos/{owner}/{repo}/issues/comments", Status: 400})
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=30")
			spoil(h)
			for author, want := range map[*githubtest.User]ending{h.insider: endsPassed, h.stranger: endsDenied} {
				pr, _ := h.forkPR(author)
				h.action(pr.Comment(h.maintainer, "/review")).ends(want)
				h.says(h.sticky(pr).Body, "could not be counted")
			}
		})
	}
}

var sealedState = regexp.MustCompile(`<!-- assay:state \S+ -->`)

func TestStateThatWasEditedOrCopiedIsSetAside(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=30")
	source, _ := h.forkPR(h.stranger)
	h.action(source.Comment(h.maintainer, "/review")).ends(endsPassed)
	genuine := h.sticky(source)

	copied, _ := h.forkPR(h.stranger)
	copied.Comment(h.Actions, genuine.Body)
	source.EditComment(h.maintainer, genuine.ID, strings.Replace(genuine.Body, "assay:state ", "assay:state AAAA", 1))
	// A head that has a verdict keeps it.
	for pr, want := range map[*githubtest.PullRequest]ending{source: endsRefused, copied: endsDenied} {
		run := h.action(pr.Comment(h.maintainer, "/review")).ends(want)
		h.says(run.stderr, "edited, moved, or signed with another key")
	}

	// Where no cap depends on it, the review just starts afresh.
	source.EditComment(h.maintainer, genuine.ID, strings.Replace(genuine.Body, "assay:state ", "assay:state AAAA", 1))
	h.action(source.Comment(h.maintainer, "/review"), "ASSAY_MAX_RUNS_PER_HOUR=").ends(endsPassed)
}

func TestMarkersThatAStrangerPlantsCountForNothing(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=2")
	pr, opened := h.branchPR(h.maintainer)
	h.modelFinds(risk("concern"))
	h.action(opened).ends(endsMinor)
	summary, inline := h.sticky(pr), pr.InlineComments()[0]
	h.same("a state", sealedState.MatchString(summary.Body), true)
	pr.DeleteComment(inline.ID)
	pr.Comment(h.stranger, summary.Body+"\nplanted")
	pr.CommentOnLine(h.stranger, "calc.py", 2, inline.Body+"\nplanted")

	run := h.action(pushAgain(pr, h.maintainer)).ends(endsMinor)
	h.says(h.sticky(pr).Body, pr.Head()[:7])
	h.says(pr.Comments(h.stranger)[0].Body, "planted")
	h.same("inline comments", len(pr.InlineComments(h.Actions)), 1)
	h.omits(run.prompts[0].System+run.prompts[0].Prompt, "planted")
}
