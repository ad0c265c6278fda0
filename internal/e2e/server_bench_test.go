package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"assay/internal/forge/github/githubtest"
	"assay/internal/server/store/storetest"
)

// Each of these is one fixed workload, for -benchtime=1x. The sender and the fakes share the machine with the server.

func benchEachDatabase(b *testing.B, bench func(b *testing.B, database string)) {
	b.Run("sqlite", func(b *testing.B) { bench(b, storetest.SQLite(b)) })
	b.Run("postgres", func(b *testing.B) { bench(b, storetest.Postgres(b)) })
}

func BenchmarkServerIntake(b *testing.B) {
	// Each delivery is a member's push to one of 1,000 pull requests, in 50 repositories.
	spread := func(pushed githubtest.Event) func(int) githubtest.Event {
		pushed = padded(pushed)
		return func(n int) githubtest.Event {
			payload := bytes.ReplaceAll(serial(pushed, n).Payload, []byte(githubtest.Repo), fmt.Appendf(nil, "%s%d", githubtest.Repo, n%50))
			return githubtest.Event{Name: pushed.Name, Payload: bytes.ReplaceAll(payload, []byte(`"number":1,`), fmt.Appendf(nil, `"number":%d,`, 1+n%1000))}
		}
	}
	b.Run("bare", func(b *testing.B) {
		benchEachDatabase(b, func(b *testing.B, database string) {
			site := newBenchSite(b)
			offerDeliveries(b, bareHandler(b, database), spread(site.push(site.open(1)[0].PullRequest, 1)))
		})
	})
	b.Run("workers-idle", func(b *testing.B) {
		benchEachDatabase(b, func(b *testing.B, database string) {
			site := newBenchSite(b)
			server := site.serve(database, "ASSAY_SETTLE_TIME=1h")
			offerDeliveries(b, server.Webhook, spread(site.push(site.open(1)[0].PullRequest, 1)))
			metrics := server.metrics()
			b.ReportMetric(1000*metrics["process_cpu_seconds_total"]/metrics["assay_delivery_seconds_count"], "cpu-ms/delivery")
		})
	})
	// Every worker reviews throughout, against a model that takes two seconds.
	b.Run("workers-reviewing", func(b *testing.B) {
		benchEachDatabase(b, func(b *testing.B, database string) {
			site := newBenchSite(b)
			site.think = func(string) { time.Sleep(2 * time.Second) }
			pulls := site.open(65)
			pushes := spread(site.push(pulls[0].PullRequest, 1))
			server := site.serve(database, "ASSAY_SETTLE_TIME=1h")
			for _, pull := range pulls[1:] {
				server.deliver(pull.opened)
			}
			server.awaitLog("ran", 1)
			offerDeliveries(b, server.Webhook, pushes)
			b.ReportMetric(server.metrics()[reviewsDone], "reviews-done")
			b.ReportMetric(server.metrics()[`assay_queue_jobs{state="running"}`], "running-at-end")
		})
	})
}

// padded brings an event to the size of GitHub's own, which is mostly short addresses.
func padded(event githubtest.Event) githubtest.Event {
	payload := []byte(`{"serial":0,`)
	for i := 0; len(payload)+len(event.Payload) < 25_000; i++ {
		payload = fmt.Appendf(payload, `"link_%d_url":"https://forge.example/repos/owner/name/links/%[1]d{/id}",`, i)
	}
	return githubtest.Event{Name: event.Name, Payload: append(payload, event.Payload[1:]...)}
}

// serial makes a padded event unlike any other, so that it is not taken for a replay.
func serial(event githubtest.Event, n int) githubtest.Event {
	return githubtest.Event{Name: event.Name, Payload: append([]byte(`{"serial":`+strconv.Itoa(n)), event.Payload[len(`{"serial":0`):]...)}
}

// bareHandler commits each body, and does nothing else. It runs in this process.
func bareHandler(b *testing.B, database string) (address string) {
	db := storetest.Open(b, database)
	execute := func(statement string, args ...any) error {
		return db.Write(b.Context(), func(tx *sql.Tx) error {
			_, err := tx.ExecContext(b.Context(), statement, args...)
			return err
		})
	}
	if err := execute(`CREATE TABLE bodies (body bytea)`); err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && execute(`INSERT INTO bodies VALUES ($1)`, body) == nil {
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// offerDeliveries sends 500 a second, whatever the answers, and times each from when it
// was due. Then 64 senders each send as fast as they are answered.
func offerDeliveries(b *testing.B, address string, event func(int) githubtest.Event) {
	const rate, steadyTime, senders, floodTime = 500, 8 * time.Second, 64, 4 * time.Second
	var mu sync.Mutex
	var waits []time.Duration
	var sent, refused atomic.Int64
	var all sync.WaitGroup
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
	defer client.CloseIdleConnections()
	send := func(due time.Time) {
		response, err := client.Do(githubtest.NewDelivery(event(int(sent.Add(1)))).Request(b.Context(), address, webhookSecret))
		if err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		if err != nil || response.StatusCode != http.StatusAccepted {
			refused.Add(1)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		waits = append(waits, time.Since(due))
	}
	report := func(name string, began time.Time) {
		if all.Wait(); len(waits) == 0 {
			b.Fatal("no delivery was accepted")
		}
		b.ReportMetric(float64(len(waits))/time.Since(began).Seconds(), name+"-acks/s")
		slices.Sort(waits)
		b.ReportMetric(waits[len(waits)/2].Seconds()*1000, name+"-p50-ms")
		b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, name+"-p99-ms")
		waits = nil
	}

	began := time.Now()
	for due := began; due.Sub(began) < steadyTime; due = due.Add(time.Second / rate) {
		time.Sleep(time.Until(due))
		all.Go(func() { send(due) })
	}
	report("steady", began)
	began = time.Now()
	for range senders {
		all.Go(func() {
			for time.Since(began) < floodTime {
				send(time.Now())
			}
		})
	}
	report("flood", began)
	b.ReportMetric(float64(refused.Load()), "refused")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkServerInFlight opens 100 pull requests at once. The model answers none until all are waiting for it.
func BenchmarkServerInFlight(b *testing.B) {
	const reviews = 100
	benchEachDatabase(b, func(b *testing.B, database string) {
		site, answer := newBenchSite(b), make(chan struct{})
		var mu sync.Mutex
		waiting := map[string]bool{}
		site.think = func(change string) {
			mu.Lock()
			waiting[change] = true
			mu.Unlock()
			select {
			case <-answer:
				time.Sleep(2 * time.Second)
			case <-b.Context().Done():
			}
		}
		pulls := site.open(reviews)
		server := site.serve(database, fmt.Sprint("ASSAY_WORKERS=", reviews))
		peak := server.watchMemory()
		for _, pull := range pulls {
			server.deliver(pull.opened)
		}
		for n := range reviews {
			server.await(fmt.Sprintf("review %d to reach the model", n+1), func() bool {
				mu.Lock()
				defer mu.Unlock()
				return len(waiting) > n
			})
		}
		time.Sleep(2 * time.Second)
		b.ReportMetric(server.memory().total(), "waiting-MiB")
		close(answer)
		server.awaitReviews(reviews)

		most := peak()
		b.ReportMetric(most.total(), "peak-MiB")
		b.ReportMetric(most.children, "of-which-children-MiB")
		b.ReportMetric(float64(most.processes), "processes-at-peak")
	})
}

// BenchmarkServerSoak has 10,000 deliveries worked off. One in 200 is a push that gets
// a deep review. The rest are commands that the gate looks up on GitHub, and turns down.
func BenchmarkServerSoak(b *testing.B) {
	const rounds, perRound, pushes = 10, 1000, 5
	benchEachDatabase(b, func(b *testing.B, database string) {
		site := newBenchSite(b)
		pulls, stranger := site.open(20), site.User("stranger", githubtest.None, "NONE")
		var commands []githubtest.Event
		for _, pull := range pulls {
			commands = append(commands, padded(pull.Comment(stranger, "/review")))
		}
		server := site.serve(database)
		var samples []string
		for round := range rounds {
			for n := round * perRound; n < (round+1)*perRound; n++ {
				if n%perRound < pushes {
					server.deliver(site.push(pulls[n%perRound].PullRequest, n))
				} else {
					server.deliver(serial(commands[n%len(commands)], n))
				}
			}
			server.idle()
			now, metrics := server.memory().total(), server.metrics()
			if done := metrics[`assay_job_attempts_total{outcome="done"}`]; done != float64((round+1)*perRound) {
				b.Fatalf("%v jobs were done in %d rounds", done, round+1)
			}
			samples = append(samples, fmt.Sprintf("%d deliveries: %.0f MiB, next collection at %.1f MiB, %.0f goroutines, %.0f files", (round+1)*perRound,
				now, metrics["go_memstats_next_gc_bytes"]/(1<<20), metrics["go_goroutines"], metrics["process_open_fds"]))
			if round == 0 || round == rounds-1 {
				b.ReportMetric(now, fmt.Sprintf("MiB-at-%d", (round+1)*perRound))
			}
		}
		server.awaitReviews(rounds * pushes)
		b.Log(strings.Join(samples, "; "))
	})
}

// BenchmarkServerReview gives the mean cost of a pull request's first review, and of a later push's.
func BenchmarkServerReview(b *testing.B) {
	const reviews = 30
	benchEachDatabase(b, func(b *testing.B, database string) {
		site := newBenchSite(b)
		pulls := site.open(reviews + 1)
		server := site.serve(database, "ASSAY_WORKERS=2")
		server.deliver(pulls[reviews].opened) // This one fills the cache, and gets the App's token.
		server.awaitReviews(1)
		for round, name := range []string{"first", "push"} {
			before := server.totals()
			for n, pull := range pulls[:reviews] {
				if round == 0 {
					server.deliver(pull.opened)
				} else {
					server.deliver(site.push(pull.PullRequest, n))
				}
			}
			server.awaitReviews(1 + (round+1)*reviews)
			for unit, total := range server.totals() {
				b.ReportMetric((total-before[unit])/reviews, name+"-"+unit)
			}
		}
	})
}
