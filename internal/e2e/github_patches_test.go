package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

const (
	// farCalc has its first line well outside the hunk that a change to its last makes.
	farCalc = "import os\n\n\n\n\n\n\ndef mean(total, count):\n"
	farFix  = `{"title": "Guard the mean", "body": "Fixes #99, @octocat.", "edits": [
		{"path": "calc.py", "old": "import os", "new": "import math"}, {"path": "calc.py", "old": "/ count", "new": "/ count if count else math.nan"}]}`
)

var (
	endsApplied = ending{0, "none", "", 0}
	approval    = regexp.MustCompile(`/apply [0-9a-f]{40}`)
)

// offering is a pull request whose review has offered a patch.
type offering struct {
	*hub
	pr      *githubtest.PullRequest
	opened  githubtest.Event
	command string
}

func newOffering(t *testing.T, proposal githubtest.Proposal, settings ...string) *offering {
	t.Helper()
	o := &offering{hub: newHubOn(t, gittest.Files{"calc.py": farCalc + "    pass\n", "CHANGELOG.md": "\uFEFF# Log\r\n\r\n- Old.\r\n"}, "ASSAY_PATCHES=true")}
	o.set(append(settings, "GITHUB_TOKEN="+o.CodeToken)...)
	o.modelDoes(func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.Contains(r.System, "Write the smallest patch"):
			return modeltest.Reply{Text: farFix}
		case strings.Contains(r.System, "whether a maintainer should apply"):
			return modeltest.Reply{Text: `{"sound": false, "reason": "It hides the error."}`}
		case strings.Contains(r.System, "changelog's entry"):
			return modeltest.Reply{Text: `{"entry": "- Add a mean."}`}
		default:
			return answerWith("A small change.", risk("blocker"))
		}
	})
	proposal.Files = gittest.Files{"calc.py": farCalc + riskyLine + "\n"}
	o.pr, o.opened = o.Open(o.maintainer, proposal)
	o.action(o.opened)
	o.command = approval.FindString(o.newest())
	return o
}

func (o *offering) offers() []githubtest.Comment {
	return slices.DeleteFunc(o.pr.Comments(), func(c githubtest.Comment) bool { return !strings.HasPrefix(c.Body, "<!-- assay:offer ") })
}

func (o *offering) newest() string {
	comments := o.pr.Comments()
	return comments[len(comments)-1].Body
}

func (o *offering) approve() githubtest.Event { return o.pr.Comment(o.insider, o.command) }

// refuses checks that an event is answered, and that no code is written.
func (o *offering) refuses(event githubtest.Event, why string, settings ...string) {
	o.t.Helper()
	o.same("writes", o.action(event, settings...).ends(endsRefused).writes(), []string{"POST /issues/{issue_number}/comments"})
	o.says(o.newest(), why)
}

// draft returns the one pull request that Assay opened.
func (o *offering) draft() *githubtest.PullRequest {
	o.t.Helper()
	drafts := o.PullRequests(o.Actions)
	if len(drafts) != 1 || !drafts[0].IsDraft() || drafts[0].Target() != o.pr.Branch {
		o.t.Fatalf("Assay opened %+v, and said %s", drafts, o.newest())
	}
	o.same("the draft's file", o.Files(drafts[0].Branch)["calc.py"], strings.Replace(farCalc, "os", "math", 1)+riskyLine+"\n")
	return drafts[0]
}

func TestAPatchWaitsForAPersonAndIsAppliedOnce(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{})
	o.says(o.newest(), "-import os\n +import math\n")
	o.same("branches", o.Branches(), []string{o.pr.Branch, "main"})

	o.action(o.pr.Comment(o.maintainer, "/review"))
	o.same("offers", len(o.offers()), 1)
	o.action(o.pr.Comment(o.triager, o.command)).ends(endsIgnored).wroteNothing()
	o.refuses(o.pr.Comment(o.triager, o.command), "write permission", "ASSAY_ENFORCE_GATE=false")
	o.refuses(o.pr.Comment(o.insider, o.command[:20]), "one whole id")

	head, event := o.pr.Head(), o.approve()
	decided := o.action(event).ends(endsApplied).record(audit.Decided)
	o.same("the record", decided.Requester+": "+decided.Reason, "insider: insider approved patch "+o.command[len("/apply "):])
	draft := o.draft()
	o.says(o.newest(), "insider approved", "as the draft #2")
	o.same("the draft", []any{draft.Title(), draft.Labels(), o.pr.Head()}, []any{"Guard the mean (by Assay)", []string{"classifier-skip"}, head})
	if strings.Contains(draft.Description(), "Fixes #99") || strings.Contains(draft.Description(), " @octocat") {
		t.Errorf("the model's text is live in %s", draft.Description())
	}

	draft.Close(o.maintainer)
	o.Git.Git("branch", "-D", draft.Branch)
	o.refuses(event, "applied already")
	o.action(o.approve()).ends(endsRefused)
	o.same("branches", o.Branches(), []string{o.pr.Branch, "main"})
}

func TestAPatchInsideTheDiffIsASuggestion(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{})
	inline := o.pr.InlineComments()
	last := inline[len(inline)-1]
	o.same("its line", last.Line, strings.Count(farCalc, "\n")+1)
	o.says(last.Body, "suggestion\n "+riskyLine+" if count else math.nan\n")
}

func TestAnApprovalBindsTheOfferAndTheHead(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{})
	offer := o.offers()[0]
	o.pr.EditComment(o.Actions, offer.ID, strings.Replace(offer.Body, "+import math", "+import this", 1))
	o.pr.Comment(o.stranger, offer.Body)
	o.refuses(o.approve(), "its comment was edited")

	o.action(o.pr.Comment(o.maintainer, "/review"))
	o.same("the new offer", o.newest(), offer.Body)
	for _, prompt := range o.action(pushAgain(o.pr, o.maintainer)).prompts {
		o.omits(prompt.System, "Write the smallest patch")
	}
	o.refuses(o.approve(), "no longer the head")
}

func TestAPatchIsCheckedAgainAsItIsApplied(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{})
	o.Commit(gittest.Files{".assay.toml": `guidance = ["calc.py"]`})
	o.same("status", o.action(o.approve()).status, 3)
	o.says(o.newest(), "guidance for reviews")

	o.Commit(gittest.Files{".assay.toml": ""})
	var once sync.Once
	event := o.approve()
	o.Before(func(r githubtest.Request) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/comments") {
			once.Do(func() { pushAgain(o.pr, o.maintainer) })
		}
	})
	o.same("status", o.action(event).status, 3)
	o.says(o.newest(), "changed during the run")
	o.same("branches", o.Branches(), []string{o.pr.Branch, "main"})
}

func TestAForksPatchIsOnlyShown(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{Fork: true}, "ASSAY_FORK_ACTION=full")
	o.says(o.newest(), "+import math", "from a fork")
	o.omits(o.newest(), "/apply")
	o.refuses(o.pr.Comment(o.maintainer, "/apply "+strings.Repeat("a", 40)), "from a fork")
}

func TestAFailureHalfWayCanBeRetried(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{})
	o.same("status", o.action(o.approve(), "GITHUB_TOKEN="+o.Actions.Token).status, 3)
	o.says(o.newest(), "contents", o.command)

	o.Enforce(githubtest.Rules{NoPullsFromActions: true})
	event := o.approve()
	o.same("status", o.action(event).status, 3)
	o.says(o.newest(), "has no pull request", "Allow GitHub Actions", o.command)
	o.Enforce(githubtest.Rules{})

	branch := o.Branches()[0]
	made := o.Git.Git("rev-parse", branch)
	o.Git.Git("checkout", "-q", "-B", branch, o.pr.Head())
	o.Git.Commit("Swap it", gittest.Files{"calc.py": "swapped\n"})
	o.Git.Git("checkout", "-q", "main")
	o.same("status", o.action(o.approve()).status, 3)
	o.says(o.newest(), "holds something else")

	o.Git.Git("branch", "-f", branch, made)
	o.action(event).ends(endsApplied)
	o.draft()
}

func TestAnApprovalWhoseEndIsUnknownIsNotUsedAgain(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{})
	event := o.approve()
	o.Before(func(r githubtest.Request) {
		if strings.HasSuffix(r.Path, "/labels") {
			o.Fail(githubtest.Fault{Nth: 2, Status: 422})
		}
	})
	o.same("status", o.action(event).status, 3)
	o.Before(nil)
	o.Heal()
	o.refuses(event, "has been used")
	o.action(o.approve()).ends(endsApplied)
	o.draft()
}

func TestApprovalsThatRaceOpenOneDraft(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{})
	first, second := o.approve(), o.approve()
	// Neither commits until both have passed the gate.
	var arrived sync.WaitGroup
	arrived.Add(2)
	o.Before(func(r githubtest.Request) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/git/commits") {
			arrived.Done()
			arrived.Wait()
		}
	})
	a, b := o.startAction(first), o.startAction(second)
	a.wait().ends(endsApplied)
	b.wait().ends(endsApplied)
	o.draft()
	o.same("branches", len(o.Branches()), 3)
}

func TestADisputedPatchIsLabelled(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{}, "ASSAY_MODE=deep", "ASSAY_SECOND_OPINION_MODEL=second")
	o.says(o.newest(), "disputes this patch", "It hides the error.")
	o.same("labels", o.pr.Labels(), []string{"escalation-disagreement"})
	o.action(o.approve()).ends(endsApplied)
	o.same("the draft's labels", o.draft().Labels(), []string{"classifier-skip", "escalation-disagreement"})
}

func TestAChangelogIsCommittedOnceApproved(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{}, "ASSAY_PATCHES=false")
	head := o.pr.Head()
	o.action(o.pr.Comment(o.maintainer, "/update_changelog"))
	o.says(o.newest(), "- Add a mean. (#1)")
	o.same("offers", len(o.offers()), 0)

	o.action(o.pr.Comment(o.maintainer, "/update_changelog --pr_update_changelog.push_changelog_changes=true"))
	o.command = approval.FindString(o.newest())
	o.same("the head", o.pr.Head(), head)
	event := o.approve()
	o.action(event).ends(endsApplied)
	o.same("the changelog", o.Files(o.pr.Branch)["CHANGELOG.md"], "\uFEFF# Log\r\n\r\n- Add a mean. (#1)\r\n- Old.\r\n")
	o.same("the commit", o.Git.Git("log", "-1", "--format=%P %s", o.pr.Branch), head+" Update the changelog (by Assay) [skip ci]")

	o.pr.ForcePush(o.maintainer, head)
	o.refuses(event, "applied already")
}

func TestARestrictedRepositoryTakesNoChangelogThatWasOfferedEarlier(t *testing.T) {
	o := newOffering(t, githubtest.Proposal{}, "ASSAY_PATCHES=false")
	head := o.pr.Head()
	o.action(o.pr.Comment(o.maintainer, "/update_changelog --commit"))
	o.command = approval.FindString(o.newest())
	o.Commit(gittest.Files{".pr_agent.toml": "config.restricted_mode = true\n"})
	o.same("status", o.action(o.approve()).status, 3)
	o.says(o.newest(), "restricted")
	o.same("the head", o.pr.Head(), head)
}
