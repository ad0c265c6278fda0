package gitea_test

import (
	"net/http"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/gitea"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/git/gittest"
)

func TestTheTimelineTellsWhenAndByWhom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	pr, client, ctx := s.propose(), s.as(s.bot), t.Context()
	pusher := func(number int) string { return must(client.Pusher(ctx, s.read(number)))(t).Login }
	force := func(by *giteatest.User, commit string) {
		s.git("push", "--force", s.repo.Remote(by), commit+":refs/heads/topic")
	}
	// From 1.26, Gitea gives the first page when none is named.
	options := s.options(s.bot.Token)
	options.URL = s.server.Proxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !strings.Contains(r.URL.RawQuery, "page=") {
			r.URL.RawQuery += "&page=1"
		}
		server.ServeHTTP(w, r)
	})
	paged := must(gitea.New(options))(t)
	first := s.read(pr.Number).Head
	second := s.clone.Commit("More", gittest.Files{"b.txt": "b\n"})

	t.Run("comments on the diff hide nothing after them", func(t *testing.T) {
		var comments []giteatest.Fields
		for range 2 * giteatest.PageSize {
			comments = append(comments, giteatest.Fields{"path": "a.txt", "new_position": 2, "body": "Filler"})
		}
		s.stranger.Do("POST", pr.API()+"/reviews", giteatest.Fields{"event": "COMMENT", "comments": comments}, nil)
		s.owner.Label(pr, "approved")
		equal(t, "a reply by the page", paged.Writer().Reply(ctx, pr.Number, forge.CommentID(s.owner.CommentOnLine(pr, "a.txt", 3, "Why?")), text("So")), nil)
		equal(t, "labellings", len(must(client.Labellings(ctx, pr.Number))(t)), 1)
		equal(t, "labellings by the page", len(must(paged.Labellings(ctx, pr.Number))(t)), 1)
	})

	t.Run("a head that left and came back while it was closed is new", func(t *testing.T) {
		opened := must(client.HeadSince(ctx, s.read(pr.Number)))(t)
		s.owner.Edit(pr, giteatest.Fields{"state": "closed"})
		force(s.owner, second)
		fails(t, errOf(client.HeadSince(ctx, s.read(pr.Number))), nil, "not to this commit")
		force(s.owner, first)
		giteatest.NextSecond()
		s.owner.Edit(pr, giteatest.Fields{"state": "open"})
		equal(t, "it is later", must(client.HeadSince(ctx, s.read(pr.Number)))(t).After(opened), true)
		fails(t, errOf(paged.HeadSince(ctx, s.read(pr.Number))), nil, "closed since")
	})

	t.Run("changing the target is no push", func(t *testing.T) {
		s.bot.Edit(pr, giteatest.Fields{"base": "release"})
		fails(t, errOf(client.Pusher(ctx, s.read(pr.Number))), nil, "the target was changed")
		force(s.bot, second)
		pr.AwaitPush(second)
		equal(t, "the next pusher", pusher(pr.Number), s.bot.Login)
	})

	t.Run("a forced push back to an earlier head", func(t *testing.T) {
		force(s.owner, first)
		pr.AwaitPush(first)
		equal(t, "the pusher", pusher(pr.Number), s.owner.Login)
		fails(t, errOf(client.HeadSince(ctx, forge.PullRequest{Number: pr.Number, Head: second})), nil, "not to this commit")
	})

	t.Run("a stranger's AGit push is not from within", func(t *testing.T) {
		s.git("push", s.repo.Remote(s.stranger), "HEAD:refs/for/main/topic")
		agit := s.read(pr.Number + 1)
		equal(t, "its source", agit.Source, forge.Branch{})
		equal(t, "SameRepo", agit.SameRepo, false)
		equal(t, "its pusher", pusher(agit.Number), s.stranger.Login)
		equal(t, "open from the branch", len(must(client.OpenPullRequests(ctx, forge.Branch{Repo: s.repo.Name, Name: s.stranger.Login + "/topic"}))(t)), 0)

		s.server.Admin(t).Do("DELETE", "/admin/users/"+s.stranger.Login, nil, nil)
		equal(t, "a deleted author", s.read(agit.Number).Author, forge.User{Login: "Ghost"})
	})
}
