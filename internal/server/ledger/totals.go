package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"assay/internal/budget"
	"assay/internal/config"
)

// amount is spend in each unit.
type amount struct{ tokens, nanoUSD, runs int64 }

// mostNanoUSD is past every ceiling, and far from overflowing a total.
const mostNanoUSD = 2e15

func amountOf(t budget.Tokens, price *budget.Price) amount {
	a := amount{tokens: t.Total()}
	if price != nil {
		a.nanoUSD = min(budget.NanoUSD(price.USD(t)), mostNanoUSD)
	}
	return a
}

func (a amount) in(unit config.Unit) int64 {
	switch unit {
	case config.USD:
		return a.nanoUSD
	case config.Runs:
		return a.runs
	default:
		return a.tokens
	}
}

func (a amount) plus(b amount) amount {
	return amount{a.tokens + b.tokens, a.nanoUSD + b.nanoUSD, a.runs + b.runs}
}

func (a amount) minus(b amount) amount {
	return amount{a.tokens - b.tokens, a.nanoUSD - b.nanoUSD, a.runs - b.runs}
}

// names holds a spender's name in each scope, in lower case.
type names map[config.Scope]string

func namesOf(s budget.Spender) names {
	repo := strings.ToLower(s.Repo)
	owner, _, _ := strings.Cut(repo, "/")
	return names{
		config.PerPullRequest: fmt.Sprintf("%s#%d", repo, s.PullRequest), config.PerAuthor: strings.ToLower(s.Author),
		config.PerRepository: repo, config.PerInstallation: owner,
	}
}

// startOf gives the start of the window that holds at, in Unix milliseconds.
func startOf(period config.Period, at time.Time) int64 {
	switch at = at.UTC(); period {
	case config.Hour:
		return at.Truncate(time.Hour).UnixMilli()
	case config.Day:
		return at.Truncate(24 * time.Hour).UnixMilli()
	case config.Month:
		return time.Date(at.Year(), at.Month(), 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	default:
		return 0
	}
}

// total is what one name has spent in one window, open reservations included.
func total(ctx context.Context, q querier, c config.SharedCeiling, name string, at time.Time) (a amount, err error) {
	err = each(ctx, q, func(rows *sql.Rows) error { return rows.Scan(&a.tokens, &a.nanoUSD, &a.runs) },
		`SELECT tokens, nano_usd, runs FROM ledger_totals WHERE period = $1 AND start = $2 AND scope = $3 AND name = $4`,
		string(c.Period), startOf(c.Period, at), string(c.Scope), name)
	return a, err
}

// addToTotals counts in every scope and period, so that a ceiling which is set later finds its window's spend.
func addToTotals(ctx context.Context, tx *sql.Tx, who names, at time.Time, a amount) error {
	var rows []string
	args := []any{a.tokens, a.nanoUSD, a.runs}
	for _, scope := range []config.Scope{config.PerPullRequest, config.PerAuthor, config.PerRepository, config.PerInstallation} {
		for _, period := range []config.Period{config.Hour, config.Day, config.Month, config.Life} {
			if period != config.Life || scope == config.PerPullRequest {
				args = append(args, startOf(period, at), who[scope])
				rows = append(rows, fmt.Sprintf("('%s', $%d, '%s', $%d, $1, $2, $3)", period, len(args)-1, scope, len(args)))
			}
		}
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO ledger_totals AS t (period, start, scope, name, tokens, nano_usd, runs)
		VALUES `+strings.Join(rows, ", ")+` ON CONFLICT (period, start, scope, name) DO UPDATE
		SET tokens = t.tokens + excluded.tokens, nano_usd = t.nano_usd + excluded.nano_usd, runs = t.runs + excluded.runs`, args...)
	return err
}
