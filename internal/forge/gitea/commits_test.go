package gitea_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/gitea"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

func TestACommitIsWhatGitWouldMakeAndLandsOnlyOnItsParent(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	files := gittest.Files{"run.sh": "old", "a/b/c.txt": "old", "a.txt": "", "a-b": "", "a0": "", "odd/\xff": ""}
	for i := range 2 * giteatest.PageSize {
		files[fmt.Sprint("a/", i)] = "kept"
	}
	s.clone.Write(files)
	s.clone.Symlink("link", "a.txt")
	first := s.clone.Commit("Begin", nil)
	s.seed("main")

	big := strings.Repeat("long ", 5000)
	s.clone.Write(gittest.Files{"run.sh": "new", "a/b/c.txt": big, "a/new/d.txt": "new"})
	equal(t, "chmod", os.Chmod(s.clone.Path("run.sh"), 0o700), nil)
	s.clone.Commit("Mend it", nil)
	commit := forge.Commit{Branch: "main", Parent: first, Message: safetext.NewTitle("Mend it"), Files: []forge.File{
		{Path: "run.sh", Content: "new", Executable: true}, {Path: "a/b/c.txt", Content: big}, {Path: "a/new/d.txt", Content: "new", New: true},
	}}
	through := func(push func(http.ResponseWriter, *http.Request, http.Handler)) forge.Writer {
		options := s.options(s.bot.Token)
		options.URL = s.server.Proxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodPost {
				push(w, r, server)
			} else {
				server.ServeHTTP(w, r)
			}
		})
		return must(gitea.New(options))(t).Writer()
	}

	id := must(through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	}).Commit(ctx, commit))(t)
	s.git("fetch", s.repo.Remote(s.owner), "main")
	equal(t, "after a lost answer", s.clone.Git("log", "-1", "--format=%H %T %an", "FETCH_HEAD"), id+" "+s.clone.Git("rev-parse", "HEAD^{tree}")+" "+s.bot.Login)

	write := s.as(s.bot).Writer()
	commit.Parent = id
	for path, words := range map[string]string{
		"odd/x": "not UTF-8", "link": "not a regular file", "a": "not a regular file", "link/x": "not a folder",
		"../x": "cannot be part", "a/.GIT/config": "cannot be part", "a//x": "cannot be part",
	} {
		commit.Files = []forge.File{{Path: path, Content: "x"}}
		fails(t, errOf(write.Commit(ctx, commit)), nil, words)
	}

	// Going back is the move that even a fast-forward would not notice.
	commit.Files = []forge.File{{Path: "a.txt", Content: "late"}}
	fails(t, errOf(through(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		s.git("push", "--force", s.repo.Remote(s.owner), first+":refs/heads/main")
		server.ServeHTTP(w, r)
	}).Commit(ctx, commit)), forge.ErrMoved, "")

	commit.Parent = first
	s.owner.Do("POST", s.repo.API()+"/branch_protections", giteatest.Fields{"rule_name": "main"}, nil)
	fails(t, errOf(write.Commit(ctx, commit)), forge.ErrForbidden, "may be protected")
	equal(t, "the tip", s.repo.Tip("main"), first)
}
