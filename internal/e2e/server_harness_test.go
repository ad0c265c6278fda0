package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"assay/internal/forge/github/githubtest"
)

const (
	webhookSecret = "hook-secret-7Kd2Xq9Lm4Vb"
	// patience bounds every wait. No test depends on how long one takes.
	patience = 90 * time.Second
)

// serverSettings let nothing wait that need not.
var serverSettings = []string{
	"ASSAY_WEBHOOK_SECRET=" + webhookSecret, "ASSAY_ALLOWED_OWNERS=octo", "ASSAY_SETTLE_TIME=1ms", "ASSAY_JOB_BACKOFF=100ms",
}

// served is a running `assay serve`.
type served struct {
	// URL is its base, and Webhook the route for GitHub.
	URL, Webhook string
	// Home holds its cache.
	Home string

	t   testing.TB
	cmd *exec.Cmd
	// ended is closed once the process has gone, and its log is whole.
	ended chan struct{}

	mu    sync.Mutex
	lines []logLine
}

// logLine is a line of a server's log. Text is all of it.
type logLine struct {
	Text                                                            string `json:"-"`
	Level, Msg, Address, Outcome, Decision, Verdict, Setting, Error string
	Job, Event, Reason                                              string
	Number, Asked                                                   int
}

// serve starts the binary on a database with the hub's settings, and has GitHub deliver
// to it. Several may share a hub. When the test ends, the log is searched for credentials.
func (h *hub) serve(database string, settings ...string) *served {
	h.t.Helper()
	s := startServer(h.t, database, slices.Concat(h.settings, settings)).listening()
	h.Hook(s.Webhook, webhookSecret)
	h.t.Cleanup(func() {
		s.kill()
		h.AwaitRedeliveries()
		credentials := []string{hubModelKey, webhookSecret}
		for _, request := range h.Requests() {
			credentials = append(credentials, request.Token)
		}
		slices.Sort(credentials)
		log := s.String()
		for _, credential := range slices.Compact(credentials) {
			if credential != "" && slices.ContainsFunc(formsOf(credential), func(form string) bool { return strings.Contains(log, form) }) {
				h.t.Errorf("the log holds the credential %s", credential)
			}
		}
	})
	return s
}

// startServer needs no hub, and does not wait. The process is killed when the test ends.
func startServer(t testing.TB, database string, settings []string) *served {
	t.Helper()
	s := &served{t: t, Home: t.TempDir(), ended: make(chan struct{})}
	s.cmd = exec.CommandContext(t.Context(), binary, "serve", "--database", database)
	s.cmd.Dir = s.Home
	s.cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Home, "TMPDIR=" + s.Home, "PORT=0"}, serverSettings, settings)
	log, err := s.cmd.StderrPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	go s.follow(log)
	t.Cleanup(func() {
		if s.kill(); t.Failed() {
			log := s.String()
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-12000):])
		}
	})
	return s
}

func (s *served) follow(log io.Reader) {
	defer close(s.ended)
	lines := bufio.NewScanner(log)
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		line := logLine{Text: lines.Text()}
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			s.t.Errorf("a line of the log is not JSON: %s", line.Text)
		}
		s.mu.Lock()
		s.lines = append(s.lines, line)
		s.mu.Unlock()
	}
	_ = s.cmd.Wait() // The exit status says it all.
}

func (s *served) listening() *served {
	s.t.Helper()
	s.URL = "http://" + s.awaitLog("listening", 1).Address
	s.Webhook = s.URL + "/webhooks/github"
	return s
}

// logged lists the lines whose message starts with msg.
func (s *served) logged(msg string) (found []logLine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range s.lines {
		if strings.HasPrefix(line.Msg, msg) {
			found = append(found, line)
		}
	}
	return found
}

// String is the log so far.
func (s *served) String() string {
	var log strings.Builder
	for _, line := range s.logged("") {
		log.WriteString(line.Text + "\n")
	}
	return log.String()
}

// await asks until the answer is yes, and fails at once if the server has gone.
func (s *served) await(what string, holds func() bool) {
	s.t.Helper()
	deadline := time.After(patience)
	for wait := time.Millisecond; !holds(); wait = min(2*wait, 200*time.Millisecond) {
		select {
		case <-time.After(wait):
		case <-deadline:
			s.t.Fatalf("still waiting for %s", what)
		case <-s.ended:
			if !holds() {
				s.t.Fatalf("the server ended before %s", what)
			}
			return
		}
	}
}

// awaitLog returns the nth line, from 1, whose message starts with msg.
func (s *served) awaitLog(msg string, nth int) logLine {
	s.t.Helper()
	s.await(fmt.Sprintf("line %d with %q", nth, msg), func() bool { return len(s.logged(msg)) >= nth })
	return s.logged(msg)[nth-1]
}

// do gives a status of 0 when there is no answer. It is safe in any goroutine.
func (s *served) do(request *http.Request) (status int, body string) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // A part is enough to judge by.
	return response.StatusCode, string(text)
}

func (s *served) get(path string) (status int, body string) {
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.URL+path, nil) // The address is the server's own.
	return s.do(request)
}

// post signs a delivery, unknown to the hub, whose Send also lists the attempt.
func (s *served) post(d githubtest.Delivery) (status int) {
	status, _ = s.do(d.Request(s.t.Context(), s.Webhook, webhookSecret))
	return status
}

// deliver fails unless each event gets a job.
func (s *served) deliver(events ...githubtest.Event) *served {
	s.t.Helper()
	for _, event := range events {
		if status := s.post(githubtest.NewDelivery(event)); status != http.StatusAccepted {
			s.t.Fatalf("%s was answered with %d", event.Name, status)
		}
	}
	return s
}

// metrics has each sample under its name and labels, as they are written.
func (s *served) metrics() map[string]float64 {
	samples := map[string]float64{}
	_, text := s.get("/metrics")
	for line := range strings.Lines(text) {
		if at := strings.LastIndex(line, " "); at > 0 && line[0] != '#' {
			samples[line[:at]], _ = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
		}
	}
	return samples
}

// idle waits until no job waits or runs, on any server of the database.
func (s *served) idle() {
	s.t.Helper()
	s.await("the queue is empty", func() bool {
		m := s.metrics()
		return m["assay_database_up"] == 1 && m[`assay_queue_jobs{state="waiting"}`]+m[`assay_queue_jobs{state="running"}`] == 0
	})
}

// terminate sends SIGTERM, and does not wait.
func (s *served) terminate() {
	s.t.Helper()
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
}

// exit waits for the process to end, and returns its status.
func (s *served) exit() int {
	s.t.Helper()
	select {
	case <-s.ended:
	case <-time.After(patience):
		s.t.Fatal("the server did not end")
	}
	return s.cmd.ProcessState.ExitCode()
}

// kill sends SIGKILL, and returns once the process has gone. It is safe in a hook, and to repeat.
func (s *served) kill() {
	_ = s.cmd.Process.Kill() // It may have gone already.
	<-s.ended
}
