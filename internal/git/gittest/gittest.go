// Package gittest makes real git repositories for tests. Nothing that it runs
// sees the machine's own git settings.
package gittest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps paths, written with slashes, to their content.
type Files map[string]string

// Repo is a repository in a temporary folder. Its methods fail the test on error.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes an empty repository on the branch main. The options are git init's.
func New(t testing.TB, options ...string) *Repo {
	t.Helper()
	r := At(t, t.TempDir())
	r.Git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, options...)...)
	return r
}

// At returns the repository that is already in dir, such as a linked work tree.
func At(t testing.TB, dir string) *Repo { return &Repo{Dir: dir, t: t} }

// Isolate hides the machine's git settings from the code under test, and returns
// the empty folder that is now its home. A parallel test cannot call it.
func Isolate(t testing.TB) (home string) {
	t.Helper()
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

// Env is the whole environment in which this package runs git. Authors and dates
// are fixed, so the same steps always give the same commit ids.
func Env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_AUTHOR_DATE=2024-01-01T00:00:00Z",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com", "GIT_COMMITTER_DATE=2024-01-01T00:00:00Z",
		// Background upkeep would race with the removal of the folder.
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=gc.auto", "GIT_CONFIG_VALUE_1=0",
	}
}

// Git runs git, and returns its output without the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Feed("", args...)
}

// Feed is like [Repo.Git], with standard input.
func (r *Repo) Feed(input string, args ...string) string {
	r.t.Helper()
	cmd := r.Command(args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n")
}

// Command prepares git without running it, for a step that is meant to fail.
func (r *Repo) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = r.Dir, Env()
	return cmd
}

// Path returns where a file of the work tree is on disk.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Write puts files in the work tree, with any folders that they need.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		r.must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
		r.must(os.WriteFile(r.Path(name), []byte(content), 0o644))
	}
}

// Symlink makes name a link to target, in place of whatever was there.
func (r *Repo) Symlink(name, target string) {
	r.t.Helper()
	r.Remove(name)
	r.must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
	r.must(os.Symlink(target, r.Path(name)))
}

// Remove deletes files or folders from the work tree.
func (r *Repo) Remove(names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.must(os.RemoveAll(r.Path(name)))
	}
}

// Commit writes files, which may be nil, commits the whole work tree, ignored
// files included, and returns the commit's id.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all", "--force")
	r.Feed(message, "commit", "--quiet", "--allow-empty", "--file=-")
	return r.Git("rev-parse", "HEAD")
}

// Branch starts a branch at the current commit, and switches to it.
func (r *Repo) Branch(name string) {
	r.t.Helper()
	r.Git("switch", "--quiet", "--create", name)
}

// Clone copies the repository as if over a network, so that git clone's options
// --depth and --filter take effect.
func (r *Repo) Clone(options ...string) *Repo {
	r.t.Helper()
	r.Git("config", "uploadpack.allowFilter", "true")
	clone := At(r.t, r.t.TempDir())
	clone.Git(append([]string{"clone", "--quiet", "--template=", "file://" + filepath.ToSlash(r.Dir), "."}, options...)...)
	return clone
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
