package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

// quickActions is text that would run several, were it posted as it stands.
const quickActions = "Fine.\n/approve\n\r/merge\n\n/CLOSE\n```\n/label ~owned\n</details>\n\n/ti\rtle Owned"

func TestGitLabGetsOneSummaryAndNoQuickActionFromATerminal(t *testing.T) {
	l := newLab(t, nil)
	const oddName = "a\n/merge\n.py"
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: gittest.Files{"calc.py": smallChange["calc.py"], oddName: "odd = 1\n"}})
	hostile := risk("blocker")
	hostile.Body = quickActions
	l.modelDoes(func(modeltest.Request) modeltest.Reply {
		return answerWith(quickActions, hostile, claimOn(oddName, "odd = 1", "concern"))
	})

	l.says(l.review(1, mr.URL()+"/diffs"), "A blocker about return total / count")
	for _, request := range l.Requests() {
		l.same("the method of "+request.Path, request.Method, http.MethodGet)
	}

	l.review(1, mr.URL(), "--publish")
	l.says(l.summary(mr), "A blocker about return total / count", "/merge")
	l.same("the status", l.status(mr), "failed")
	threads := threadPlaces(mr)
	l.says(fmt.Sprint(threads), "calc.py:0 calc.py:2")

	// In either order, the summary is now beyond the first page, and is not the only note with its marker.
	for range 101 {
		mr.Comment(l.stranger, summaryMarker)
	}
	l.review(1, mr.URL(), "--publish")
	l.says(l.summary(mr), "A blocker about return total / count")
	l.same("the threads after a rerun", threadPlaces(mr), threads)
	l.same("the state", mr.State(), gitlabtest.State{Title: "A change", Target: "main", State: "opened"})
}

func TestGitLabThreadsSitOnEveryKindOfLineAndOneRefusalStopsNoOther(t *testing.T) {
	const rest = "kept = 3\nfour = 4\nfive = 5\nsix = 6\nseven = 7\neight = 8\n"
	l := newLab(t, gittest.Files{"old.py": "one = 1\ncheck(one)\n" + rest})
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{
		Edit:  func(r *gittest.Repo) { r.Remove("old.py") },
		Files: gittest.Files{"new.py": "added = 0\nrefused = 0\none = 1\n" + rest},
	})
	l.modelFinds(claimOn("new.py", "added = 0", "concern"), claimOn("new.py", "refused = 0", "blocker"),
		claimOn("new.py", "check(one)", "concern"), claimOn("new.py", "kept = 3", "concern"))

	l.Fail(gitlabtest.Fault{Route: "POST /projects/{id}/merge_requests/{iid}/discussions", Holding: "about refused", Status: http.StatusBadRequest})
	for range 2 {
		l.review(1, mr.URL(), "--publish")
		l.same("the threads", threadPlaces(mr), "[old.py:0 new.py:1 old.py:2 new.py:0 old.py:3 new.py:4]")
		l.says(l.summary(mr), "A blocker about refused")
	}
	l.same("a thread was refused", l.Heal(), true)
}

func TestALostAnswerFromGitLabDoublesNothing(t *testing.T) {
	l := newLab(t, nil)
	l.modelFinds(risk("blocker"))
	for kind, holding := range map[string]string{"notes": "assay:summary", "discussions": "A blocker"} {
		mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange, Branch: kind})
		l.Fail(gitlabtest.Fault{Route: "POST /projects/{id}/merge_requests/{iid}/" + kind, Holding: holding, Times: 1, AfterEffect: true})
		l.review(3, mr.URL(), "--publish")
		l.review(1, mr.URL(), "--publish")
		l.same("an answer was lost", l.Heal(), true)
		l.says(l.summary(mr), "A blocker")
		l.same("the threads", threadPlaces(mr), "[calc.py:0 calc.py:2]")
	}
}

func TestAStatusThatGitLabForbidsLeavesTheVerdictInTheSummary(t *testing.T) {
	l := newLab(t, nil)
	l.BotUser(l.Bot.Login, gitlabtest.Developer)
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange})
	l.Project.Protect(mr.Branch)
	l.review(0, mr.URL(), "--publish")
	l.same("the status", l.status(mr), "none")
	l.says(l.summary(mr), "in the comment alone")
}

func TestAFileThatGitLabCollapsesIsStillReviewed(t *testing.T) {
	l := newLab(t, nil)
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange})
	mr.Collapse("calc.py")
	l.modelFinds(risk("blocker"))
	l.review(1, mr.URL(), "--publish")
	l.says(l.model.Requests()[0].Prompt, riskyLine)
	l.same("the threads", threadPlaces(mr), "[calc.py:0 calc.py:2]")
}

func TestAPassingReviewLeavesAFailedGitLabPipelineFailed(t *testing.T) {
	l := newLab(t, nil)
	for i, c := range []struct {
		source, tests, status string
		fork                  bool
	}{
		{gitlabtest.MergeRequestPipeline, "failed", "success", false},
		{gitlabtest.BranchPipeline, "failed", "success", false},
		{gitlabtest.MergeRequestPipeline, "failed", "none", true},
		{gitlabtest.MergeRequestPipeline, "success", "success", false},
	} {
		mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: gittest.Files{"own.py": fmt.Sprintln("own =", i)}, Fork: c.fork})
		mr.RunPipeline(c.source, gitlabtest.Job{Name: "tests", State: c.tests})
		l.review(0, mr.URL(), "--publish")
		l.same(fmt.Sprint("the status, and whether it can merge, for ", c), []any{l.status(mr), mr.Mergeable()}, []any{c.status, c.tests == "success"})
		if c.fork {
			l.says(l.summary(mr), "sets no status in a fork")
		}
	}
}

func TestGitLabsTokenGoesToNoHostThatAnAddressNames(t *testing.T) {
	l := newLab(t, nil)
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange})
	origin := strings.TrimSuffix(l.URL, "/gitlab")
	for _, other := range []string{l.elsewhere, origin + "@" + strings.TrimPrefix(l.elsewhere, "http://")} {
		l.review(2, strings.Replace(mr.URL(), origin, other, 1), "--publish")
	}
	l.same("requests to GitLab", l.Requests(), "[]")
}

func TestWithoutAGitLabTokenThatCanPostAReviewIsOnlyShown(t *testing.T) {
	l := newLab(t, nil)
	mr, _ := l.Open(l.maintainer, gitlabtest.Proposal{Files: smallChange})
	l.set("GITLAB_TOKEN=" + l.ReadOnlyToken)
	l.says(l.review(3, mr.URL(), "--publish"), "grant the scope api")
	l.set("GITLAB_TOKEN=")
	l.says(l.review(0, mr.URL()), "A small change.")
	l.says(l.review(2, mr.URL(), "--publish"), "GITLAB_TOKEN")
	l.same("notes", len(mr.Notes()), 0)
}
