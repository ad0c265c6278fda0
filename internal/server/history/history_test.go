package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/server/queue"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
	"assay/internal/slash"
	"assay/internal/trust"
)

const hidden = "hunter2hunter2"

func mask(text string) string { return strings.ReplaceAll(text, hidden, "[masked]") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func push(repo string, number int) queue.Job {
	return queue.Job{Attempt: 1, Delivery: queue.Delivery{Forge: "github", ID: "d1", Member: true, Event: forge.Event{
		Kind: forge.Changed, Name: "pull_request.synchronize", Repo: repo, Number: number, Sender: forge.User{Login: "maintainer", Person: true},
	}}}
}

func reviewed(r report.Report) run.Result {
	r.Conclude()
	return run.Result{Report: &r, Decision: trust.Decision{Outcome: trust.Review, Reason: "the author is trusted"}}
}

func list(t *testing.T, db *store.DB, repo string) []Run {
	t.Helper()
	runs, _, err := List(t.Context(), db, Query{Repo: repo, Most: 2000})
	must(t, err)
	return runs
}

func newest(t *testing.T, db *store.DB) Run {
	t.Helper()
	whole, err := Get(t.Context(), db, list(t, db, "")[0].ID)
	must(t, err)
	return whole
}

func totals(t *testing.T, db *store.DB, repo string) Totals {
	t.Helper()
	got, err := Count(t.Context(), db, repo)
	must(t, err)
	return got
}

func exec(t testing.TB, db *store.DB, statement string, args ...any) {
	t.Helper()
	must(t, db.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.ExecContext(t.Context(), statement, args...)
		return err
	}))
}

// fill stores runs that ended each step after start, in a hundred repositories.
func fill(t testing.TB, db *store.DB, runs int, start time.Time, step time.Duration, summary, detail string) {
	exec(t, db, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO runs SELECT 'filled' || i, %d + i * %d, 'octo/' || (i %% 100), 1, $1, $2 FROM n`, runs, start.UnixMilli(), step.Milliseconds()), summary, detail)
}

// sample has every text field say, so that a test can put anything in all of them.
func sample(say func(string) string) (queue.Job, run.Result, error) {
	job := push(say("Octo/Demo"), 7)
	job.ID, job.Attempt, job.Event.Name, job.Event.Sender.Login = say("d1"), 2, say("pull_request.opened"), say("maintainer")
	finding := report.Finding{
		ID: say("0a1b2c3d"), Source: report.FromRule, Rule: say("secret"), Severity: report.Blocker,
		Path: say("a/b.go"), Line: 12, Title: say("A <key> is committed"), Body: say("Revoke it."),
		Excerpt: []report.ExcerptLine{{Number: 12, Text: "code"}},
	}
	result := reviewed(report.Report{
		Findings: []report.Finding{finding, {Severity: report.Concern, Where: say("description"), Title: say("Untrue")}, {Severity: report.Nit, Title: say("Typo")}},
		Dropped:  []report.Dropped{{Title: say("Invented"), Path: say("c.go"), Reason: say("quote not in the file")}},
		Refuted:  []report.Closed{{Finding: report.Finding{Title: say("Mistaken")}, Reason: say("the caller checks")}},
		Resolved: []report.Closed{{Finding: finding, Standing: report.Dismissed, Reason: say("on purpose")}},
		Failures: []string{say("a step failed")},
		Coverage: []report.Coverage{{Path: say("big.go"), Status: report.Unread, Reason: say("too large")}},
	})
	result.Decision = trust.Decision{Outcome: trust.Review, Reason: say("vouched"), Remedy: say("ask again"), VouchedBy: say("owner"), OverriddenBy: say("admin")}
	result.About = run.About{
		Title: say("Add a cache"), Author: say("contributor"), Head: say("abc123"), Commands: []slash.Name{slash.Name(say("review"))}, Took: 1500 * time.Millisecond,
		Usage: report.Usage{Calls: 2, InputTokens: 900, OutputTokens: 100, CostUSD: new(0.25), Models: []string{say("first")}},
	}
	return job, result, errors.New(say("the forge said no"))
}

// The sample is what version 1 wrote. It is never regenerated.
func TestVersionOneStaysReadable(t *testing.T) {
	frozen, err := os.ReadFile("testdata/v1.jsonl")
	must(t, err)
	summary, detail, _ := strings.Cut(string(frozen), "\n")
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		job, result, failure := sample(func(s string) string { return s })
		must(t, Record(t.Context(), db, job, result, failure, mask))
		fresh := newest(t, db)

		exec(t, db, `INSERT INTO runs VALUES ('aaaaaaaaaaaaaaaa', 1000, 'octo/demo', 1, $1, $2), ('bbbbbbbbbbbbbbbb', 2000, 'octo/demo', 2, '?', '?')`, summary, detail)
		old, err := Get(t.Context(), db, "aaaaaaaaaaaaaaaa")
		must(t, err)
		same(t, "the frozen run", old, Run{ID: "aaaaaaaaaaaaaaaa", At: time.UnixMilli(1000).UTC(), Summary: fresh.Summary, Detail: fresh.Detail})
		same(t, "a later release's run", list(t, db, "")[1].Ending, Unknown)

		for _, id := range []string{"cccccccccccccccc", "", "\x00\xff"} {
			if _, err := Get(t.Context(), db, id); !errors.Is(err, ErrNoRun) {
				t.Errorf("run %q gave %v", id, err)
			}
		}
	})
}

func TestARowIsMaskedAndBounded(t *testing.T) {
	// The secret lies across every bound, and quotes are the worst that JSON does to a size.
	across := func(bound int, text string) string {
		return text + strings.Repeat(`"`, bound-len(mask(text))-7) + hidden
	}
	long := across(proseBytes, across(lineBytes, across(nameBytes, "")))
	job, result, failure := sample(func(s string) string { return long + "\x00\xff\u202e" + s })
	r := result.Report
	r.Findings, r.Dropped, r.Refuted, r.Resolved = slices.Repeat(r.Findings[:1], mostFindings+1), slices.Repeat(r.Dropped, 100), slices.Repeat(r.Refuted, 100), slices.Repeat(r.Resolved, 100)
	fits := strings.Repeat(`"`, proseBytes)
	r.Findings[0].Body, r.Findings[1].Body = fits, fits+"."
	for i := range 100 {
		r.Fail(fmt.Sprintf("%s%d", long, i))
	}
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		must(t, Record(t.Context(), db, job, result, failure, mask))
		var row string
		must(t, db.Reader().QueryRowContext(t.Context(), `SELECT repo || summary || detail FROM runs`).Scan(&row))
		if strings.Contains(row, hidden[:6]) || len(row) > 400<<10 {
			t.Errorf("the row has %d bytes, and part of the secret at %d", len(row), strings.Index(row, hidden[:6]))
		}
		got := newest(t, db)
		same(t, "counts", got.Counts, Counts{Blockers: mostFindings + 1, Dropped: 200, Resolved: 100})
		same(t, "kept", []int{len(got.Findings), len(got.Dropped), len(got.Resolved), len(got.Failures)}, []int{50, 20, 20, 20})
		same(t, "bodies", []string{got.Findings[0].Body, got.Findings[1].Body}, []string{fits, fits + " … (1 bytes cut)"})

		job, result, _ := sample(func(string) string { return "\x00\xff\u202e" })
		result.Report.Findings[0].ID = "0a1b2c3d"
		result.Report.Resolved = nil
		must(t, RecordAt(t.Context(), db, time.Now().Add(time.Second), job, result, nil, mask))
		same(t, "a title", list(t, db, job.Event.Repo)[0].Title, "<U+0000><0xFF><U+202E>")
	})
}

func TestEndings(t *testing.T) {
	failedCommand := run.Result{Outputs: []run.Output{{Report: &report.Report{Failures: []string{"no answer"}}}}}
	for name, c := range map[string]struct {
		result  run.Result
		failure error
		want    Ending
	}{
		"an incomplete review": {reviewed(report.Report{Failures: []string{"no answer"}}), nil, Finished},
		"a failed command":     {failedCommand, nil, Failed},
		"an error":             {run.Result{}, errors.New("no"), Failed},
		"a timeout":            {run.Result{}, context.DeadlineExceeded, Failed},
		"a newer head":         {run.Result{}, fmt.Errorf("publish: %w", run.ErrStale), Stopped},
		"a shutdown":           {run.Result{}, context.Canceled, Stopped},
	} {
		same(t, name, cleaner{mask}.summary(push("octo/demo", 1), c.result, c.failure).Ending, c.want)
	}
}

func TestStrangersIgnoredEventsAreOnlyCounted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		var kept []int
		number := 0
		record := func(member bool, comment string, outcome trust.Outcome, failure error) int {
			number++
			job := push("octo/demo", number)
			if job.Member = member; comment != "" {
				job.Event.Kind, job.Event.Body = forge.Commented, comment
			}
			must(t, Record(t.Context(), db, job, run.Result{Decision: trust.Decision{Outcome: outcome}}, failure, mask))
			return number
		}
		down := errors.New("the forge is down")
		record(false, "/review", trust.Ignore, nil)
		record(false, "/review", trust.Ignore, down)
		record(false, "", trust.Ignore, nil)
		record(true, "thanks", trust.Ignore, nil)
		want := []int{record(false, "", trust.Deny, nil), record(false, "", trust.Ignore, down), record(true, "/review", trust.Ignore, nil)}
		for _, r := range list(t, db, "") {
			kept = append(kept, r.Number)
		}
		same(t, "runs kept", slices.Sorted(slices.Values(kept)), want)
		same(t, "totals", totals(t, db, "octo/demo"), Totals{Runs: 3, Ignored: 3})
	})
}

func withStandings(standings map[string]report.Standing) run.Result {
	r := report.Report{Findings: []report.Finding{{Title: "a rule's, with no id"}}}
	for id, standing := range standings {
		if standing == report.Open {
			r.Findings = append(r.Findings, report.Finding{ID: id})
		} else {
			r.Resolved = append(r.Resolved, report.Closed{Finding: report.Finding{ID: id}, Standing: standing, Reason: "dismissed by nobody, fixed by nothing"})
		}
	}
	return reviewed(r)
}

func TestEachFindingCountsOnce(t *testing.T) {
	type says = map[string]report.Standing
	const open, fixed, dismissed = report.Open, report.Fixed, report.Dismissed
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		for i, step := range []struct {
			name, repo string
			number     int
			says       says
			failure    error
			want       [3]int64
		}{
			{"raised", "octo/demo", 1, says{"a": open, "b": open}, nil, [3]int64{2, 0, 0}},
			{"not published", "octo/demo", 1, says{"a": fixed, "c": open}, run.ErrStale, [3]int64{2, 0, 0}},
			{"closed", "octo/demo", 1, says{"a": fixed, "b": dismissed}, nil, [3]int64{2, 1, 1}},
			{"repeated", "Octo/Demo", 1, says{"a": fixed, "b": dismissed}, nil, [3]int64{2, 1, 1}},
			{"no longer listed", "octo/demo", 1, says{}, nil, [3]int64{2, 1, 1}},
			{"the fix taken back", "octo/demo", 1, says{"a": open}, nil, [3]int64{2, 0, 1}},
			{"dismissed instead", "octo/demo", 1, says{"a": dismissed}, nil, [3]int64{2, 0, 2}},
			{"another pull request", "octo/demo", 2, says{"a": fixed}, nil, [3]int64{3, 1, 2}},
			{"another repository", "octo/other", 1, says{"a": fixed}, nil, [3]int64{4, 2, 2}},
		} {
			at := time.Now().Add(time.Duration(i-10) * day)
			must(t, RecordAt(t.Context(), db, at, push(step.repo, step.number), withStandings(step.says), step.failure, mask))
			got := totals(t, db, "")
			same(t, step.name, [3]int64{got.Raised, got.Fixed, got.Dismissed}, step.want)
		}
		same(t, "one repository", totals(t, db, "OCTO/other"), Totals{Runs: 1, Raised: 1, Fixed: 1})

		for _, age := range []time.Duration{CountedDays * day, 0} {
			must(t, RecordAt(t.Context(), db, time.Now().Add(-age), push("octo/old", 1), withStandings(says{"a": fixed}), nil, mask))
		}
		same(t, "an old fix, repeated today", totals(t, db, "octo/old"), Totals{Runs: 1})
	})
}

func TestPagingMissesAndRepeatsNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		start := time.Now()
		record := func(at time.Time, repo string) {
			must(t, RecordAt(t.Context(), db, at, push(repo, 1), reviewed(report.Report{}), nil, mask))
		}
		for i := range 18 {
			record(start.Add(time.Duration(i/6)*time.Second), []string{"Octo/A", "octo/b"}[i%2])
		}
		for _, c := range []struct {
			repo        string
			runs, pages int
		}{{"", 18, 6}, {"octo/a", 9, 3}, {"octo/%", 0, 1}} {
			var seen []Run
			want, pages := list(t, db, c.repo), 0
			for q := (Query{Repo: c.repo, Most: 3}); pages == 0 || q.After != (Position{}); pages++ {
				runs, next, err := List(t.Context(), db, q)
				must(t, err)
				q.After, err = ParsePosition(next.String())
				must(t, err)
				seen = append(seen, runs...)
				record(start.Add(time.Hour), "octo/later")
			}
			same(t, c.repo+" runs", seen, want)
			same(t, c.repo+" runs and pages", []int{len(seen), pages}, []int{c.runs, c.pages})
			if !slices.IsSortedFunc(seen, func(a, b Run) int { return b.At.Compare(a.At) }) {
				t.Error("the newest are not first")
			}
		}
	})
}

func TestSweep(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		fill(t, db, 2*sweepBatch+1, time.Now().Add(-8*day), time.Second, "{}", "{}")
		for number, age := range []time.Duration{40 * day, 10 * day, day} {
			result := withStandings(map[string]report.Standing{"a": report.Fixed})
			must(t, RecordAt(t.Context(), db, time.Now().Add(-age), push("octo/demo", number), result, nil, mask))
		}
		sizes := func() (n [3]int) {
			must(t, db.Reader().QueryRowContext(t.Context(), `SELECT (SELECT COUNT(*) FROM runs),
				(SELECT COUNT(DISTINCT day) FROM run_counts), (SELECT COUNT(*) FROM finding_fates)`).Scan(&n[0], &n[1], &n[2]))
			return n
		}
		must(t, Sweep(t.Context(), db, 0))
		same(t, "with no retention", sizes(), [3]int{2*sweepBatch + 4, 3, 3})
		must(t, Sweep(t.Context(), db, 7*day))
		same(t, "after a week", sizes(), [3]int{1, 2, 2})
		same(t, "totals", totals(t, db, ""), Totals{Runs: 2, Raised: 2, Fixed: 2})
	})
}

func TestListsAreReadFromAnIndexInOrder(t *testing.T) {
	db := storetest.Open(t, storetest.SQLite(t))
	for query, args := range map[string][]any{listAll: {1, "", 1}, listByRepo: {1, "", "octo/demo", 1}} {
		rows, err := db.Reader().QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+query, args...)
		must(t, err)
		var plan []string
		for rows.Next() {
			var unused int
			var step string
			must(t, rows.Scan(&unused, &unused, &unused, &step))
			plan = append(plan, step)
		}
		must(t, errors.Join(rows.Err(), rows.Close()))
		if len(plan) != 1 || !strings.Contains(plan[0], "(ended_at,id)<(?,?)") || strings.Contains(plan[0], "repo=?") != (query == listByRepo) {
			t.Errorf("%s\nis planned as %q", query, plan)
		}
	}
}

// BenchmarkList has three days of 100,000 runs.
func BenchmarkList(b *testing.B) {
	frozen, err := os.ReadFile("testdata/v1.jsonl")
	must(b, err)
	summary, detail, _ := strings.Cut(string(frozen), "\n")
	for name, address := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			db, start := storetest.Open(b, address(b)), time.Now().Add(-3*day)
			fill(b, db, 300_000, start, day/100_000, summary, detail)
			exec(b, db, "ANALYZE")
			deep := Position{start.Add(day).UnixMilli(), "a"}
			for name, q := range map[string]Query{"newest": {Most: 50}, "deep": {Most: 50, After: deep}, "deep in a repository": {Most: 50, After: deep, Repo: "octo/7"}} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if runs, _, err := List(b.Context(), db, q); len(runs) != q.Most {
							b.Fatal(len(runs), err)
						}
					}
				})
			}
		})
	}
}

func TestOneNameOnTwoForgesIsTwoRepositories(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		deep := strings.Repeat("group/", 30)
		for _, name := range [][2]string{{"github", "octo/demo"}, {"gitlab", "octo/demo"}, {"gitlab", deep + "a"}, {"gitlab", deep + "b"}} {
			job := push(name[1], 1)
			job.Forge = name[0]
			must(t, Record(t.Context(), db, job, reviewed(report.Report{}), nil, mask))
		}
		for _, repo := range []string{"octo/demo", "gitlab:octo/demo", "gitlab:" + deep + "a"} {
			same(t, "the runs of "+repo, convert(list(t, db, repo), 9, func(r Run) string { return r.Repo }), []string{repo})
			same(t, "their count", totals(t, db, repo).Runs, 1)
		}
	})
}
