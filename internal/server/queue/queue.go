// Package queue stores deliveries, and has River work them off.
package queue

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"assay/internal/forge"
	"assay/internal/server/store"
)

// Delivery is a webhook that has been verified.
type Delivery struct {
	// Forge is like "github". ID is the forge's own, and the same in a redelivery.
	Forge, ID string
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
	DB  *store.DB
	Log *slog.Logger
	// Workers is how many jobs this machine runs at once.
	Workers int
	// Settle is how long a push waits, so that a burst becomes one review.
	Settle time.Duration
	// Backoff is the wait before the second attempt, and grows from there.
	Backoff  time.Duration
	Attempts int
	// Lease is how long a machine may be silent before its jobs are taken over.
	Lease time.Duration
	// Timeout bounds one attempt.
	Timeout time.Duration
	// Work's context ends when the job's lease is lost. GiveUp is called after the last attempt, however that ended.
	Work   func(context.Context, Job) error
	GiveUp func(context.Context, Job, error) error
	// Retention is how long deliveries are kept. Sweep is called about hourly, on one machine.
	Retention time.Duration
	Sweep     func(context.Context) error
}

// Queue is safe for concurrent use.
type Queue struct{}

// Open readies a queue that accepts deliveries, and runs none yet.
func Open(ctx context.Context, opts Options) (*Queue, error) { return nil, errors.ErrUnsupported }

// Accept returns nil only once the delivery and its job are on disk. fresh is false for a redelivery.
func (q *Queue) Accept(ctx context.Context, d Delivery) (fresh bool, err error) {
	return false, errors.ErrUnsupported
}

// Has reports whether a delivery has been stored.
func (q *Queue) Has(ctx context.Context, forge, id string) (bool, error) {
	return false, errors.ErrUnsupported
}

// Start begins to run jobs.
func (q *Queue) Start(ctx context.Context) error { return errors.ErrUnsupported }

// Drain starts no more jobs, and waits for those that run. When ctx ends it stops them, and they are tried again later.
func (q *Queue) Drain(ctx context.Context) error { return errors.ErrUnsupported }

// Status is the whole queue's, across machines.
type Status struct {
	Waiting, Running, Failed int
	// Oldest is when the longest-waiting delivery arrived.
	Oldest time.Time
}

// Status counts the jobs.
func (q *Queue) Status(ctx context.Context) (Status, error) { return Status{}, errors.ErrUnsupported }

// Failure is a job that was given up.
type Failure struct {
	Delivery
	At       time.Time
	Attempts int
	Reason   string
}

// Failures lists the newest first.
func (q *Queue) Failures(ctx context.Context, most int) ([]Failure, error) {
	return nil, errors.ErrUnsupported
}
