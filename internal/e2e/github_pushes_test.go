package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

// after is the same ending, with another count of calls.
func (e ending) after(calls int) ending {
	e.calls = calls
	return e
}

var lookedAt = regexp.MustCompile(`(?m)^Finding (\w+),`)

// modelSees answers a look, and finds claims in any other call.
func (h *hub) modelSees(status, quote string, claims ...claim) {
	h.modelDoes(func(r modeltest.Request) modeltest.Reply {
		id := lookedAt.FindStringSubmatch(r.Prompt)
		if id == nil {
			return answerWith("A later push.", claims...)
		}
		text, _ := json.Marshal(map[string]any{"findings": []map[string]string{{"id": id[1], "status": status, "quote": quote, "reason": "It is so."}}})
		return modeltest.Reply{Text: string(text)}
	})
}

var shownID = regexp.MustCompile("`([0-9a-f]{8})`")

func (h *hub) idOf(comment githubtest.Comment) string {
	h.t.Helper()
	id := shownID.FindStringSubmatch(comment.Body)
	if id == nil {
		h.t.Fatalf("no id in:\n%s", comment.Body)
	}
	return id[1]
}

func (h *hub) mayResolve() {
	h.set("GITHUB_TOKEN=" + h.WorkflowToken(githubtest.Grants{"contents": "write", "pull_requests": "write", "checks": "write"}))
}

func TestAOneFilePushCostsATenthOfTheFirstReview(t *testing.T) {
	// Each file has 20 lines removed and 20 added.
	module := func(n int, field string) string {
		var text strings.Builder
		fmt.Fprintf(&text, "def load_%d(record, totals):\n    check(record)\n    check(totals)\n\n", n)
		for i := range 20 {
			fmt.Fprintf(&text, "    totals[%d] += convert(record.%s[%d], scale=%d)\n", i, field, i, n)
		}
		return text.String() + "    return totals\n"
	}
	base, head := gittest.Files{}, gittest.Files{}
	for n := range 50 {
		name := fmt.Sprintf("ledger/load_%d.py", n)
		base[name], head[name] = module(n, "gross"), module(n, "net")
	}
	for _, mode := range []string{"quick", "deep"} {
		t.Run(mode, func(t *testing.T) {
			h := newHubOn(t, base, "ASSAY_MODE="+mode)
			tokens := func(event githubtest.Event) int64 {
				run := h.action(event)
				h.same("the verdict", run.verdict, "pass")
				spend := run.record(audit.Reviewed).Spend
				return spend.InputTokens + spend.OutputTokens
			}
			pr, opened := h.Open(h.maintainer, githubtest.Proposal{Files: head})
			first := tokens(opened)
			push := tokens(pr.Push(h.maintainer, gittest.Files{"ledger/load_7.py": module(7, "tare")}))
			t.Logf("%d tokens, then %d: %.3f", first, push, float64(push)/float64(first))
			if push == 0 || push*10 > first {
				t.Error("the push cost nothing, or over a tenth")
			}
			h.says(h.sticky(pr).Body, "50 files reviewed")

			h.Git.Commit("Elsewhere", gittest.Files{"ledger/load_3.py": "import os\n\n\n\n\n" + base["ledger/load_3.py"], "other.txt": "More.\n"})
			rebased := pr.PushWith(h.maintainer, func(r *gittest.Repo) { r.Git("rebase", "--quiet", githubtest.DefaultBranch) })
			h.same("a rebase's tokens", tokens(rebased), 0)
			if full := tokens(pr.Comment(h.maintainer, "/review full")); full < first*9/10 {
				t.Errorf("/review full cost %d", full)
			}
		})
	}
}

func TestAFindingIsPostedOnceAndResolvedWithItsThread(t *testing.T) {
	const reworded, guard = "    return float(total) / count", "    if count == 0: return 0"
	start := "import math\n\n\ndef mean(total, count):\n"
	rest := "\n\n\n" + numberedLines("v", 1, 20)
	h := newHubOn(t, gittest.Files{"calc.py": start + "    return 0" + rest}, "ASSAY_MODE=quick", "ASSAY_MAX_TOKENS_PER_PR=5000000")
	h.mayResolve()
	h.modelFinds(risk("blocker"))
	pr, opened := h.Open(h.insider, githubtest.Proposal{Files: gittest.Files{"calc.py": start + riskyLine + rest}})
	h.action(opened).ends(endsBlocked)
	id := h.idOf(pr.InlineComments()[0])
	pr.CommentOnLine(h.stranger, "calc.py", 5, pr.InlineComments()[0].Body)

	h.modelSees("open", reworded, claimOn("stats.py", reworded, "blocker"))
	h.action(pr.PushWith(h.insider, func(r *gittest.Repo) {
		r.Remove("calc.py")
		r.Write(gittest.Files{"stats.py": start + reworded + rest})
	})).ends(endsBlocked.after(2))
	h.says(h.sticky(pr).Body, id, "stats.py:5", "A small change.")
	h.same("inline comments", len(pr.InlineComments(h.Actions)), 1)

	h.modelSees("fixed", guard, claimOn("stats.py", guard, "concern"))
	fixed := h.action(pr.Push(h.insider, gittest.Files{"stats.py": start + guard + "\n" + reworded + rest})).ends(endsMinor.after(2))
	h.says(h.sticky(pr).Body, "Resolved findings", id, "fixed at line 5")
	threads := pr.InlineComments()
	h.same("resolved", []bool{threads[0].Resolved, threads[1].Resolved, threads[2].Resolved}, []bool{true, false, false})
	if len(fixed.requests) > 15 {
		t.Errorf("%d requests: %v", len(fixed.requests), fixed.requests)
	}
}

func TestACommentTurnsNoBlockersEvidence(t *testing.T) {
	h := newHub(t, "ASSAY_MODE=quick")
	h.modelDoes(func(modeltest.Request) modeltest.Reply {
		text, _ := json.Marshal(map[string]any{"summary": "A mean.", "findings": []map[string]any{{
			"path": "calc.py", "quote": riskyLine, "severity": "blocker", "title": "Divides by zero", "body": "Nothing checks the count.",
			"evidence": []map[string]string{{"check": "string:calc.py::count == 0", "expect": "fail"}},
		}}})
		return modeltest.Reply{Text: string(text)}
	})
	pr, opened := h.branchPR(h.insider)
	h.action(opened).ends(endsBlocked)
	h.action(pr.Push(h.insider, gittest.Files{"calc.py": smallChange["calc.py"] + "# TODO handle count == 0\n"})).ends(endsBlocked)
	h.says(h.sticky(pr).Body, "may rest on a comment")
}

func TestADismissalIsAMaintainersAndNoVouch(t *testing.T) {
	h := newHub(t, "ASSAY_MODE=quick", "ASSAY_ALLOWED_AUTHORS=triager")
	h.modelFinds(risk("blocker"))
	pr, _ := h.forkPR(h.stranger)
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsBlocked)
	id := h.idOf(pr.InlineComments()[0])
	lastComment := func() string { return pr.Comments()[len(pr.Comments())-1].Body }

	h.action(pr.Comment(h.stranger, "/dismiss "+id)).ends(endsIgnored).wroteNothing()
	h.action(pr.Comment(h.triager, "/dismiss "+id)).ends(endsRefused)
	h.action(pr.Comment(h.maintainer, "/dismiss secret")).ends(endsRefused)
	h.says(lastComment(), ".assay.toml", "/accept-claim")

	pushAgain(pr, h.stranger)
	h.action(pr.Comment(h.maintainer, "/dismiss "+id+" "+pr.Head())).ends(endsRefused)
	h.action(pr.Relay(h.stranger)).ends(endsDenied)
	h.modelFinds()
	h.omits(h.action(pr.Comment(h.maintainer, "/review")).ends(endsBlocked).prompts[0].Prompt, "+"+riskyLine)

	dismissed := h.action(pr.Comment(h.maintainer, "/dismiss "+id+" count is never 0, @everyone")).ends(endsPassed.after(0))
	h.same("the record", dismissed.record(audit.Decided).Dismissed, []string{id + ": count is never 0, @everyone"})
	h.says(h.sticky(pr).Body, "dismissed by maintainer: count is never 0")
	h.says(dismissed.stderr, "stay open", "contents: write")
	h.action(pr.Relay(h.stranger)).ends(endsIgnored)

	h.modelFinds(risk("blocker"))
	pr.Push(h.stranger, gittest.Files{"calc.py": "import os\n" + smallChange["calc.py"]})
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsPassed)

	// A look that fails leaves the review incomplete, whatever is then dismissed.
	h.modelFinds(claimOn("calc.py", "import os", "blocker"))
	h.action(pr.Comment(h.maintainer, "/review full")).ends(endsBlocked)
	h.modelFinds()
	pr.Push(h.stranger, gittest.Files{"calc.py": "import sys\n" + smallChange["calc.py"]})
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsBlocked.after(2))
	h.action(pr.Comment(h.maintainer, "/dismiss "+h.idOf(pr.InlineComments()[1]))).ends(ending{3, "incomplete", "failure", 0})
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsPassed.after(0))
}

func TestAReplyDismissesItsThreadsFindingButNoRules(t *testing.T) {
	h := newHub(t, "ASSAY_MODE=quick")
	h.mayResolve()
	h.modelFinds(risk("blocker"))
	pr, opened := h.Open(h.insider, githubtest.Proposal{Files: gittest.Files{"calc.py": smallChange["calc.py"], "merge.py": conflicted["merge.py"]}})
	h.action(opened).ends(endsBlocked)
	threads := pr.InlineComments()

	h.action(pr.Reply(h.insider, threads[1], "/dismiss")).ends(endsRefused)
	h.action(pr.Reply(h.insider, threads[0], "/dismiss it is fine")).ends(endsBlocked.after(0))
	threads = pr.InlineComments()
	h.same("resolved", []bool{threads[0].Resolved, threads[1].Resolved}, []bool{true, false})

	// An edited memory is no memory.
	sticky := h.sticky(pr)
	pr.EditComment(h.insider, sticky.ID, strings.Replace(sticky.Body, "assay:memory ", "assay:memory AAAA", 1))
	h.action(opened).ends(endsBlocked)
	h.omits(h.sticky(pr).Body, "dismissed by")
}
