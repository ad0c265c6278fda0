package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge/gitea/giteatest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

// teahouse is an organisation's public repository on the real Gitea, its people, and a fake model.
type teahouse struct {
	// hub has no GitHub here. It lends its model, settings and assertions.
	*hub
	gitea           *giteatest.Server
	org             string
	repo            *giteatest.Repo
	maintainer, bot *giteatest.User
	server          *served
}

// newTeahouse is like newHubOn. The bot has the rights and scopes that the manual asks for.
func newTeahouse(t *testing.T, files giteatest.Files) *teahouse {
	t.Helper()
	t.Parallel()
	g := &teahouse{hub: &hub{t: t}, gitea: giteatest.Start(t)}
	g.maintainer, g.bot = g.gitea.User(t, "maintainer"), g.gitea.User(t, "assay")
	g.org = "org-of-" + g.maintainer.Login
	g.maintainer.Do("POST", "/orgs", giteatest.Fields{"username": g.org}, nil)
	g.maintainer.Do("POST", "/orgs/"+g.org+"/repos", giteatest.Fields{"name": "demo", "auto_init": true, "default_branch": "main"}, nil)
	g.repo = &giteatest.Repo{Name: g.org + "/demo", Owner: g.maintainer}
	if len(files) > 0 {
		g.maintainer.Push(g.repo, "main", files)
	}
	g.repo.Grant(g.bot, "admin")
	g.bot.Token = g.bot.NewToken("write:repository", "write:issue", "read:user")

	g.modelFinds()
	g.model = modeltest.New(t, func(r modeltest.Request) modeltest.Reply { return (*g.reply.Load())(r) })
	g.set("GITEA_URL="+g.gitea.URL.String(), "GITEA_TOKEN="+g.bot.Token,
		"ASSAY_MODEL=first", "ASSAY_MODEL_URL="+g.model.URL, "ASSAY_MODEL_KEY="+hubModelKey, "ASSAY_MODEL_RETRIES=0", "ASSAY_MODE=quick")
	return g
}

// serve starts the binary, and has Gitea deliver to it.
func (g *teahouse) serve(settings ...string) {
	g.t.Helper()
	g.server = startServer(g.t, storetest.SQLite(g.t), slices.Concat(g.settings, settings, []string{"ASSAY_ALLOWED_OWNERS=" + g.org})).listening()
	g.repo.Hook(g.server.URL+"/webhooks/gitea", webhookSecret)
	g.t.Cleanup(func() { g.keptTheToken(g.server.String()) })
}

func (g *teahouse) keptTheToken(shown string) {
	g.t.Helper()
	g.omits(shown+fmt.Sprint(g.model.Requests()), formsOf(g.bot.Token)...)
}

// assay runs the binary in a terminal, and returns all that it printed.
func (g *teahouse) assay(status int, args ...string) string {
	g.t.Helper()
	cmd := exec.CommandContext(g.t.Context(), binary, args...)
	cmd.Dir = g.t.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir}, g.settings...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		g.t.Fatalf("%v, want the status %d\n%s", err, status, output)
	}
	g.keptTheToken(string(output))
	return string(output)
}

// teaRun is the server's record of a delivery's run, and the calls that it made to the model.
type teaRun struct {
	logLine
	calls int
}

// upon does something on Gitea, and waits until the server has run the event that Gitea sends for it.
func (g *teahouse) upon(event string, deed func()) (run teaRun) {
	g.t.Helper()
	s := g.server
	find := func(lines []logLine, wanted func(logLine) bool) bool {
		at := slices.IndexFunc(lines, wanted)
		if at >= 0 {
			run.logLine = lines[at]
		}
		return at >= 0
	}
	run.calls = g.calling(func() {
		earlier := len(s.logged("delivery"))
		deed()
		s.await("Gitea delivers "+event, func() bool {
			return find(s.logged("delivery")[earlier:], func(l logLine) bool { return l.Event == event && l.Outcome == "queued" })
		})
		s.await("the run of "+event, func() bool { return find(s.logged("ran"), func(l logLine) bool { return l.Job == run.Job }) })
		s.idle()
	})
	if run.Error != "" {
		g.t.Errorf("the run of %s failed: %s", event, run.Error)
	}
	return run
}

// open proposes files from a branch of source.
func (g *teahouse) open(by *giteatest.User, source *giteatest.Repo, title string, files giteatest.Files) (pr *giteatest.PullRequest, run teaRun) {
	g.t.Helper()
	by.Push(source, "change", files)
	run = g.upon("pull_request.opened", func() { pr = by.Open(g.repo, source, "change", title, "My own words.") })
	return pr, run
}

func (g *teahouse) command(by *giteatest.User, pr *giteatest.PullRequest, text string) teaRun {
	g.t.Helper()
	return g.upon("issue_comment.created", func() { by.Comment(pr, text) })
}

// status is the state of Assay's newest status on a commit.
func (g *teahouse) status(commit string) string {
	state := "none"
	for _, status := range g.repo.Statuses(commit) {
		if status.Context == "Assay" {
			state = string(status.State)
		}
	}
	return state
}

// comments lists the bodies of Assay's comments in the conversation that start with a prefix.
func (g *teahouse) comments(pr *giteatest.PullRequest, prefix string) (bodies []string) {
	for _, comment := range pr.Comments() {
		if comment.Poster.UserName == g.bot.Login && strings.HasPrefix(comment.Body, prefix) {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

func (g *teahouse) newest(pr *giteatest.PullRequest) string {
	g.t.Helper()
	all := g.comments(pr, "")
	if len(all) == 0 {
		g.t.Fatal("nothing was posted")
	}
	return all[len(all)-1]
}

// summary returns the pull request's one summary.
func (g *teahouse) summary(pr *giteatest.PullRequest) string {
	g.t.Helper()
	found := g.comments(pr, summaryMarker)
	if len(found) != 1 {
		g.t.Fatalf("%d summaries among %q", len(found), g.comments(pr, ""))
	}
	return found[0]
}

// commentedLines lists where the comments on the diff sit, each with the line that Gitea shows above it.
func commentedLines(pr *giteatest.PullRequest) (all []string) {
	for _, comment := range pr.InlineComments() {
		hunk := strings.Split(strings.TrimRight(comment.DiffHunk, "\n"), "\n")
		all = append(all, fmt.Sprintf("%s:%d %s", comment.Path, max(comment.LineNum, comment.OldLineNum), hunk[len(hunk)-1]))
	}
	slices.Sort(all)
	return all
}

func (g *teahouse) leftNothingPending(pr *giteatest.PullRequest) {
	g.t.Helper()
	for _, review := range pr.Reviews() {
		g.same("the state of a review", review.State, "COMMENT")
	}
}
