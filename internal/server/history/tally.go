package history

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"assay/internal/report"
	"assay/internal/server/store"
)

// kind is something that is counted by the day, so that a total need not read every run.
type kind string

const (
	ran       kind = "run"
	ignored   kind = "ignored"
	raised    kind = "raised"
	fixed     kind = kind(report.Fixed)
	dismissed kind = kind(report.Dismissed)
)

// everyRepo stands for a repository in the counts of all of them.
const everyRepo = ""

// CountedDays is how far back Count looks, today included.
const CountedDays = 30

const day = 24 * time.Hour

// dayOf is the start of a day in UTC.
func dayOf(t time.Time) int64 { return t.Truncate(day).UnixMilli() }

type counter struct {
	day  int64
	kind kind
}

type changes map[counter]int

// apply takes its rows in one order, so that two machines cannot deadlock.
func (c changes) apply(ctx context.Context, tx *sql.Tx, repo string) error {
	counters := slices.SortedFunc(maps.Keys(c), func(a, b counter) int {
		return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.kind, b.kind))
	})
	for _, key := range slices.Compact([]string{repo, everyRepo}) {
		for _, counter := range counters {
			_, err := tx.ExecContext(ctx, `INSERT INTO run_counts (repo, day, kind, total) VALUES ($1, $2, $3, $4)
				ON CONFLICT (repo, day, kind) DO UPDATE SET total = run_counts.total + excluded.total`,
				key, counter.day, string(counter.kind), c[counter])
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Totals count each finding once, however many reports repeat it.
type Totals struct {
	Runs int64
	// Ignored counts the strangers' events that got no row.
	Ignored int64
	// Raised leaves out the findings that have no id, whose fate is not followed.
	Raised, Fixed, Dismissed int64
}

// Count adds up the last CountedDays in UTC. An empty repo means all.
func Count(ctx context.Context, db *store.DB, repo string) (Totals, error) {
	since := time.Now().Add(-(CountedDays - 1) * day)
	rows, err := db.Reader().QueryContext(ctx,
		`SELECT kind, CAST(SUM(total) AS BIGINT) FROM run_counts WHERE repo = $1 AND day >= $2 GROUP BY kind`, repoKey(repo), dayOf(since))
	if err != nil {
		return Totals{}, err
	}
	defer rows.Close()
	sums := map[kind]int64{}
	for rows.Next() {
		var k kind
		var sum int64
		if err := rows.Scan(&k, &sum); err != nil {
			return Totals{}, err
		}
		sums[k] = sum
	}
	return Totals{Runs: sums[ran], Ignored: sums[ignored], Raised: sums[raised], Fixed: sums[fixed], Dismissed: sums[dismissed]}, rows.Err()
}
