package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

type limited time.Duration

func (limited) Error() string               { return "rate limited" }
func (l limited) RetryAfter() time.Duration { return time.Duration(l) }

func TestWaitsGrowAndHaveLimits(t *testing.T) {
	w := worker{Queue: &Queue{opts: Options{Backoff: time.Minute}}}
	for _, c := range []struct {
		attempt int
		result  error
		least   time.Duration
	}{
		{1, errLeaseLost, time.Minute},
		{3, errLeaseLost, 4 * time.Minute},
		{900, errLeaseLost, longestBackoff},
		{1, limited(time.Second), time.Minute},
		{1, fmt.Errorf("reading: %w", limited(time.Hour)), time.Hour},
		{1, limited(1000 * time.Hour), longestRetryAfter},
	} {
		job := &river.Job[task]{JobRow: &rivertype.JobRow{Attempt: c.attempt}, Args: task{retryAfter: retryAfter(c.result)}}
		before := time.Now()
		if wait := w.NextRetry(job).Sub(before); wait < c.least || wait > c.least*3/2 {
			t.Errorf("%+v waits %v", c, wait)
		}
	}
}

func TestAJobThatKeepsFailingIsGivenUpAndStaysVisible(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := start(t, open(t, Options{DB: db, Attempts: 2, Work: calls.work, GiveUp: func(ctx context.Context, job Job, cause error) error {
			job.Event.Body += " gave up: " + cause.Error()
			return calls.work(ctx, job)
		}}))
		accept(t, q, command("flaky", "a/b", 1), command("final", "a/b", 1), command("limited", "a/b", 1))
		calls.expect(t, "flaky", 1).end <- errors.New("one")
		calls.expect(t, "flaky", 2).end <- errors.New("t\x00w\xffo")
		calls.expect(t, "flaky gave up: two", 2).end <- errors.New("the forge is down")
		calls.expect(t, "flaky gave up: two", 2).end <- nil

		calls.expect(t, "final", 1).end <- ErrFinal
		calls.expect(t, "final gave up: "+ErrFinal.Error(), 1).end <- ErrFinal

		calls.expect(t, "limited", 1).end <- limited(time.Hour)
		awaitStatus(t, q, Status{Waiting: 1, Failed: 2})
		time.Sleep(3 * q.opts.Backoff)
		accept(t, q, command("other", "a/b", 2))
		calls.expect(t, "other", 1).end <- nil
		awaitStatus(t, q, Status{Waiting: 1, Failed: 2})

		exec(t, db, `DELETE FROM river_job WHERE state = 'completed'`)
		failures, err := q.Failures(t.Context(), 10)
		var got []string
		for _, f := range failures {
			got = append(got, fmt.Sprint(f.Event.Body, " ", f.Attempts, " ", f.Reason, " ", f.At.IsZero()))
		}
		if want := []string{"final 1 " + ErrFinal.Error() + " false", "flaky 2 two false"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("the failures are %q: %v", got, err)
		}
	})
}

func TestGiveUpHasALastTryToo(t *testing.T) {
	t.Parallel()
	calls := make(desk)
	q := start(t, open(t, Options{DB: storetest.Open(t, storetest.SQLite(t)), Backoff: time.Millisecond,
		Work:   func(context.Context, Job) error { return ErrFinal },
		GiveUp: func(ctx context.Context, job Job, _ error) error { return calls.work(ctx, job) },
	}))
	accept(t, q, command("hopeless", "a/b", 1))
	for range mostGiveUps {
		calls.expect(t, "hopeless", 1).end <- errors.New("the forge is down")
	}
	awaitStatus(t, q, Status{Failed: 1})
}

func TestAPanicOrATimeoutIsAFailedAttempt(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		causes := make(chan error, 1)
		q := start(t, open(t, Options{DB: db, Attempts: 2, Timeout: 20 * time.Millisecond,
			Work: func(ctx context.Context, job Job) error {
				if job.Attempt == 1 {
					<-ctx.Done()
					return ctx.Err()
				}
				panic("sesame")
			},
			GiveUp: func(_ context.Context, _ Job, cause error) error {
				causes <- cause
				return nil
			},
		}))
		accept(t, q, command("", "a/b", 1))
		if cause := receive(t, causes).Error(); !strings.Contains(cause, "panic") || strings.Contains(cause, "sesame") {
			t.Errorf("the cause is %q", cause)
		}
		awaitStatus(t, q, Status{Failed: 1})
	})
}

func TestOldRecordsAreSweptButNotWhileTheyMayComeAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		swept := make(chan bool, 1)
		q := open(t, Options{DB: db, Work: make(desk).work, Retention: time.Minute, Sweep: func(context.Context) error {
			swept <- true
			return nil
		}})
		daysOld := map[string]int{"recent": 3, "old": 5}
		for id, days := range daysOld {
			at := time.Now().AddDate(0, 0, -days).UnixMilli()
			exec(t, db, `INSERT INTO deliveries (forge, id, received_at) VALUES ('github', $1, $2)`, id, at)
		}
		start(t, q)
		receive(t, swept)
		for id := range daysOld {
			if has, err := q.Has(t.Context(), "github", id); err != nil || has != (id == "recent") {
				t.Errorf("Has(%q) is %v: %v", id, has, err)
			}
		}
	})
}
