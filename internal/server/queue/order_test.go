package queue

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"assay/internal/server/store"
)

func TestAPullRequestsJobsRunOneAtATimeInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		var mu sync.Mutex
		steps := map[int][]string{}
		step := func(job Job) {
			mu.Lock()
			defer mu.Unlock()
			steps[job.Event.Number] = append(steps[job.Event.Number], job.Event.Body)
		}
		opts := Options{DB: db, Attempts: 1, Work: func(_ context.Context, job Job) error {
			step(job)
			defer step(job)
			time.Sleep(30 * time.Millisecond)
			return nil
		}}
		machines := []*Queue{start(t, open(t, opts))}
		if db.Shared() {
			machines = append(machines, start(t, open(t, opts)))
		}
		var want []string
		for i := range 6 {
			name := strconv.Itoa(i)
			want = append(want, name, name)
			for number := 1; number <= 3; number++ {
				accept(t, machines[i%len(machines)], command(name, []string{"acme/shop", "Acme/Shop"}[i%2], number))
			}
		}
		awaitStatus(t, machines[0], Status{})
		mu.Lock()
		defer mu.Unlock()
		for number := 1; number <= 3; number++ {
			if !slices.Equal(steps[number], want) {
				t.Errorf("#%d began and ended %v", number, steps[number])
			}
		}
	})
}

func TestAJobIsWokenWhenItsTurnComes(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := open(t, Options{DB: db, Work: calls.work})
		snoozes, unsubscribe := q.river.Subscribe(river.EventKindJobSnoozed)
		defer unsubscribe()
		accept(t, start(t, q), command("first", "a/b", 1))
		first := calls.expect(t, "first", 1)
		accept(t, q, command("second", "a/b", 1))
		receive(t, snoozes)
		exec(t, db, `UPDATE river_job SET scheduled_at = '2999-01-01 00:00:00' WHERE state = 'available'`)
		first.end <- nil
		calls.expect(t, "second", 1)
	})
}

func TestAPushSettlesAndIsToldToTheRunningJob(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := start(t, open(t, Options{DB: db, Work: calls.work, Lease: 3 * time.Second}))
		elsewhere := open(t, Options{DB: db, Settle: time.Hour})
		accept(t, elsewhere, command("one", "a/b", 1))
		one := calls.expect(t, "one", 1)
		accept(t, elsewhere, command("two", "a/b", 2))
		two := calls.expect(t, "two", 1)

		accept(t, elsewhere, command("three", "a/b", 2), fromStranger(asPush(command("push", "A/B", 1))))
		receive(t, one.Pushed)
		accept(t, elsewhere, fromStranger(asPush(command("push", "a/b", 1))))
		receive(t, one.Pushed)
		if len(two.Pushed) > 0 {
			t.Error("another pull request was told")
		}
		one.end <- nil
		awaitStatus(t, q, Status{Waiting: 3, Running: 1})
		two.end <- nil
		calls.expect(t, "three", 1).end <- nil
		awaitStatus(t, q, Status{Waiting: 2})
	})
}

func TestABusyRepositoryUsesEveryWorkerAndStarvesNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		const workers = 2
		calls := make(desk)
		q := start(t, open(t, Options{DB: db, Work: calls.work, Workers: workers}))
		for number := range 15 {
			accept(t, q, command("busy", "a/busy", 1+number))
		}
		calls.expect(t, "busy", 1)
		running := calls.expect(t, "busy", 1)
		accept(t, q, command("quiet", "a/quiet", 1))
		for ahead := 0; running.Event.Body != "quiet"; ahead++ {
			if ahead > workers {
				t.Fatalf("%d jobs went first", ahead)
			}
			running.end <- nil
			running = receive(t, calls)
		}
	})
}

func TestStrangersCannotCrowdOutMembers(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := start(t, open(t, Options{DB: db, Work: calls.work, Workers: 2}))
		accept(t, q, fromStranger(command("first", "a/b", 1)))
		first := calls.expect(t, "first", 1)
		for _, number := range []int{2, 2, 3, 4, 1, 1} {
			accept(t, q, fromStranger(command("more", "a/b", number)))
		}
		// The strangers' only worker is taken, and a member passes those who wait for it.
		accept(t, q, command("on 1", "a/b", 1), command("on 2", "a/b", 2))
		calls.expect(t, "on 2", 1).end <- nil
		awaitStatus(t, q, Status{Waiting: 7, Running: 1})

		first.end <- errors.New("again")
		var onFirst []string
		for range 8 {
			c := receive(t, calls)
			if c.end <- nil; c.Event.Number == 1 {
				onFirst = append(onFirst, c.Event.Body)
			}
		}
		if !slices.Equal(onFirst, []string{"on 1", "first", "more", "more"}) {
			t.Errorf("#1 ran %q", onFirst)
		}
		awaitStatus(t, q, Status{})
	})
}

func TestBothLanesShareTheWorkers(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk, 2)
		q := start(t, open(t, Options{DB: db, Work: calls.work, Workers: 1}))
		accept(t, q, command("member", "a/b", 1))
		member := calls.expect(t, "member", 1)
		accept(t, q, fromStranger(command("stranger", "a/b", 2)))
		awaitStatus(t, q, Status{Running: 2})
		if len(calls) > 0 {
			t.Error("one worker ran two jobs")
		}
		member.end <- nil
		calls.expect(t, "stranger", 1)
	})
}
