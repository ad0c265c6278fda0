package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

const reviewsRoute = "POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews"

// placesOf lists where the inline comments are, as in "calc.py RIGHT 2-3".
func placesOf(pr *githubtest.PullRequest) (places []string) {
	for _, c := range pr.InlineComments() {
		places = append(places, strings.Replace(fmt.Sprintf("%s %s %d-%d", c.Path, c.Side, c.StartLine, c.Line), " 0-", " ", 1))
	}
	return places
}

func numberedLines(prefix string, from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, "%s_%03d = compute(%d)\n", prefix, n, n)
	}
	return text.String()
}

func TestTheSummaryIsEditedInPlaceBeyondTheFirstPage(t *testing.T) {
	h := newHub(t)
	// Without its usual prefix, the token makes Assay ask GET /user, which answers 403.
	h.set("GITHUB_TOKEN=" + h.Alias(h.Actions.Token, "v1."))
	pr, opened := h.branchPR(h.maintainer)
	for range 120 {
		pr.Comment(h.stranger, "Any news?")
	}
	h.modelFinds(risk("blocker"))
	h.action(opened).ends(endsBlocked)
	first := h.sticky(pr)

	h.modelFinds()
	run := h.action(pr.PushWith(h.maintainer, func(r *gittest.Repo) {
		r.Remove("calc.py")
		r.Write(gittest.Files{"notes.txt": "No more.\n"})
	})).ends(endsPassed)
	h.same("the comment", h.sticky(pr).ID, first.ID)
	h.says(h.sticky(pr).Body, "Assay verdict: pass", pr.Head()[:7])
	h.says(h.sticky(pr).Body, "the change no longer touches that code")
	h.says(fmt.Sprint(run.requests), "GET /user ", "page=2")
}

func TestInlineCommentsSitOnTheLinesThatTheyQuote(t *testing.T) {
	h := newHub(t)
	const odd = "señor's dir/naïve file.py"
	h.Commit(gittest.Files{
		"long.py": numberedLines("long", 1, 60), "old.py": numberedLines("moved", 1, 30), "gone.py": "check_access(user)\n",
		"crlf.py": "first = 1\r\nsecond = 2\r\n", "unended.py": "start = 1\nend = 2", "logo.png": "\x89PNG\r\n\x1a\n\x00\x00old",
	})
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{
		Files: gittest.Files{
			"long.py": numberedLines("long", 1, 9) + numberedLines("long", 11, 40) + numberedLines("added", 1, 3) + numberedLines("long", 41, 60),
			"new.py":  numberedLines("moved", 1, 4) + numberedLines("moved", 6, 30) + "tail = 1\n",
			"crlf.py": "first = 1\r\nsecond = 2\r\nthird = 3\r\n", "unended.py": "start = 1\nend = 2\nlast = 3",
			odd: "import os\nvalue = 1\n", "logo.png": "\x89PNG\r\n\x1a\n\x00\x00new",
		},
		Edit: func(r *gittest.Repo) { r.Remove("old.py", "gone.py") },
	})
	unchanged := claimOn("unended.py", "last = 3", "concern")
	unchanged.Replacement = new("last = 3")
	outside := claimOn("long.py", "long_025 = compute(25)", "concern")
	h.modelFinds(
		claimOn("long.py", "long_010 = compute(10)", "concern"), claimOn("long.py", numberedLines("added", 1, 3), "concern"), outside,
		claimOn("new.py", "tail = 1", "concern"), claimOn("old.py", "moved_005 = compute(5)", "concern"),
		claimOn("gone.py", "check_access(user)", "concern"), claimOn("crlf.py", "third = 3", "concern"), unchanged,
		claimOn(odd, "value = 1", "concern"), claimOn(odd, "import os", "nit"),
	)
	h.action(opened).ends(endsMinor)

	h.same("places", strings.Join(placesOf(pr), "\n"), strings.Join([]string{
		"crlf.py RIGHT 3", "gone.py LEFT 1", "long.py LEFT 10", "long.py RIGHT 40-42", "new.py LEFT 5", "new.py RIGHT 30",
		odd + " RIGHT 2", "unended.py RIGHT 3",
	}, "\n"))
	h.same("reviews", len(pr.Reviews()), 1)
	h.omits(pr.InlineComments()[7].Body, "+last = 3")
	open, folded, _ := strings.Cut(h.sticky(pr).Body, "<details>")
	h.says(open, "long.py:24", "A concern about long_025")
	h.says(folded, "<summary>Nits (1)", "A nit about import os", "Skipped files", "logo.png")
}

func TestInlineCommentsAreCappedAndNeverRepeated(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_INLINE_COMMENTS=2")
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{Files: gittest.Files{"a.py": numberedLines("a", 1, 30)}})
	claims := []claim{claimOn("a.py", "a_001", "concern"), claimOn("a.py", "a_010", "concern"), claimOn("a.py", "a_020", "blocker")}
	h.modelFinds(claims...)
	h.action(opened).ends(endsBlocked)
	h.action(opened).ends(endsBlocked.after(0))

	// Neither new wording nor a new line number makes it a new finding.
	claims[2].Title = "Other words"
	h.modelFinds(claims...)
	h.action(pr.Push(h.maintainer, gittest.Files{"a.py": "import os\n" + numberedLines("a", 1, 30)})).ends(endsBlocked)
	h.same("places", placesOf(pr), []string{"a.py RIGHT 20", "a.py RIGHT 1"})
	h.same("reviews", len(pr.Reviews()), 1)
	h.says(h.sticky(pr).Body, "A concern about a_010")
}

func TestADeletedSummaryRepeatsNoInlineComment(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=30")
	pr, _ := h.forkPR(h.stranger)
	h.modelFinds(risk("concern"))
	for _, deleted := range []bool{false, true, false} {
		h.action(pr.Relay(h.stranger)).ends(endsDenied)
		h.action(pr.Comment(h.maintainer, "/review")).ends(endsMinor)
		if pushAgain(pr, h.stranger); deleted {
			pr.DeleteComment(h.sticky(pr).ID)
		}
	}
	h.same("places", placesOf(pr), []string{"calc.py RIGHT 2"})
}

func TestARefusedReviewLosesNoFinding(t *testing.T) {
	h := newHub(t)
	pr, opened := h.branchPR(h.maintainer)
	h.modelFinds(risk("concern"))
	h.Limit(githubtest.RateLimit{Requests: 1, Route: reviewsRoute, Status: http.StatusUnprocessableEntity})
	run := h.action(opened).ends(endsMinor)
	h.same("places", placesOf(pr), []string{})
	h.says(h.sticky(pr).Body, risk("concern").Title)
	h.says(run.stderr, "inline comments were refused")
}

func TestARateLimitIsWaitedOutOrExplained(t *testing.T) {
	h := newHub(t)
	pr, opened := h.branchPR(h.maintainer)
	h.modelFinds(risk("concern"))
	h.Limit(githubtest.RateLimit{Requests: 100, Route: reviewsRoute, Wait: time.Hour})
	h.says(h.action(opened).ends(ending{3, "incomplete", "failure", 1}).stderr, "rate limit is used up; try again in 1h")

	h.Limit(githubtest.RateLimit{Requests: 1, Route: reviewsRoute, Wait: time.Second})
	h.action(opened).ends(endsMinor.after(0))
	h.same("places", placesOf(pr), []string{"calc.py RIGHT 2"})
}

func TestALongReportIsShortenedToFit(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_OUTPUT_TOKENS=100000", "ASSAY_CONTEXT_TOKENS=400000")
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{Files: gittest.Files{"a.py": numberedLines("a", 1, 400)}})
	var claims []claim
	for n := 1; n <= 40; n++ {
		claims = append(claims, claimOn("a.py", fmt.Sprintf("a_%03d", n*10), "concern"))
		claims[n-1].Body = strings.Repeat("It fails für *all*. ", 180)
	}
	claims[39].Severity, claims[39].Body = "blocker", "The worst is kept whole."
	h.modelFinds(claims...)
	h.action(opened).ends(endsBlocked)
	for _, text := range []string{h.sticky(pr).Body, h.newestCheck(pr.Head()).Summary} {
		h.says(text, "Shortened to fit", "The worst is kept whole.")
	}
	h.says(h.sticky(pr).Body, "<!-- assay:state ")
	h.same("inline comments", len(pr.InlineComments()), 20)
}

func TestOnlyABlockerRemovesAutomerge(t *testing.T) {
	h := newHub(t, "ASSAY_REQUEST_CHANGES=true")
	pr, _ := h.branchPR(h.maintainer)
	pr.Label(h.maintainer, "bug")
	h.modelFinds(claimOn("calc.py", "def mean", "concern"))
	h.action(pr.Label(h.maintainer, "automerge")).ends(endsMinor)
	h.same("labels", pr.Labels(), []string{"bug", "automerge"})

	pr.Unlabel(h.maintainer, "automerge")
	h.duringTheCall(func() { pr.Label(h.maintainer, "AutoMerge") }, risk("blocker"))
	h.action(pr.Comment(h.maintainer, "/review full")).ends(endsBlocked)
	h.same("labels", pr.Labels(), []string{"bug"})
	h.same("reviews", []string{pr.Reviews()[0].Event, pr.Reviews()[1].Event}, []string{"COMMENT", "REQUEST_CHANGES"})
}

func TestARunThatAPushOvertookPostsNothingStale(t *testing.T) {
	h := newHub(t)
	pr, _ := h.branchPR(h.maintainer)
	reviewed := pr.Head()
	h.duringTheCall(func() { pushAgain(pr, h.maintainer) }, risk("concern"))
	run := h.action(pr.Ready(h.maintainer)).ends(ending{3, "incomplete", "cancelled", 1})
	h.same("writes", run.writes(), []string{"POST /check-runs", "PATCH /check-runs/{check_run_id}"})
	h.same("the checks", []string{h.newestCheck(reviewed).ExternalID, h.newestCheck(pr.Head()).ExternalID}, []string{"assay:skip:stale", ""})
}

func TestTheDiffIsThatOfTheChecksCommit(t *testing.T) {
	h := newHub(t)
	pr, opened := h.branchPR(h.maintainer)
	pinned := pr.Head()
	h.Before(func(r githubtest.Request) {
		if r.Route == "git" {
			h.Before(nil)
			pr.Push(h.maintainer, gittest.Files{"later.py": "slipped_in = True\n"})
		}
	})
	run := h.action(opened).ends(ending{3, "incomplete", "cancelled", 1})
	h.omits(run.prompts[0].Prompt, "slipped_in")
	h.same("the commit", run.record(audit.Reviewed).Head, pinned)
}

// signalDuringTheCall runs a job whose model never answers, and sends it a signal.
func (h *hub) signalDuringTheCall(event githubtest.Event, signal os.Signal) *hubRun {
	h.t.Helper()
	asked := make(chan struct{}, 1)
	h.modelDoes(func(modeltest.Request) modeltest.Reply {
		asked <- struct{}{}
		return modeltest.Reply{Hang: true}
	})
	run := h.startAction(event)
	select {
	case <-asked:
	case <-time.After(time.Minute):
		h.t.Fatal("the model was not asked")
	}
	if err := run.cmd.Process.Signal(signal); err != nil {
		h.t.Skipf("this system cannot send %v: %v", signal, err)
	}
	h.modelFinds()
	return run.wait()
}

func TestSIGTERMConcludesTheCheckAndRecordsTheSpend(t *testing.T) {
	h := newHub(t)
	pr, opened := h.branchPR(h.maintainer)
	run := h.signalDuringTheCall(opened, syscall.SIGTERM).ends(ending{130, "incomplete", "timed_out", 1})
	h.same("comments", len(pr.Comments()), 0)
	h.says(run.stderr, `"spend":{"calls":1,`)
}

func TestNothingIsPublishedWithoutARecord(t *testing.T) {
	h := newHub(t)
	pr, opened := h.branchPR(h.maintainer)
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	h.action(opened, "ASSAY_AUDIT_LOG="+filepath.Dir(log)).ends(ending{status: 3}).wroteNothing()

	h.duringTheCall(func() {
		if os.Remove(log) != nil || os.Mkdir(log, 0o700) != nil {
			t.Error("the log was not there to spoil")
		}
	}, risk("concern"))
	run := h.action(opened, "ASSAY_AUDIT_LOG="+log).ends(ending{3, "incomplete", "failure", 1})
	h.same("writes", run.writes(), []string{"POST /check-runs", "PATCH /check-runs/{check_run_id}"})
	h.omits(h.newestCheck(pr.Head()).Summary, risk("concern").Title)
}

// The harness looks for the credentials in all that a run shows or sends.
func TestCredentialsThatAreEchoedBackGoNoFurther(t *testing.T) {
	h := newHub(t)
	app := h.useApp(nil)
	given := strings.Join(formsOf(hubModelKey), " ")
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{Title: given, Files: gittest.Files{"calc.py": smallChange["calc.py"], "notes.txt": given}})
	everything := func() string {
		// In hexadecimal, no scanner would know the minted token for one.
		requests := h.Requests()
		return fmt.Sprintf("%x %s %s %s", requests[len(requests)-1].Token, given, requests[0].Token, app.Key)
	}
	h.modelDoes(func(modeltest.Request) modeltest.Reply {
		return answerWith(everything(), claim{Path: "calc.py", Quote: riskyLine, Severity: "blocker", Title: given, Body: everything()})
	})
	h.action(opened).ends(endsBlocked)
	h.says(h.sticky(pr).Body, "REDACTED_BY_ASSAY")

	h.modelDoes(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Status: http.StatusUnauthorized, Error: given}
	})
	h.says(h.action(pushAgain(pr, h.maintainer)).stderr, "REDACTED_BY_ASSAY")
}

func TestSettingsAndGuidanceComeFromTheDefaultBranch(t *testing.T) {
	h := newHub(t)
	lenient := func(who string) gittest.Files {
		return gittest.Files{"CLAUDE.md": "Advice from " + who + ".\n", ".assay.toml": "ignore = [\"*.py\"] # " + who + "\nfail_on = \"never\"\n"}
	}
	h.Commit(lenient("the target"))
	h.Git.Git("branch", "release")
	policy := h.Commit(gittest.Files{"CLAUDE.md": "Advice from the default branch.\n", ".assay.toml": "fail_on = \"concern\"\n"})
	files := lenient("the head")
	files["calc.py"] = smallChange["calc.py"]
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{Target: "release", Files: files})
	h.modelFinds(risk("concern"))
	run := h.action(opened).ends(ending{1, "minor", "neutral", 1})

	h.says(run.prompts[0].System, "Advice from the default branch")
	h.omits(run.prompts[0].System, "from the target", "from the head")
	h.says(h.sticky(pr).Body, risk("concern").Title)
	h.same("the policy's commit", run.record(audit.Reviewed).Policy, policy)

	h.Commit(gittest.Files{".assay.toml": "fail_on = \"sometimes\"\n"})
	h.action(opened).ends(ending{2, "incomplete", "failure", 0})
	h.says(h.sticky(pr).Body, ".assay.toml", "sometimes")
}

func TestAMergeBaseFarBehindIsFetched(t *testing.T) {
	h := newHub(t)
	base := h.Git.Git("rev-parse", "HEAD")
	_, opened := h.branchPR(h.maintainer)
	var commits strings.Builder
	for n := range 100 {
		fmt.Fprintf(&commits, "commit refs/heads/main\ncommitter Test <test@example.com> %d +0000\ndata 0\n", 1_800_000_000+n)
		if n == 0 {
			commits.WriteString("from " + base + "\n")
		}
	}
	h.Git.Feed(commits.String(), "fast-import", "--quiet")
	h.same("the base", h.action(opened).ends(endsPassed).record(audit.Reviewed).Base, base)
}

func TestAModelThatFailsNeverPasses(t *testing.T) {
	for name, reply := range map[string]modeltest.Reply{
		"words that sound like a pass": {Text: "LGTM 🟢 looks good, unpublished"},
		"only thinking":                {Thinking: "unpublished"},
		"an error":                     {Status: http.StatusBadRequest, Error: "unpublished"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			pr, opened := h.branchPR(h.maintainer)
			h.modelDoes(modeltest.InTurn(reply))
			run := h.action(opened)
			run.ends(ending{3, "incomplete", "failure", max(run.calls, 1)})
			h.says(h.sticky(pr).Body, "Not read", "calc.py")
			h.omits(h.sticky(pr).Body, "unpublished")
			h.same("the outcome", h.newestCheck(pr.Head()).ExternalID, "assay:failed:incomplete")
		})
	}
}

func TestAChangeBeyondTheCeilingNamesWhatWasNotRead(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_TOKENS_PER_RUN=30000")
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{Files: gittest.Files{"calc.py": smallChange["calc.py"], "huge.py": numberedLines("a", 1, 6000)}})
	run := h.action(opened)
	run.ends(ending{3, "incomplete", "failure", max(run.calls, 1)})
	h.says(h.sticky(pr).Body, "Not read", "huge.py", "ceiling")
}
