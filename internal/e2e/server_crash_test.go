package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

// A crashPoint is the nth request of a kind, at one of the moments.
type crashPoint struct {
	kind   string
	nth    int64
	moment string
}

const (
	beforeEffect = "before"
	afterEffect  = "after"
	// inFlight takes effect a while after its sender has died.
	inFlight = "in flight"
)

// crashKinds take turns. Each has the fewest requests of its kind that the deliveries can lead to.
var crashKinds = []crashPoint{{kind: "write", nth: 14}, {kind: "model", nth: 5}, {kind: "intake", nth: 4}, {kind: "git", nth: 20}, {kind: "read", nth: 25}, {kind: "write", nth: 14}}

func crashPoints(t *testing.T, seed uint64) (points []crashPoint) {
	count := 5
	if text := os.Getenv("CI_CRASH_POINTS"); text != "" {
		var err error
		if count, err = strconv.Atoi(text); err != nil || count < 1 || count > 100 {
			t.Fatalf("CI_CRASH_POINTS is %q, and must be from 1 to 100", text)
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for turn := 0; len(points) < count; turn++ {
		p := crashKinds[turn%len(crashKinds)]
		p.nth, p.moment = 1+random.Int64N(p.nth), []string{beforeEffect, afterEffect, inFlight}[random.IntN(3)]
		if !slices.Contains(points, p) {
			points = append(points, p)
		}
	}
	return points
}

// crashCeiling fits two answers of the greatest length, with their prompts, and not three.
const crashCeiling, longestAnswer = 300_000, 100_000

// crash is a hub whose servers reach it through fronts, one of which kills its own.
type crash struct {
	*hub
	point crashPoint
	seen  atomic.Int64
	// dead is closed once died is set.
	dead    chan struct{}
	died    time.Time
	landing sync.WaitGroup
	// billed is what the model has charged for questions.
	billed atomic.Int64
}

func newCrash(t *testing.T, point crashPoint) *crash {
	c := &crash{point: point, dead: make(chan struct{}), hub: newHubOn(t, gittest.Files{".pr_agent.toml": "[config]\n"},
		"GITHUB_TOKEN=", "ASSAY_CONTEXT_TOKENS=1000000", fmt.Sprint("ASSAY_MAX_OUTPUT_TOKENS=", longestAnswer),
		fmt.Sprintf("ASSAY_CEILINGS=pull request: %d tokens", crashCeiling),
	)}
	if os.Getenv("CI_CRASH_DEFAULTS") == "" {
		c.set("ASSAY_JOB_LEASE=3s")
	} else {
		c.set("ASSAY_JOB_BACKOFF=", "ASSAY_SETTLE_TIME=")
	}
	c.modelDoes(func(r modeltest.Request) modeltest.Reply {
		reply := answerAnything(r)
		if strings.Contains(r.Prompt, "at length") {
			reply.Usage = &modeltest.Usage{Input: int64(r.Bytes() / 4), Output: r.Limit}
			c.billed.Add(reply.Usage.Input + reply.Usage.Output)
		}
		reply.Text = strings.Replace(reply.Text, `"findings": []`, fmt.Sprintf(
			`"findings": [{"path": "calc.py", "quote": %q, "severity": "concern", "title": "It divides by zero", "body": "It can fail."}]`, riskyLine), 1)
		return reply
	})
	return c
}

// meets kills a server at the point, and reports whether this was it.
func (c *crash) meets(kind string, s *served, effect func()) bool {
	if kind != c.point.kind || c.seen.Add(1) != c.point.nth {
		return false
	}
	if c.point.moment == afterEffect {
		effect()
	}
	s.kill()
	if c.died = time.Now(); c.point.moment == inFlight {
		c.landing.Go(func() {
			time.Sleep(time.Second)
			effect()
		})
	}
	close(c.dead)
	return true
}

func kindOf(r *http.Request) string {
	switch {
	case strings.HasPrefix(r.URL.Path, "/v1/"):
		return "model"
	case !strings.HasPrefix(r.URL.Path, "/api/"):
		return "git"
	case r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/repos/"):
		return "write"
	default:
		return "read"
	}
}

func (c *crash) start(database string) *served {
	var server atomic.Pointer[served]
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			base := c.URL
			if kindOf(r.In) == "model" {
				base = strings.TrimSuffix(c.model.URL, "/v1")
			}
			target, _ := url.Parse(base) // It is a fake's own.
			r.SetURL(target)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		// What has been sent goes on without its sender.
		sent := r.Clone(context.WithoutCancel(c.t.Context()))
		sent.Body = io.NopCloser(bytes.NewReader(body))
		if s := server.Load(); s != nil && c.meets(kindOf(r), s, func() { proxy.ServeHTTP(httptest.NewRecorder(), sent) }) {
			panic(http.ErrAbortHandler)
		}
		// The wrapper hides from the proxy that the sender has gone.
		proxy.ServeHTTP(struct{ http.ResponseWriter }{w}, sent)
	}))
	c.t.Cleanup(front.Close)
	server.Store(c.serve(database, "GITHUB_SERVER_URL="+front.URL, "GITHUB_API_URL="+front.URL+"/api/v3", "ASSAY_MODEL_URL="+front.URL+"/v1"))
	return server.Load()
}

// send posts all at once, and returns those that were not acknowledged.
func (c *crash) send(servers []*served, deliveries []githubtest.Delivery) (unanswered []githubtest.Delivery) {
	var mu sync.Mutex
	var posts sync.WaitGroup
	for i, d := range deliveries {
		posts.Go(func() {
			s, status := servers[i%len(servers)], 0
			post := sync.OnceFunc(func() { status = s.post(d) })
			c.meets("intake", s, post)
			if post(); status/100 != 2 {
				mu.Lock()
				defer mu.Unlock()
				unanswered = append(unanswered, d)
			}
		})
	}
	posts.Wait()
	return unanswered
}

func (s *served) alive() bool {
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

// resumption tells when a second attempt first showed in the log.
func (s *served) resumption(since time.Time) string {
	for _, line := range s.logged("") {
		var logged struct {
			Time    time.Time
			Attempt int
		}
		if json.Unmarshal([]byte(line.Text), &logged) == nil && logged.Attempt > 1 {
			return fmt.Sprintf("resumed in %.1f s", logged.Time.Sub(since).Seconds())
		}
	}
	return "nothing to resume"
}

// CI_CRASH_POINTS sets how many points are tried. With CI_CRASH_DEFAULTS, the times that are logged are those of the default settings.
func TestAServerThatIsKilledLosesNothingAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for i, database := range []struct {
		name    string
		address func(testing.TB) string
		servers int
	}{{"sqlite", storetest.SQLite, 1}, {"postgres", storetest.Postgres, 2}} {
		for _, point := range crashPoints(t, uint64(i)) {
			t.Run(fmt.Sprintf("%s/%s %d %s", database.name, point.kind, point.nth, point.moment), func(t *testing.T) {
				newCrash(t, point).check(database.address(t), database.servers)
			})
		}
	}
}

func (c *crash) check(database string, count int) {
	bot := c.useApp(nil).User
	members, opened := c.Open(c.insider, githubtest.Proposal{Description: "My own words.", Files: smallChange})
	strangers, forked := c.Open(c.stranger, githubtest.Proposal{Files: gittest.Files{"other.py": "x = 1\n"}, Fork: true})
	asked, _ := c.Open(c.maintainer, githubtest.Proposal{Files: gittest.Files{"calc.py": smallChange["calc.py"] + "# More.\n"}})
	deliveries := []githubtest.Delivery{githubtest.NewDelivery(opened), githubtest.NewDelivery(forked)}
	for range 3 {
		deliveries = append(deliveries, githubtest.NewDelivery(asked.Comment(c.maintainer, "/ask Explain it at length.")))
	}
	var servers []*served
	for range count {
		servers = append(servers, c.start(database))
	}

	unanswered := c.send(servers, deliveries)
	select {
	case <-c.dead:
	case <-time.After(patience):
		c.t.Fatalf("the point was not reached in %d requests", c.seen.Load())
	}
	since := c.died
	if servers = slices.DeleteFunc(servers, func(s *served) bool { return !s.alive() }); len(servers) == 0 {
		since, servers = time.Now(), append(servers, c.start(database))
	}
	if left := c.send(servers, unanswered); len(left) > 0 {
		c.t.Fatalf("%d deliveries were refused again", len(left))
	}
	servers[0].idle()
	c.t.Logf("after the kill, or any restart: %s, and all was done in %.1f s", servers[0].resumption(since), time.Since(since).Seconds())
	c.landing.Wait()

	c.same("the member's checks", c.conclusions(members.Head()), "[neutral]")
	c.same("the member's comments", len(members.Comments(bot)), 2)
	c.says(c.sticky(members).Body, "It divides by zero")
	c.same("the member's reviews and inline comments", []int{len(members.Reviews()), len(members.InlineComments())}, "[1 1]")
	c.same("descriptions", strings.Count(members.Description(), "assay:describe end"), 1)
	c.same("the stranger's checks", c.conclusions(strangers.Head()), "[cancelled]")
	c.same("the stranger's comments", len(strangers.Comments(bot)), 1)
	c.checkQuestions(asked, bot, servers[0])
}

// checkQuestions allows for a call that the kill wasted. Two refusals in the same words are one comment.
func (c *crash) checkQuestions(asked *githubtest.PullRequest, bot *githubtest.User, s *served) {
	var firstLines []string
	answers := 0
	for _, comment := range asked.Comments(bot) {
		line, _, _ := strings.Cut(comment.Body, "\n")
		firstLines, answers = append(firstLines, line), answers+strings.Count(comment.Body, "It raises ZeroDivisionError")
	}
	slices.Sort(firstLines)
	if n := len(firstLines); n != len(slices.Compact(firstLines)) || n > 3 || n == answers || answers < 1 || answers > 2 {
		c.t.Errorf("three questions, of which two fit, got %+v", asked.Comments(bot))
	}
	if billed := c.billed.Load(); billed > crashCeiling || billed < longestAnswer {
		c.t.Errorf("%d tokens were billed, under a ceiling of %d", billed, crashCeiling)
	}
	c.same("jobs given up", s.metrics()[`assay_queue_jobs{state="failed"}`], 0)
}
