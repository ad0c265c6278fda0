package page

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"assay/internal/budget"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/server/history"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
	"assay/internal/trust"
)

func TestFromEmptyToBusy(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		h := newHarness(t, db, "repository: 2 USD/day, author: 4M tokens/month")
		h.get(root).says("spending is on", "Nothing is waiting", "Nothing was spent", "Nothing used yet", "No runs yet").omits("paused", "Jobs given up")
		h.get(root + "runs").says("No runs yet")

		h.spend(budget.Spender{Repo: "octo/demo", PullRequest: 7, Author: "contributor"}, 1_700_000)
		must(t, h.Ledger.Pause(t.Context(), true))
		h.giveUp(command("octo/broken", 1, "maintainer"), "the forge is down")
		_, err := h.Queue.Accept(t.Context(), command("octo/demo", 2, "maintainer").Delivery)
		must(t, err)
		path := h.record(command("octo/demo", 7, "maintainer"), reviewed("Add a cache", report.Report{
			Findings: []report.Finding{{ID: "a", Source: report.FromModel, Severity: report.Blocker, Path: "a/b.go", Line: 12, Title: "A lock is kept", Body: "It returns early."}},
			Dropped:  []report.Dropped{{Title: "Invented", Path: "c.go", Reason: "quote not in the file"}},
			Resolved: []report.Closed{
				{Finding: report.Finding{ID: "b", Title: "A leak"}, Standing: report.Fixed, Reason: "it is closed now"},
				{Finding: report.Finding{ID: "c"}, Standing: report.Fixed}, {Finding: report.Finding{ID: "d"}, Standing: report.Dismissed},
			},
		}), nil)
		denied := run.Result{Decision: trust.Decision{Outcome: trust.Deny, Reason: "the author is a stranger", Remedy: "A maintainer can vouch."}}
		h.get(h.record(command("octo/other", 8, "stranger"), denied, nil)).says("denied", "deny : the author is a stranger", "A maintainer can vouch.", "no model was called")

		overview := h.get(root).says(
			"Spending is paused", "Waiting 1 Running 0 Given up 1", "The oldest delivery has waited", "Runs 2 Findings 4 Fixed 2 Dismissed 1",
			"Tokens 1.7M today", "Money $1.70 today", "Each repository at most $2.00 a day octo/demo $1.70 85%", "Each author at most 4M tokens a month contributor 1.7M 42%",
			"octo/broken#1", "the forge is down", "Add a cache octo/demo#7 maintainer / review changes 1 finding, 1 dropped the author is trusted $0.13 42.5k tokens",
		)
		if overview.omits("spending is on"); !slices.Contains(overview.links("class", "title"), path) {
			t.Errorf("no link leads to %s", path)
		}
		h.get(path).says(
			"Add a cache changes", "Asked by maintainer", "review : the author is trusted", "$0.13 , in 3 calls", "41,000 in, 1,500 out", "after 1 min 23 s",
			"blocker A lock is kept a/b.go :12 model id a It returns early.", "Invented c.go quote not in the file", "fixed A leak id b it is closed now",
		)
		h.get(root+"runs?repo=+Octo/Other/").says("octo/other#8", "Runs 1 Findings 0").omits("octo/demo")
		h.get(root + "runs?repo=demo").says("No runs are kept for this repository")
	})
}

func TestARunThatFailedShowsNoPass(t *testing.T) {
	h := newHarness(t, storetest.Open(t, storetest.SQLite(t)), "")
	h.get(h.record(command("octo/a", 1, "maintainer"), reviewed("Title", report.Report{}), nil)).says("Title pass", "Findings None.")
	h.get(h.record(command("octo/b", 1, "maintainer"), reviewed("Title", report.Report{}), errors.New("the forge said no"))).
		says("Title failed", "the forge said no", "the review was not complete").omits("pass")
	h.get(h.record(command("octo/c", 1, "maintainer"), reviewed("Title", report.Report{}), run.ErrStale)).says("Title stopped").omits("pass")

	h.get(root + "runs?repo=octo/b").says("failed the forge said no")

	later := history.Run{Summary: history.Summary{Ending: history.Unknown}}
	for _, v := range []view{{Run: &later}, {Runs: &runList{Runs: []history.Run{later}}}} {
		body, err := v.render()
		must(t, err)
		parse(t, string(body)).says("later release")
	}
}

func TestOlderRunsKeepTheFilter(t *testing.T) {
	h := newHarness(t, storetest.Open(t, storetest.SQLite(t)), "")
	h.record(command("octo/other", 1, "maintainer"), reviewed("Elsewhere", report.Report{}), nil)
	for i := range runsPerPage + 2 {
		h.record(command("octo/demo", i+1, "maintainer"), reviewed("Here", report.Report{}), nil)
	}
	var sizes []int
	for next := []string{root + "runs?repo=octo/demo"}; len(next) > 0; {
		d := h.get(next[0])
		sizes, next = append(sizes, len(d.links("class", "title"))), d.links("rel", "next")
	}
	if !slices.Equal(sizes, []int{runsPerPage, 2}) {
		t.Errorf("the pages held %v runs", sizes)
	}
}

func TestEveryAnswerHasItsStatusAndHeaders(t *testing.T) {
	storetest.Addresses(t, func(t *testing.T, address string) {
		db, err := store.Open(t.Context(), address)
		must(t, err)
		h := newHarness(t, db, "")
		expect := func(method, path, password string, status int) document {
			t.Helper()
			d := h.request(method, root+path, password)
			got := fmt.Sprint(d.status, d.header["Content-Security-Policy"], d.header["Cache-Control"], d.header["X-Content-Type-Options"])
			if want := fmt.Sprint(status, " [default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'] [no-store] [nosniff]"); got != want {
				t.Errorf("%s %.50s gave %s, want %s", method, path, got, want)
			}
			return d
		}
		for path, status := range map[string]int{
			"": 200, "runs": 200, "style.css": 200, "runs?repo=%00%ff": 200, "runs?after=1-aaaaaaaaaaaaaaaa": 200,
			"runs?after=%00": 400, "runs?after=99999999999999999999-aaaaaaaaaaaaaaaa": 400, "runs?repo=" + strings.Repeat("a", history.RepoBytes+1): 400,
			"runs/aaaaaaaaaaaaaaaa": 404, "runs/%00": 404, "templates/layout.html": 404, "runs?token=" + token: 200,
		} {
			expect(http.MethodGet, path, token, status)
			expect(http.MethodGet, path, "", http.StatusUnauthorized)
			expect(http.MethodPost, path, token, http.StatusMethodNotAllowed)
		}
		must(t, db.Close())
		for _, path := range []string{"", "runs", "runs/aaaaaaaaaaaaaaaa"} {
			expect(http.MethodGet, path, token, http.StatusServiceUnavailable).says("could not be read").omits("sql", "No runs")
		}
	})
}
