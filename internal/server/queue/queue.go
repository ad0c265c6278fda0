// Package queue stores deliveries, and has River work them off.
package queue

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"assay/internal/forge"
	"assay/internal/server/store"
)

// Delivery is a webhook that has been verified.
type Delivery struct {
	// Forge is like "github". ID is the same in a redelivery.
	Forge, ID string
	// Alias is a second id, if it has one. A delivery that is known by either is a redelivery. Its job has none.
	Alias string
	// Event's Kind is Irrelevant for one that is only remembered.
	Event forge.Event
	// Member is set when the payload shows its sender to be no stranger. It orders work, and earns no trust.
	Member bool
}

// Job is one attempt at a delivery. No other job for its pull request runs meanwhile, on any machine.
type Job struct {
	Delivery
	// Attempt counts from 1. Above 1, an earlier one may have ended at any point.
	Attempt  int
	Received time.Time
	// Pushed receives when a push to the same pull request is accepted, on any machine.
	// Deliveries come in any order, so only the forge can say whether the head has moved.
	Pushed <-chan struct{}
}

// ErrFinal marks an error that another attempt would only repeat.
var ErrFinal = errors.New("trying again cannot help")

// Options are a queue's.
type Options struct {
	// DB serves one started queue at a time, if it is a SQLite file.
	DB  *store.DB
	Log *slog.Logger
	// Workers is how many jobs this machine runs at once. A quarter of them may be strangers'.
	Workers int
	// Settle is how long a push waits, so that a burst becomes one review.
	Settle time.Duration
	// Backoff is the wait before the second attempt, and grows from there.
	Backoff time.Duration
	// Attempts is fixed when a delivery is accepted. It does not count one that Drain stopped.
	Attempts int
	// Lease is how long a machine may be silent before its jobs are taken over.
	Lease time.Duration
	// Timeout bounds one attempt.
	Timeout time.Duration
	// Work's context ends when the job's lease is lost. GiveUp is called after the last attempt, however that ended.
	// It may run on another machine, so its error has only the text of Work's.
	// The text of their errors is logged and stored, so it must hold no secret.
	Work   func(context.Context, Job) error
	GiveUp func(context.Context, Job, error) error
	// Retention is how long deliveries are kept. Sweep is called about hourly, on one machine.
	Retention time.Duration
	Sweep     func(context.Context) error
}

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Workers = cmp.Or(o.Workers, 8)
	o.Backoff = cmp.Or(o.Backoff, 30*time.Second)
	o.Attempts = cmp.Or(o.Attempts, 5)
	o.Lease = cmp.Or(o.Lease, 20*time.Second)
	o.Timeout = cmp.Or(o.Timeout, 30*time.Minute)
	o.Retention = max(o.Retention, leastRetention)
	return o
}

// Queue is safe for concurrent use.
type Queue struct {
	opts   Options
	db     *store.DB
	river  *river.Client[*sql.Tx]
	intake intake
	lease  lease
	// sparingLog is for what fails over and over while the database is down.
	sparingLog *slog.Logger
	// workers holds a token for each job that runs, in either lane.
	workers chan struct{}
	started atomic.Bool
	// draining ends when no more jobs may start, and halted when those that run must stop.
	draining, halted context.Context
	drain, halt      context.CancelFunc
	chores           sync.WaitGroup
}

// Open readies a queue that accepts deliveries, and runs none yet.
func Open(ctx context.Context, opts Options) (*Queue, error) {
	opts = opts.withDefaults()
	if min(opts.Workers, opts.Attempts) < 0 || min(opts.Settle, opts.Backoff, opts.Timeout) < 0 || opts.Lease < time.Millisecond {
		return nil, errors.New("the queue's counts and times must be positive")
	}
	q := &Queue{opts: opts, db: opts.DB, workers: make(chan struct{}, opts.Workers)}
	q.sparingLog = slog.New(sparing{opts.Log.Handler(), new(sync.Map)})
	q.draining, q.drain = context.WithCancel(context.WithoutCancel(ctx))
	q.halted, q.halt = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	if q.river, err = q.newRiver(); err != nil {
		return nil, fmt.Errorf("opening the queue: %w", err)
	}
	return q, nil
}

// Start begins to run jobs, and goes on until Drain.
func (q *Queue) Start(ctx context.Context) error {
	if q.opts.Work == nil || q.started.Load() {
		return errors.New("a queue starts once, and needs work to do")
	}
	snoozes, unsubscribe := q.river.Subscribe(river.EventKindJobSnoozed)
	context.AfterFunc(q.halted, unsubscribe)
	err := errors.Join(q.takeOver(ctx), q.beat(ctx))
	if err == nil && !q.db.Shared() {
		err = q.requeue(ctx, 0)
	}
	if err == nil {
		err = q.river.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		return fmt.Errorf("starting the queue: %w", err)
	}
	q.started.Store(true)
	q.repeat("could not renew the lease", q.beat)
	q.repeat("could not look for interrupted jobs", q.rescue)
	q.chores.Go(func() {
		for event := range snoozes {
			q.wakeLate(q.halted, event.Job)
		}
	})
	return nil
}

// Drain starts no more jobs, and waits for those that run. When ctx ends it stops them, and they are tried again later.
func (q *Queue) Drain(ctx context.Context) error {
	if !q.started.Load() {
		return nil
	}
	q.drain()
	defer q.chores.Wait()
	defer q.halt()
	if q.river.Stop(ctx) == nil {
		return nil
	}
	q.halt()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*writeTimeout)
	defer cancel()
	if err := q.river.StopAndCancel(ctx); err != nil {
		return fmt.Errorf("waiting for stopped jobs to end: %w", err)
	}
	return nil
}
