package e2e

import (
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"testing"

	"assay/internal/action"
	"assay/internal/config"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/run"
	"assay/internal/secret"
	"assay/internal/trust"
)

// Each flow runs at its heaviest: with an App, caps, an inline comment and automerge to remove.
func TestAReviewTakesAtMost15RequestsHoweverLarge(t *testing.T) {
	type scene struct {
		*hub
		pr *githubtest.PullRequest
	}
	afterDenial := func(s scene) { s.action(s.pr.Relay(s.stranger)).ends(endsDenied) }
	for name, c := range map[string]struct {
		fork, byStranger bool
		sizes            []int
		run              func(scene) *hubRun
		requests         int
	}{
		"pull_request": {false, false, []int{5, 300}, func(s scene) *hubRun { return s.action(s.pr.Ready(s.insider)) }, 14},
		"a label's vouch": {true, true, []int{5, 300}, func(s scene) *hubRun {
			afterDenial(s)
			s.pr.Label(s.maintainer, "assay:approved")
			return s.action(s.pr.Relay(s.maintainer))
		}, 15},
		"a trusted fork": {true, false, []int{5}, func(s scene) *hubRun { return s.action(s.pr.Relay(s.insider)) }, 14},
		"a command":      {true, true, []int{5}, func(s scene) *hubRun { return s.action(s.pr.Comment(s.maintainer, "/review")) }, 15},
		"a dispatch": {true, true, []int{5}, func(s scene) *hubRun {
			return s.action(s.Dispatch(s.maintainer, map[string]string{"pr": "1", "sha": s.pr.Head()}))
		}, 14},
		"the terminal": {true, true, []int{5}, func(s scene) *hubRun {
			s.set("ASSAY_APP_ID=", "ASSAY_APP_KEY=")
			return s.terminal(s.maintainer.Token, s.pr.URL, "--publish")
		}, 13},
	} {
		for _, size := range c.sizes {
			t.Run(fmt.Sprintf("%s, %d files", name, size), func(t *testing.T) {
				h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=30", "ASSAY_MAX_RUNS_PER_AUTHOR_PER_HOUR=6", "ASSAY_MAX_TOKENS_PER_PR=5000000")
				h.useApp(nil)
				h.modelFinds(risk("blocker"))
				files, author := gittest.Files{"calc.py": smallChange["calc.py"]}, h.insider
				for n := 1; n < size; n++ {
					files[fmt.Sprintf("part%d/file%d.py", n/20, n)] = numberedLines(fmt.Sprint("v", n), 1, 70)
				}
				if c.byStranger {
					author = h.stranger
				}
				pr, _ := h.Open(author, githubtest.Proposal{Files: files, Fork: c.fork})
				pr.Label(h.maintainer, "automerge")

				done := c.run(scene{h, pr})
				h.says(h.sticky(pr).Body, fmt.Sprintf("%d files reviewed", size))
				h.same("inline comments", len(pr.InlineComments()), 1)
				h.omits(fmt.Sprint(pr.Labels()), "automerge")
				if len(done.requests) != c.requests || c.requests > 15 {
					t.Errorf("%d requests, want %d: %v", len(done.requests), c.requests, done.requests)
				}
			})
		}
	}
}

func TestAThousandEventsFromStrangersCauseNoModelCall(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=30")
	strangers := []*githubtest.User{h.stranger, h.triager, h.User("reader", githubtest.Read, "FIRST_TIME_CONTRIBUTOR"), h.Bot("helper")}
	// Pushes leave a maintainer's label behind on the first pull request.
	var pulls []*githubtest.PullRequest
	for _, author := range strangers {
		pr, _ := h.Open(author, githubtest.Proposal{Files: smallChange, Fork: author != h.triager})
		pulls = append(pulls, pr)
	}
	pulls[0].Label(h.maintainer, "assay:approved")
	pulls[0].Label(h.maintainer, "assay:override")
	pushAgain(pulls[0], h.stranger)

	random := rand.New(rand.NewPCG(3, 4))
	outcomes := map[trust.Outcome]int{}
	for n := range 1000 {
		pr, by := pulls[random.IntN(len(pulls))], strangers[random.IntN(len(strangers))]
		event := strangersEvent(h, pr, by, random)
		if n%50 == 0 {
			h.action(event)
		} else {
			outcomes[h.inProcess(event).Decision.Outcome]++
		}
	}

	h.same("model calls", len(h.model.Requests()), 0)
	if len(outcomes) != 2 || outcomes[trust.Deny] < 200 || outcomes[trust.Ignore] < 200 {
		t.Errorf("outcomes = %v", outcomes)
	}
	for _, check := range h.Checks("") {
		h.same("a check", check.Conclusion, "cancelled")
	}
	for _, pr := range pulls {
		h.same("comments", len(pr.Comments(h.Actions)), 1)
	}
	if result := h.inProcess(pulls[0].Comment(h.maintainer, "/review")); result.Report == nil || result.Report.Usage.Calls != 1 {
		t.Errorf("a maintainer was then locked out: %+v", result)
	}
}

// strangersEvent gives a pull_request event the secrets too, as pull_request_target would.
func strangersEvent(h *hub, pr *githubtest.PullRequest, by *githubtest.User, random *rand.Rand) githubtest.Event {
	command := []string{"/review", "/review " + pr.Head(), "/assay review", "> /review"}[random.IntN(4)]
	switch kind := random.IntN(50); {
	case kind == 0:
		return pushAgain(pr, by)
	case kind < 8:
		return pr.Label(by, []string{"cora:approved", "assay:override"}[kind%2])
	case kind < 12:
		return githubtest.Event{Name: "pull_request_target", Payload: pr.Edit(by, command, command).Payload}
	case kind < 20:
		return pr.Relay(by)
	case kind < 28:
		return pr.CommentOnLine(by, "calc.py", 1, command)
	case kind < 36:
		return h.Dispatch(by, map[string]string{"pr": fmt.Sprint(pr.Number), "sha": pr.Head()})
	default:
		return pr.Comment(by, command)
	}
}

// inProcess does what `assay action` does, without the cost of a process.
func (h *hub) inProcess(event githubtest.Event) run.Result {
	h.t.Helper()
	env := config.ParseEnv(append(h.Env(event), h.settings...))
	ci, err := config.LoadCI(env)
	if err != nil {
		h.t.Fatal(err)
	}
	host, err := config.LoadCIHost("", env, nil)
	if err != nil {
		h.t.Fatal(err)
	}
	runner := run.Runner{Host: host, Masker: secret.NewMasker(host.Secrets...), Warn: func(string) {}, Unattended: true}
	result, err := action.Job{CI: ci, Runner: runner, Log: slog.New(slog.DiscardHandler), Out: io.Discard}.Run(h.t.Context())
	if err != nil {
		h.t.Fatal(err)
	}
	return result
}
