package ledger

import (
	"context"
	"strings"
	"time"

	"assay/internal/config"
)

// judge gives nil if charge fits under every ceiling. A run that has yet to begin also
// says what it needs in all, and makes way while those that have begun may need that room:
// a few whole reviews are worth more than many parts.
func (t *tab) judge(ctx context.Context, q querier, now time.Time, charge, need amount) error {
	if paused, err := isPaused(ctx, q); err != nil {
		return err
	} else if paused {
		return errPaused
	}
	var crowding error
	for _, c := range t.ceilings {
		if c.Unit == config.Runs && charge.runs == 0 {
			continue
		}
		spent, err := total(ctx, q, c, t.who[c.Scope], now)
		if err != nil {
			return err
		}
		room, asked, needed := c.Limit-spent.in(c.Unit), charge.in(c.Unit), need.in(c.Unit)
		if asked <= room && needed == 0 {
			continue
		}
		held, awaited, err := t.underWay(ctx, q, c, now)
		switch {
		case err != nil:
			return err
		case asked > room+held:
			return reached(c, c.Unit != config.Runs && t.least.in(c.Unit) <= room+held)
		case asked > room, held+awaited > 0 && needed > room-awaited:
			crowding = crowdedUnder(c)
		}
	}
	return crowding
}

// underWay gives what living runs hold under a ceiling, and what more they expect to need. A pull
// request has one run at a time, so any other run of this one has died, and will give nothing back.
func (t *tab) underWay(ctx context.Context, q querier, c config.SharedCeiling, now time.Time) (held, awaited int64, err error) {
	if c.Unit == config.Runs {
		return 0, 0, nil
	}
	query := strings.NewReplacer("UNIT", unitColumns[c.Unit], "SCOPE", strings.ReplaceAll(string(c.Scope), " ", "_")).Replace(`
		WITH living AS (SELECT * FROM ledger_runs WHERE alive_until > $1 AND SCOPE = $2 AND (pull_request <> $3 OR id = $4))
		SELECT
			(SELECT CAST(COALESCE(SUM(h.UNIT), 0) AS BIGINT) FROM living JOIN ledger_holds h ON h.run = living.id WHERE h.alive_until > $1 AND h.at >= $5),
			(SELECT CAST(COALESCE(SUM(expected_UNIT - UNIT), 0) AS BIGINT) FROM living WHERE expected_UNIT > UNIT)`)
	err = q.QueryRowContext(ctx, query, now.UnixMilli(), t.who[c.Scope], t.who[config.PerPullRequest], t.id, startOf(c.Period, now)).Scan(&held, &awaited)
	return held, awaited, err
}
