package git

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/git/gittest"
)

// readEverything takes every path by which this package starts git.
func readEverything(t *testing.T, dir string) {
	t.Helper()
	local := open(t, dir)
	base, head := ends(t, local)
	_, err := local.Commits(t.Context(), base, head)
	check(t, err)
	_, err = local.Marked(t.Context(), base, "linguist-generated", []string{"a"})
	check(t, err)
	_, err = local.Resolve(t.Context(), ":a") // This form makes git load the index.
	wantUsage(t, err, "unknown revision")
	wantFiles(t, committed(t, dir), "modified a -1:1 +1:2")
	wantFiles(t, working(t, dir), "modified a -1:1 +1:3", "added .gitignore +1:new", "added new private +1:n")
}

// busy returns a repository with work of each kind, and a submodule with edits.
func busy(t *testing.T) (repo, lib *gittest.Repo) {
	t.Helper()
	const attributes = "x filter=canary\n* diff=canary merge=canary\n"
	gittest.Isolate(t)
	repo = gittest.New(t)
	repo.Git("init", "--quiet", "lib")
	lib = gittest.At(t, repo.Path("lib"))
	lib.Commit("Library", files{".gitattributes": attributes, "x": "x\n"})
	repo.Commit("Base", files{".gitattributes": attributes, "a": "1\n", "x": "x\n"})
	repo.Branch("topic")
	repo.Commit("Change", files{"a": "2\n"})
	repo.Write(files{"a": "3\n", "x": "x\n", ".gitignore": "new\n", "new": "n\n"})
	lib.Write(files{"x": "y\n"})
	return repo, lib
}

func writeScript(t *testing.T, name, body string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(t, os.WriteFile(name, []byte("#!/bin/sh\n"+body+"\n"), 0o755))
}

func TestNoConfiguredProgramRuns(t *testing.T) {
	repo, lib := busy(t)
	home := gittest.At(t, gittest.Isolate(t))
	canary, program := home.Path("canary"), home.Path("program")
	body := fmt.Sprintf(`echo "$0 $*" >> '%s'`, canary)
	writeScript(t, program, body)
	for _, hook := range []string{"post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"} {
		writeScript(t, home.Path("hooks/"+hook), body)
	}
	home.Write(files{".gitconfig": strings.NewReplacer("PROGRAM", program, "HOOKS", home.Path("hooks")).Replace(`
		[core]
		hooksPath = HOOKS
		fsmonitor = PROGRAM
		pager = PROGRAM
		alternateRefsCommand = PROGRAM
		[filter "canary"]
		clean = PROGRAM
		smudge = PROGRAM
		[diff]
		external = PROGRAM
		[diff "canary"]
		textconv = PROGRAM
		command = PROGRAM
	`)})
	repo.Git("config", "include.path", home.Path(".gitconfig"))
	lib.Git("config", "include.path", home.Path(".gitconfig"))
	t.Setenv("GIT_EXTERNAL_DIFF", program)
	t.Setenv("GIT_CONFIG_PARAMETERS", "'core.fsmonitor="+program+"'")

	// Plain git trips the canary, and leaves the monitor's mark in the index.
	repo.Git("status")
	check(t, os.Remove(canary))

	readEverything(t, repo.Dir)
	if ran, err := os.ReadFile(canary); err == nil {
		t.Errorf("these ran:\n%s", ran)
	}
}

func TestGitSeesNoCredential(t *testing.T) {
	repo, _ := busy(t)
	git, err := exec.LookPath("git")
	check(t, err)
	bin := t.TempDir()
	log := filepath.Join(bin, "log")
	writeScript(t, filepath.Join(bin, "git"), fmt.Sprintf(`{ env; echo "$@"; } >> '%s'; exec '%s' "$@"`, log, git))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, name := range []string{"ASSAY_MODEL_KEY", "OPENAI_API_KEY", "GITHUB_TOKEN", "GIT_CONFIG_VALUE_7", "GIT_ASKPASS", "ANYTHING_ELSE"} {
		t.Setenv(name, "made-up-credential")
	}

	readEverything(t, repo.Dir)
	seen, err := os.ReadFile(log)
	check(t, err)
	if !strings.Contains(string(seen), "cat-file") {
		t.Fatal("the stand-in for git did not run")
	}
	if strings.Contains(string(seen), "made-up-credential") {
		t.Error("git was given a credential")
	}
}

func TestTheRepositoryIsNeverWrittenTo(t *testing.T) {
	repo, _ := busy(t)
	repo.Git("update-index", "--split-index")
	before := snapshot(t, repo.Dir)
	readEverything(t, repo.Dir)
	wantUnchanged(t, repo.Dir, before)
}

func TestReplacementRefsAreNotFollowed(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	repo.Commit("Change", files{"a": "evil\n"})
	repo.Git("replace", "HEAD", repo.Git("commit-tree", "main^{tree}", "-m", "Harmless"))
	wantFiles(t, committed(t, repo.Dir), "modified a -1:1 +1:evil")
}

// snapshot describes every file under dir. It leaves out the times of objects and
// of a shared index, which git renews to keep what is in use from being pruned.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	state := map[string]string{}
	check(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		check(t, err)
		content, err := os.ReadFile(name)
		state[name] = fmt.Sprintf("%v %x", info.Mode(), sha256.Sum256(content))
		if !strings.Contains(filepath.ToSlash(name), ".git/objects/") && !strings.HasPrefix(entry.Name(), "sharedindex.") {
			state[name] += info.ModTime().String()
		}
		return err
	}))
	return state
}

func wantUnchanged(t *testing.T, dir string, before map[string]string) {
	t.Helper()
	after := snapshot(t, dir)
	for name, state := range after {
		if before[name] != state {
			t.Errorf("%s was written", name)
		}
	}
	if len(after) < len(before) {
		t.Error("a file was removed")
	}
}
