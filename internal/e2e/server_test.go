package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

// onEachDatabase runs a test as an App, on SQLite and on PostgreSQL.
func onEachDatabase(t *testing.T, test func(h *hub, app *githubtest.App, database string)) {
	t.Parallel()
	storetest.Addresses(t, func(t *testing.T, database string) {
		h := newHub(t)
		test(h, h.useApp(nil), database)
	})
}

// ownPR has a commit that no other pull request shares, and so checks of its own.
func (h *hub) ownPR(author *githubtest.User, fork bool) (*githubtest.PullRequest, githubtest.Event) {
	files := gittest.Files{"calc.py": smallChange["calc.py"], "own.txt": fmt.Sprintln(len(h.PullRequests()))}
	return h.Open(author, githubtest.Proposal{Files: files, Fork: fork})
}

func (h *hub) conclusions(commit string) (all []string) {
	for _, check := range h.Checks(commit) {
		all = append(all, check.Conclusion)
	}
	return all
}

// calling counts the model's calls during a deed.
func (h *hub) calling(deed func()) int {
	before := len(h.model.Requests())
	deed()
	return len(h.model.Requests()) - before
}

// holdTheModel keeps its next call waiting until release, or the test's end. reached waits for that call.
func (h *hub) holdTheModel() (reached func(*served), release func()) {
	before, turn, released := len(h.model.Requests()), make(chan struct{}, 1), make(chan struct{})
	turn <- struct{}{}
	h.duringTheCall(func() {
		select {
		case <-turn:
			select {
			case <-released:
			case <-h.t.Context().Done():
			}
		default:
		}
	})
	return func(s *served) {
			s.await("the model is asked", func() bool { return len(h.model.Requests()) > before && len(turn) == 0 })
		},
		func() { close(released) }
}

func TestTheServerReviewsAsTheActionDoes(t *testing.T) {
	onEachDatabase(t, func(h *hub, app *githubtest.App, database string) {
		s := h.serve(database)
		h.modelFinds(risk("blocker"))

		pr, opened := h.ownPR(h.stranger, true)
		first := githubtest.NewDelivery(opened)
		h.same("the answer", s.post(first), http.StatusAccepted)
		s.idle()
		h.same("a stranger's fork", []any{h.conclusions(pr.Head()), len(h.model.Requests())}, "[[cancelled] 0]")
		s.deliver(pr.Comment(h.stranger, "/review")).idle()
		h.same("calls at a stranger's word", len(h.model.Requests()), 0)

		vouch := githubtest.NewDelivery(pr.Comment(h.maintainer, "/review "+pr.Head()))
		s.post(vouch)
		s.idle()
		h.same("after the vouch", []any{h.conclusions(pr.Head()), len(h.model.Requests()), h.sticky(pr).Author}, []any{"[cancelled failure]", 1, app.Login})
		h.says(h.sticky(pr).Body, "A blocker about return total / count")

		requests := len(h.Requests())
		respelt := githubtest.Delivery{ID: vouch.ID, Event: githubtest.Event{Name: vouch.Name, Payload: append([]byte(" "), vouch.Payload...)}}
		for _, again := range []githubtest.Delivery{first, vouch, respelt, githubtest.NewDelivery(vouch.Event)} {
			h.same("a repeat", s.post(again), http.StatusOK)
		}
		for _, nothing := range []githubtest.Event{
			pr.Comment(h.maintainer, "Thanks."), pr.Comment(app.User, "/review"), pr.Relay(h.maintainer), h.Dispatch(h.maintainer, map[string]string{"pr": "1"}),
			{Name: "ping", Payload: []byte(`{"zen": "Hello."}`)}, {Name: "not_yet_invented", Payload: []byte(`{"action": "happened"}`)},
		} {
			h.same("the answer to "+nothing.Name, s.post(githubtest.NewDelivery(nothing)), http.StatusOK)
		}
		s.idle()
		h.same("requests that those caused", len(h.Requests())-requests, 0)

		help := pr.Comment(h.insider, "/help")
		help.Payload = []byte(url.Values{"payload": {string(help.Payload)}}.Encode())
		status, _ := s.do(githubtest.NewDelivery(help).Request(h.t.Context(), s.URL+"/api/v1/github_webhooks", webhookSecret))
		s.idle()
		h.same("a form on PR-Agent's route", status, http.StatusAccepted)
		h.says(pr.Comments()[len(pr.Comments())-1].Body, "/describe")

		metrics := s.metrics()
		for name, want := range map[string]float64{
			`assay_deliveries_total{forge="github",outcome="queued"}`: 4, `assay_deliveries_total{forge="github",outcome="repeated"}`: 4,
			`assay_deliveries_total{forge="github",outcome="ignored"}`: 6, `assay_runs_total{decision="review",verdict="changes"}`: 1,
		} {
			h.same(name, metrics[name], want)
		}
		h.omits(fmt.Sprint(metrics), "octo", "demo", "stranger")

		s.terminate()
		h.same("the exit status", s.exit(), 0)
		var record strings.Builder
		for _, line := range s.logged("") {
			record.WriteString(line.Msg + "\n")
		}
		if verified, err := audit.Verify(strings.NewReader(record.String())); err != nil || verified.Records < 8 {
			h.t.Errorf("the record in the log: %+v, %v", verified, err)
		}
	})
}

func TestTheServerAppliesAPatchAfterItsAppsKeyHasChanged(t *testing.T) {
	onEachDatabase(t, func(h *hub, app *githubtest.App, database string) {
		h.Commit(gittest.Files{"calc.py": farCalc + "    pass\n"})
		h.modelDoes(modeltest.InTurn(answerWith("A small change.", risk("blocker")), modeltest.Reply{Text: farFix}))
		s := h.serve(database, "ASSAY_PATCHES=true", "ASSAY_JUDGE_PATCHES=false")
		pr, opened := h.Open(h.maintainer, githubtest.Proposal{Files: gittest.Files{"calc.py": farCalc + riskyLine + "\n"}})
		s.deliver(opened).idle()
		command := approval.FindString(pr.Comments()[len(pr.Comments())-1].Body)
		s.kill()

		// The fake has one key, but a state key derived from this spelling of it would be another.
		s = h.serve(database, "ASSAY_PATCHES=true", "ASSAY_APP_KEY="+strings.ReplaceAll(app.Key, "\n", "\r\n"))
		s.deliver(pr.Comment(h.insider, command), pr.Comment(h.maintainer, command)).idle()
		if drafts := h.PullRequests(app.User); len(drafts) != 1 || !strings.HasPrefix(h.Files(drafts[0].Branch)["calc.py"], "import math") {
			h.t.Errorf("the App opened %+v", drafts)
		}
	})
}

func TestTheServerFollowsPushes(t *testing.T) {
	onEachDatabase(t, func(h *hub, _ *githubtest.App, database string) {
		s := h.serve(database)

		pr, opened := h.ownPR(h.maintainer, false)
		old := pr.Head()
		reached, _ := h.holdTheModel()
		s.deliver(opened)
		reached(s)
		s.deliver(pushAgain(pr, h.maintainer)).idle()
		h.same("the older head", h.conclusions(old), "[cancelled]")
		h.same("the newer head, and calls", []any{h.newestCheck(pr.Head()).Conclusion, len(h.model.Requests())}, "[success 2]")

		var burst []githubtest.Event
		for range 3 {
			burst = append(burst, pushAgain(pr, h.maintainer))
		}
		reached, release := h.holdTheModel()
		h.same("calls for a burst", h.calling(func() {
			s.deliver(burst[0], burst[2])
			reached(s)
			looks := len(h.Requests())
			s.deliver(burst[1]) // It is late, and must not stop the review of the head.
			s.await("the head is looked up", func() bool { return len(h.Requests()) > looks })
			release()
			s.idle()
		}), 1)
		h.same("its checks", h.conclusions(pr.Head()), "[success]")

		h.Commit(gittest.Files{".assay.toml": "[automatic]\npushes = false\ncommands = ['review', 'describe']\n"})
		h.modelDoes(answerAnything)
		for _, c := range []struct {
			pusher *githubtest.User
			want   string
		}{{h.maintainer, "[[success] 2 true]"}, {h.stranger, "[[cancelled] 0 false]"}} {
			pr, opened := h.ownPR(h.maintainer, true)
			pushed := pushAgain(pr, c.pusher)
			calls := h.calling(func() { s.deliver(opened).idle() })
			described := strings.Contains(pr.Description(), "Add a function for the mean")
			h.same("a fork's opening that "+c.pusher.Login+" overtook", []any{h.conclusions(pr.Head()), calls, described}, c.want)
			h.same("calls for the push", h.calling(func() { s.deliver(pushed).idle() }), 0)
		}

		pr, _ = h.ownPR(h.stranger, true)
		reached, _ = h.holdTheModel()
		h.same("calls when a push overtakes a vouch", h.calling(func() {
			s.deliver(pr.Comment(h.maintainer, "/review"))
			reached(s)
			s.deliver(pushAgain(pr, h.stranger)).idle()
		}), 1)
		h.same("the head that nobody vouched for", h.newestCheck(pr.Head()).Conclusion, "cancelled")
	})
}

func TestAForksNewHeadIsItsPushersDoing(t *testing.T) {
	h := newHub(t)
	h.useApp(nil)
	s := h.serve(storetest.SQLite(t))
	for pusher, calls := range map[*githubtest.User]int{h.insider: 2, h.stranger: 1} {
		pr, _ := h.ownPR(h.maintainer, true)
		reached, _ := h.holdTheModel()
		h.same("calls when "+pusher.Login+" overtakes a command", h.calling(func() {
			s.deliver(pr.Comment(h.maintainer, "/review"))
			reached(s)
			s.deliver(pushAgain(pr, pusher)).idle()
		}), calls)
	}

	h.modelFinds()
	pr, opened := h.ownPR(h.maintainer, true)
	pushAgain(pr, h.maintainer)
	h.Before(func(r githubtest.Request) {
		if h.Heal(); strings.HasSuffix(r.Path, "/activity") && s.metrics()[`assay_job_attempts_total{outcome="unfinished"}`] == 0 {
			h.Fail(githubtest.Fault{Nth: 1})
		}
	})
	s.deliver(opened).idle()
	h.same("a member's head, after an outage hid its pusher", h.conclusions(pr.Head()), "[success]")
}

func TestAJobThatKeepsFailingConcludesItsCheck(t *testing.T) {
	onEachDatabase(t, func(h *hub, _ *githubtest.App, database string) {
		h.modelDoes(modeltest.InTurn(modeltest.Reply{Status: http.StatusBadGateway, Error: "down"}))
		s := h.serve(database, "ASSAY_JOB_ATTEMPTS=2")
		pr, opened := h.ownPR(h.maintainer, false)
		s.deliver(opened).idle()
		h.same("checks, calls and failed jobs", []any{h.conclusions(pr.Head()), len(h.model.Requests()), s.metrics()[`assay_queue_jobs{state="failed"}`]}, "[[failure failure] 2 1]")
		s.kill()

		h.modelFinds()
		h.Before(func(r githubtest.Request) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/comments") {
				h.Fail(githubtest.Fault{Nth: 1})
			}
		})
		pr, opened = h.ownPR(h.maintainer, false)
		h.serve(database, "ASSAY_JOB_ATTEMPTS=1", "ASSAY_JOB_LEASE=6s").deliver(opened).idle()
		h.same("the check of a review that could not be posted", h.conclusions(pr.Head()), "[failure]")
	})
}

func TestAServerNeverStandsInForItsApp(t *testing.T) {
	h := newHub(t)
	h.Uninstall(h.useApp(nil))
	s := h.serve(storetest.SQLite(t), "ASSAY_JOB_ATTEMPTS=1")
	_, opened := h.branchPR(h.maintainer)
	s.deliver(opened)
	h.says(s.awaitLog("a job has failed", 1).Error, "the GitHub App cannot be used: install the App on octo/demo")
	for _, request := range h.Requests() {
		if !strings.HasPrefix(request.Token, "ey") {
			t.Errorf("%s was not sent as the App", request)
		}
	}
}

func TestTheServerDrains(t *testing.T) {
	onEachDatabase(t, func(h *hub, _ *githubtest.App, database string) {
		s := h.serve(database, "ASSAY_DRAIN_TIME=10m")
		pr, opened := h.ownPR(h.maintainer, false)
		late, openedLate := h.ownPR(h.maintainer, false)
		reached, release := h.holdTheModel()
		s.deliver(opened)
		reached(s)
		ready, _ := s.get("/readyz")
		s.terminate()
		s.awaitLog("draining", 1)
		draining, _ := s.get("/readyz")
		alive, _ := s.get("/healthz")
		h.same("ready before, ready after, alive", []int{ready, draining, alive}, "[200 503 200]")
		s.deliver(openedLate)
		release()
		h.same("the status and the checks", []any{s.exit(), h.conclusions(pr.Head()), h.conclusions(late.Head())}, "[0 [success] []]")

		reached, _ = h.holdTheModel()
		s = h.serve(database, "ASSAY_DRAIN_TIME=1ms")
		reached(s)
		s.terminate()
		h.same("the status with a job handed back", s.exit(), 0)
		h.serve(database).idle()
		h.same("that job's checks", h.conclusions(late.Head()), "[success]")
	})
}

func TestAJobIsDroppedWhenItsOwnerNoLongerIsAllowed(t *testing.T) {
	h, database := newHub(t), storetest.SQLite(t)
	pr, opened := h.branchPR(h.maintainer)
	s := h.serve(database)
	reached, _ := h.holdTheModel()
	s.deliver(opened)
	reached(s)
	s.kill()
	requests := len(h.Requests())
	s = h.serve(database, "ASSAY_ALLOWED_OWNERS=other")
	s.idle()
	h.says(s.awaitLog("a job has failed", 1).Error, "no longer among allowed_owners")
	h.same("requests and comments", []int{len(h.Requests()) - requests, len(pr.Comments())}, "[0 0]")
}

func TestTheServerAsksForWhatItMissed(t *testing.T) {
	onEachDatabase(t, func(h *hub, _ *githubtest.App, database string) {
		pr, opened := h.ownPR(h.maintainer, false)
		command := func() githubtest.Delivery { return githubtest.NewDelivery(pr.Comment(h.maintainer, "/help")) }
		s := h.serve(database)
		stored, retried := command(), command()
		s.post(stored)
		s.idle()
		s.kill()

		now := time.Now()
		h.Attempted(command(), http.StatusBadGateway, now.Add(-4*24*time.Hour))
		h.same("a delivery to no server", h.Send(githubtest.NewDelivery(opened)), 0)
		h.Attempted(retried, http.StatusBadGateway, now)
		h.Attempted(stored, http.StatusGatewayTimeout, now)
		h.Attempted(command(), http.StatusForbidden, now)
		for range 100 {
			h.Attempted(githubtest.NewDelivery(githubtest.Event{Name: "push", Payload: []byte("{}")}), 0, now)
		}
		h.Attempted(retried, http.StatusAccepted, now)

		hooked := make(chan struct{})
		h.Before(func(githubtest.Request) { <-hooked })
		s = h.serve(database)
		close(hooked)
		h.same("redeliveries", s.awaitLog("searched", 1).Asked, 1)
		h.AwaitRedeliveries()
		s.idle()
		h.same("the missed review", h.conclusions(pr.Head()), "[success]")
	})
}

func TestTheServerRereadsItsSecrets(t *testing.T) {
	h, dir := newHub(t), t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path+".new", []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(path+".new", path); err != nil {
			t.Fatal(err)
		}
		return path
	}
	s := h.serve(storetest.SQLite(t), "ASSAY_WEBHOOK_SECRET_FILE="+write("hook", webhookSecret+"\n"),
		"ASSAY_MODEL_KEY_FILE="+write("model", "old-model-key"), "ASSAY_GITHUB_TOKEN_FILE="+write("token", "ghp_revoked"))
	write("hook", "\uFEFFthe next secret\r\n")
	write("model", hubModelKey)
	write("token", h.insider.Token)
	s.awaitLog("rotated", 3)

	pr, opened := h.branchPR(h.maintainer)
	s.deliver(opened).idle()
	h.same("the key and the account", []string{h.model.Requests()[0].Key, h.sticky(pr).Author}, []string{hubModelKey, "insider"})
	h.Hook(s.Webhook, "the next secret")
	h.same("the next secret", h.Send(githubtest.NewDelivery(pr.Comment(h.maintainer, "Thanks."))), http.StatusOK)
}

func TestTheServerRefusesBadInput(t *testing.T) {
	h := newHub(t)
	s := h.serve(storetest.SQLite(t), "ASSAY_READ_TIMEOUT=2s")
	_, opened := h.branchPR(h.maintainer)
	signed := func(name string, payload []byte, secret string) *http.Request {
		return githubtest.NewDelivery(githubtest.Event{Name: name, Payload: payload}).Request(t.Context(), s.Webhook, secret)
	}
	without := func(header string) *http.Request {
		request := signed(opened.Name, opened.Payload, webhookSecret)
		request.Header.Del(header)
		return request
	}
	for _, c := range []struct {
		request *http.Request
		status  int
		says    string
	}{
		{signed(opened.Name, opened.Payload, "another secret"), 401, "the signature is wrong"},
		{signed(opened.Name, []byte("{"), ""), 401, "the signature is wrong"},
		{without("X-Hub-Signature-256"), 401, "give the webhook a secret"},
		{without("X-GitHub-Delivery"), 400, "X-GitHub-Delivery"},
		{signed(opened.Name, opened.Payload[:100], webhookSecret), 400, "not GitHub's JSON"},
		{signed(opened.Name, []byte("payload=%"), webhookSecret), 400, "application/json"},
		{signed(opened.Name, bytes.ReplaceAll(opened.Payload, []byte("octo/"), []byte("octopus/")), webhookSecret), 403, "allowed_owners"},
	} {
		status, text := s.do(c.request)
		h.same(c.says, status, c.status)
		h.says(text, c.says)
	}

	// These are all sent before any answer is read, so that their waits overlap.
	start := "POST /webhooks/github HTTP/1.1\r\nHost: assay\r\nX-Hub-Signature-256: sha256=" + strings.Repeat("0", 64) + "\r\n"
	unfinished := map[string]string{
		start + "Content-Length: 26214401\r\n\r\n": "413", start + "Content-Length: 10\r\n\r\n{": "408",
		start + "X: " + strings.Repeat("x", 40<<10) + "\r\n\r\n": "431", start: "no answer",
	}
	sent := map[string]net.Conn{}
	for text := range unfinished {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if _, err := conn.Write([]byte(text)); err != nil || conn.SetReadDeadline(time.Now().Add(patience)) != nil {
			t.Fatal(err)
		}
		sent[text] = conn
	}
	for text, want := range unfinished {
		line, err := bufio.NewReader(sent[text]).ReadString('\n')
		if got := append(strings.Fields(line), "", "no answer")[1]; got != want || os.IsTimeout(err) {
			t.Errorf("got %q and %v, want %s", line, err, want)
		}
	}
	h.same("requests to GitHub", len(h.Requests()), 0)
	s.deliver(opened)
}

func TestTheServerDoesNotStartWithoutWhatItNeeds(t *testing.T) {
	t.Parallel()
	for settings, why := range map[string]string{
		"ASSAY_WEBHOOK_SECRET=":                "ASSAY_WEBHOOK_SECRET: not set",
		"ASSAY_ALLOWED_OWNERS=":                "ASSAY_ALLOWED_OWNERS: not set",
		"ASSAY_APP_ID=1 ASSAY_APP_KEY=garbled": "no RSA private key",
	} {
		s := startServer(t, storetest.SQLite(t), append([]string{"GITHUB_TOKEN=token", "GITHUB_API_URL=http://127.0.0.1:1"}, strings.Fields(settings)...))
		if status := s.exit(); status != 2 || !strings.Contains(s.String(), why) {
			t.Errorf("with %s the status is %d", settings, status)
		}
	}
}

// recovers checks that an event that came while the database failed is refused, and is reviewed once it is mended.
func (h *hub) recovers(s *served, fail, mend func()) {
	h.t.Helper()
	s.awaitLog("searched", 1)
	pr, opened := h.branchPR(h.maintainer)
	fail()
	status := h.Send(githubtest.NewDelivery(opened))
	ready, _ := s.get("/readyz")
	alive, _ := s.get("/healthz")
	h.same("the delivery, ready, alive", []int{status, ready, alive}, "[503 503 200]")

	mend()
	h.same("redeliveries", s.awaitLog("searched", 2).Asked, 1)
	h.AwaitRedeliveries()
	s.idle()
	ready, _ = s.get("/readyz")
	h.same("ready, and the review", []any{ready, h.conclusions(pr.Head())}, "[200 [success]]")
}

func TestTheServerOutlastsADatabaseThatIsDown(t *testing.T) {
	h, database := newHub(t), storetest.Postgres(t)
	h.useApp(nil)
	name := database[strings.LastIndex(database, "/")+1:]
	name, _, _ = strings.Cut(name, "?")
	administer := func(statements ...string) {
		conn, err := pgx.Connect(t.Context(), os.Getenv("CI_POSTGRES_URL"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		for _, statement := range statements {
			if _, err := conn.Exec(t.Context(), fmt.Sprintf(statement, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	h.recovers(h.serve(database), func() {
		administer("ALTER DATABASE %s ALLOW_CONNECTIONS false", "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '%s'")
	}, func() { administer("ALTER DATABASE %s ALLOW_CONNECTIONS true") })
}
