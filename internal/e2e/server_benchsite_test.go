package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store"
)

const (
	benchFiles  = 200
	reviewsDone = `assay_runs_total{decision="review",verdict="minor"}`
)

// benchSite is a repository of Go files on a fake GitHub, and a model that uses two tools and then finds one fault.
type benchSite struct {
	*githubtest.Server
	b           *testing.B
	app         *githubtest.App
	author      *githubtest.User
	files       gittest.Files
	model       *modeltest.Server
	gitRequests atomic.Int64
	// think is called with a name for the change, before each answer.
	think func(change string)
}

func benchPath(i int) string {
	return fmt.Sprintf("service%d/handler%d.go", i%benchFiles/10, i%benchFiles)
}

func newBenchSite(b *testing.B) *benchSite {
	s := &benchSite{b: b, files: gittest.Files{}, think: func(string) {}}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range benchFiles {
		text := fmt.Appendf(nil, "package service%d\n", i/10)
		for f := range 20 {
			text = fmt.Appendf(text, "\n// Load%[1]dx%[2]d adds up an order.\nfunc Load%[1]dx%[2]d(order []int, limit int) (total int) {\n\tfor _, item := range order {\n"+
				"\t\ttotal += item * %[3]d\n\t}\n\treturn min(total, Load%[4]dx%[2]d(order, limit))\n}\n", i, f, random.IntN(1e6), random.IntN(benchFiles))
		}
		s.files[benchPath(i)] = string(text)
	}
	s.Server = githubtest.New(b, s.files)
	s.app, s.author = s.App("reviewer", nil), s.User("maintainer", githubtest.Admin, "MEMBER")
	s.Before(func(r githubtest.Request) {
		if r.Route == "git" {
			s.gitRequests.Add(1)
		}
	})
	s.model = modeltest.New(b, s.answer)
	return s
}

var benchFault = regexp.MustCompile(`limit /= change(\d+)`)

func (s *benchSite) answer(r modeltest.Request) modeltest.Reply {
	fault := benchFault.FindStringSubmatch(r.Prompt)
	if fault == nil {
		return answerWith("Nothing new.")
	}
	s.think(fault[1])
	n, _ := strconv.Atoi(fault[1])
	switch looked := lookedAt.FindStringSubmatch(r.Prompt); {
	case looked != nil:
		return modeltest.Reply{Text: fmt.Sprintf(`{"findings": [{"id": %q, "status": "open", "quote": %q, "reason": "It is so."}]}`, looked[1], fault[0])}
	case bytes.Contains(r.Schema, []byte("judgements")):
		return modeltest.Reply{Text: `{"judgements": [{"report": 1, "reason": "It is so.", "wrong": false}]}`}
	case r.Turn == 0 && len(r.Tools) > 0:
		return modeltest.Reply{ToolCalls: []modeltest.ToolCall{
			{Name: "find_symbol", Arguments: `{"name": "Load7x3"}`}, {Name: "grep_repo", Arguments: `{"pattern": "Load9x1\\("}`},
		}}
	default:
		return answerWith("It caps the totals.", claimOn(benchPath(5*n), fault[0], "concern"))
	}
}

type benchPull struct {
	*githubtest.PullRequest
	opened githubtest.Event
}

// open makes pull requests that each edit five functions in each of five files.
func (s *benchSite) open(count int) (pulls []benchPull) {
	for n := range count {
		files := gittest.Files{}
		for i := 5 * n; i < 5*n+5; i++ {
			files[benchPath(i)] = strings.Replace(s.files[benchPath(i)], "\treturn min(", fmt.Sprintf("\ttotal += %d\n\treturn max(", n), 5)
		}
		files[benchPath(5*n)] = strings.Replace(files[benchPath(5*n)], "\tfor _", fmt.Sprintf("\tlimit /= change%d\n\tfor _", n), 1)
		pr, opened := s.Open(s.author, githubtest.Proposal{Files: files})
		pulls = append(pulls, benchPull{pr, opened})
	}
	return pulls
}

func (s *benchSite) push(pr *githubtest.PullRequest, n int) githubtest.Event {
	name := benchPath(5*pr.Number - 4)
	return pr.Push(s.author, gittest.Files{name: s.files[name] + fmt.Sprintf("\nfunc Extra() int { return Load1x1(nil, %d) }\n", n)})
}

// benchServer is the binary, serving a site.
type benchServer struct {
	*served
	site     *benchSite
	database string
	pid      int
}

func (s *benchSite) serve(database string, settings ...string) benchServer {
	if _, err := os.Stat("/proc/self/smaps_rollup"); err != nil {
		s.b.Skip("the server is measured through Linux's /proc")
	}
	server := startServer(s.b, database, append([]string{
		"GITHUB_SERVER_URL=" + s.URL, "GITHUB_API_URL=" + s.API, "ASSAY_APP_ID=" + s.app.ID, "ASSAY_APP_KEY=" + s.app.Key,
		"ASSAY_MODEL=bench", "ASSAY_MODEL_URL=" + s.model.URL, "ASSAY_MODEL_KEY=" + hubModelKey, "ASSAY_MODEL_TIMEOUT=30m",
		"ASSAY_CEILINGS=author: 1B tokens/day, repository: 1B tokens/day, installation: 1B tokens/day",
	}, settings...)).listening()
	s.b.ReportMetric(0, "ns/op")
	return benchServer{server, s, database, server.cmd.Process.Pid}
}

// awaitReviews fails unless each one ends with the model's finding.
func (s benchServer) awaitReviews(count int) {
	s.t.Helper()
	for n := range count {
		s.awaitLog("ran", n+1)
	}
	s.idle()
	if done := s.metrics()[reviewsDone]; done != float64(count) {
		s.t.Fatalf("%v of %d reviews were done", done, count)
	}
}

// textOf gives "" for a file that has gone, as a process's do.
func textOf(name string) string {
	content, _ := os.ReadFile(name)
	return string(content)
}

func firstNumber(text string) (n float64) {
	_, _ = fmt.Sscan(text, &n)
	return n
}

// totals are what the server has used so far, by unit.
func (s benchServer) totals() map[string]float64 {
	totals := map[string]float64{
		"git-requests": float64(s.site.gitRequests.Load()), "model-calls": float64(len(s.site.model.Requests())), "log-bytes": float64(len(s.String())),
	}
	for _, request := range s.site.Requests() {
		totals["api-requests"]++
		if request.Method != http.MethodGet && !strings.HasSuffix(request.Route, "graphql") || strings.Contains(request.Body, `"mutation`) {
			totals["api-writes"]++
		}
	}
	// These are the ticks of a hundredth of a second that it, and the children that it has reaped, have used.
	for i, ticks := range statOf(s.pid)[11:15] {
		totals[[]string{"own-cpu-s", "child-cpu-s"}[i/2]] += firstNumber(ticks) / 100
	}

	db, err := store.OpenBeside(s.t.Context(), s.database)
	if err != nil {
		s.t.Fatal(err)
	}
	defer db.Close()
	query, size := `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`, 0.0
	if db.Shared() {
		query = `SELECT pg_database_size(current_database())`
	}
	if err := db.Reader().QueryRowContext(s.t.Context(), query).Scan(&size); err != nil {
		s.t.Fatal(err)
	}
	totals["db-bytes"] = size
	return totals
}

// statOf gives the fields of proc_pid_stat(5) from the third on.
func statOf(pid int) []string {
	text := textOf(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
}

// footprint is the proportional set size, in MiB, of the server and of all its descendants.
type footprint struct {
	server, children float64
	processes        int
}

func (f footprint) total() float64 { return f.server + f.children }

func (s benchServer) memory() footprint {
	size := func(pid int) float64 {
		_, kib, _ := strings.Cut(textOf(fmt.Sprintf("/proc/%d/smaps_rollup", pid)), "\nPss:")
		return firstNumber(kib) / 1024
	}
	children := map[int][]int{}
	folders, _ := os.ReadDir("/proc")
	for _, folder := range folders {
		if pid, err := strconv.Atoi(folder.Name()); err == nil {
			if stat := statOf(pid); len(stat) > 1 {
				parent := int(firstNumber(stat[1]))
				children[parent] = append(children[parent], pid)
			}
		}
	}
	f, own := footprint{server: size(s.pid), processes: 1}, textOf(fmt.Sprintf("/proc/%d/cmdline", s.pid))
	for next := children[s.pid]; len(next) > 0; next = append(next[1:], children[next[0]]...) {
		// Until its exec, a child shows the server's own memory.
		if textOf(fmt.Sprintf("/proc/%d/cmdline", next[0])) != own {
			f.children, f.processes = f.children+size(next[0]), f.processes+1
		}
	}
	return f
}

// watchMemory samples until the function that it returns is called for the peak.
func (s benchServer) watchMemory() func() footprint {
	peak := make(chan footprint)
	go func() {
		for most := s.memory(); ; {
			select {
			case peak <- most:
				return
			case <-s.t.Context().Done():
				return
			case <-time.After(100 * time.Millisecond):
				if now := s.memory(); now.total() > most.total() {
					most = now
				}
			}
		}
	}()
	return func() footprint { return <-peak }
}
