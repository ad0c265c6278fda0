package history

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"assay/internal/forge"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/server/queue"
	"assay/internal/server/store"
	"assay/internal/trust"
)

const idLength = 16

// Record keeps one attempt at a job, with the error that it ended in, if any. All text
// goes through mask. A stranger's event that was ignored is only counted.
func Record(ctx context.Context, db *store.DB, job queue.Job, result run.Result, failure error, mask func(string) string) error {
	if err := RecordAt(ctx, db, time.Now(), job, result, failure, mask); err != nil {
		return fmt.Errorf("keep the run: %w", err)
	}
	return nil
}

// RecordAt is Record for a run that ended at a given time.
func RecordAt(ctx context.Context, db *store.DB, at time.Time, job queue.Job, result run.Result, failure error, mask func(string) string) error {
	if !run.Asks(job.Event) {
		return nil
	}
	repo := repoKey(mask(job.StoredName()))
	if isNoise(job, result, failure) {
		return db.Write(ctx, func(tx *sql.Tx) error {
			return changes{{dayOf(at), ignored}: 1}.apply(ctx, tx, repo)
		})
	}

	clean := cleaner{mask}
	s, d := clean.summary(job, result, failure), clean.detail(job, result, failure)
	if len(d.Failures) > 0 {
		s.Failure = clean.line(d.Failures[0])
	}
	summary, summaryErr := encode(s)
	detail, detailErr := encode(d)
	if err := errors.Join(summaryErr, detailErr); err != nil {
		return err
	}
	id := strings.ToLower(rand.Text()[:idLength])
	return db.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO runs (id, ended_at, repo, version, summary, detail) VALUES ($1, $2, $3, $4, $5, $6)`,
			id, at.UnixMilli(), repo, version, summary, detail)
		if err != nil {
			return err
		}
		counted := changes{{dayOf(at), ran}: 1}
		// What a run could not publish, the pull request does not remember either.
		if failure == nil && result.Report != nil {
			err = follow(ctx, db, tx, pullRequest{job.Forge, repo, s.Number}, at, result.Report, counted)
		}
		if err != nil {
			return err
		}
		return counted.apply(ctx, tx, repo)
	})
}

// isNoise is true of what anyone can cause at will. A stranger's command is that even when it
// fails: the queue shows it, if it keeps failing.
func isNoise(job queue.Job, result run.Result, failure error) bool {
	return !job.Member && result.Decision.Outcome == trust.Ignore && (failure == nil || job.Event.Kind == forge.Commented)
}

// repoKey ignores case, as forges do, and holds no byte that a database refuses.
func repoKey(repo string) string {
	return safetext.Clip(strings.ToLower(safetext.Reveal(repo)), RepoBytes)
}

func encode[T Summary | Detail](part T) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(part)
	return strings.TrimSpace(out.String()), err
}
