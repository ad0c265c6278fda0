package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

type sweep struct{}

func (sweep) Kind() string { return "sweep" }

func (q *Queue) newRiver() (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, worker{Queue: q})
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[sweep]) error { return q.sweep(ctx) }))
	const cooldown = 5 * time.Millisecond
	// River's own limits are a last resort: each attempt has its timeout and its lease.
	longest := 2*q.opts.Timeout + time.Hour
	return river.NewClient(q.db.River(), &river.Config{
		ID:      rand.Text(),
		Logger:  q.sparingLog,
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			string(members):    {MaxWorkers: q.workersOf(members)},
			string(strangers):  {MaxWorkers: q.workersOf(strangers)},
			river.QueueDefault: {MaxWorkers: 1, FetchPollInterval: time.Second},
		},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(
			river.PeriodicInterval(time.Hour),
			func() (river.JobArgs, *river.InsertOpts) { return sweep{}, nil },
			&river.PeriodicJobOpts{RunOnStart: true},
		)},
		Hooks:                       []rivertype.Hook{river.HookInsertBeginFunc(skipScheduler)},
		PollOnly:                    true,
		FetchCooldown:               cooldown,
		FetchPollInterval:           max(cooldown, min(q.opts.Backoff, 100*time.Millisecond)),
		MaxAttempts:                 1,
		JobTimeout:                  longest,
		RescueStuckJobsAfter:        longest,
		CompletedJobRetentionPeriod: time.Minute,
		CancelledJobRetentionPeriod: q.opts.Retention,
		DiscardedJobRetentionPeriod: q.opts.Retention,
	})
}

// skipScheduler stores a job for later as River stores a short retry: available, and fetched once it is due.
// A scheduled one would wait for the scheduler's next round.
func skipScheduler(_ context.Context, job *rivertype.JobInsertParams) error {
	job.State = rivertype.JobStateAvailable
	return nil
}

// sparing logs River's warnings and errors, each once a minute: while the database is down, every poll fails.
type sparing struct {
	slog.Handler
	lastSaid *sync.Map
}

func (s sparing) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && s.Handler.Enabled(ctx, level)
}

func (s sparing) Handle(ctx context.Context, r slog.Record) error {
	if last, ok := s.lastSaid.Load(r.Message); ok && r.Time.Sub(last.(time.Time)) < time.Minute {
		return nil
	}
	s.lastSaid.Store(r.Message, r.Time)
	return s.Handler.Handle(ctx, r)
}
