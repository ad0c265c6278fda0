package queue

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	mostGiveUps       = 8
	longestBackoff    = 15 * time.Minute
	longestRetryAfter = 2 * time.Hour
	longestReason     = 2000
)

// sequel is what follows a turn.
type sequel struct {
	finished, interrupted bool
	wait                  time.Duration
	setbacks              int
	cause                 sql.NullString
}

func (o Options) after(t turn, result error) sequel {
	next := sequel{setbacks: t.setbacks + 1, cause: t.cause}
	final := errors.Is(result, ErrFinal)
	switch {
	case result == nil:
		next.finished = true
	case errors.Is(result, errDrained):
		next.setbacks, next.interrupted = t.setbacks, true
	case t.cause.Valid && (final || next.setbacks >= mostGiveUps):
		next.finished = true
	case !t.cause.Valid && (final || next.setbacks >= o.Attempts):
		next.setbacks, next.cause = 0, sql.NullString{String: reasonOf(result), Valid: true}
	case errors.Is(result, errSilent):
		next.interrupted = true
	default:
		next.wait = max(o.backoff(next.setbacks), retryAfter(result))
	}
	return next
}

// backoff doubles, and varies so that jobs that failed together do not return together.
func (o Options) backoff(setbacks int) time.Duration {
	wait := o.Backoff
	for ; setbacks > 1 && wait < longestBackoff; setbacks-- {
		wait = min(2*wait, longestBackoff)
	}
	return wait + rand.N(wait/4+1)
}

func retryAfter(err error) time.Duration {
	var asked interface{ RetryAfter() time.Duration }
	if !errors.As(err, &asked) {
		return 0
	}
	return min(asked.RetryAfter(), longestRetryAfter)
}

// reasonOf is an error's text, as both databases can keep it.
func reasonOf(err error) string {
	text := strings.ReplaceAll(err.Error(), "\x00", "")
	return strings.ToValidUTF8(text[:min(len(text), longestReason)], "")
}

// conclude stores how a turn ended and moves its pull request on, unless another machine has done so.
func (q *Queue) conclude(ctx context.Context, t turn, result error) error {
	next := q.opts.after(t, result)
	var ours bool
	err := q.move(ctx, t.repo, func(ctx context.Context, tx *sql.Tx) (err error) {
		// A machine that was taken for dead may have renewed its lease since.
		ours, err = changes(ctx, tx, `UPDATE backlog SET lease_until = NULL WHERE ticket = $1 AND ($2 OR lease_until < `+q.db.Now()+`)`,
			t.ticket, !errors.Is(result, errSilent))
		if err != nil || !ours {
			return err
		}
		if err := q.storeSequel(ctx, tx, t, next); err != nil {
			return err
		}
		if err := promote(ctx, tx, t.pull); err != nil {
			return err
		}
		return q.release(ctx, tx, t.repo, members, strangers)
	})
	if err == nil && ours && result != nil {
		q.report(t, next, reasonOf(result))
	}
	return err
}

func (q *Queue) storeSequel(ctx context.Context, tx *sql.Tx, t turn, next sequel) (err error) {
	if t.cause.Valid {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO failures (forge, id, failed_at, attempts, reason, record) VALUES ($1, $2, `+q.db.Now()+`, $3, $4, $5)
			ON CONFLICT DO NOTHING`, t.forge, t.id, t.attempts, t.cause.String, t.record)
		if err != nil {
			return err
		}
	}
	if next.finished {
		_, err = tx.ExecContext(ctx, `DELETE FROM backlog WHERE ticket = $1`, t.ticket)
		return err
	}
	// One that failed gets back in line, where a member may pass a stranger. One that was interrupted keeps the lead.
	_, err = tx.ExecContext(ctx, `
		UPDATE backlog SET state = CASE WHEN $5 THEN 'next' ELSE 'behind' END, ticket = NULL,
			due_at = `+q.db.Now()+` + $2, setbacks = $3, cause = $4
		WHERE ticket = $1`, t.ticket, next.wait.Milliseconds(), next.setbacks, next.cause, next.interrupted)
	if err != nil || !next.interrupted {
		return err
	}
	return q.issueTicket(ctx, tx, t.repo, t.pull, t.lane.first())
}

func (q *Queue) report(t turn, next sequel, reason string) {
	log := q.opts.Log.With("delivery", t.id, "pull", t.pull, "attempt", t.attempts, "error", reason)
	switch {
	case t.cause.Valid:
		log.Error("a failed job could not be concluded", "again", !next.finished)
	case next.cause.Valid:
		log.Error("a job has failed for the last time")
	default:
		log.Warn("a job will be tried again", "wait", next.wait)
	}
}
