package run

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/all"
	"assay/internal/forge/github"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/secret"
	"assay/internal/syntax"
	"assay/internal/trust"
)

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	os.Exit(m.Run())
}

const (
	// calcTop has its first line outside the hunk that a change to its last makes.
	calcTop   = "import os\n\n\n\n\n\n\ndef mean(total, count):\n"
	riskyLine = "    return total / count"
)

// world is a fake GitHub with an App on it, and a model that never words two answers alike.
type world struct {
	*githubtest.Server
	t                    *testing.T
	model                *modeltest.Server
	bot, member, visitor *githubtest.User
	env                  []string
	shared               *Shared
	forges               all.Server

	answers atomic.Int64
	// upset, if set, may answer in the model's place.
	upset atomic.Pointer[func(modeltest.Request) *modeltest.Reply]
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, shared: NewShared(), Server: githubtest.New(t, gittest.Files{"calc.py": calcTop + "    pass\n", "CHANGELOG.md": "# Log\n\n- Old.\n"})}
	app := w.App("reviewer", nil)
	w.bot, w.member, w.visitor = app.User, w.User("member", githubtest.Admin, "MEMBER"), w.User("visitor", githubtest.None, "NONE")
	w.model = modeltest.New(t, w.answer)
	w.env = []string{
		"GITHUB_SERVER_URL=" + w.URL, "GITHUB_API_URL=" + w.API, "ASSAY_APP_ID=" + app.ID, "ASSAY_APP_KEY=" + app.Key, "ASSAY_STATE_KEY=state-key-0Jd83mXq71Lp",
		"ASSAY_MODEL=first", "ASSAY_MODEL_URL=" + w.model.URL, "ASSAY_MODEL_KEY=model-key-4f9Qz7Lw2Xv8", "ASSAY_MODEL_RETRIES=0", "ASSAY_MODE=quick",
		"ASSAY_JOB_LEASE=1ms",
	}
	return w
}

func (w *world) answer(r modeltest.Request) modeltest.Reply {
	if upset := w.upset.Load(); upset != nil {
		if reply := (*upset)(r); reply != nil {
			return *reply
		}
	}
	n, summary := w.answers.Add(1), `"A small change."`
	switch {
	case strings.Contains(r.System, "Write the smallest patch"):
		return modeltest.Reply{Text: fmt.Sprintf(`{"title": "Guard the mean", "body": "", "edits": [{"path": "calc.py", "old": "import os", "new": "import m%d"}]}`, n)}
	case strings.Contains(r.System, "diagram"):
		summary = `["Add a mean."]`
	}
	return modeltest.Reply{Text: fmt.Sprintf(`{"summary": %[3]s, "types": ["Enhancement"], "title": "Add a mean", "files": [], "sound": true,
		"findings": [{"path": "calc.py", "quote": %[2]q, "severity": "blocker", "title": "Divides by zero", "body": "Wording %[1]d."}],
		"suggestions": [{"path": "calc.py", "quote": %[2]q, "replacement": "    return total / (count or %[1]d)", "title": "Guard", "reason": "It raises.", "category": "bug", "score": 9}],
		"answer": "Answer %[1]d.", "entry": "- Entry %[1]d."}`, n, riskyLine, summary)}
}

func (w *world) modelDoes(upset func(modeltest.Request) *modeltest.Reply) { w.upset.Store(&upset) }

func (w *world) open(author *githubtest.User) (*githubtest.PullRequest, githubtest.Event) {
	return w.Open(author, githubtest.Proposal{Description: "My words.", Fork: author == w.visitor, Files: gittest.Files{"calc.py": calcTop + riskyLine + "\n"}})
}

// job is a delivery, and its own journal.
type job struct {
	w        *world
	event    githubtest.Event
	attempts int

	mu    sync.Mutex
	saved []byte
	// left counts the saves and writes until the attempt dies, if kill is set.
	left int
	kill func()
	dead bool
	// published is set once a write has been tried that took a model's answer.
	published bool
}

func (w *world) job(event githubtest.Event) *job { return &job{w: w, event: event} }

func (j *job) Load(context.Context) ([]byte, error) { return j.saved, nil }

func (j *job) Save(_ context.Context, progress []byte) error {
	if !j.survives(true) {
		return errors.New("the process is dead")
	}
	j.saved = progress
	return nil
}

func (j *job) survives(counts bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if counts && j.kill != nil {
		if j.left--; j.left == 0 {
			j.dead = true
			j.kill()
		}
	}
	return !j.dead
}

func (j *job) runner() (Runner, Request) {
	t := j.w.t
	t.Helper()
	host, err := config.LoadHost("", config.ParseEnv(j.w.env), nil)
	event, eventErr := github.ParseEvent(j.event.Name, j.event.Payload)
	if err = errors.Join(err, eventErr); err != nil {
		t.Fatal(err)
	}
	j.attempts, event.Privileged = j.attempts+1, true
	host.Gate.Caps = trust.Caps{} // On a server, a ledger has them.
	return Runner{Host: host, Masker: secret.NewMasker(host.Secrets...), Warn: func(line string) { t.Log(line) }, Unattended: true, Shared: j.w.shared},
		Request{Event: event, Publish: true, Journal: j, Resumed: j.attempts > 1}
}

func (w *world) connect(ctx context.Context, r Runner) (forge.Forge, error) {
	return all.Connect(ctx, all.Access{Host: r.Host, Writes: true, Secret: r.Masker.Add, Warn: r.Warn, Server: &w.forges}, githubtest.Repo)
}

func (j *job) try(ctx context.Context) (Result, error) {
	runner, request := j.runner()
	f, err := j.w.connect(ctx, runner)
	if err != nil {
		return Result{}, err
	}
	return runner.PullRequest(ctx, f, request)
}

func (j *job) finish() Result {
	j.w.t.Helper()
	result, err := j.try(j.w.t.Context())
	if err != nil {
		j.w.t.Fatal(err)
	}
	return result
}

// fails wants an error after which the job is tried again.
func (j *job) fails(ctx context.Context) error {
	j.w.t.Helper()
	_, err := j.try(ctx)
	if !Retryable(err) {
		j.w.t.Fatalf("not to be tried again: %v", err)
	}
	return err
}

func (j *job) giveUp() {
	t := j.w.t
	t.Helper()
	runner, request := j.runner()
	f, err := j.w.connect(t.Context(), runner)
	if err == nil {
		err = runner.GiveUp(t.Context(), f, request, errors.New("it kept failing"))
	}
	if err != nil {
		t.Fatal(err)
	}
}

var beforeTheModel = regexp.MustCompile(`^POST .*/(check-runs|reactions|statuses/\{sha\})$`)

// diesAt lets nothing of an attempt reach the journal or the forge from its nth save or write on.
func (j *job) diesAt(nth int) (died bool) {
	ctx, cancel := context.WithCancel(j.w.t.Context())
	defer cancel()
	j.left, j.kill = nth, cancel
	j.w.Before(func(r githubtest.Request) {
		writes := r.Method != http.MethodGet && (strings.Contains(r.Route, "/repos/") || strings.Contains(r.Body, "mutation"))
		if !j.survives(writes) {
			panic(http.ErrAbortHandler)
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		j.published = j.published || writes && !beforeTheModel.MatchString(r.Route)
	})
	_, _ = j.try(ctx) // A dead process tells nobody.
	j.w.Before(nil)
	j.mu.Lock()
	defer j.mu.Unlock()
	died, j.dead, j.kill = j.dead, false, nil
	return died
}

var markerName = regexp.MustCompile(`^<!-- assay:(\w+)`)

// shown sums up all that Assay has put on a pull request, and on those commits.
func (w *world) shown(pr *githubtest.PullRequest, commits ...string) string {
	var parts []string
	for _, commit := range commits {
		for _, check := range w.Checks(commit) {
			parts = append(parts, check.Conclusion+map[string]string{"in_progress": "running"}[check.Status])
		}
		for _, status := range w.Statuses(commit) {
			parts = append(parts, status.State)
		}
	}
	for _, c := range slices.Concat(pr.Comments(w.bot), pr.InlineComments(w.bot)) {
		name := "unmarked"
		if found := markerName.FindStringSubmatch(c.Body); found != nil {
			name = found[1]
		}
		parts = append(parts, name)
	}
	for range strings.Count(pr.Description(), "assay:describe end") {
		parts = append(parts, "described")
	}
	for _, draft := range w.PullRequests(w.bot) {
		if draft.Target() == pr.Branch {
			parts = append(parts, "draft")
		}
	}
	return strings.Join(parts, " ")
}

func (w *world) shows(want string, pr *githubtest.PullRequest, commits ...string) {
	w.t.Helper()
	if got := w.shown(pr, commits...); got != want {
		w.t.Fatalf("the pull request shows %q, want %q\n%+v", got, want, pr.Comments(w.bot))
	}
}

func (w *world) lastComment(pr *githubtest.PullRequest) string {
	comments := pr.Comments(w.bot)
	return comments[len(comments)-1].Body
}
