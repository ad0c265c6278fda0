package run

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

func modelIsDown(modeltest.Request) *modeltest.Reply {
	return &modeltest.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"600"}}}
}

func gitIsDown(r githubtest.Request) {
	if r.Route == "git" {
		panic(http.ErrAbortHandler)
	}
}

func waitIn(err error) time.Duration {
	var limited interface{ RetryAfter() time.Duration }
	if !errors.As(err, &limited) {
		return -1
	}
	return limited.RetryAfter()
}

func TestAStrangersOneReviewOutlastsAModelsOutage(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "ASSAY_UNTRUSTED_ACTION=comment-only")
	pr, opened := w.open(w.visitor)
	j := w.job(opened)
	w.modelDoes(modelIsDown)
	if wait := waitIn(j.fails(t.Context())); wait != 10*time.Minute {
		t.Errorf("the wait is %v", wait)
	}
	w.shows("failure summary", pr, pr.Head())
	// A lost answer may have been billed, so this review is on record.
	w.modelDoes(func(modeltest.Request) *modeltest.Reply { return &modeltest.Reply{Drop: true} })
	_ = j.fails(t.Context())
	w.upset.Store(nil)
	if result := j.finish(); result.Report == nil || !result.Report.Complete() {
		t.Errorf("the second attempt decided %+v", result.Decision)
	}
	w.shows("failure failure failure summary", pr, pr.Head())
}

func TestOnlyTheCommandThatAnOutageCutShortRunsAgain(t *testing.T) {
	w := newWorld(t)
	describesAndImproves(w)
	pr, opened := w.open(w.member)
	w.modelDoes(func(r modeltest.Request) *modeltest.Reply {
		if strings.Contains(r.System, "diagram") {
			return &modeltest.Reply{Status: http.StatusServiceUnavailable}
		}
		return nil
	})
	j := w.job(opened)
	_ = j.fails(t.Context())
	w.shows("failure summary post finding", pr, pr.Head())
	w.upset.Store(nil)
	paid := len(w.model.Requests())
	j.finish()
	if w.shows("failure summary post finding described", pr, pr.Head()); len(w.model.Requests()) != paid+1 {
		t.Errorf("%d more calls", len(w.model.Requests())-paid)
	}
}

func TestAnOutageOfTheForgeOrGitDecidesNothing(t *testing.T) {
	w := newWorld(t)
	pr, _ := w.open(w.visitor)
	j := w.job(pr.Label(w.member, "assay:approved"))
	w.Limit(githubtest.RateLimit{Requests: 1, Route: "GET /repos/{owner}/{repo}/collaborators/{username}/permission", Wait: time.Minute})
	if wait := waitIn(j.fails(t.Context())); wait != time.Minute {
		t.Errorf("the wait is %v", wait)
	}
	w.shows("", pr, pr.Head())

	w.Before(gitIsDown)
	_ = j.fails(t.Context())
	w.shows("running", pr, pr.Head())
	w.Before(nil)
	j.finish()
	w.shows("failure summary finding", pr, pr.Head())
}

func TestWhatWouldOnlyFailAgainIsNotRetried(t *testing.T) {
	w := newWorld(t)
	pr, opened := w.open(w.member)
	w.modelDoes(func(modeltest.Request) *modeltest.Reply { return &modeltest.Reply{Status: http.StatusUnauthorized} })
	w.job(opened).finish()
	w.shows("failure summary", pr, pr.Head())

	w.Commit(gittest.Files{".assay.toml": "nonsense = 1\n"})
	if _, err := w.job(pr.Comment(w.member, "/review")).try(t.Context()); err == nil || Retryable(err) {
		t.Errorf("a wrong setting gave %v", err)
	}
}

func TestGivingUp(t *testing.T) {
	w := newWorld(t)
	// Each is given up twice, the second time as if the first had died before it could say so.
	giveUp := func(j *job) {
		saved := j.saved
		j.giveUp()
		j.saved = saved
		j.giveUp()
	}
	pr, opened := w.open(w.member)
	giveUp(w.job(pr.Comment(w.visitor, "/review")))
	w.shows("", pr, pr.Head())
	giveUp(w.job(opened))
	w.shows("failure", pr, pr.Head())
	giveUp(w.job(pr.Comment(w.member, "/ask why?")))
	w.shows("failure post", pr, pr.Head())

	pr, opened = w.open(w.member)
	j := w.job(opened)
	j.diesAt(afterTheStart)
	giveUp(j)
	w.shows("failure", pr, pr.Head())

	pr, opened = w.open(w.member)
	w.job(pr.Label(w.member, "assay:override")).finish()
	pr.Unlabel(w.member, "assay:override")
	giveUp(w.job(opened))
	w.shows("success", pr, pr.Head())
}
