package gitlab

import (
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/forgetest"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, func(t *testing.T, files gittest.Files) forgetest.World {
		s := gitlabtest.New(t, files)
		return contractWorld{s, map[forgetest.Role]*gitlabtest.User{
			forgetest.Maintainer: s.User("maintainer", gitlabtest.Maintainer), forgetest.Reader: s.User("reader", gitlabtest.Reporter),
			forgetest.Stranger: s.User("stranger", gitlabtest.None), forgetest.Bot: s.Bot,
		}}
	})
}

type contractWorld struct {
	server *gitlabtest.Server
	users  map[forgetest.Role]*gitlabtest.User
}

func (w contractWorld) Login(role forgetest.Role) string { return w.users[role].Login }

func (w contractWorld) Options(role forgetest.Role) rest.Options {
	return optionsFor(w.server, w.users[role].Token)
}

func (w contractWorld) Connect(options rest.Options) (forge.Forge, error) { return New(options) }

func (w contractWorld) Open(by forgetest.Role, change forgetest.Change) forgetest.PullRequest {
	mr, _ := w.server.Open(w.users[by], gitlabtest.Proposal{
		Title: change.Title, Description: change.Description, Branch: change.Branch, Fork: change.Fork,
		Files: change.Files, Edit: func(r *gittest.Repo) { r.Remove(change.Removed...) },
	})
	return contractMerge{w.users, mr}
}

func (w contractWorld) OpenIssue(by forgetest.Role, title, body string) int {
	return w.server.Issue(w.users[by], title, body).Number
}

func (w contractWorld) Neighbour() string {
	vault := w.server.Neighbour("octo/vault", gitlabtest.Private, gittest.Files{"v": ""})
	vault.Inherit(w.users[forgetest.Maintainer], gitlabtest.Reporter)
	vault.Inherit(w.users[forgetest.Bot], gitlabtest.Reporter)
	return vault.Path
}

type contractMerge struct {
	users map[forgetest.Role]*gitlabtest.User
	mr    *gitlabtest.MergeRequest
}

func (m contractMerge) Number() int                                 { return m.mr.Number }
func (m contractMerge) Push(by forgetest.Role, files gittest.Files) { m.mr.Push(m.users[by], files) }
func (m contractMerge) Label(by forgetest.Role, label string)       { m.mr.Label(m.users[by], label) }
func (m contractMerge) Retarget(branch string)                      { m.mr.Retarget(m.users[forgetest.Maintainer], branch) }
func (m contractMerge) Close()                                      { m.mr.Close(m.users[forgetest.Maintainer]) }
func (m contractMerge) Reopen()                                     { m.mr.Reopen(m.users[forgetest.Maintainer]) }

func (m contractMerge) Comment(by forgetest.Role, body string) forge.CommentID {
	m.mr.Comment(m.users[by], body)
	return forge.CommentID(last(m.mr.Notes()).ID)
}

func (m contractMerge) CommentOnLine(by forgetest.Role, path string, line int, body string) forge.CommentID {
	m.mr.CommentOn(m.users[by], gitlabtest.Position{OldPath: path, NewPath: path, NewLine: line}, body)
	return forge.CommentID(last(m.mr.DiffNotes()).ID)
}

func (m contractMerge) Reply(by forgetest.Role, first forge.CommentID, body string) {
	for _, note := range m.mr.DiffNotes() {
		if forge.CommentID(note.ID) == first {
			m.mr.Reply(m.users[by], note, body)
		}
	}
}

func (m contractMerge) Shown() forgetest.Shown {
	state := m.mr.State()
	shown := forgetest.Shown{
		Head: m.mr.Head(), Title: state.Title, Description: state.Description, Open: state.State == opened,
		Labels: state.Labels, Approved: len(state.Approvers) > 0,
	}
	seen := map[string]bool{}
	for _, note := range append(m.mr.Notes(), m.mr.DiffNotes()...) {
		comment := forgetest.Comment{Author: note.Author, Body: note.Body, Resolved: note.Resolved && !seen[note.Discussion], Reacted: len(note.Awards) > 0}
		if at := note.Position; at != nil {
			if comment.Path, comment.Line, comment.Removed = at.NewPath, at.NewLine, at.NewLine == 0; comment.Removed {
				comment.Line = at.OldLine
			}
		}
		if seen[note.Discussion] = true; !note.System {
			shown.Comments = append(shown.Comments, comment)
		}
	}
	return shown
}
