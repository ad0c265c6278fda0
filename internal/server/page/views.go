package page

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"assay/internal/server/history"
	"assay/internal/server/ledger"
	"assay/internal/server/queue"
)

const (
	latestRuns   = 8
	runsPerPage  = 50
	mostFailures = 20
)

// view has one of Overview, Runs, Run and Problem.
type view struct {
	Title    string
	Overview *overview
	Runs     *runList
	Run      *history.Run
	Problem  string
}

type overview struct {
	Now      time.Time
	Paused   bool
	Queue    queue.Status
	Failures []queue.Failure
	Totals   history.Totals
	Days     []ledger.Day
	Charts   []chart
	Ceilings []gauge
	Latest   []history.Run
}

func (s *site) overview(r *http.Request) (view, error) {
	ctx, o := r.Context(), &overview{Now: time.Now()}
	var standings []ledger.Standing
	var errs [7]error
	o.Paused, errs[0] = s.Ledger.Paused(ctx)
	o.Days, errs[1] = s.Ledger.Daily(ctx, history.CountedDays)
	standings, errs[2] = s.Ledger.Standing(ctx, o.Now)
	o.Queue, errs[3] = s.Queue.Status(ctx)
	o.Failures, errs[4] = s.Queue.Failures(ctx, mostFailures)
	o.Totals, errs[5] = history.Count(ctx, s.DB, "")
	o.Latest, _, errs[6] = history.List(ctx, s.DB, history.Query{Most: latestRuns})
	o.Charts, o.Ceilings = chartsOf(o.Days), gaugesOf(standings)
	return view{Title: "Overview", Overview: o}, errors.Join(errs[:]...)
}

type runList struct {
	Repo   string
	Totals history.Totals
	Runs   []history.Run
	// After and Next are empty at the list's two ends.
	After, Next string
}

func (s *site) runs(r *http.Request) (view, error) {
	query := r.URL.Query()
	list := &runList{Repo: strings.Trim(query.Get("repo"), " \t/"), After: query.Get("after")}
	if len(list.Repo) > history.RepoBytes {
		return view{}, problem{http.StatusBadRequest, fmt.Sprintf("A repository's name is like owner/name, in at most %d bytes.", history.RepoBytes)}
	}
	after, err := history.ParsePosition(list.After)
	if err != nil {
		return view{}, problem{http.StatusBadRequest, "This address names no place in the list of runs."}
	}
	runs, next, err := history.List(r.Context(), s.DB, history.Query{Repo: list.Repo, After: after, Most: runsPerPage})
	if err != nil {
		return view{}, err
	}
	list.Runs, list.Next = runs, next.String()
	list.Totals, err = history.Count(r.Context(), s.DB, list.Repo)
	return view{Title: "Runs", Runs: list}, err
}

func (s *site) run(r *http.Request) (view, error) {
	run, err := history.Get(r.Context(), s.DB, r.PathValue("id"))
	if errors.Is(err, history.ErrNoRun) {
		return view{}, problem{http.StatusNotFound, "There is no such run. It may be older than this server keeps."}
	}
	return view{Title: "Run of " + subject(run.Repo, run.Number), Run: &run}, err
}
