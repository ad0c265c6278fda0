package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/all"
	"assay/internal/run"
	"assay/internal/server/history"
	"assay/internal/server/journal"
	"assay/internal/server/queue"
	"assay/internal/wait"
)

// mostHeads bounds how often one attempt starts again on a newer head.
const mostHeads = 5

// attempt is one try at a job.
type attempt struct {
	*server
	task
	job  queue.Job
	repo forge.Forge
	// overtaken is set once the attempt has gone on to a newer head.
	overtaken bool
}

func (s *server) work(ctx context.Context, job queue.Job) error {
	began := time.Now()
	t := s.newTask(config.ForgeName(job.Forge), append(attrsOf(job.Delivery, job.ID), slog.Int("attempt", job.Attempt))...)
	err := s.attend(ctx, t, job, attempt.follow)
	ending := "done"
	switch {
	case errors.Is(err, queue.ErrFinal):
		ending = "failed"
	case err != nil:
		ending = "unfinished"
	}
	s.metrics.attempted(ending, time.Since(began))
	return err
}

// giveUp concludes the check of a job that will not be tried again.
func (s *server) giveUp(ctx context.Context, job queue.Job, cause error) error {
	if !s.serves(config.ForgeName(job.Forge)) || !s.allows(job.Delivery) {
		return nil
	}
	return s.attend(ctx, s.newTask(config.ForgeName(job.Forge), attrsOf(job.Delivery, job.ID)...), job, func(a attempt, ctx context.Context) error {
		return a.runner.GiveUp(ctx, a.repo, a.request(), cause)
	})
}

// attend connects to a job's repository for do. The queue may hold jobs from before an owner was taken off the list.
func (s *server) attend(ctx context.Context, t task, job queue.Job, do func(attempt, context.Context) error) (err error) {
	defer func() { err = t.mask(err) }()
	switch {
	case !s.serves(t.runner.Host.Forge()): // Another machine may.
		return fmt.Errorf("this machine does not serve the forge %q", job.Forge)
	case !s.allows(job.Delivery):
		return fmt.Errorf("the repository's owner is no longer among allowed_owners: %w", queue.ErrFinal)
	}
	if t.runner.Audit, err = s.openAudit(t.log, t.runner.Masker.Mask); err != nil {
		return err
	}
	defer t.runner.Audit.Close()
	repo, err := all.Connect(ctx, s.access(t), job.Event.Repo)
	if err != nil {
		return err
	}
	job.Event.Privileged = true
	return do(attempt{server: s, task: t, job: job, repo: repo}, ctx)
}

func (a attempt) request() run.Request {
	return run.Request{
		Event: a.job.Event, Publish: true, Resumed: a.job.Attempt > 1, TakenUp: a.job.Attempt > 1 || a.overtaken,
		Journal: journal.Journal{DB: a.db, Forge: a.job.Forge, ID: a.job.ID},
	}
}

// follow runs the job, and again on each head that overtakes it, unless the push's own job takes its place.
func (a attempt) follow(ctx context.Context) (err error) {
	// An earlier attempt may have gone on to a newer head, and started a check there.
	if event := a.job.Event; a.job.Attempt > 1 && event.Kind == forge.Changed && outlivesPush(event) {
		if a.job.Event, _, err = a.onNewHead(ctx, event.Head); err != nil {
			return err
		}
	}
	for range mostHeads {
		result, err := a.runWatched(ctx)
		a.keep(ctx, result, err)
		event, head := a.job.Event, result.About.Head
		switch stale := errors.Is(err, run.ErrStale); {
		case run.Retryable(err):
			return err
		case err != nil && !stale:
			return fmt.Errorf("%w: %w", err, queue.ErrFinal)
		case !outlivesPush(event), !stale && !passedOver(event, head):
			return nil
		case wait.For(ctx, a.settings.Settle) != nil:
			return ctx.Err()
		}
		if a.job.Event, a.overtaken, err = a.onNewHead(ctx, cmp.Or(event.Head, head)); !a.overtaken {
			return err
		}
	}
	return errors.New("the head kept moving")
}

// keep puts a run in the log, the metrics and the history. The audit log has it already, so a failure here costs the job nothing.
func (a attempt) keep(ctx context.Context, result run.Result, failure error) {
	log := a.task.log.With("decision", decisionOf(result), "reason", result.Decision.Reason, "verdict", verdictOf(result))
	if failure != nil {
		log = log.With("error", failure)
	}
	log.Info("ran")
	a.metrics.ran(result)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := history.Record(ctx, a.db, a.job, result, failure, a.runner.Masker.Mask); err != nil {
		a.task.log.Warn("the run is missing from the page", "error", err)
	}
}
