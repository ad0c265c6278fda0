package queue

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	osexec "os/exec"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

const shortLease = 2 * time.Second

// TestMain is also a server for a test to kill, which says when it has begun a job.
func TestMain(m *testing.M) {
	address := os.Getenv("QUEUE_TEST_DATABASE")
	if address == "" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	db, err := store.Open(ctx, address)
	if err != nil {
		panic(err)
	}
	lease := time.Hour
	if db.Shared() {
		lease = shortLease
	}
	q, err := Open(ctx, Options{DB: db, Workers: 1, Lease: lease, Work: func(_ context.Context, job Job) error {
		fmt.Println(job.Event.Body, job.Attempt)
		select {}
	}})
	if err != nil || q.Start(ctx) != nil {
		panic("the queue did not start")
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func killDuring(t *testing.T, address, attempt string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	server := osexec.CommandContext(ctx, os.Args[0])
	server.Env, server.Stderr = append(os.Environ(), "QUEUE_TEST_DATABASE="+address), os.Stderr
	_, _ = server.StdinPipe()
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	_ = server.Process.Kill()
	_ = server.Wait()
	if line != attempt+"\n" {
		t.Fatalf("the server began %q, not %q", line, attempt)
	}
}

func TestAKilledServersJobIsResumedAndAtLastGivenUp(t *testing.T) {
	t.Parallel()
	storetest.Addresses(t, func(t *testing.T, address string) {
		db := storetest.Open(t, address)
		shared := db.Shared()
		accept(t, open(t, Options{DB: db, Attempts: 2}), command("deadly", "a/b", 1), command("after", "a/b", 1))
		if !shared {
			// A restart resumes the job before any that waited meanwhile.
			accept(t, open(t, Options{DB: db}), command("waiting", "c/d", 1))
		}
		db.Close()
		killDuring(t, address, "deadly 1")
		killDuring(t, address, "deadly 2")

		calls := make(desk)
		q := start(t, open(t, Options{DB: storetest.Open(t, address), Workers: 1, Lease: shortLease,
			Work: func(context.Context, Job) error { return nil },
			GiveUp: func(ctx context.Context, job Job, cause error) error {
				job.Event.Body = cause.Error()
				return calls.work(ctx, job)
			},
		}))
		calls.expect(t, errSilent.Error(), 2).end <- nil
		awaitStatus(t, q, Status{Failed: 1})
	})
}

func TestAJobThatWasFetchedAndNeverBegunLosesNoAttempt(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := open(t, Options{DB: db, Work: calls.work, Lease: shortLease, Attempts: 2})
		accept(t, q, command("lost", "a/b", 1))
		exec(t, db, `UPDATE river_job SET state = 'running', attempt = 1, attempted_at = created_at`)
		start(t, q)
		calls.expect(t, "lost", 1).end <- errors.New("again")
		calls.expect(t, "lost", 2)
	})
}

func TestALateWordFromAnotherMachineStartsNoSecondRun(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk, 2)
		q := start(t, open(t, Options{DB: db, Work: calls.work}))
		accept(t, q, command("once", "a/b", 1))
		once := calls.expect(t, "once", 1)
		snoozes, unsubscribe := q.river.Subscribe(river.EventKindJobSnoozed)
		defer unsubscribe()
		exec(t, db, `UPDATE river_job SET state = 'available' WHERE queue = 'members'`)
		receive(t, snoozes)
		once.end <- ErrFinal
		awaitStatus(t, q, Status{Failed: 1})
		if len(calls) > 0 {
			t.Error("it ran twice")
		}
	})
}

func TestAJobThatRiverHasEndedHoldsUpNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		q := open(t, Options{DB: db, Work: calls.work})
		accept(t, q, command("deleted", "a/b", 1), command("cancelled", "a/b", 1), command("next", "a/b", 1))
		exec(t, db, `UPDATE deliveries SET turn = 'x', machine = 'dead' WHERE job_id = 1`)
		exec(t, db, `DELETE FROM river_job WHERE id = 1`)
		if _, err := q.river.JobCancel(t.Context(), 2); err != nil {
			t.Fatal(err)
		}
		// As after a crash, there is no leader to schedule a retry, or to sweep.
		exec(t, db, `UPDATE river_job SET state = 'retryable' WHERE id = 3`)
		if _, err := db.River().GetExecutor().LeaderAttemptElect(t.Context(), &riverdriver.LeaderElectParams{LeaderID: "dead", TTL: time.Hour}); err != nil {
			t.Fatal(err)
		}
		start(t, q)
		calls.expect(t, "next", 1)
	})
}

func TestDrainWaitsAndThenHandsBack(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.DB) {
		calls := make(desk)
		opts := Options{DB: db, Work: calls.work, Attempts: 1}
		q := start(t, open(t, opts))
		accept(t, q, command("slow", "a/b", 1))
		slow := calls.expect(t, "slow", 1)
		accept(t, q, command("quick", "a/b", 2), command("unstarted", "a/b", 2))
		quick := calls.expect(t, "quick", 1)

		grace, endGrace := context.WithCancel(t.Context())
		defer endGrace()
		drained := make(chan error)
		go func() { drained <- q.Drain(grace) }()
		receive(t, q.draining.Done())
		quick.end <- nil
		awaitStatus(t, q, Status{Waiting: 1, Running: 1})
		endGrace()
		receive(t, slow.stopped)
		if err := receive(t, drained); err != nil {
			t.Fatal(err)
		}
		awaitStatus(t, q, Status{Waiting: 2})

		opts.Workers = 1
		start(t, open(t, opts))
		calls.expect(t, "slow", 2).end <- nil
		calls.expect(t, "unstarted", 1)
	})
}

func TestAJobOutlastsItsLeaseUntilTheDiskHangs(t *testing.T) {
	t.Parallel()
	db, calls := storetest.Open(t, storetest.SQLite(t)), make(desk)
	q := start(t, open(t, Options{DB: db, Work: calls.work, Lease: shortLease}))
	accept(t, q, command("long", "a/b", 1))
	long := calls.expect(t, "long", 1)
	select {
	case <-long.stopped:
		t.Fatal("the lease was not renewed")
	case <-time.After(shortLease):
	}
	err := db.Write(t.Context(), func(*sql.Tx) error {
		receive(t, long.stopped)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	calls.expect(t, "long", 2)
}

func TestAMachineThatIsCutOffStopsBeforeAnotherStarts(t *testing.T) {
	t.Parallel()
	address := storetest.Postgres(t)
	cable := newCable(t, address)
	near, far := make(desk), make(desk)
	cutOff := start(t, open(t, Options{DB: storetest.Open(t, cable.address), Work: far.work, Lease: shortLease}))
	accept(t, cutOff, command("moved", "a/b", 1))
	first := far.expect(t, "moved", 1)
	other := start(t, open(t, Options{DB: storetest.Open(t, address), Work: near.work, Lease: shortLease}))

	cable.set(false)
	if _, err := cutOff.Accept(t.Context(), command("unstored", "a/b", 2)); err == nil {
		t.Error("accepted a delivery without a database")
	}
	second := near.expect(t, "moved", 2)
	select {
	case <-first.stopped:
	default:
		t.Error("two machines ran the job at once")
	}

	cable.set(true)
	second.end <- nil
	if err := other.Drain(t.Context()); err != nil {
		t.Fatal(err)
	}
	accept(t, other, command("recovered", "a/b", 1))
	far.expect(t, "recovered", 1)
}

// cable carries connections to a test's database, and can be pulled.
type cable struct {
	address string
	mu      sync.Mutex
	pulled  bool
	conns   []net.Conn
}

func newCable(t *testing.T, address string) *cable {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	through, _ := url.Parse(address)
	server := through.Host
	through.Host = listener.Addr().String()
	c := &cable{address: through.String()}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			c.carry(client, server)
		}
	}()
	return c
}

func (c *cable) carry(client net.Conn, server string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pulled {
		client.Close()
		return
	}
	upstream, err := new(net.Dialer).DialContext(context.Background(), "tcp", server)
	if err != nil {
		client.Close()
		return
	}
	c.conns = append(c.conns, client, upstream)
	for to, from := range map[net.Conn]net.Conn{client: upstream, upstream: client} {
		go func() {
			defer to.Close()
			_, _ = io.Copy(to, from)
		}()
	}
}

func (c *cable) set(plugged bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pulled = !plugged
	for _, conn := range c.conns {
		conn.Close()
	}
}
