package gitea_test

import (
	"fmt"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/forgetest"
	"assay/internal/forge/gitea"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, func(t *testing.T, files gittest.Files) forgetest.World {
		s := newSite(t)
		reader := s.server.User(t, "reader")
		s.repo.Grant(reader, "read")
		s.clone.Commit("Begin", files)
		s.seed("main")
		return &world{s, map[forgetest.Role]*giteatest.User{
			forgetest.Maintainer: s.owner, forgetest.Bot: s.bot, forgetest.Stranger: s.stranger, forgetest.Reader: reader,
		}}
	})
}

type world struct {
	*site
	users map[forgetest.Role]*giteatest.User
}

func (w *world) Login(role forgetest.Role) string { return w.users[role].Login }

func (w *world) Options(role forgetest.Role) rest.Options { return w.options(w.users[role].Token) }

func (w *world) Connect(options rest.Options) (forge.Forge, error) { return gitea.New(options) }

func (w *world) Open(by forgetest.Role, change forgetest.Change) forgetest.PullRequest {
	p := &pull{w: w, source: w.repo, branch: change.Branch}
	if change.Fork {
		p.source = w.users[by].Fork(w.repo)
	}
	w.clone.Git("switch", "--quiet", "--detach", "main")
	w.clone.Remove(change.Removed...)
	p.push(by, change.Files)
	p.PullRequest = w.users[by].Open(w.repo, p.source, change.Branch, change.Title, change.Description)
	return p
}

func (w *world) OpenIssue(by forgetest.Role, title, body string) int {
	var made struct{ Number int }
	w.users[by].Do("POST", w.repo.API()+"/issues", giteatest.Fields{"title": title, "body": body}, &made)
	return made.Number
}

func (w *world) Neighbour() string {
	w.owner.Do("POST", "/user/repos", giteatest.Fields{"name": "neighbour", "private": true, "auto_init": true, "default_branch": "main"}, nil)
	repo := &giteatest.Repo{Name: w.owner.Login + "/neighbour", Owner: w.owner}
	repo.Grant(w.bot, "admin")
	return repo.Name
}

type pull struct {
	*giteatest.PullRequest
	w            *world
	source       *giteatest.Repo
	branch, head string
}

func (p *pull) Number() int { return p.PullRequest.Number }

func (p *pull) push(by forgetest.Role, files gittest.Files) {
	p.head = p.w.clone.Commit("Change", files)
	p.w.git("push", p.source.Remote(p.w.users[by]), "HEAD:refs/heads/"+p.branch)
}

func (p *pull) Push(by forgetest.Role, files gittest.Files) {
	p.w.clone.Git("switch", "--quiet", "--detach", p.head)
	p.push(by, files)
	p.AwaitPush(p.head)
}

func (p *pull) Label(by forgetest.Role, label string) { p.w.users[by].Label(p.PullRequest, label) }

func (p *pull) Comment(by forgetest.Role, body string) forge.CommentID {
	return forge.CommentID(p.w.users[by].Comment(p.PullRequest, body))
}

func (p *pull) CommentOnLine(by forgetest.Role, path string, line int, body string) forge.CommentID {
	return forge.CommentID(p.w.users[by].CommentOnLine(p.PullRequest, path, line, body))
}

func (p *pull) Reply(by forgetest.Role, first forge.CommentID, body string) {
	p.w.users[by].Reply(p.PullRequest, int64(first), body)
}

func (p *pull) Retarget(branch string) {
	p.w.owner.Edit(p.PullRequest, giteatest.Fields{"base": branch})
}

func (p *pull) Close() { p.w.owner.Edit(p.PullRequest, giteatest.Fields{"state": "closed"}) }

func (p *pull) Reopen() { p.w.owner.Edit(p.PullRequest, giteatest.Fields{"state": "open"}) }

func (p *pull) Shown() forgetest.Shown {
	pr := p.Get()
	shown := forgetest.Shown{Head: pr.Head.Sha, Title: pr.Title, Description: pr.Body, Open: pr.State == sdk.StateOpen}
	for _, label := range pr.Labels {
		shown.Labels = append(shown.Labels, label.Name)
	}
	for _, c := range p.Comments() {
		shown.Comments = append(shown.Comments, forgetest.Comment{Author: c.Poster.UserName, Body: c.Body, Reacted: p.reacted(c.ID)})
	}
	for _, review := range p.Reviews() {
		shown.Approved = shown.Approved || review.State == sdk.ReviewStateApproved
		shown.Pending = shown.Pending || review.State == sdk.ReviewStatePending
		shown.ChangesRequested = shown.ChangesRequested || review.State == sdk.ReviewStateRequestChanges
		if review.Body != "" {
			shown.Comments = append(shown.Comments, forgetest.Comment{Author: review.Reviewer.UserName, Body: review.Body})
		}
	}
	for _, c := range p.InlineComments() {
		shown.Comments = append(shown.Comments, forgetest.Comment{
			Author: c.Reviewer.UserName, Body: c.Body, Path: c.Path, Line: int(c.LineNum + c.OldLineNum), Removed: c.OldLineNum > 0,
			Resolved: c.Resolver != nil, Reacted: p.reacted(c.ID),
		})
	}
	return shown
}

func (p *pull) reacted(comment int64) bool {
	var reactions []sdk.Reaction
	p.w.owner.Do("GET", fmt.Sprintf("%s/issues/comments/%d/reactions", p.Repo.API(), comment), nil, &reactions)
	return len(reactions) > 0
}
