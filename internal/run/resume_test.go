package run

import (
	"context"
	"errors"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

// An outcome is a job to be killed. ask readies it on a member's pull request, or a visitor's.
type outcome struct {
	name, want string
	// step is where it is killed, unless every step is tried.
	step     int
	visitors bool
	prepare  func(*world)
	ask      func(*world, *githubtest.PullRequest, githubtest.Event) githubtest.Event
	// says is in the last comment.
	says string
}

func comments(text string) func(*world, *githubtest.PullRequest, githubtest.Event) githubtest.Event {
	return func(w *world, pr *githubtest.PullRequest, _ githubtest.Event) githubtest.Event {
		return pr.Comment(w.member, text)
	}
}

func withPatches(w *world) { w.env = append(w.env, "ASSAY_PATCHES=true") }

func asPerson(w *world) {
	w.bot = w.User("robot", githubtest.Write, "MEMBER")
	w.env = append(slices.DeleteFunc(w.env, func(entry string) bool { return strings.HasPrefix(entry, "ASSAY_APP_") }), "GITHUB_TOKEN="+w.bot.Token)
}

// describesAndImproves takes the commands that PR-Agent runs unasked.
func describesAndImproves(w *world) { w.Commit(gittest.Files{".pr_agent.toml": "[config]\n"}) }

var (
	approval  = regexp.MustCompile(`/apply [0-9a-f]{40}`)
	findingID = regexp.MustCompile("`([0-9a-f]{8})`")
)

var outcomes = []outcome{
	{name: "review", step: 8, want: "failure summary finding"},
	{name: "status", step: 3, want: "pending failure summary finding", prepare: asPerson},
	{name: "automatic commands", step: 9, want: "failure summary post finding described", prepare: describesAndImproves},
	{name: "offer", step: 11, want: "failure summary offer finding", prepare: withPatches},
	{name: "denial", step: 3, want: "cancelled summary", visitors: true},
	{name: "vouch", step: 6, want: "failure summary finding", visitors: true, ask: comments("/review")},
	{name: "reply", step: 4, want: "answer", ask: comments("/review --nonsense=1")},
	{name: "question", step: 6, want: "post", ask: comments("/ask why?")},
	{name: "suggestions", step: 6, want: "post finding", ask: comments("/improve --pr_code_suggestions.commitable_code_suggestions=true")},
	{name: "thread", step: 6, want: "post", ask: func(w *world, pr *githubtest.PullRequest, _ githubtest.Event) githubtest.Event {
		return pr.CommentOnLine(w.member, "calc.py", 9, "/ask why?")
	}},
	{name: "override", step: 5, want: "success", ask: func(w *world, pr *githubtest.PullRequest, _ githubtest.Event) githubtest.Event {
		return pr.Label(w.member, "assay:override")
	}},
	{name: "dismissal", step: 7, want: "failure success summary finding", ask: func(w *world, pr *githubtest.PullRequest, opened githubtest.Event) githubtest.Event {
		w.job(opened).finish()
		return pr.Comment(w.member, "/dismiss "+findingID.FindStringSubmatch(w.lastComment(pr))[1])
	}},
	{
		name: "fix", step: 9, want: "failure summary offer receipt finding draft", says: "opened it as the draft", prepare: withPatches,
		ask: func(w *world, pr *githubtest.PullRequest, opened githubtest.Event) githubtest.Event {
			w.job(opened).finish()
			return pr.Comment(w.member, approval.FindString(w.lastComment(pr)))
		},
	},
	{name: "changelog", step: 8, want: "post offer receipt", says: "committed it", ask: func(w *world, pr *githubtest.PullRequest, _ githubtest.Event) githubtest.Event {
		w.job(pr.Comment(w.member, "/update_changelog --pr_update_changelog.push_changelog_changes=true")).finish()
		return pr.Comment(w.member, approval.FindString(w.lastComment(pr)))
	}},
}

// CI_CRASH_POINTS, with any value, tries every step.
func TestAKilledJobPostsEverythingOnce(t *testing.T) {
	for _, o := range outcomes {
		t.Run(o.name, func(t *testing.T) {
			w := newWorld(t)
			if o.prepare != nil {
				o.prepare(w)
			}
			nth, last := o.step, o.step
			if os.Getenv("CI_CRASH_POINTS") != "" {
				nth, last = 1, math.MaxInt
			}
			for nth <= last && o.killAt(w, nth) {
				nth++
			}
			if nth <= o.step {
				t.Fatal("the job has fewer steps")
			}
		})
	}
}

// killAt kills a new job, resumes it, and checks what is shown.
func (o outcome) killAt(w *world, nth int) (died bool) {
	pr, event := w.open(map[bool]*githubtest.User{false: w.member, true: w.visitor}[o.visitors])
	if o.ask != nil {
		event = o.ask(w, pr, event)
	}
	j, head := w.job(event), pr.Head()
	w.t.Log("killed at step", nth)
	died = j.diesAt(nth)
	paid := len(w.model.Requests())
	j.finish()
	w.shows(o.want, pr, head)
	if j.published && len(w.model.Requests()) > paid {
		w.t.Fatal("the model was paid again for what had begun to go out")
	}
	if o.says != "" && !strings.Contains(w.lastComment(pr), o.says) {
		w.t.Fatalf("the last comment is %s", w.lastComment(pr))
	}
	return died
}

// The check has started by the third step, and the plan is kept by the fourth.
const afterTheStart, afterThePlan = 3, 4

func TestAnOrphanedCheckIsConcluded(t *testing.T) {
	w := newWorld(t)
	for _, nth := range []int{afterTheStart, afterThePlan} {
		pr, opened := w.open(w.member)
		j, head := w.job(opened), pr.Head()
		j.diesAt(nth)
		w.shows("running", pr, head)
		pr.Push(w.member, gittest.Files{"more.txt": "More.\n"})
		if _, err := j.try(t.Context()); Retryable(err) {
			t.Fatal(err)
		}
		w.shows("cancelled", pr, head, pr.Head())
	}

	pr, _ := w.open(w.member)
	j := w.job(pr.Comment(w.member, "/review"))
	j.diesAt(afterTheStart)
	pr.Close(w.member)
	j.finish()
	w.shows("cancelled", pr, pr.Head())

	// A server moves an opening on to the newest head.
	pr, opened := w.open(w.member)
	j, head := w.job(opened), pr.Head()
	j.diesAt(afterThePlan)
	j.event = pr.Push(w.member, gittest.Files{"more.txt": "More.\n"})
	j.finish()
	w.shows("cancelled failure summary finding", pr, head, pr.Head())
}

func TestAJobAdoptsOnlyItsOwnCheck(t *testing.T) {
	w := newWorld(t)
	pr, opened := w.open(w.member)
	first, second := w.job(opened), w.job(pr.Comment(w.member, "/review"))
	first.diesAt(afterThePlan)
	second.diesAt(afterTheStart - 1)
	second.finish()
	w.shows("running failure summary finding", pr, pr.Head())

	// The first job's plan is older than the summary, which it must not undo.
	const wording = "Wording 2"
	first.finish()
	w.shows("failure failure summary finding", pr, pr.Head())
	if !strings.Contains(w.lastComment(pr), wording) {
		t.Errorf("the summary lost %q:\n%s", wording, w.lastComment(pr))
	}
}

func TestAStopLeavesAJobToBeResumedAndAPushDoesNot(t *testing.T) {
	w := newWorld(t)
	stopped := func(cause error) (*githubtest.PullRequest, *job, error) {
		pr, opened := w.open(w.member)
		ctx, cancel := context.WithCancelCause(t.Context())
		w.modelDoes(func(modeltest.Request) *modeltest.Reply { cancel(cause); return &modeltest.Reply{Hang: true} })
		defer w.upset.Store(nil)
		j := w.job(opened)
		_, err := j.try(ctx)
		return pr, j, err
	}

	pr, j, err := stopped(errors.New("draining"))
	if w.shows("running", pr, pr.Head()); !Retryable(err) {
		t.Errorf("a stop gave %v", err)
	}
	j.finish()
	w.shows("failure summary finding", pr, pr.Head())

	pr, _, err = stopped(ErrOvertaken)
	if w.shows("cancelled", pr, pr.Head()); Retryable(err) || !errors.Is(err, ErrStale) {
		t.Errorf("a push gave %v", err)
	}
}

func TestADescriptionEditedDuringAnInterruptionIsKept(t *testing.T) {
	w := newWorld(t)
	pr, _ := w.open(w.member)
	j := w.job(pr.Comment(w.member, "/describe"))
	j.diesAt(afterThePlan)
	pr.Edit(w.member, pr.Title(), "My new words.")
	j.finish()
	if w.shows("post", pr); pr.Description() != "My new words." {
		t.Errorf("the description is %q", pr.Description())
	}
}
