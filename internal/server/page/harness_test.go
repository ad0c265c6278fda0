package page

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"assay/internal/budget"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/server/history"
	"assay/internal/server/ledger"
	"assay/internal/server/queue"
	"assay/internal/server/store"
	"assay/internal/slash"
	"assay/internal/trust"
)

const token = "a-token-for-tests"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// harness is the page over a real database, ledger and queue.
type harness struct {
	*testing.T
	Options
	server  *httptest.Server
	givenUp chan struct{}
}

func newHarness(t *testing.T, db *store.DB, ceilings string) *harness {
	host, err := config.LoadHost("", config.ParseEnv([]string{
		"ASSAY_MODEL=first", "ASSAY_MODEL_URL=http://127.0.0.1:1/v1", "ASSAY_PRICES=first=1/1", "ASSAY_CEILINGS=" + ceilings,
	}), nil)
	must(t, err)
	h := &harness{T: t, givenUp: make(chan struct{}, 1)}
	q, err := queue.Open(t.Context(), queue.Options{
		DB: db, Attempts: 1,
		Work:   func(_ context.Context, job queue.Job) error { return errors.New(job.Event.Body) },
		GiveUp: func(context.Context, queue.Job, error) error { h.givenUp <- struct{}{}; return nil },
	})
	must(t, err)
	h.Options = Options{DB: db, Ledger: ledger.New(db, host), Queue: q, Token: func() string { return token }, Log: slog.New(slog.DiscardHandler)}
	h.server = httptest.NewServer(New(h.Options))
	t.Cleanup(h.server.Close)
	return h
}

func command(repo string, number int, login string) queue.Job {
	return queue.Job{Attempt: 1, Delivery: queue.Delivery{Forge: "github", ID: fmt.Sprint("delivery-", number), Member: true, Event: forge.Event{
		Kind: forge.Commented, Name: "issue_comment.created", Body: "/review", Repo: repo, Number: number, Sender: forge.User{Login: login, Person: true},
	}}}
}

func reviewed(title string, r report.Report) run.Result {
	r.Conclude()
	return run.Result{
		Report: &r, Decision: trust.Decision{Outcome: trust.Review, Reason: "the author is trusted"},
		About: run.About{
			Title: title, Commands: []slash.Name{slash.Review}, Took: 83 * time.Second,
			Usage: report.Usage{Calls: 3, InputTokens: 41000, OutputTokens: 1500, CostUSD: new(0.125)},
		},
	}
}

// record returns the path of the newest run.
func (h *harness) record(job queue.Job, result run.Result, failure error) string {
	h.Helper()
	must(h.T, history.Record(h.Context(), h.DB, job, result, failure, func(text string) string { return text }))
	runs, _, err := history.List(h.Context(), h.DB, history.Query{Repo: job.Event.Repo, Most: 1})
	must(h.T, err)
	return root + "runs/" + runs[0].ID
}

// spend pays a dollar for a million tokens.
func (h *harness) spend(who budget.Spender, tokens int64) {
	h.Helper()
	tab, used := h.Ledger.Open(who), budget.Tokens{Input: tokens}
	settle, err := tab.Hold(h.Context(), used, &budget.Price{Input: 1, Output: 1})
	must(h.T, err)
	must(h.T, errors.Join(settle(used), tab.Close()))
}

// giveUp has a job fail for good. It can be called once.
func (h *harness) giveUp(job queue.Job, reason string) {
	h.Helper()
	job.Event.Body = reason
	_, err := h.Queue.Accept(h.Context(), job.Delivery)
	must(h.T, errors.Join(err, h.Queue.Start(h.Context())))
	<-h.givenUp
	must(h.T, h.Queue.Drain(h.Context()))
}

// document is an answer, as a browser would parse it.
type document struct {
	*testing.T
	status int
	header http.Header
	source string
	root   *html.Node
}

func parse(t *testing.T, source string) document {
	root, err := html.Parse(strings.NewReader(source))
	must(t, err)
	return document{T: t, source: source, root: root}
}

func (h *harness) request(method, path, password string) document {
	h.Helper()
	request, err := http.NewRequestWithContext(h.Context(), method, h.server.URL+path, nil)
	must(h.T, err)
	if password != "" {
		request.SetBasicAuth("anyone", password)
	}
	response, err := h.server.Client().Do(request)
	must(h.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(h.T, err)
	d := parse(h.T, string(body))
	d.status, d.header = response.StatusCode, response.Header
	return d
}

func (h *harness) get(path string) document {
	h.Helper()
	d := h.request(http.MethodGet, path, token)
	if d.status != http.StatusOK {
		h.Fatalf("%s gave %d: %s", path, d.status, d.source)
	}
	return d
}

// words has one space wherever the page has white space or a tag.
func (d document) words() string {
	var words []string
	for node := range d.root.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func (d document) says(phrases ...string) document {
	d.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(d.words(), phrase) {
			d.Errorf("%q is not in:\n%s", phrase, d.words())
		}
	}
	return d
}

func (d document) omits(phrases ...string) {
	d.Helper()
	for _, phrase := range phrases {
		if strings.Contains(d.words(), phrase) {
			d.Errorf("%q is in:\n%s", phrase, d.words())
		}
	}
}

// links gives the addresses of those that have an attribute's value.
func (d document) links(key, value string) (addresses []string) {
	for node := range d.root.Descendants() {
		if node.Data == "a" && slices.Contains(node.Attr, html.Attribute{Key: key, Val: value}) {
			addresses = append(addresses, node.Attr[slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "href" })].Val)
		}
	}
	return addresses
}
