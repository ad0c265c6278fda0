package run

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

func TestAboutMasksATitleThatNoReviewRead(t *testing.T) {
	w := newWorld(t)
	leaked := "ghp_" + "Zq8Lw2Xv84f9Qz7Jd83mXq71LpB5nR0tYc6K"
	pr, opened := w.Open(w.visitor, githubtest.Proposal{Title: "Use " + leaked, Fork: true, Files: gittest.Files{"a.txt": "a\n"}})
	result := w.job(opened).finish()
	about := result.About
	if got, want := fmt.Sprintf("%s %d %s %s", result.Decision.Outcome, about.Number, about.Author, about.Commands), fmt.Sprintf("deny %d visitor [review]", pr.Number); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !strings.HasPrefix(about.Title, "Use ") || strings.Contains(about.Title, leaked[4:]) {
		t.Errorf("the title is %q", about.Title)
	}
}

func TestAboutHasTheSpendOfARunThatWasStopped(t *testing.T) {
	w := newWorld(t)
	_, opened := w.open(w.member)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	w.modelDoes(func(modeltest.Request) *modeltest.Reply { stop(); return nil })
	if result, err := w.job(opened).try(ctx); err == nil || result.About.Usage.Calls == 0 || result.About.Title == "" {
		t.Errorf("got %+v, and %v", result.About, err)
	}
}
