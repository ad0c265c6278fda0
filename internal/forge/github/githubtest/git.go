package githubtest

import (
	"net/http"
	"net/http/cgi"
	"regexp"
	"strconv"
	"strings"

	"assay/internal/git/gittest"
)

// routeGit serves a neighbour under a name, or with nil the repository itself.
func (s *Server) routeGit(mux *http.ServeMux, name string, n *Neighbour) {
	root := "/" + name + ".git"
	serve := func(w http.ResponseWriter, r *http.Request) { s.serveGit(w, r, root, n) }
	mux.HandleFunc("GET "+root+"/info/refs", serve)
	mux.HandleFunc("POST "+root+"/git-upload-pack", serve)
}

// serveGit answers fetches. As on GitHub, a wrong credential is refused even where none is needed.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, root string, n *Neighbour) {
	_, token, _ := r.BasicAuth()
	s.runHook(Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Route: gitRoute, Token: token})

	s.mu.Lock()
	who, known := s.tokens[token]
	repo, visible := s.Git, s.mayRead(who, "contents")
	if n != nil {
		repo, visible = n.Git, n.mayRead(who, "contents")
	}
	allowed := (known || r.Header.Get("Authorization") == "") && visible
	s.mu.Unlock()
	switch {
	case !allowed && known:
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case !allowed:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
	default:
		backend := cgi.Handler{
			Path: repo.Command().Path, Dir: repo.Dir, Root: root,
			Args: []string{"-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"},
			Env:  append(gittest.Env(), "GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT="+repo.Path(".git")),
		}
		backend.ServeHTTP(w, r)
	}
}

// Commit adds files to the default branch, and returns the commit's id.
func (s *Server) Commit(files gittest.Files) string {
	s.t.Helper()
	defer s.lock()()
	return s.Git.Commit("Move the default branch", files)
}

// build runs edit on a checkout of start, and commits what that leaves. An edit that
// only moves HEAD is left as it is.
func (s *Server) build(start, message string, edit func(*gittest.Repo)) (commit string) {
	s.Git.Git("switch", "--quiet", "--detach", start)
	before := s.Git.Git("rev-parse", "HEAD")
	edit(s.Git)
	if commit = s.Git.Git("rev-parse", "HEAD"); commit == before || s.Git.Git("status", "--porcelain", "--ignored") != "" {
		commit = s.Git.Commit(message, nil)
	}
	s.Git.Git("switch", "--quiet", DefaultBranch)
	return commit
}

var commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)

func (s *Server) hasCommit(id string) bool {
	return commitPattern.MatchString(id) && s.Git.Command("cat-file", "-e", id+"^{commit}").Run() == nil
}

func (s *Server) isAncestor(commit, of string) bool {
	return s.Git.Command("merge-base", "--is-ancestor", commit, of).Run() == nil
}

// A hunk maps "LEFT" and "RIGHT" to the lines that it shows.
type hunk map[string]span

type span struct{ start, count int }

func (s span) has(line int) bool { return s.start <= line && line < s.start+s.count }

var hunkPattern = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// hunks asks git for one file's diff, apart from the product's own diff code.
func (s *Server) hunks(target, commit, path string) (hunks []hunk) {
	diff := []string{"--literal-pathspecs", "diff", "--find-renames", "refs/heads/" + target + "..." + commit}
	fields := strings.Split(s.Git.Git(append(diff, "--name-status", "-z")...), "\x00")
	for len(fields) > 1 {
		names := fields[1:2]
		if strings.HasPrefix(fields[0], "R") {
			names = fields[1:3]
		}
		fields = fields[1+len(names):]
		if names[len(names)-1] != path {
			continue
		}
		patch := s.Git.Git(append(append(diff, "--unified=3", "--"), names...)...)
		for _, match := range hunkPattern.FindAllStringSubmatch(patch, -1) {
			hunks = append(hunks, hunk{"LEFT": spanOf(match[1], match[2]), "RIGHT": spanOf(match[3], match[4])})
		}
	}
	return hunks
}

func spanOf(start, count string) span {
	s := span{count: 1}
	s.start, _ = strconv.Atoi(start)
	if count != "" {
		s.count, _ = strconv.Atoi(count)
	}
	return s
}
