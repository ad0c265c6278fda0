package gitlabtest

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"assay/internal/git/gittest"
)

// Visibility says who can see a project.
type Visibility string

// The visibilities. Internal is everyone who is signed in.
const (
	Public   Visibility = "public"
	Internal Visibility = "internal"
	Private  Visibility = "private"
)

// Project is a repository and its members.
type Project struct {
	Path string
	ID   int64
	// Git is on the default branch between calls. A fork has none: its commits are in its parent's.
	Git *gittest.Repo

	s                 *Server
	git               http.Handler
	visibility        Visibility
	direct, inherited map[*User]Level
	protected         []string
	pushes            []object
}

// Neighbour adds a project with no members.
func (s *Server) Neighbour(path string, visibility Visibility, files gittest.Files) *Project {
	s.t.Helper()
	defer s.lock()()
	p := s.addProject(path, visibility)
	p.Git = gittest.New(s.t)
	p.Git.Commit("Start", files)
	p.Git.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	p.git = p.Git.Handler()
	return p
}

func (s *Server) addProject(path string, visibility Visibility) *Project {
	p := &Project{
		Path: path, ID: s.nextID(), s: s, visibility: visibility,
		direct: map[*User]Level{}, inherited: map[*User]Level{}, protected: []string{DefaultBranch},
	}
	s.projects = append(s.projects, p)
	return p
}

func (s *Server) forkOf(owner *User) *Project {
	name := owner.Login + "/" + path.Base(Repo)
	fork := find(s.projects, func(p *Project) bool { return p.Path == name })
	if fork == nil {
		fork = s.addProject(name, s.Project.visibility)
		fork.direct[owner] = Owner
	}
	return fork
}

// SetVisibility changes who can see the project.
func (p *Project) SetVisibility(visibility Visibility) {
	defer p.s.lock()()
	p.visibility = visibility
}

// Inherit gives an account a level in the group above the project.
func (p *Project) Inherit(user *User, level Level) {
	defer p.s.lock()()
	p.inherited[user] = level
}

// Protect keeps a branch, and its pipelines, for maintainers. The default branch starts so.
func (p *Project) Protect(branch string) {
	defer p.s.lock()()
	p.protected = append(p.protected, branch)
}

func (p *Project) level(u *User) Level { return max(p.direct[u], p.inherited[u]) }

func (p *Project) mayPush(u *User, branch string) bool {
	return p.level(u) >= Maintainer || p.level(u) >= Developer && !slices.Contains(p.protected, branch)
}

func (p *Project) visibleTo(u *User) bool {
	return p != nil && (p.visibility == Public || p.visibility == Internal && u != nil || p.level(u) > None)
}

// showsCodeTo is false for a private project's guests.
func (p *Project) showsCodeTo(u *User) bool {
	return p.visibleTo(u) && (p.visibility != Private || p.level(u) >= Reporter)
}

func (p *Project) url() string { return p.s.URL + "/" + p.Path }

func (s *Server) getProject(c *call) answer {
	p := c.project
	shown := object{
		"id": p.ID, "name": path.Base(p.Path), "path": path.Base(p.Path), "path_with_namespace": p.Path,
		"default_branch": DefaultBranch, "web_url": p.url(), "http_url_to_repo": p.url() + ".git",
		"namespace": object{"full_path": path.Dir(p.Path)},
	}
	// An anonymous caller gets the short form.
	if c.user != nil {
		shown["visibility"], shown["public_jobs"] = p.visibility, true
		for _, part := range []string{"repository", "merge_requests", "issues", "builds"} {
			shown[part+"_access_level"] = "enabled"
		}
	}
	return answer{body: shown}
}

// serveGit answers fetches. GitLab takes a token only as Basic's password.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, name string) {
	login, token, _ := r.BasicAuth()
	s.runHook(Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Route: "git", Token: token})

	s.mu.Lock()
	who, known := s.tokens[token]
	known = known && login != "" && who.job == (login == "gitlab-ci-token")
	p := find(s.projects, func(p *Project) bool { return p.git != nil && strings.EqualFold(p.Path, name) })
	allowed := (known || r.Header.Get("Authorization") == "") && p.showsCodeTo(who.user)
	s.mu.Unlock()
	switch {
	case allowed:
		p.git.ServeHTTP(w, r)
	case known:
		http.Error(w, "The project you were looking for could not be found or you don't have permission to view it.", http.StatusNotFound)
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitLab"`)
		http.Error(w, "HTTP Basic: Access denied.", http.StatusUnauthorized)
	}
}
