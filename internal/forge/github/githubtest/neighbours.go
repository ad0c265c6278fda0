package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"assay/internal/git/gittest"
)

// Visibility says who can read a repository.
type Visibility string

// The visibilities. Every person here is in the enterprise, and so can read what is Internal.
const (
	Public   Visibility = "public"
	Internal Visibility = "internal"
	Private  Visibility = "private"
)

// Neighbour is another repository. Unless it is public, no workflow's token can see it.
type Neighbour struct {
	// Git is what is served.
	Git *gittest.Repo

	s          *Server
	name       string
	formerly   []string
	visibility Visibility
	roles      map[*User]Role
	apps       []*User
}

// Neighbour adds a repository, named like "octo/docs", whose first commit holds files. Its
// owner is an organisation, unless a person has that login.
func (s *Server) Neighbour(name string, visibility Visibility, files gittest.Files) *Neighbour {
	s.t.Helper()
	defer s.lock()()
	n := &Neighbour{Git: gittest.New(s.t), s: s, name: name, visibility: visibility, roles: map[*User]Role{}}
	n.Git.Commit("Start", files)
	s.neighbours = append(s.neighbours, n)
	s.routeGit(s.routes, name, n)
	return n
}

// Grant gives people a role in it.
func (n *Neighbour) Grant(role Role, users ...*User) {
	defer n.s.lock()()
	for _, user := range users {
		n.roles[user] = role
	}
}

// Install adds it to an App's installation.
func (n *Neighbour) Install(app *App) {
	defer n.s.lock()()
	n.apps = append(n.apps, app.User)
}

// Rename leaves a redirect at the old name.
func (n *Neighbour) Rename(name string) {
	defer n.s.lock()()
	n.name, n.formerly = name, append(n.formerly, n.name)
	n.s.routeGit(n.s.routes, name, n)
}

func (s *Server) neighbour(name string) *Neighbour {
	for _, n := range s.neighbours {
		if slices.ContainsFunc(append([]string{n.name}, n.formerly...), func(known string) bool { return strings.EqualFold(known, name) }) {
			return n
		}
	}
	return nil
}

func (n *Neighbour) hasApp(bot *User) bool { return n != nil && slices.Contains(n.apps, bot) }

func (n *Neighbour) admits(installation credential) bool {
	return n.hasApp(installation.user) && installation.reaches(n.name)
}

func (n *Neighbour) mayRead(who credential, scope string) bool {
	switch {
	case n.visibility == Public:
		return true
	case who.user == nil:
		return false
	case who.user.bot:
		return n.admits(who) && (scope == "" || who.grants.allow(scope, "read"))
	}
	return n.visibility == Internal || n.roles[who.user] >= Read
}

// serve redirects to the new name, where GitHub would give the repository's id.
func (n *Neighbour) serve(c *call, r route) answer {
	switch {
	case !n.mayRead(c.credential, r.scope):
		return notFound
	case !strings.EqualFold(c.repo(), n.name):
		c.header.Set("Location", n.s.URL+strings.Replace(c.URL.RequestURI(), "/repos/"+c.repo(), "/repos/"+n.name, 1))
		return refuse(http.StatusMovedPermanently, "Moved Permanently")
	}
	return r.handler(c)
}

// visibilityOf takes nil for the repository itself.
func (s *Server) visibilityOf(n *Neighbour) Visibility {
	switch {
	case n != nil:
		return n.visibility
	case s.private:
		return Private
	}
	return Public
}

func (c *call) roleOf(user *User) Role {
	if c.neighbour != nil {
		return c.neighbour.roles[user]
	}
	return user.role
}

func (s *Server) mayListPeople(c *call) bool {
	switch {
	case !c.user.bot:
		return c.roleOf(c.user) >= Write
	case c.neighbour != nil:
		return c.neighbour.admits(c.credential)
	}
	return c.reaches(Repo)
}

func (s *Server) isPersonal(c *call) bool {
	return s.users[strings.ToLower(c.PathValue("owner"))] != nil
}

func (s *Server) getRepository(c *call) answer {
	name, kind := Repo, "Organization"
	if c.neighbour != nil {
		name = c.neighbour.name
	}
	if s.isPersonal(c) {
		kind = "User"
	}
	repo, visibility := s.repoJSON(name), s.visibilityOf(c.neighbour)
	repo["visibility"], repo["private"], repo["fork"] = visibility, visibility != Public, false
	repo["owner"] = object{"login": c.PathValue("owner"), "type": kind}
	return answer{body: repo}
}

func (c credential) seesMembers() bool { return !c.user.bot || c.grants.allow("members", "read") }

// listCollaborators takes an organisation's members to have their roles through teams.
func (s *Server) listCollaborators(c *call) answer {
	if !s.mayListPeople(c) {
		return refuse(http.StatusForbidden, "Must have push access to view repository collaborators.")
	}
	var found []object
	for _, login := range slices.Sorted(maps.Keys(s.users)) {
		user := s.users[login]
		if c.roleOf(user) >= Read && (user.association != "MEMBER" || s.isPersonal(c) || c.seesMembers()) {
			found = append(found, user.json())
		}
	}
	return answer{body: s.page(c, found)}
}

func (s *Server) listTeams(c *call) answer {
	if !c.seesMembers() {
		return notAccessible
	}
	return answer{body: []object{}}
}
