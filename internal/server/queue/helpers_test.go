package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

// patience is how long a test waits for what must happen, before it fails instead of hanging.
const patience = 30 * time.Second

func onBoth(t *testing.T, test func(*testing.T, *store.DB)) {
	t.Parallel()
	storetest.Each(t, test)
}

func open(t testing.TB, opts Options) *Queue {
	t.Helper()
	opts.Backoff = cmp.Or(opts.Backoff, 20*time.Millisecond)
	q, err := Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func start(t testing.TB, q *Queue) *Queue {
	t.Helper()
	if err := q.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := q.Drain(t.Context()); err != nil {
			t.Error(err)
		}
	})
	return q
}

// command is a member's comment, whose body names it.
func command(name, repo string, number int) Delivery {
	return Delivery{Forge: "github", ID: rand.Text(), Member: true, Event: forge.Event{Kind: forge.Commented, Repo: repo, Number: number, Body: name}}
}

func fromStranger(d Delivery) Delivery {
	d.Member = false
	return d
}

func asPush(d Delivery) Delivery {
	d.Event.Kind, d.Event.Action = forge.Changed, forge.Pushed
	return d
}

func accept(t *testing.T, q *Queue, deliveries ...Delivery) {
	t.Helper()
	for _, d := range deliveries {
		if fresh, err := q.Accept(t.Context(), d); err != nil || !fresh {
			t.Fatalf("fresh is %v: %v", fresh, err)
		}
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

func awaitStatus(t *testing.T, q *Queue, want Status) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		got, err := q.Status(t.Context())
		if got.Oldest.IsZero() != (got.Waiting == 0) {
			t.Fatalf("the status is %+v", got)
		}
		if got.Oldest = (time.Time{}); err == nil && got == want {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the status is %+v, not %+v: %v", got, want, err)
		}
	}
}

func exec(t *testing.T, db *store.DB, statement string, args ...any) {
	t.Helper()
	err := db.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.ExecContext(t.Context(), statement, args...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// desk hands each attempt to the test, which says how it ends.
type desk chan call

type call struct {
	Job
	stopped <-chan struct{}
	end     chan error
}

func (d desk) work(ctx context.Context, job Job) error {
	c := call{job, ctx.Done(), make(chan error, 1)}
	select {
	case d <- c:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-c.end:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d desk) expect(t *testing.T, name string, attempt int) call {
	t.Helper()
	c := receive(t, d)
	if c.Event.Body != name || c.Attempt != attempt {
		t.Fatalf("got attempt %d at %q, want %d at %q", c.Attempt, c.Event.Body, attempt, name)
	}
	return c
}
