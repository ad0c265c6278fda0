package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/git/gittest"
)

func TestLayouts(t *testing.T) {
	tests := map[string]func(*testing.T, *gittest.Repo) string{
		"a subfolder": func(_ *testing.T, repo *gittest.Repo) string { return repo.Path("sub") },
		"a linked work tree": func(t *testing.T, repo *gittest.Repo) string {
			dir := t.TempDir()
			repo.Git("worktree", "add", "--quiet", "--detach", dir)
			repo.Write(files{"sub/a": "only in the first work tree\n"})
			return dir
		},
		"borrowed objects": func(t *testing.T, repo *gittest.Repo) string {
			dir := t.TempDir()
			repo.Git("switch", "--quiet", "main")
			repo.Git("clone", "--quiet", "--shared", "--branch=topic", ".", dir)
			return dir
		},
		"an odd folder name": func(t *testing.T, repo *gittest.Repo) string {
			dir := filepath.Join(t.TempDir(), `a: "é" [x] `)
			check(t, os.Rename(repo.Dir, dir))
			return dir
		},
	}
	for name, layOut := range tests {
		t.Run(name, func(t *testing.T) {
			repo := branched(t, files{"top": "1\n", "sub/a": "a\n"})
			repo.Commit("Change", files{"top": "2\n"})
			dir := layOut(t, repo)
			gittest.At(t, gittest.At(t, dir).Git("rev-parse", "--show-toplevel")).Write(files{"new": "n\n"})
			wantFiles(t, committed(t, dir), "modified top -1:1 +1:2")
			wantFiles(t, working(t, dir), "modified top -1:1 +1:2", "added new +1:n")
		})
	}
}

func TestABareRepository(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	repo.Commit("Change", files{"a": "2\n"})
	bare := repo.Clone("--bare")
	wantFiles(t, committed(t, bare.Dir), "modified a -1:1 +1:2")

	local := open(t, bare.Dir)
	if local.HasWorkTree() || !open(t, repo.Dir).HasWorkTree() {
		t.Error("HasWorkTree is wrong")
	}
	base, head := ends(t, local)
	_, _, err := local.WorkingFiles(t.Context(), base, head, ignoreVendor)
	wantUsage(t, err, "--head")
}

func TestSHA256(t *testing.T) {
	repo := branched(t, files{"sub/a": "1\n", "sub/b": "b\n"}, "--object-format=sha256")
	repo.Write(files{"sub/a": "2\n"})
	wantBothWays(t, repo, "modified sub/a -1:1 +1:2")
	local := open(t, repo.Dir)
	if content, err := local.Tree(resolve(t, local, "main")).ReadFile("sub/b", 10); content != "b\n" {
		t.Errorf("ReadFile = %q, %v", content, err)
	}
}

func TestAPartialCloneIsNeverFilledIn(t *testing.T) {
	origin := branched(t, files{"a": "1\n", "moved": numbered(20)})
	origin.Commit("Edit", files{"a": "2\n", "b": "b\n"})
	origin.Branch("rename")
	origin.Remove("moved")
	origin.Commit("Rename", files{"here": numbered(21)})
	origin.Git("switch", "--quiet", "main")
	clone := origin.Clone("--filter=blob:none", "--branch=topic")
	before := snapshot(t, clone.Dir)

	list := working(t, clone.Dir)
	wantFiles(t, list, "modified a unreadable", "added b +1:b")
	wantError(t, errors.New(list[0].Problem), "if the clone is partial")

	local := open(t, clone.Dir)
	_, err := local.Files(t.Context(), resolve(t, local, "origin/main"), resolve(t, local, "origin/rename"), ignoreVendor)
	wantError(t, err, "if the clone is partial")
	_, err = local.Resolve(t.Context(), origin.Git("rev-parse", "main:a"))
	wantUsage(t, err, "unknown revision")
	wantUnchanged(t, clone.Dir, before)
}

func TestShallowClones(t *testing.T) {
	origin := branched(t, files{"a": "0\n"})
	origin.Git("switch", "--quiet", "main")
	origin.Commit("Fork point", files{"a": "1\n"})
	origin.Git("switch", "--quiet", "-C", "topic")
	origin.Commit("One", files{"a": "2\n"})
	origin.Commit("Two", files{"a": "3\n"})
	origin.Git("switch", "--quiet", "main")
	origin.Commit("Later", files{"b": "b\n"})

	deepEnough := origin.Clone("--depth=3", "--no-single-branch", "--branch=topic")
	wantFiles(t, committed(t, deepEnough.Dir), "modified a -1:1 +1:3")

	local := open(t, origin.Clone("--depth=1", "--no-single-branch", "--branch=topic").Dir)
	_, err := local.MergeBase(t.Context(), resolve(t, local, "origin/main"), resolve(t, local, "HEAD"))
	wantError(t, err, "git fetch --unshallow")
	_, err = local.Resolve(t.Context(), "HEAD~1")
	wantUsage(t, err, "git fetch --unshallow")

	_, err = open(t, origin.Clone("--depth=1", "--branch=topic").Dir).DefaultBranch(t.Context())
	wantUsage(t, err, "shallow clone lacks the default branch")
}

func TestAShallowCloneNeverSettlesForAnOlderAncestor(t *testing.T) {
	repo := branched(t, nil)
	tree, root := repo.Git("rev-parse", "HEAD^{tree}"), repo.Git("rev-parse", "HEAD")
	fork := repo.Git("commit-tree", tree, "-m", "Fork point", "-p", root)
	cut := repo.Git("commit-tree", tree, "-m", "Cut", "-p", fork)
	head := repo.Git("commit-tree", tree, "-m", "Head", "-p", cut, "-p", root)
	repo.Write(files{".git/shallow": cut + "\n"})

	_, err := open(t, repo.Dir).MergeBase(t.Context(), ID(fork), ID(head))
	wantError(t, err, "does not reach the merge base")
}

func TestOpenNamesTheRemedy(t *testing.T) {
	dir := gittest.Isolate(t)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	_, err := Open(t.Context(), dir)
	wantUsage(t, err, "not in a git repository")
	_, err = Open(t.Context(), filepath.Join(dir, "absent"))
	wantUsage(t, err, "-C")

	t.Setenv("PATH", dir)
	_, err = Open(t.Context(), dir)
	wantUsage(t, err, "install git")
}

func TestARepositoryWithNoCommits(t *testing.T) {
	gittest.Isolate(t)
	_, err := open(t, gittest.New(t).Dir).Resolve(t.Context(), "HEAD")
	wantUsage(t, err, "no commits yet")
}

func TestResolve(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	head := repo.Commit("Change", nil)
	repo.Git("tag", "--annotate", "--message=Release", "v1")
	repo.Git("update-ref", "refs/tags/--dashed", "HEAD")
	before := snapshot(t, repo.Dir)
	local := open(t, repo.Dir)

	for _, revision := range []string{"HEAD", "topic", "v1", "--dashed", head[:8], "@"} {
		if id := resolve(t, local, revision); string(id) != head {
			t.Errorf("%s is %s, want %s", revision, id, head)
		}
	}
	for _, revision := range []string{"", "mian", "a", "HEAD:a", "HEAD^{tree}", "^HEAD", "HEAD~9", "@{upstream}", strings.Repeat("1", 40),
		"-h", "--", "--all", "--git-dir", "--default=HEAD", "--output=written", "HEAD\nmain"} {
		_, err := local.Resolve(t.Context(), revision)
		wantUsage(t, err, "unknown revision")
	}
	_, err := local.Resolve(t.Context(), "main..topic")
	wantUsage(t, err, "is a range")
	wantUnchanged(t, repo.Dir, before)
}

func TestDefaultBranch(t *testing.T) {
	repo := branched(t, nil)
	local := open(t, repo.Dir)
	repo.Git("branch", "--move", "main", "main/old")
	_, err := local.DefaultBranch(t.Context())
	wantUsage(t, err, "--base")

	for _, step := range []struct {
		git  []string
		want string
	}{
		{[]string{"branch", "master"}, "refs/heads/master"},
		{[]string{"update-ref", "refs/remotes/origin/main", "HEAD"}, "refs/remotes/origin/main"},
		{[]string{"symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/a\u00a0b"}, "refs/remotes/origin/main"},
		{[]string{"update-ref", "refs/remotes/origin/a\u00a0b", "HEAD"}, "refs/remotes/origin/a\u00a0b"},
	} {
		repo.Git(step.git...)
		if got, err := local.DefaultBranch(t.Context()); got != step.want {
			t.Errorf("after git %q: %q, %v", step.git, got, err)
		}
	}
}

func TestUnrelatedHistories(t *testing.T) {
	repo := branched(t, nil)
	orphan := repo.Git("commit-tree", "HEAD^{tree}", "-m", "Orphan")
	local := open(t, repo.Dir)
	_, err := local.MergeBase(t.Context(), resolve(t, local, "main"), ID(orphan))
	wantUsage(t, err, "share no history")
}

func TestCommitsHoldWholeMessages(t *testing.T) {
	repo := branched(t, nil)
	first := repo.Commit("Subject\n\nBody", nil)
	const person = " Test <test@example.com> 1 +0000\n"
	raw := "tree " + repo.Git("rev-parse", "HEAD^{tree}") + "\nparent " + first + "\nauthor" + person + "committer" + person + "\n"
	second := repo.Feed(raw+"Seen \x00hidden\n", "hash-object", "-w", "-t", "commit", "--literally", "--stdin")
	huge := repo.Feed(raw+strings.Repeat("x", maxCommitBytes), "hash-object", "-w", "-t", "commit", "--stdin")

	local := open(t, repo.Dir)
	got, err := local.Commits(t.Context(), resolve(t, local, "main"), ID(second))
	if want := []diff.Commit{{ID: first, Message: "Subject\n\nBody"}, {ID: second, Message: "Seen hidden"}}; !slices.Equal(got, want) {
		t.Errorf("commits = %q, %v", got, err)
	}
	_, err = local.Commits(t.Context(), ID(first), ID(huge))
	wantError(t, err, "over the limit of 1 MiB")
}
