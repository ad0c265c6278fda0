package gitea_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/gitea"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/safetext"
)

func TestNoReviewIsLeftHalfMade(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	pr, ctx := s.propose(), t.Context()
	head, write := s.read(pr.Number).Head, s.as(s.bot).Writer()
	review := func(paths ...string) forge.Review {
		made := forge.Review{Commit: head, Body: text("Findings")}
		for _, path := range paths {
			made.Comments = append(made.Comments, forge.InlineComment{Path: path, Line: 2, EndLine: 2, Body: text("Found")})
		}
		return made
	}
	pend := func(body string) {
		s.bot.Do("POST", pr.API()+"/reviews", giteatest.Fields{"event": "PENDING", "body": "x", "comments": []giteatest.Fields{{"path": "a.txt", "new_position": 3, "body": body}}}, nil)
	}
	shown := func() (all []string) {
		for _, review := range pr.Reviews() {
			all = append(all, fmt.Sprint(review.State, " ", review.CodeCommentsCount))
		}
		return all
	}

	// Gitea stores the first comment, and fails on the second.
	fails(t, write.CreateReview(ctx, pr.Number, review("a.txt", "no\x00file")), forge.ErrRejected, "part of the way")
	equal(t, "after a failure", shown(), nil)

	stopped, stop := context.WithCancel(ctx)
	options := s.options(s.bot.Token)
	options.URL = s.server.Proxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost {
			server.ServeHTTP(httptest.NewRecorder(), r)
			stop()
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	fails(t, must(gitea.New(options))(t).Writer().CreateReview(stopped, pr.Number, review("a.txt", "no\x00file")), nil, "post the review")
	equal(t, "after a run was stopped", shown(), nil)

	left := safetext.Marker("assay:finding", []byte("killed")).String()
	pend(left)
	equal(t, "a pending comment is not yet posted", len(must(s.as(s.bot).OwnInlineComments(ctx, pr.Number, left))(t)), 0)
	equal(t, "the next review", write.CreateReview(ctx, pr.Number, review("a.txt")), nil)
	equal(t, "after a killed run's", shown(), []string{"COMMENT 1"})

	s.stranger.Reply(pr, pr.InlineComments()[0].ID, "Found by me too")
	equal(t, "own comments, with a reply in the review", len(must(s.as(s.bot).OwnInlineComments(ctx, pr.Number, "Found"))(t)), 1)

	pend("A person's draft")
	fails(t, write.CreateReview(ctx, pr.Number, review("a.txt")), forge.ErrRejected, "pending review")
	equal(t, "a person's draft", strings.Join(shown(), ", "), "COMMENT 2, PENDING 1")
}
