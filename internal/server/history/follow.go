package history

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"assay/internal/report"
	"assay/internal/server/store"
)

type pullRequest struct {
	forge, repo string
	number      int
}

// fate is a finding's standing, and the day on which that was counted.
type fate struct {
	standing report.Standing
	day      int64
}

// follow counts what is new in a report. A finding that comes back is taken off the day of its fix.
func follow(ctx context.Context, db *store.DB, tx *sql.Tx, pr pullRequest, at time.Time, r *report.Report, counted changes) error {
	standings := standingsIn(r)
	if len(standings) == 0 {
		return nil
	}
	// A machine that has lost its lease may still be recording.
	if err := db.Lock(ctx, tx, fmt.Sprintf("findings %s %s#%d", pr.forge, pr.repo, pr.number)); err != nil {
		return err
	}
	earlier, err := pr.fates(ctx, tx)
	if err != nil {
		return err
	}
	today := dayOf(at)
	for id, standing := range standings {
		last, known := earlier[id]
		if !known {
			counted[counter{today, raised}]++
		}
		if standing != last.standing {
			next := fate{standing, today}
			counted.addFate(last, -1)
			counted.addFate(next, 1)
			last = next
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO finding_fates (forge, repo, number, id, standing, day, seen_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (forge, repo, number, id) DO UPDATE SET standing = excluded.standing, day = excluded.day, seen_at = excluded.seen_at`,
			pr.forge, pr.repo, pr.number, id, string(last.standing), last.day, at.UnixMilli())
		if err != nil {
			return err
		}
	}
	return nil
}

func (c changes) addFate(f fate, n int) {
	if f.standing != report.Open {
		c[counter{f.day, kind(f.standing)}] += n
	}
}

func standingsIn(r *report.Report) map[string]report.Standing {
	standings := map[string]report.Standing{}
	for _, f := range r.Resolved {
		standings[f.ID] = f.Standing
	}
	for _, f := range r.Findings {
		standings[f.ID] = report.Open
	}
	delete(standings, "")
	return standings
}

func (pr pullRequest) fates(ctx context.Context, tx *sql.Tx) (map[string]fate, error) {
	rows, err := tx.QueryContext(ctx, `SELECT id, standing, day FROM finding_fates WHERE forge = $1 AND repo = $2 AND number = $3`,
		pr.forge, pr.repo, pr.number)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	fates := map[string]fate{}
	for rows.Next() {
		var id string
		var f fate
		if err := rows.Scan(&id, &f.standing, &f.day); err != nil {
			return nil, err
		}
		fates[id] = f
	}
	return fates, rows.Err()
}
