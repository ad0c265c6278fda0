package gitea_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/gitea"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

func TestMain(m *testing.M) {
	status := m.Run()
	giteatest.Stop()
	os.Exit(status)
}

// site is a repository on the real server, with a clone of it.
type site struct {
	t                    *testing.T
	server               *giteatest.Server
	owner, bot, stranger *giteatest.User
	repo                 *giteatest.Repo
	clone                *gittest.Repo
}

// newSite gives an empty repository, of which the bot is an administrator.
func newSite(t *testing.T) *site {
	server := giteatest.Start(t)
	s := &site{t: t, server: server, owner: server.User(t, "owner"), bot: server.User(t, "bot"), stranger: server.User(t, "stranger")}
	s.owner.Do("POST", "/user/repos", giteatest.Fields{"name": "demo", "default_branch": "main"}, nil)
	s.repo, s.clone = &giteatest.Repo{Name: s.owner.Login + "/demo", Owner: s.owner}, gittest.New(t)
	s.repo.Grant(s.bot, "admin")
	return s
}

func (s *site) git(args ...string) {
	s.t.Helper()
	git := s.clone.Command(args...)
	git.Env = append(git.Env, "GIT_ALLOW_PROTOCOL=http")
	if output, err := git.CombinedOutput(); err != nil {
		s.t.Fatalf("git %s: %v: %s", args[0], err, output)
	}
}

// seed pushes the first branches, and waits until Gitea no longer takes the repository for empty.
func (s *site) seed(refs ...string) {
	s.t.Helper()
	s.git(append([]string{"push", s.repo.Remote(s.owner)}, refs...)...)
	giteatest.Await(s.t, "the first push", func() bool {
		var repo struct{ Empty bool }
		s.owner.Do("GET", s.repo.API(), nil, &repo)
		return !repo.Empty
	})
}

// propose opens the owner's pull request from the branch topic, which changes a.txt.
func (s *site) propose() *giteatest.PullRequest {
	s.t.Helper()
	s.clone.Commit("Begin", gittest.Files{"a.txt": "1\n"})
	s.clone.Branch("topic")
	s.clone.Commit("Change", gittest.Files{"a.txt": "1\n2\n3\n"})
	s.seed("main", "topic", "main:refs/heads/release")
	return s.owner.Open(s.repo, s.repo, "topic", "A change", "Why")
}

func (s *site) options(token string) rest.Options {
	return rest.Options{URL: s.server.URL, Repo: s.repo.Name, Token: token, Wait: func(context.Context, time.Duration) error { return nil }}
}

func (s *site) as(user *giteatest.User) *gitea.Client {
	return must(gitea.New(s.options(user.Token)))(s.t)
}

func (s *site) read(number int) forge.PullRequest {
	s.t.Helper()
	return must(s.as(s.bot).PullRequest(s.t.Context(), number))(s.t)
}

func text(words string) safetext.Markdown { return safetext.Paragraph(safetext.Text(words)) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// fails takes nil for an error of any kind.
func fails(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one of the kind %v that says %q", err, kind, words)
	}
}
