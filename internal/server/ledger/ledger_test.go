package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/config"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

func TestEachScopePeriodAndUnitBindsAndRollsOver(t *testing.T) {
	// Each scope has a spender who shares it with ada and as little else as may be, and one who does not.
	scopes := map[string][2]budget.Spender{
		"pull request": {{Repo: "OCTO/Demo", PullRequest: 1, Author: "bob"}, {Repo: "octo/demo", PullRequest: 2, Author: "ada"}},
		"author":       {{Repo: "else/where", PullRequest: 2, Author: "ADA"}, {Repo: "octo/demo", PullRequest: 1, Author: "bob"}},
		"repository":   {{Repo: "Octo/DEMO", PullRequest: 2, Author: "bob"}, {Repo: "octo/other", PullRequest: 1, Author: "ada"}},
		"installation": {{Repo: "Octo/other", PullRequest: 2, Author: "bob"}, {Repo: "else/demo", PullRequest: 1, Author: "ada"}},
	}
	lengths := map[string][3]int{"hour": {0, 0, 1}, "day": {0, 1, 0}, "month": {1, 0, 0}}
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		year := 2030
		for scope, others := range scopes {
			for period, length := range lengths {
				for limit, measure := range map[string]string{"10k tokens": "tokens", "0.01 USD": "cost"} {
					year++
					l := ledgerWith(t, db, fmt.Sprintf("%s: %s/%s", scope, limit, period))
					start := time.Date(year, time.February, 1, 0, 0, 0, 0, time.UTC)
					end := start.AddDate(0, length[0], length[1]).Add(time.Duration(length[2]) * time.Hour)
					l.setClock(start)
					must(t, spend(t, l, ada, 6000))

					l.setClock(end.Add(-time.Millisecond).In(time.FixedZone("east", 19800)))
					name := fmt.Sprintf("this %s's %s ceiling on %s", scope, adjectives[config.Period(period)], measure)
					wantRefusal(t, spend(t, l, others[0], 4001), name)
					must(t, spend(t, l, others[0], 4000))
					wantRefusal(t, l.Open(ada).Check(t.Context()), name)
					must(t, spend(t, l, others[1], 10_000))

					l.setClock(end)
					must(t, spend(t, l, ada, 10_000))
				}
			}
		}
	})
}

func TestTheGatesCapsAreExact(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		l := ledgerWith(t, db, "", "ASSAY_MAX_RUNS_PER_HOUR=2", "ASSAY_MAX_RUNS_PER_AUTHOR_PER_HOUR=1", "ASSAY_MAX_TOKENS_PER_PR=9000")
		wantRefusal(t, spend(t, l, ada, 9001), "pull request's lifetime ceiling on tokens")
		tab := l.Open(ada)
		for range 3 {
			settle, err := tab.Hold(t.Context(), tokens(2000), dollar)
			must(t, err)
			must(t, settle(tokens(2000)))
		}
		must(t, tab.Close())
		wantRefusal(t, l.Open(ada).Check(t.Context()), "author's hourly ceiling on runs")
		must(t, spend(t, l, budget.Spender{Repo: ada.Repo, PullRequest: 2, Author: "bob"}, 1))
		wantRefusal(t, spend(t, l, budget.Spender{Repo: ada.Repo, PullRequest: 3, Author: "cy"}, 1), "repository's hourly ceiling on runs")

		l.setClock(noon.AddDate(3, 0, 0))
		must(t, l.Sweep(t.Context()))
		wantRefusal(t, spend(t, l, ada, 3001), "pull request's lifetime ceiling on tokens")
		l = ledgerWith(t, db, "", "ASSAY_MAX_COST_PER_PR=0.007")
		wantRefusal(t, spend(t, l, ada, 1001), "pull request's lifetime ceiling on cost")
		_, err := l.Open(ada).Hold(t.Context(), tokens(1), nil)
		wantRefusal(t, err, "no price")
		must(t, spend(t, l, ada, 1000))
	})
}

func TestAnAttemptIsSettledOnceInTheWindowWhereItBegan(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		l := ledgerWith(t, db, "repository: 10k tokens/hour")
		settle, err := l.Open(ada).Hold(t.Context(), tokens(8000), dollar)
		must(t, err)
		l.setClock(noon.Add(time.Hour))
		must(t, spend(t, l, ada, 10_000))
		must(t, errors.Join(settle(tokens(1000)), settle(tokens(1000))))
		wantHighest(t, l, 10_000)
		l.setClock(noon)
		wantHighest(t, l, 1000)
	})
}

func TestWhatACrashLeavesStaysCounted(t *testing.T) {
	storetest.Addresses(t, func(t *testing.T, address string) {
		const ceilings = "repository: 20k tokens/month"
		crashed, err := store.Open(t.Context(), address)
		must(t, err)
		tab := ledgerWith(t, crashed, ceilings).Open(ada)
		tab.Expect(budget.Ceiling{Tokens: 20_000})
		settle, err := tab.Hold(t.Context(), tokens(8000), dollar)
		must(t, errors.Join(err, crashed.Close()))
		if _, err := tab.Hold(t.Context(), tokens(1), dollar); err == nil || settle(tokens(1)) == nil {
			t.Fatal("a closed database gave no error")
		}

		l, other := ledgerWith(t, storetest.Open(t, address), ceilings), budget.Spender{Repo: ada.Repo, PullRequest: 2}
		wantHighest(t, l, 8000)
		// The resumed run does not wait for its dead self. Others do, until the lease ends.
		wantRefusal(t, spend(t, l, ada, 12_001), "was reached")
		must(t, spend(t, l, ada, 2000))
		wantRefusal(t, spend(t, l, other, 2000), "work under way")
		l.setClock(noon.Add(l.lease))
		must(t, spend(t, l, other, 2000))

		l.setClock(noon.Add(3 * day))
		must(t, l.Sweep(t.Context()))
		wantRefusal(t, spend(t, l, other, 8001), "was reached")
		wantHighest(t, l, 12_000)
	})
}

func TestAnAttemptWaitsForRoomThatOthersHold(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		l, other := ledgerWith(t, db, "repository: 10k tokens/day"), budget.Spender{Repo: ada.Repo, PullRequest: 2}
		tab := l.Open(ada)
		settle, err := tab.Hold(t.Context(), tokens(10_000), dollar)
		must(t, err)
		_, err = tab.Hold(t.Context(), tokens(1), dollar)
		wantRefusal(t, err, "work under way")
		must(t, l.Open(other).Check(t.Context()))
		wantRefusal(t, spend(t, l, other, 5000), "work under way")

		// The clock is read for each try, so the second reading shows that the attempt has waited.
		var tries int
		var onRetry func()
		l.patience, l.now = time.Hour, func() time.Time {
			if tries++; tries == 2 {
				onRetry()
			}
			return noon
		}
		ctx, cancel := context.WithCancel(t.Context())
		onRetry = cancel
		if _, err := l.Open(other).Hold(ctx, tokens(5000), dollar); err == nil || errors.Is(err, budget.ErrCeiling) {
			t.Fatalf("a stopped run got %v", err)
		}
		tries, onRetry = 0, func() { must(t, settle(tokens(1000))) }
		must(t, spend(t, l, other, 5000))
		wantHighest(t, l, 6000)
	})
}

func TestThePauseReachesARunOnAnotherHandle(t *testing.T) {
	storetest.Addresses(t, func(t *testing.T, address string) {
		if _, err := store.OpenBeside(t.Context(), address); err == nil {
			t.Fatal("opened a database that no server has used")
		}
		l := ledgerWith(t, storetest.Open(t, address), "")
		beside, err := store.OpenBeside(t.Context(), address)
		must(t, err)
		defer beside.Close()
		operator, tab := ledgerWith(t, beside, ""), l.Open(ada)
		settle, err := tab.Hold(t.Context(), tokens(5000), dollar)
		must(t, errors.Join(err, operator.Pause(t.Context(), true), operator.Pause(t.Context(), true)))

		_, err = tab.Hold(t.Context(), tokens(1), dollar)
		wantRefusal(t, err, "paused")
		wantRefusal(t, l.Open(ada).Check(t.Context()), "paused")
		if paused, err := l.Paused(t.Context()); !paused || err != nil {
			t.Errorf("Paused = %v, %v", paused, err)
		}
		must(t, errors.Join(settle(tokens(10)), operator.Pause(t.Context(), false), spend(t, l, ada, 1)))
		wantHighest(t, l, 11)
		if turns := count(t, l, "ledger_pauses"); turns != 2 {
			t.Errorf("%d turns of the switch are on record", turns)
		}
	})
}

func count(t *testing.T, l *Ledger, table string) (n int) {
	must(t, each(t.Context(), l.db.Reader(), func(rows *sql.Rows) error { return rows.Scan(&n) }, "SELECT count(*) FROM "+table))
	return n
}

func TestStandingDailyAndSweep(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		l := ledgerWith(t, db, "author: 1 USD/day")
		l.setClock(noon.Add(-3 * day))
		must(t, spend(t, l, ada, 500))
		l.setClock(noon)
		for i := range 6 {
			must(t, spend(t, l, budget.Spender{Repo: fmt.Sprint("owner", i, "/demo"), Author: fmt.Sprint("Author", i)}, int64(i+1)))
		}
		must(t, l.Sweep(t.Context()))

		standing, err := l.Standing(t.Context(), noon)
		must(t, err)
		want := []Use{{"author5", 6000}, {"author4", 5000}, {"author3", 4000}, {"author2", 3000}, {"author1", 2000}}
		if len(standing) != 4 || standing[0].Limit != 1e9 || !slices.Equal(standing[0].Top, want) {
			t.Errorf("Standing = %+v", standing)
		}
		days, err := l.Daily(t.Context(), 4)
		must(t, err)
		today := noon.Truncate(day)
		if !slices.Equal(days, []Day{{today.Add(-3 * day), 500, 500_000}, {Start: today.Add(-2 * day)}, {Start: today.Add(-day)}, {today, 21, 21_000}}) {
			t.Errorf("Daily = %+v", days)
		}

		l.setClock(noon.AddDate(2, 0, 0))
		if must(t, l.Sweep(t.Context())); count(t, l, "ledger_totals") != 7 {
			t.Errorf("%d totals are left, want one for each pull request", count(t, l, "ledger_totals"))
		}
	})
}

// attempt has a key for each ceiling, which it shares with those that count against the same total.
type attempt struct {
	keys   [4]string
	tokens int64
	settle budget.Settle
}

func (a *attempt) fitsBeside(made []*attempt, limits [4]int64) bool {
	for i, limit := range limits {
		sum := a.tokens
		for _, earlier := range made {
			if earlier.keys[i] == a.keys[i] {
				sum += earlier.tokens
			}
		}
		if sum > limit {
			return false
		}
	}
	return true
}

func TestTheLedgerAgreesWithAPlainList(t *testing.T) {
	limits := [4]int64{30_000, 9000, 25_000, 110_000}
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		l := ledgerWith(t, db, "pr: 30k tokens, author: 9k tokens/hour, repo: 0.025 USD/day, owner: 110k tokens/month")
		random, at := rand.New(rand.NewPCG(7, 7)), time.Date(2030, time.March, 29, 0, 0, 0, 0, time.UTC)
		var made []*attempt
		refusals := map[string]bool{}
		for step := range 300 {
			at = at.Add(time.Duration(random.IntN(40)) * time.Minute)
			l.setClock(at)
			who := budget.Spender{Repo: []string{"o/a", "O/A", "o/b"}[random.IntN(3)], PullRequest: random.IntN(3), Author: []string{"x", "X", "y"}[random.IntN(3)]}
			repo := strings.ToLower(who.Repo)
			a := &attempt{tokens: 1 + random.Int64N(6000), keys: [4]string{
				fmt.Sprint(repo, who.PullRequest), strings.ToLower(who.Author) + at.Format("01-02 15"), repo + at.Format("01-02"), at.Format("01"),
			}}
			fits := a.fitsBeside(made, limits)

			var err error
			a.settle, err = l.Open(who).Hold(t.Context(), tokens(a.tokens), dollar)
			if refusal, refused := errors.AsType[*budget.Refusal](err); refused && !fits {
				refusals[refusal.Reason] = !isCrowded(err)
			} else if err != nil || !fits {
				t.Fatalf("step %d: got %v, and the list says that it fits: %v", step, err, fits)
			} else {
				made = append(made, a)
			}
			// Some attempts are settled late, and some never.
			if open := made[max(len(made)-1-random.IntN(3), 0)]; open.settle != nil {
				open.tokens = random.Int64N(open.tokens + 1)
				must(t, open.settle(tokens(open.tokens)))
				open.settle = nil
			}
			if step%50 == 0 {
				must(t, l.Sweep(t.Context()))
			}
		}
		for _, c := range l.ceilings {
			if !refusals[reached(c, false).Reason] {
				t.Errorf("the walk never met %s", nameOf(c))
			}
		}
	})
}
