package github

import (
	"fmt"
	"testing"

	"assay/internal/forge"
)

func TestOwnThreadsAreListedWholeAndResolvedTogether(t *testing.T) {
	w := newWorld(t)
	for i := range 120 {
		w.pr.CommentOnLine(w.stranger, "a.txt", 5, "mark")
		w.pr.CommentOnLine(w.maintainer, "a.txt", 5, []string{"mark", "other"}[i%2])
	}
	client := w.as(w.maintainer.Token)
	threads, err := client.OwnThreads(t.Context(), 1, "mark")
	if err != nil || len(threads) != 60 {
		t.Fatalf("%d threads: %v", len(threads), err)
	}

	ids := []forge.ThreadID{threads[0].ID, threads[59].ID}
	fails(t, w.workflow().Writer().ResolveThreads(t.Context(), 1, ids), forge.ErrForbidden, "`contents: write`")
	succeeds(t, client.Writer().ResolveThreads(t.Context(), 1, ids))
	threads, err = client.OwnThreads(t.Context(), 1, "mark")
	succeeds(t, err)
	if got := fmt.Sprint(threads[0].Resolved, threads[1].Resolved, threads[59].Resolved); got != "true false true" {
		t.Errorf("resolved: %s", got)
	}
	if _, err := client.OwnThreads(t.Context(), 9, "mark"); err == nil {
		t.Error("a missing pull request has no threads")
	}
}
