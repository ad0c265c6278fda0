package run

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/model/modeltest"
)

func TestRunsWorkInTurnAndWaitTogether(t *testing.T) {
	const runs = 3
	w := newWorld(t)
	w.shared.turns = make(chan struct{}, 1)
	var waiting, all sync.WaitGroup
	var inLimbo atomic.Bool
	waiting.Add(runs)
	w.Before(func(r githubtest.Request) {
		if r.Route == "git" && len(w.shared.turns) == 0 {
			inLimbo.Store(true)
		}
	})
	var held atomic.Int64
	w.modelDoes(func(modeltest.Request) *modeltest.Reply {
		if w.answers.Add(1) == runs {
			held.Store(int64(len(w.shared.turns)))
		}
		waiting.Done()
		waiting.Wait()
		return nil
	})
	for range runs {
		_, opened := w.open(w.member)
		all.Go(func() {
			if _, err := w.job(opened).try(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); inLimbo.Load() || held.Load() != 0 || len(w.shared.turns) != 0 {
		t.Errorf("fetched without a turn: %t; turns held while waiting: %d, and at the end: %d", inLimbo.Load(), held.Load(), len(w.shared.turns))
	}
}

func TestRunsShareATokenUntilTheKeyChangesOrItIsRefused(t *testing.T) {
	w := newWorld(t)
	pr, _ := w.open(w.member)
	help := pr.Comment(w.visitor, "/help")
	mints := func(want int) {
		t.Helper()
		runner, _ := w.job(help).runner()
		f, err := w.connect(t.Context(), runner)
		if err == nil {
			_, err = f.PullRequest(t.Context(), pr.Number)
		}
		minted, requests := 0, w.Requests()
		for _, r := range requests {
			minted += strings.Count(r.Route, "access_tokens")
		}
		if token := requests[len(requests)-1].Token; err != nil || minted != want || runner.Masker.Mask(token) == token {
			t.Fatalf("%d tokens were minted, want %d, and the run's is masked as %s: %v", minted, want, runner.Masker.Mask(token), err)
		}
	}
	mints(1)
	mints(1)

	w.Fail(githubtest.Fault{Nth: 1, Status: 401})
	_ = w.job(help).fails(t.Context())
	w.Heal()
	mints(2)

	// The fake has one key, but the same key spelt anew stands for another.
	w.env[3] = strings.ReplaceAll(w.env[3], "\n", "\r\n")
	mints(3)
}
