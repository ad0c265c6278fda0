package queue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

func TestARedeliveryDoesNothingTwice(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := open(t, Options{DB: db, Work: calls.work})
		irrelevant := Delivery{Forge: "github", ID: "ping"}
		var fresh atomic.Int32
		acceptAll := func() {
			var senders errgroup.Group
			for _, d := range slices.Repeat([]Delivery{sample, irrelevant}, 10) {
				senders.Go(func() error {
					isFresh, err := q.Accept(t.Context(), d)
					if isFresh {
						fresh.Add(1)
					}
					return err
				})
			}
			if err := senders.Wait(); err != nil || fresh.Load() != 2 {
				t.Fatalf("%d were fresh: %v", fresh.Load(), err)
			}
		}
		acceptAll()
		awaitStatus(t, q, Status{Waiting: 1})
		start(t, q)
		c := receive(t, calls)
		if c.Delivery != sample || c.Received.IsZero() {
			t.Errorf("got %+v", c.Job)
		}
		c.end <- nil
		awaitStatus(t, q, Status{})
		acceptAll()
		awaitStatus(t, q, Status{})
		for forge, want := range map[string]bool{"github": true, "gitea": false} {
			if has, err := q.Has(t.Context(), forge, "ping"); has != want || err != nil {
				t.Errorf("Has on %s is %v: %v", forge, has, err)
			}
		}
	})
}

func TestADeliveryIsKnownByEitherOfItsIDs(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		q := open(t, Options{DB: db})
		for _, step := range []struct {
			id, alias string
			fresh     bool
		}{{"a", "1", true}, {"a", "1", false}, {"a", "2", false}, {"b", "1", false}, {"b", "2", false}, {"b", "3", true}, {"c", "c", true}} {
			d := sample
			d.ID, d.Alias = step.id, step.alias
			if fresh, err := q.Accept(t.Context(), d); fresh != step.fresh || err != nil {
				t.Errorf("%+v: fresh is %v: %v", step, fresh, err)
			}
		}
		awaitStatus(t, q, Status{Waiting: 3})
	})
}

func TestWhatIsRefusedIsNotRemembered(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		q := open(t, Options{DB: db})
		for _, d := range []Delivery{
			{Forge: "github"}, {Forge: "github", ID: "a\x00"}, {Forge: "github", ID: "\xff"}, {Forge: "github", ID: strings.Repeat("a", longestName+1)},
			{Forge: "github", ID: "a", Alias: "a\x00"}, command("", "", 1), command("", "a/\x00", 1), command(strings.Repeat("a", largestRecord), "a/b", 1),
		} {
			if _, err := q.Accept(t.Context(), d); !errors.Is(err, ErrInvalid) {
				t.Errorf("%q in %q: %v", d.ID, d.Event.Repo, err)
			}
		}

		d := command("", "a/b", 1)
		exec(t, db, `ALTER TABLE river_job RENAME TO away`)
		if fresh, err := q.Accept(t.Context(), d); fresh || err == nil {
			t.Error("accepted a delivery without its job")
		}
		exec(t, db, `ALTER TABLE away RENAME TO river_job`)
		accept(t, q, d)
	})
}

func TestStrangersHaveACapOnTheirBacklog(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		q := open(t, Options{DB: db})
		first := fromStranger(command("", "a/b", 1))
		accept(t, q, first)
		flood := func(number, count int) (refused int) {
			results := make(chan error)
			for range count {
				go func() {
					_, err := q.Accept(t.Context(), fromStranger(command("", "a/b", number)))
					results <- err
				}()
			}
			for range count {
				if err := <-results; errors.Is(err, ErrBusy) {
					refused++
				} else if err != nil {
					t.Error(err)
				}
			}
			return refused
		}
		if refused := flood(1, mostStrangersOnPull+4); refused != 5 {
			t.Errorf("a pull request refused %d, not 5", refused)
		}
		exec(t, db, `
			WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO deliveries (forge, id, received_at, repo, pull, lane)
			SELECT 'github', CAST(i AS TEXT), 1, $2, 'other', 'strangers' FROM n`, mostStrangersInRepo-mostStrangersOnPull-2, first.repo())
		if refused := flood(2, 5); refused != 3 {
			t.Errorf("a repository refused %d, not 3", refused)
		}

		late := fromStranger(command("", "A/B", 3))
		late.Alias = "late"
		_, err := q.Accept(t.Context(), late)
		for _, id := range []string{late.ID, late.Alias} {
			if has, _ := q.Has(t.Context(), late.Forge, id); has || !errors.Is(err, ErrBusy) {
				t.Errorf("%s: stored is %v after %v", id, has, err)
			}
		}
		if fresh, err := q.Accept(t.Context(), first); fresh || err != nil {
			t.Errorf("a redelivery's fresh is %v: %v", fresh, err)
		}
		accept(t, q, command("", "a/b", 1), fromStranger(command("", "c/d", 1)))
	})
}

// BenchmarkAccept has 32 senders, while workers take the jobs.
func BenchmarkAccept(b *testing.B) {
	for name, address := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			work := func(context.Context, Job) error { return nil }
			q := start(b, open(b, Options{DB: storetest.Open(b, address(b)), Work: work, Backoff: time.Minute}))
			waits := make([]time.Duration, b.N)
			var senders errgroup.Group
			senders.SetLimit(32)
			b.ResetTimer()
			for i := range b.N {
				senders.Go(func() error {
					began := time.Now()
					_, err := q.Accept(b.Context(), command("/review", "acme/"+string(rune('a'+i%20)), 1+i))
					waits[i] = time.Since(began)
					return err
				})
			}
			if err := senders.Wait(); err != nil {
				b.Fatal(err)
			}
			slices.Sort(waits)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "deliveries/s")
			b.ReportMetric(waits[b.N*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

func TestOneBatchGivesTheAnswersThatSeparateOnesWould(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := open(t, Options{DB: db, Work: calls.work, Workers: 1})
		var deliveries []Delivery
		for range mostStrangersOnPull + 1 {
			deliveries = append(deliveries, fromStranger(command("stranger", "a/b", 1)))
		}
		refused := deliveries[mostStrangersOnPull]
		deliveries = append(deliveries, refused, deliveries[0], command("one", "a/b", 1), command("two", "a/b", 1), command("other", "a/b", 2))
		var batch []*arrival
		for _, d := range deliveries {
			a, _ := arrive(d)
			batch = append(batch, a)
		}
		q.intake.waiting = slices.Clone(batch)
		q.storeArrivals(t.Context())
		for i, a := range batch {
			busy := a.ID == refused.ID
			if first := slices.Index(deliveries, a.Delivery) == i; a.fresh != (first && !busy) || (a.err != nil) != busy {
				t.Errorf("arrival %d: fresh is %v: %v", i, a.fresh, a.err)
			}
		}
		start(t, q)
		var ran []string
		for len(ran) < 3 {
			c := receive(t, calls)
			if c.end <- nil; c.Event.Number == 1 {
				ran = append(ran, c.Event.Body)
			}
		}
		if !slices.Equal(ran, []string{"one", "two", "stranger"}) {
			t.Errorf("#1 ran %q", ran)
		}
	})
}
