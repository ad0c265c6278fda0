package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"assay/internal/forge/github/githubtest"
)

// A flow sets a scene, and returns the event to run on it.
type flow func(*hub) (*githubtest.PullRequest, githubtest.Event)

// faultedFlows between them make every kind of request. want is how each ends when nothing fails.
var faultedFlows = map[string]struct {
	flow flow
	want ending
}{
	"a label's vouch": {func(h *hub) (*githubtest.PullRequest, githubtest.Event) {
		h.useApp(nil)
		h.set("ASSAY_MAX_RUNS_PER_HOUR=30")
		h.modelFinds(risk("concern"))
		pr, _ := h.forkPR(h.stranger)
		pr.Label(h.insider, "assay:approved")
		return pr, pr.Relay(h.insider)
	}, endsMinor},
	"a command that finds a blocker": {func(h *hub) (*githubtest.PullRequest, githubtest.Event) {
		h.modelFinds(risk("blocker"))
		pr, _ := h.branchPR(h.insider)
		pr.Label(h.insider, "automerge")
		return pr, pr.Comment(h.insider, "/review")
	}, endsBlocked},
	"a denial": {func(h *hub) (*githubtest.PullRequest, githubtest.Event) {
		pr, _ := h.forkPR(h.stranger)
		return pr, pr.Relay(h.stranger)
	}, endsDenied},
	"a queue with no verdict to carry": {func(h *hub) (*githubtest.PullRequest, githubtest.Event) {
		pr, _ := h.branchPR(h.maintainer)
		_, queued := pr.Queue(h.maintainer)
		return pr, queued
	}, ending{3, "incomplete", "failure", 0}},
}

func TestAFaultAtAnyAPIRequestIsNeverGreenAndARerunDoublesNothing(t *testing.T) {
	for name, c := range faultedFlows {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			_, event := c.flow(h)
			requests := h.action(event).ends(c.want).requests
			for i, request := range requests {
				for _, fault := range faultsAt(i+1, request, c.want == endsMinor && i == len(requests)-2) {
					t.Run(fmt.Sprintf("%+v %s", fault, request.Route), func(t *testing.T) {
						h := newHub(t)
						h.Fail(fault)
						h.faultThenRerun(c.flow, c.want, h.Heal)
					})
				}
			}
		})
	}
}

// faultsAt gives a 502 where that is not retried or slowly is set, since retries take real time.
func faultsAt(nth int, request githubtest.Request, slowly bool) []githubtest.Fault {
	status := http.StatusBadRequest
	if request.Method == http.MethodPost || slowly {
		status = http.StatusBadGateway
	}
	faults := []githubtest.Fault{{Nth: nth, Status: status}}
	if request.Method != http.MethodGet {
		faults = append(faults, githubtest.Fault{Nth: nth, Status: status, AfterEffect: true})
	}
	return faults
}

func TestAFaultAtAnyGitRequestIsNeverGreenAndARerunDoublesNothing(t *testing.T) {
	c := faultedFlows["a label's vouch"]
	// dropGitFrom drops the nth of git's requests, and all that follow.
	dropGitFrom := func(h *hub, nth int64) (seen *atomic.Int64) {
		seen = new(atomic.Int64)
		h.Before(func(r githubtest.Request) {
			if r.Route == "git" && seen.Add(1) >= nth {
				panic(http.ErrAbortHandler)
			}
		})
		return seen
	}
	h := newHub(t)
	_, event := c.flow(h)
	total := dropGitFrom(h, 1000)
	h.action(event).ends(c.want)
	for nth := range total.Load() {
		t.Run(fmt.Sprint(nth+1), func(t *testing.T) {
			h := newHub(t)
			seen := dropGitFrom(h, nth+1)
			h.faultThenRerun(c.flow, c.want, func() bool { h.Before(nil); return seen.Load() > nth })
		})
	}
}

func (h *hub) faultThenRerun(scene flow, want ending, heal func() (reached bool)) {
	h.t.Helper()
	pr, event := scene(h)
	run := h.action(event)
	if !heal() {
		h.t.Fatalf("the fault was not reached\n%s", run)
	}
	passing := []string{"success", "neutral", "pass", "minor"}
	if run.status == 0 || slices.Contains(passing, run.check) || slices.Contains(passing, run.verdict) {
		h.same("a green run's calls", run.calls, 1)
		h.showsOnce(pr, want)
	}

	rerun := h.action(event)
	// A rerun calls no model if the summary was written.
	if rerun.ending != endsIgnored {
		rerun.ends(want.after(min(rerun.calls, want.calls)))
	}
	h.showsOnce(pr, want)
}

// showsOnce checks for a flow's whole result, under the account that set the newest check.
func (h *hub) showsOnce(pr *githubtest.PullRequest, want ending) {
	h.t.Helper()
	check := h.newestCheck("")
	h.same("the check", check.Conclusion, want.check)
	byOthers := func(c githubtest.Comment) bool { return c.Author != check.Author }
	comments, inline := slices.DeleteFunc(pr.Comments(), byOthers), slices.DeleteFunc(pr.InlineComments(), byOthers)
	h.same("inline comments", len(inline), want.calls)
	h.same("automerge", slices.Contains(pr.Labels(), "automerge"), false)
	if want.verdict == "incomplete" {
		h.same("comments", len(comments), 0)
	} else if len(comments) != 1 || !strings.Contains(comments[0].Body, check.Summary) {
		h.t.Errorf("want one summary that says what the check does, got %+v", comments)
	}
}
