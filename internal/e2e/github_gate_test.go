package e2e

import (
	"net/http"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

func TestAForksOwnRunReportsTheRulesThroughTheJob(t *testing.T) {
	h := newHub(t)
	pr, opened := h.forkPR(h.stranger)
	run := h.forksOwnRun(opened).ends(ending{0, "pass", "", 0}).wroteNothing()
	h.says(run.summary, "no model read the change", "/review "+pr.Head())

	// A label gives the fork's run no secrets.
	pr.Push(h.stranger, conflicted)
	run = h.forksOwnRun(pr.Label(h.maintainer, "assay:approved")).ends(ending{1, "changes", "", 0}).wroteNothing()
	h.says(run.summary, "Assay verdict: changes", "merge.py:2")
	if commands := run.annotations(); len(commands) != 1 || !strings.HasPrefix(commands[0], "::error title=") || !strings.Contains(commands[0], ",file=merge.py,line=2,") {
		t.Errorf("annotations = %q", commands)
	}
	h.same("the grant", run.record(audit.Decided).Grant, []string{})

	h.forksOwnRun(pr.CommentOnLine(h.maintainer, "calc.py", 2, "/review")).ends(endsIgnored).wroteNothing()
}

func TestAForksOwnRunCannotPassForTheVerdict(t *testing.T) {
	h := newHub(t)
	_, opened := h.forkPR(h.stranger)
	h.says(h.forksOwnRun(opened, "GITHUB_JOB=assay").ends(ending{2, "incomplete", "", 0}).summary, "rename the job")
}

func TestAReadOnlyTokenSpendsNothing(t *testing.T) {
	h := newHub(t)
	h.set("GITHUB_TOKEN=" + h.ReadOnlyToken)
	_, fromBranch := h.branchPR(h.maintainer)
	pr, fromFork := h.forkPR(h.maintainer)
	h.action(fromFork).ends(ending{0, "pass", "", 0})

	privileged := githubtest.Event{Name: "pull_request_target", Payload: fromFork.Payload}
	for _, event := range []githubtest.Event{fromBranch, privileged, pr.Comment(h.maintainer, "/review")} {
		h.says(h.action(event).ends(ending{3, "incomplete", "", 0}).summary, "checks: write")
	}
}

func TestAStrangerGetsOnePoliteCommentHoweverManyPushes(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	for range 3 {
		pushAgain(pr, h.stranger)
		run := h.action(pr.Relay(h.stranger)).ends(endsDenied)
		h.same("the decision", run.record(audit.Decided).Decision, "deny")
	}
	h.same("comments", len(pr.Comments()), 1)
	h.says(h.sticky(pr).Body, "Thank you", "not one of this repository's maintainers", "/review "+pr.Head())
	h.same("the outcome", h.newestCheck(pr.Head()).ExternalID, "assay:skip:denied")
}

func TestOnlyAMaintainersNewCommandCounts(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsPassed)
	sticky := h.sticky(pr)

	pr.Comment(h.maintainer, "Thanks!")
	for _, event := range []githubtest.Event{
		pr.EditComment(h.maintainer, pr.Comments(h.maintainer)[1].ID, "/review"),
		pr.Comment(h.maintainer, "> /review\n\nWhy?"), pr.Comment(h.maintainer, "```\n/review\n```"),
		pr.Comment(h.Bot("helper"), "/review"), pr.Comment(h.Actions, "/review"),
	} {
		h.same("requests", h.action(event).ends(endsIgnored).requests, "[]")
	}
	for _, event := range []githubtest.Event{
		pr.Comment(h.stranger, "/review"), pr.Comment(h.triager, "/review "+pr.Head()),
		h.Dispatch(h.stranger, map[string]string{"pr": "1", "sha": pr.Head()}),
		pr.Relay(h.stranger), // As after closing and reopening.
	} {
		h.action(event).ends(endsIgnored).wroteNothing()
	}
	h.same("the verdict", []string{h.sticky(pr).Body, h.newestCheck(pr.Head()).Conclusion}, []string{sticky.Body, "success"})
}

func TestALabelVouchesForOneHead(t *testing.T) {
	for _, label := range []string{"assay:approved", "cora:approved"} {
		t.Run(label, func(t *testing.T) {
			h := newHub(t)
			pr, _ := h.forkPR(h.stranger)
			pr.Label(h.triager, label)
			h.action(pr.Relay(h.triager)).ends(endsDenied)
			h.says(h.sticky(pr).Body, "not known to be from someone with write permission")

			pr.Label(h.insider, label)
			run := h.action(pr.Relay(h.insider)).ends(endsPassed)
			h.says(h.sticky(pr).Body, "insider vouched for this commit")
			h.same("the record", run.record(audit.Decided).VouchedBy, "insider")

			// The label buys one review, and another only when it is applied again.
			h.action(pr.Relay(h.stranger)).ends(endsIgnored).wroteNothing()
			pr.Label(h.insider, label)
			h.action(pr.Relay(h.insider)).ends(endsPassed.after(0))

			// Every test commit is dated long before the label.
			pushAgain(pr, h.stranger)
			h.action(pr.Relay(h.stranger)).ends(endsDenied)
			h.says(h.sticky(pr).Body, "not known to have come after this commit")
		})
	}
}

func TestAnIncompleteReviewIsRepeatedOnlyForAMaintainer(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	pr.Label(h.maintainer, "assay:approved")
	h.modelFinds(claim{Severity: "unheard of"})
	first := h.action(pr.Relay(h.maintainer))
	first.ends(ending{3, "incomplete", "failure", max(first.calls, 1)})

	h.modelFinds()
	h.says(h.action(pr.Relay(h.stranger)).ends(endsRefused).wroteNothing().summary, "was incomplete", "/review "+pr.Head())
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsPassed)
}

func TestACommandVouchesOnlyForAHeadThatCameBeforeIt(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	seen := pr.Head()
	raced, named := pr.Comment(h.maintainer, "/review"), pr.Comment(h.maintainer, "/review "+seen)
	h.SameSecond()
	pushAgain(pr, h.stranger)

	h.action(raced).ends(endsRefused)
	h.action(raced).ends(endsRefused).wroteNothing()
	h.action(named).ends(endsRefused)
	dispatch := h.Dispatch(h.maintainer, map[string]string{"pr": "1"})
	h.action(dispatch).ends(endsRefused)
	h.action(dispatch).ends(endsRefused).wroteNothing()
	answers := pr.Comments(h.Actions)
	if len(answers) != 3 {
		t.Fatalf("answers = %+v", answers)
	}
	h.says(answers[0].Body, "timestamps", "/review "+pr.Head())
	h.says(answers[1].Body, "is not this pull request's head", "/review "+pr.Head())

	// With the fork gone there is no timestamp, and only the pasted command will do.
	pr.DeleteFork()
	h.action(pr.Comment(h.maintainer, "/review")).ends(endsRefused)
	h.action(pr.Comment(h.maintainer, "/review "+pr.Head())).ends(endsPassed)
	h.action(h.Dispatch(h.maintainer, map[string]string{"pr": "1", "sha": pr.Head()})).ends(endsPassed.after(0))
}

func TestAPrivateMemberIsTrustedByPermission(t *testing.T) {
	h := newHub(t)
	_, opened := h.branchPR(h.insider)
	h.action(opened).ends(endsPassed)

	h.Fail(githubtest.Fault{Nth: 3, Status: http.StatusBadRequest})
	pr, opened := h.branchPR(h.insider)
	h.action(opened).ends(endsDenied)
	h.says(h.sticky(pr).Body, "permission could not be looked up")
}

func TestATrustedAuthorsForkIsReviewedUntilAStrangerPushesToIt(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.insider)
	h.action(pr.Relay(h.insider), "ASSAY_FORK_ACTION=skip").ends(endsDenied)
	h.action(pr.Relay(h.insider)).ends(endsPassed)
	h.action(pr.Relay(h.insider)).ends(endsIgnored)
	pushAgain(pr, h.stranger)
	h.action(pr.Relay(h.stranger)).ends(endsDenied)
}

func TestDependabotIsToldWhyNoReviewRan(t *testing.T) {
	h := newHub(t, "ASSAY_ALLOWED_AUTHORS=dependabot[bot]", "ASSAY_MODEL=", "ASSAY_MODEL_URL=", "ASSAY_MODEL_KEY=")
	h.set("LITELLM_BASE_URL="+h.model.URL, "LLM_GATEWAY_KEY=")
	pr, opened := h.branchPR(h.Bot("dependabot"))
	h.action(opened).ends(ending{0, "incomplete", "failure", 0})
	h.says(pr.Comments()[0].Body, "no model review ran", "set LLM_GATEWAY_KEY", "Dependabot's secrets")

	// A server of the host's own may need no key, so it is asked.
	h.modelDoes(modeltest.InTurn(modeltest.Reply{Status: http.StatusUnauthorized}))
	h.action(opened, "LITELLM_BASE_URL=", "ASSAY_MODEL=first", "ASSAY_MODEL_URL="+h.model.URL).ends(ending{3, "incomplete", "failure", 1})
	h.says(h.sticky(pr).Body, "Not read", "ASSAY_MODEL_KEY")
}

func TestCommentOnlyLimitsTheWrites(t *testing.T) {
	h := newHub(t, "ASSAY_UNTRUSTED_ACTION=comment-only")
	pr, _ := h.forkPR(h.stranger)
	pr.Label(h.maintainer, "automerge")
	h.modelFinds(risk("blocker"))
	run := h.action(pr.Relay(h.stranger)).ends(endsBlocked)
	h.same("writes", run.writes(), []string{
		"POST /check-runs", "DELETE /issues/{issue_number}/labels/{name}", "POST /issues/{issue_number}/comments", "PATCH /check-runs/{check_run_id}",
	})
	h.same("the grant", run.record(audit.Decided).Grant, "[spend check summary remove-automerge post count]")
	h.says(h.sticky(pr).Body, "comment-only", risk("blocker").Title)
	h.action(pr.Relay(h.stranger)).ends(endsIgnored)

	pr.Label(h.maintainer, "assay:approved")
	h.action(pr.Relay(h.maintainer)).ends(endsBlocked.after(0))
	h.same("places, once vouched for", placesOf(pr), []string{"calc.py RIGHT 2"})
}

func TestCommentOnlyLowersTheCeiling(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_TOKENS_PER_RUN=10000")
	pr, _ := h.forkPR(h.maintainer)
	h.says(h.action(pr.Relay(h.maintainer)).ends(ending{3, "incomplete", "failure", 0}).summary, "ceiling was reached", "a quarter")
	h.action(pr.Relay(h.maintainer), "ASSAY_FORK_ACTION=full").ends(endsPassed)
}

func TestAnOverridePassesOneHeadAndSaysWho(t *testing.T) {
	h := newHub(t)
	pr, _ := h.forkPR(h.stranger)
	pr.Label(h.triager, "assay:override")
	h.action(pr.Relay(h.triager)).ends(endsDenied)

	pr.Label(h.insider, "assay:override")
	run := h.action(pr.Relay(h.insider)).ends(endsOverridden)
	h.same("who", []string{h.newestCheck(pr.Head()).Title, run.record(audit.Decided).OverriddenBy}, []string{"Overridden by insider", "insider"})
	h.says(run.summary, "insider overrode")
	h.modelFinds(risk("blocker"))
	h.action(pr.Comment(h.maintainer, "/review")).ends(ending{0, "changes", "success", 1})
	h.says(h.sticky(pr).Body, "Assay verdict: changes", "insider applied the override label")

	pushAgain(pr, h.stranger)
	h.action(pr.Relay(h.stranger)).ends(endsDenied)
	h.says(h.sticky(pr).Body, "the override label does not cover this commit")
}

func TestAPrivilegedJobRefusesAForksCheckout(t *testing.T) {
	h := newHub(t)
	pr, opened := h.forkPR(h.maintainer)
	workspace := gittest.New(t)
	workspace.Git("fetch", "--quiet", h.Git.Dir, "refs/pull/1/head", "main:base")
	workspace.Git("checkout", "--quiet", pr.Head())
	h.set("GITHUB_WORKSPACE=" + workspace.Dir)

	command := pr.Comment(h.maintainer, "/review")
	for _, event := range []githubtest.Event{{Name: "pull_request_target", Payload: opened.Payload}, pr.Relay(h.maintainer), command} {
		run := h.action(event).ends(ending{2, "incomplete", "", 0}).wroteNothing()
		h.says(run.summary, "a fork's head is checked out", "remove the checkout")
	}
	workspace.Git("checkout", "--quiet", "base")
	h.action(command).ends(endsPassed)
}

func TestOnlyFalseTurnsTheGateOffAndEveryReportThenWarns(t *testing.T) {
	h := newHub(t)
	pr, opened := h.forkPR(h.stranger)
	h.action(pr.Relay(h.stranger), "REVIEW_TRIGGER_ENFORCE=1").ends(endsDenied)
	h.action(pr.Relay(h.stranger), "REVIEW_TRIGGER_ENFORCE=0").ends(ending{status: 2})

	h.set("REVIEW_TRIGGER_ENFORCE=false")
	run := h.action(pr.Relay(h.stranger)).ends(endsPassed)
	for _, text := range []string{h.sticky(pr).Body, h.newestCheck(pr.Head()).Summary, run.summary, h.forksOwnRun(opened).summary} {
		h.says(text, "the gate is off on a public repository")
	}
}
