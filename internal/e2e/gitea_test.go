package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"assay/internal/forge/gitea/giteatest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

func TestAStrangersForkOnGiteaNeedsAVouchForEachCommit(t *testing.T) {
	const guard = "    require_admin(user)"
	base := giteatest.Files{"calc.py": farCalc + "    pass\n", "users.py": "def remove(user):\n" + guard + "\n    user.delete()\n"}
	maps.Copy(base, sealedTimeout(t, 30))
	g := newTeahouse(t, base)
	g.serve()
	g.modelFinds(risk("concern"), claimOn("users.py", guard, "concern"))
	stranger := g.gitea.User(t, "stranger")
	fork := stranger.Fork(g.repo)
	pr, opened := g.open(stranger, fork, "Add a mean", giteatest.Files{"calc.py": farCalc + riskyLine + "\n", "users.py": "def remove(user):\n    user.delete()\n"})
	head := fork.Tip("change")
	after := func(what string, run teaRun, calls int, status string) {
		t.Helper()
		g.same("calls and the status after "+what+", when "+run.Reason, []any{run.calls, g.status(head)}, []any{calls, status})
		g.leftNothingPending(pr)
	}
	push := func(files giteatest.Files) teaRun {
		defer giteatest.NextSecond()
		return g.upon("pull_request.synchronized", func() {
			head = stranger.Push(fork, "change", files)
			pr.AwaitPush(head)
		})
	}

	after("the opening", opened, 0, "error")
	g.says(g.summary(pr), "/review "+head)
	written := func() string { return fmt.Sprint(g.comments(pr, ""), len(pr.Reviews()), len(g.repo.Statuses(head))) }
	denial := written()
	after("the stranger's command", g.command(stranger, pr, "/review"), 0, "error")
	after("the stranger's own vouch", g.command(stranger, pr, "/review "+head), 0, "error")
	g.same("what Assay has written", written(), denial)

	vouch := "/review " + head
	after("a vouch", g.command(g.maintainer, pr, vouch), 1, "success")
	g.says(g.summary(pr), "A small change.", "A concern about return total / count")
	g.same("the commented lines", commentedLines(pr), []string{"calc.py:9 +" + riskyLine, "users.py:2 -" + guard})

	g.modelFinds()
	after("a push", push(giteatest.Files{"notes.txt": "One.\n"}), 0, "error")
	after("a vouch for the old commit", g.command(g.maintainer, pr, vouch), 0, "error")
	after("the label", g.upon("pull_request.label_updated", func() { g.maintainer.Label(pr, "assay:approved") }), 1, "success")
	after("a push under the label", push(giteatest.Files(longerTimeout)), 0, "error")
	after("another label", g.upon("pull_request.label_updated", func() { g.maintainer.Label(pr, "urgent") }), 0, "error")
	g.same("the labels", pr.Labels(), "[assay:approved urgent]")

	// The model finds nothing in this one.
	after("a vouch for a broken claim", g.command(g.maintainer, pr, "/review"), 1, "failure")
	g.says(g.summary(pr), "The timeout is 30 seconds.")
	g.same("the commented lines", commentedLines(pr), []string{"calc.py:9 +" + riskyLine, "conf.py:2 +TIMEOUT = 60", "users.py:2 -" + guard})

	g.modelDoes(answerAnything)
	after("/describe", g.command(g.maintainer, pr, "/describe"), 1, "failure")
	g.says(pr.Get().Body, "My own words.", "Add a function for the mean", "calc.py")
	after("/ask", g.command(g.maintainer, pr, "/ask can it fail?"), 1, "failure")
	g.says(g.newest(pr), "can it fail?", "It raises ZeroDivisionError")

	thread := pr.InlineComments()[0]
	after("/ask in a thread", g.upon("issue_comment.created", func() { g.maintainer.Reply(pr, thread.ID, "/ask and here?") }), 1, "failure")
	inline := pr.InlineComments()
	reply := inline[len(inline)-1]
	g.same("the answer's place", []any{reply.Path, reply.LineNum, reply.OldLineNum}, []any{thread.Path, thread.LineNum, thread.OldLineNum})
	g.says(reply.Body, "It raises ZeroDivisionError")
	asked := g.model.Requests()
	g.says(asked[len(asked)-1].Prompt, "and here?", "A concern about")

	g.says(g.summary(pr), "2 concerns")
	after("/dismiss in a thread", g.upon("issue_comment.created", func() { g.maintainer.Reply(pr, thread.ID, "/dismiss It is meant.") }), 0, "failure")
	g.says(g.summary(pr), "1 concern", "It is meant.")
}

func TestAnApprovedChangeIsCommittedOnGitea(t *testing.T) {
	g := newTeahouse(t, giteatest.Files{"calc.py": farCalc + "    pass\n", "CHANGELOG.md": "# Log\n\n- Old.\n"})
	g.serve("ASSAY_PATCHES=true", "ASSAY_JUDGE_PATCHES=false")
	member, reader := g.gitea.User(t, "member"), g.gitea.User(t, "reader")
	g.repo.Grant(member, "write")
	g.repo.Grant(reader, "read")
	clone := gittest.New(t)
	branches := func() []string {
		t.Helper()
		fetch := clone.Command("fetch", "--quiet", g.gitea.URL.JoinPath(g.repo.Name+".git").String(), "+refs/heads/*:refs/remotes/gitea/*")
		fetch.Env = append(fetch.Env, "GIT_ALLOW_PROTOCOL=http")
		if output, err := fetch.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return strings.Fields(clone.Git("for-each-ref", "--format=%(refname:lstrip=3)"))
	}

	g.modelDoes(modeltest.InTurn(answerWith("A small change.", risk("blocker")), modeltest.Reply{Text: farFix}))
	pr, _ := g.open(member, g.repo, "Add a mean", giteatest.Files{"calc.py": farCalc + riskyLine + "\n"})
	head, apply := g.repo.Tip("change"), approval.FindString(g.newest(pr))
	g.same("the status", g.status(head), "failure")
	g.command(reader, pr, apply)
	g.same("branches at a reader's word", branches(), "[change main]")

	g.same("calls for /apply", g.command(member, pr, apply).calls, 0)
	draft := (&giteatest.PullRequest{Repo: g.repo, Number: pr.Number + 1}).Get()
	g.same("the draft, its author and its target", []any{draft.Draft, draft.Poster.UserName, draft.Base.Ref}, []any{true, g.bot.Login, "change"})
	g.same("branches", branches(), []string{draft.Head.Ref, "change", "main"})
	made := "gitea/" + draft.Head.Ref
	g.same("its parent and files", clone.Git("show", "--format=%P", "--name-only", made), head+"\n\ncalc.py")
	g.same("its content", clone.Git("show", made+":calc.py"), strings.Replace(farCalc, "os", "math", 1)+riskyLine+" if count else math.nan")

	g.modelDoes(answerAnything)
	g.command(member, pr, "/update_changelog --commit")
	g.same("the head before approval", g.repo.Tip("change"), head)
	g.command(member, pr, approval.FindString(g.newest(pr)))
	branches()
	g.same("the new head's parent and files", clone.Git("show", "--format=%P", "--name-only", "gitea/change"), head+"\n\nCHANGELOG.md")
	g.same("the changelog", clone.Git("show", "gitea/change:CHANGELOG.md"), "# Log\n\n- Add mean. (#1)\n- Old.")
	g.leftNothingPending(pr)
}

func TestTheTerminalPublishesOnGitea(t *testing.T) {
	g := newTeahouse(t, nil)
	g.modelFinds(risk("blocker"))
	head := g.maintainer.Push(g.repo, "change", giteatest.Files(smallChange))
	pr := g.maintainer.Open(g.repo, g.repo, "change", "Add a mean", "")

	g.says(g.assay(1, "review", pr.URL()), "A blocker about return total / count")
	g.same("comments, reviews and the status, unasked", []any{len(pr.Comments()), len(pr.Reviews()), g.status(head)}, "[0 0 none]")
	for range 2 {
		g.assay(1, "review", pr.URL()+"/files", "--publish")
		g.says(g.summary(pr), "A blocker about return total / count")
		g.same("the commented lines and the status", []any{commentedLines(pr), g.status(head)}, []any{[]string{"calc.py:2 +" + riskyLine}, "failure"})
	}
	g.leftNothingPending(pr)
}

func TestABotThatIsNoAdminOnGiteaSaysWhatItLacks(t *testing.T) {
	g := newTeahouse(t, nil)
	g.repo.Grant(g.bot, "write")
	g.serve()
	pr, opened := g.open(g.maintainer, g.repo, "Add a mean", giteatest.Files(smallChange))
	head := g.repo.Tip("change")
	g.same("the verdict, calls and the status", []any{opened.Verdict, opened.calls, g.status(head)}, "[denied 0 error]")
	g.says(g.summary(pr), "admin rights on the repository")

	g.repo.Grant(g.bot, "admin")
	g.same("calls and the status with the right", []any{g.command(g.maintainer, pr, "/review").calls, g.status(head)}, "[1 success]")
}
