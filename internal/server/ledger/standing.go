package ledger

import (
	"context"
	"database/sql"
	"time"

	"assay/internal/config"
)

// Standing is one ceiling, and who is nearest to it in its current window.
type Standing struct {
	config.SharedCeiling
	// Top holds up to five names, the highest first.
	Top []Use
}

// Use is one name's spend in its ceiling's unit, open reservations included.
type Use struct {
	Name string
	Used int64
}

var unitColumns = map[config.Unit]string{config.Tokens: "tokens", config.USD: "nano_usd", config.Runs: "runs"}

// Standing lists every ceiling.
func (l *Ledger) Standing(ctx context.Context, now time.Time) ([]Standing, error) {
	list := make([]Standing, len(l.ceilings))
	for i, c := range l.ceilings {
		list[i].SharedCeiling = c
		err := each(ctx, l.db.Reader(), func(rows *sql.Rows) error {
			var u Use
			err := rows.Scan(&u.Name, &u.Used)
			list[i].Top = append(list[i].Top, u)
			return err
		}, `SELECT name, `+unitColumns[c.Unit]+` FROM ledger_totals WHERE period = $1 AND start = $2 AND scope = $3 ORDER BY 2 DESC, 1 LIMIT 5`,
			string(c.Period), startOf(c.Period, now), string(c.Scope))
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Day is the whole server's spend on the day in UTC that begins at Start.
type Day struct {
	Start           time.Time
	Tokens, NanoUSD int64
}

const (
	day = 24 * time.Hour
	// keptDays is how far back Daily can see.
	keptDays = 400
)

// Daily gives one entry for each of the last days, up to 400, ending with today.
func (l *Ledger) Daily(ctx context.Context, days int) ([]Day, error) {
	list := make([]Day, min(max(days, 0), keptDays))
	today := l.now().UTC().Truncate(day)
	for i := range list {
		d := &list[i]
		d.Start = today.AddDate(0, 0, i+1-len(list))
		err := l.db.Reader().QueryRowContext(ctx, `SELECT CAST(COALESCE(SUM(tokens), 0) AS BIGINT), CAST(COALESCE(SUM(nano_usd), 0) AS BIGINT)
			FROM ledger_totals WHERE period = $1 AND start = $2 AND scope = $3`,
			string(config.Day), d.Start.UnixMilli(), string(config.PerInstallation)).Scan(&d.Tokens, &d.NanoUSD)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}
