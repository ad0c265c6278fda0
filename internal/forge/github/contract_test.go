package github

import (
	"net/url"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/forgetest"
	"assay/internal/forge/github/githubtest"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, func(t *testing.T, files gittest.Files) forgetest.World {
		s := githubtest.New(t, files)
		app := s.App("assay", githubtest.Grants{"contents": "write", "pull_requests": "write", "checks": "write", "issues": "read", "members": "read"})
		return contractWorld{t: t, server: s, app: app, users: map[forgetest.Role]*githubtest.User{
			forgetest.Maintainer: s.User("maintainer", githubtest.Admin, "MEMBER"), forgetest.Reader: s.User("reader", githubtest.Read, "MEMBER"),
			forgetest.Stranger: s.User("stranger", githubtest.None, "NONE"), forgetest.Bot: app.User,
		}}
	})
}

type contractWorld struct {
	t      *testing.T
	server *githubtest.Server
	app    *githubtest.App
	users  map[forgetest.Role]*githubtest.User
}

func (w contractWorld) Login(role forgetest.Role) string { return w.users[role].Login }

func (w contractWorld) Options(role forgetest.Role) rest.Options {
	return rest.Options{URL: must(url.Parse(w.server.URL)), Repo: githubtest.Repo, Token: w.users[role].Token}
}

func (w contractWorld) Connect(given rest.Options) (forge.Forge, error) {
	options := Options{API: given.URL.JoinPath("api/v3"), Server: given.URL, Repo: given.Repo, Token: given.Token, Secret: given.Secret, Wait: given.Wait}
	if given.Token == w.app.Token {
		options.AppToken = given.Token
	}
	return New(w.t.Context(), options)
}

func (w contractWorld) Open(by forgetest.Role, change forgetest.Change) forgetest.PullRequest {
	pr, _ := w.server.Open(w.users[by], githubtest.Proposal{
		Title: change.Title, Description: change.Description, Branch: change.Branch, Fork: change.Fork,
		Files: change.Files, Edit: func(r *gittest.Repo) { r.Remove(change.Removed...) },
	})
	return contractPull{w.users, pr}
}

func (w contractWorld) OpenIssue(by forgetest.Role, title, body string) int {
	return w.server.OpenIssue(w.users[by], title, body).Number
}

func (w contractWorld) Neighbour() string {
	const name = "octo/vault"
	vault := w.server.Neighbour(name, githubtest.Private, gittest.Files{"v": ""})
	vault.Grant(githubtest.Read, w.users[forgetest.Maintainer])
	vault.Install(w.app)
	return name
}

type contractPull struct {
	users map[forgetest.Role]*githubtest.User
	pr    *githubtest.PullRequest
}

func (p contractPull) Number() int                                 { return p.pr.Number }
func (p contractPull) Push(by forgetest.Role, files gittest.Files) { p.pr.Push(p.users[by], files) }
func (p contractPull) Label(by forgetest.Role, label string)       { p.pr.Label(p.users[by], label) }
func (p contractPull) Retarget(branch string)                      { p.pr.Retarget(p.users[forgetest.Maintainer], branch) }
func (p contractPull) Close()                                      { p.pr.Close(p.users[forgetest.Maintainer]) }
func (p contractPull) Reopen()                                     { p.pr.Act(p.users[forgetest.Maintainer], "reopened") }

func lastID(comments []githubtest.Comment) forge.CommentID {
	return forge.CommentID(comments[len(comments)-1].ID)
}

func (p contractPull) Comment(by forgetest.Role, body string) forge.CommentID {
	p.pr.Comment(p.users[by], body)
	return lastID(p.pr.Comments())
}

func (p contractPull) CommentOnLine(by forgetest.Role, path string, line int, body string) forge.CommentID {
	p.pr.CommentOnLine(p.users[by], path, line, body)
	return lastID(p.pr.InlineComments())
}

func (p contractPull) Reply(by forgetest.Role, first forge.CommentID, body string) {
	p.pr.Reply(p.users[by], githubtest.Comment{ID: int64(first)}, body)
}

func (p contractPull) Shown() forgetest.Shown {
	shown := forgetest.Shown{Head: p.pr.Head(), Title: p.pr.Title(), Description: p.pr.Description(), Open: p.pr.IsOpen(), Labels: p.pr.Labels()}
	for _, c := range append(p.pr.Comments(), p.pr.InlineComments()...) {
		shown.Comments = append(shown.Comments, forgetest.Comment{
			Author: c.Author, Body: c.Body, Path: c.Path, Line: c.Line, Removed: c.Side == "LEFT", Resolved: c.Resolved, Reacted: len(c.Reactions) > 0,
		})
	}
	for _, review := range p.pr.Reviews() {
		shown.Comments = append(shown.Comments, forgetest.Comment{Author: review.Author, Body: review.Body})
		shown.Approved = shown.Approved || review.Event == "APPROVE"
		shown.Pending = shown.Pending || review.Event == ""
		shown.ChangesRequested = shown.ChangesRequested || review.Event == "REQUEST_CHANGES"
	}
	return shown
}
