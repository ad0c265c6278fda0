package ledger

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/config"
	"assay/internal/server/store"
	"assay/internal/syntax"
)

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	os.Exit(m.Run())
}

var (
	noon = time.Date(2030, time.March, 14, 12, 30, 0, 0, time.UTC)
	ada  = budget.Spender{Repo: "octo/demo", PullRequest: 1, Author: "ada"}
	// dollar makes a million tokens cost one dollar.
	dollar = &budget.Price{Input: 1, Output: 1}
)

func hostWith(t testing.TB, settings ...string) config.Host {
	t.Helper()
	env := config.ParseEnv(append([]string{
		"ASSAY_MODEL=first", "ASSAY_MODEL_URL=http://127.0.0.1:1/v1", "ASSAY_PRICES=first=1/1, second=1/1", "ASSAY_MAX_OUTPUT_TOKENS=1000",
	}, settings...))
	host, err := config.LoadHost("", env, nil)
	must(t, err)
	return host
}

// ledgerWith gives a ledger that never waits, and whose clock stands at noon.
func ledgerWith(t testing.TB, db *store.DB, ceilings string, settings ...string) *Ledger {
	t.Helper()
	l := New(db, hostWith(t, append(settings, "ASSAY_CEILINGS="+ceilings)...))
	l.patience = 0
	l.setClock(noon)
	return l
}

func (l *Ledger) setClock(at time.Time) { l.now = func() time.Time { return at } }

func tokens(n int64) budget.Tokens { return budget.Tokens{Input: n} }

// spend is a whole run of one attempt, which uses its worst case.
func spend(t testing.TB, l *Ledger, who budget.Spender, n int64) error {
	t.Helper()
	tab := l.Open(who)
	settle, err := tab.Hold(t.Context(), tokens(n), dollar)
	if err == nil {
		must(t, settle(tokens(n)))
	}
	must(t, tab.Close())
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t testing.TB, err error, words string) {
	t.Helper()
	refusal, refused := errors.AsType[*budget.Refusal](err)
	if !refused || !errors.Is(err, budget.ErrCeiling) || !strings.Contains(refusal.Reason, words) || refusal.Remedy == "" {
		t.Fatalf("got %v, want a refusal that says %q", err, words)
	}
	if strings.ContainsAny(refusal.Error(), "0123456789") {
		t.Errorf("%q tells an amount", refusal)
	}
}

// highest is the top spender's use under the first ceiling.
func highest(t testing.TB, l *Ledger) int64 {
	t.Helper()
	standing, err := l.Standing(t.Context(), l.now())
	must(t, err)
	if len(standing[0].Top) == 0 {
		return 0
	}
	return standing[0].Top[0].Used
}

func wantHighest(t testing.TB, l *Ledger, want int64) {
	t.Helper()
	if got := highest(t, l); got != want {
		t.Fatalf("%d is counted, want %d", got, want)
	}
}
