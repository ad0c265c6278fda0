package git

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"assay/internal/git/gittest"
)

func headTree(t *testing.T, local *Local) *Tree { return local.Tree(resolve(t, local, "HEAD")) }

// eachSnapshot reads the branch topic as a work tree, as a commit and from a server.
func eachSnapshot(t *testing.T, repo *gittest.Repo, test func(t *testing.T, snapshot fs.FS, copyTo func(context.Context, string) error)) {
	local := open(t, repo.Dir)
	work, err := local.WorkFS()
	check(t, err)
	t.Run("work tree", func(t *testing.T) { test(t, work, local.CopyWorkTo) })
	tree := headTree(t, local)
	t.Run("commit", func(t *testing.T) { test(t, tree.FS(t.Context()), tree.CopyTo) })
	tree, _ = remoteTree(t, repo)
	t.Run("remote", func(t *testing.T) { test(t, tree.FS(t.Context()), tree.CopyTo) })
}

func remoteTree(t *testing.T, repo *gittest.Repo) (*Tree, *gittest.Server) {
	p := propose(t, repo)
	_, _, err := p.Fetch(t.Context(), p.base, p.head)
	check(t, err)
	return p.Tree(p.head), p.server
}

// onDisk describes every file below dir.
func onDisk(t *testing.T, dir string) files {
	found := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			found[name] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if found[name] = string(content); err == nil {
			if info, _ := entry.Info(); info.Mode()&0o100 != 0 {
				found[name] += " (executable)"
			}
		}
		return err
	}))
	return found
}

func TestSnapshotsAreFileSystems(t *testing.T) {
	repo := branched(t, files{"a.txt": "a\n", "empty": "", "deep/é r/b.txt": "b\n"})
	repo.Symlink("deep/link", "../a.txt")
	repo.Symlink("folder", "deep/é r")
	repo.Commit("Links", nil)
	eachSnapshot(t, repo, func(t *testing.T, snapshot fs.FS, _ func(context.Context, string) error) {
		check(t, fstest.TestFS(snapshot, "a.txt", "empty", "deep/é r/b.txt", "deep/link"))
	})
}

func TestSymlinksStayWithinASnapshot(t *testing.T) {
	repo := branched(t, files{"a/b/file": "inner", "a/file": "outer"})
	secret := filepath.Join(t.TempDir(), "secret")
	check(t, os.WriteFile(secret, nil, 0o600))
	for name, target := range map[string]string{
		"folder": "a/b", "through": "folder/../file", "dangling": "absent",
		"absolute": secret, "up": "a/../../" + filepath.Base(filepath.Dir(secret)), "loop": "loop", "settings": ".git/config",
	} {
		repo.Symlink(name, target)
	}
	repo.Commit("Links", nil)
	eachSnapshot(t, repo, func(t *testing.T, snapshot fs.FS, _ func(context.Context, string) error) {
		for name, want := range map[string]string{"folder/file": "inner", "through": "outer"} {
			if got, err := fs.ReadFile(snapshot, name); string(got) != want || err != nil {
				t.Errorf("%s = %q, %v", name, got, err)
			}
		}
		for name, want := range map[string]error{
			"dangling": fs.ErrNotExist, "a/file/below": fs.ErrNotExist, "absolute": errLinkLeaves, "up/secret": errLinkLeaves,
			"loop": errLinkLoop, "settings": errGitFolder, ".git/config": errGitFolder,
		} {
			_, readErr := fs.ReadFile(snapshot, name)
			if _, statErr := fs.Stat(snapshot, name); !errors.Is(readErr, want) || !errors.Is(statErr, want) {
				t.Errorf("%s: %v, and %v; want %v", name, readErr, statErr, want)
			}
		}
	})
}

func TestAFileInASubmoduleIsNotKnownToBeAbsent(t *testing.T) {
	repo := branched(t, files{"a": "a"})
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",sub")
	repo.Git("commit", "--quiet", "--message=Submodule")
	tree := headTree(t, open(t, repo.Dir))
	if _, err := fs.Stat(tree.FS(t.Context()), "sub/a/b"); !errors.Is(err, errInSubmodule) {
		t.Errorf("error = %v", err)
	}
	check(t, tree.CopyTo(t.Context(), t.TempDir()))
}

func TestALargeFileIsStreamed(t *testing.T) {
	const size = 24 << 20
	repo := branched(t, files{"large.csv": strings.Repeat("1,2\n", size/4)})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	snapshot := headTree(t, open(t, repo.Dir)).FS(ctx)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	file, err := snapshot.Open("large.csv")
	check(t, err)
	n, err := io.Copy(io.Discard, file)
	check(t, errors.Join(err, file.Close()))
	if runtime.ReadMemStats(&after); n != size || after.TotalAlloc-before.TotalAlloc > size/4 {
		t.Errorf("read %d bytes, and allocated %d", n, after.TotalAlloc-before.TotalAlloc)
	}

	file, err = snapshot.Open("large.csv")
	check(t, err)
	defer file.Close()
	cancel()
	if _, err := io.Copy(io.Discard, file); err == nil {
		t.Error("a read that was cut short ended like a whole file")
	}
}

func TestARemoteSnapshotFetchesOnlyWhatIsRead(t *testing.T) {
	repo := branched(t, files{"a/one": "1", "a/two": "2", "three": "3"})
	repo.Commit("Change", files{"four": "4"})
	tree, server := remoteTree(t, repo)
	before := server.Requests.Load()
	_, statErr := fs.Stat(tree.FS(t.Context()), "a/one")
	_, listErr := fs.ReadDir(tree.FS(t.Context()), "a")
	paths, err := tree.Paths(t.Context())
	check(t, errors.Join(statErr, listErr, err))
	if !slices.Equal(paths, []string{"a/one", "a/two", "four", "three"}) || server.Requests.Load() != before {
		t.Errorf("listed %q in %d requests", paths, server.Requests.Load()-before)
	}
	check(t, tree.CopyTo(t.Context(), t.TempDir()))
	if requests := server.Requests.Load() - before; requests > 3 {
		t.Errorf("the copy took %d requests", requests)
	}
}

func TestACopyRunsNothingAndOmitsNothing(t *testing.T) {
	want := files{".gitattributes": "* filter=trap export-ignore\n", "a/é.txt": "a\r\n", "run": "x", "large": strings.Repeat("x", maxHeldBytes+1)}
	repo := branched(t, want)
	check(t, os.Chmod(repo.Path("run"), 0o755))
	repo.Symlink("link", "../outside")
	repo.Commit("Modes", nil)
	want["run"], want["link"] = "x (executable)", "-> ../outside"
	sprung := filepath.Join(t.TempDir(), "sprung")
	for _, setting := range []string{"filter.trap.smudge", "filter.trap.clean", "core.fsmonitor"} {
		repo.Git("config", setting, "touch '"+sprung+"' #")
	}
	local := open(t, repo.Dir)
	_, err := local.ChangedSince(t.Context(), resolve(t, local, "main"))
	check(t, err)
	eachSnapshot(t, repo, func(t *testing.T, _ fs.FS, copyTo func(context.Context, string) error) {
		dir := t.TempDir()
		check(t, copyTo(t.Context(), dir))
		if got := onDisk(t, dir); !maps.Equal(got, want) {
			t.Errorf("copied %.40q", got)
		}
		if _, err := os.Stat(sprung); err == nil {
			t.Error("a program of the repository's ran")
		}
	})
}

func TestAWorkTreeIsCopiedAsItIsOnDisk(t *testing.T) {
	repo := branched(t, files{".gitignore": ".env\n", "edited": "old", "gone": "", "was/file": "old", "in/here": ""})
	repo.Write(files{"edited": "new", "new é": "new", ".env": "secret", "nested/.env": "secret"})
	gittest.At(t, repo.Path("nested")).Git("init", "--quiet")
	repo.Remove("gone")
	repo.Symlink("was", t.TempDir())
	local := open(t, repo.Path("in"))

	tracked, untracked, err := local.WorkPaths(t.Context())
	if got := fmt.Sprintf("%q %q", tracked, untracked); got != `[".gitignore" "edited" "gone" "in/here" "was/file"] ["new é" "was"]` || err != nil {
		t.Errorf("paths = %s, %v", got, err)
	}
	dir := t.TempDir()
	check(t, local.CopyWorkTo(t.Context(), dir))
	got := onDisk(t, dir)
	if names := slices.Sorted(maps.Keys(got)); got["edited"] != "new" || !slices.Equal(names, []string{".gitignore", "edited", "in/here", "new é", "was"}) {
		t.Errorf("copied %q", got)
	}
}

func TestACraftedTreeWritesNothingOutsideTheCopy(t *testing.T) {
	repo := branched(t, files{"a": ""})
	outside := t.TempDir()
	object := func(kind, content string) string {
		return repo.Feed(content, "hash-object", "-w", "--literally", "--stdin", "-t", kind)
	}
	item := func(header, id string) string {
		raw, _ := hex.DecodeString(id)
		return header + "\x00" + string(raw)
	}
	blob, link := object("blob", "x"), object("blob", outside)
	folder := object("tree", item("100644 file", blob))
	for name, tree := range map[string]string{
		"parent":              item("40000 ..", folder),
		"slashes":             item("100644 ../file", blob),
		"absolute":            item("100644 "+outside+"/file", blob),
		"git's folder":        item("40000 .GIT", folder),
		"a link and a folder": item("120000 x", link) + item("40000 x", folder),
	} {
		dir := filepath.Join(outside, name)
		check(t, os.Mkdir(dir, 0o700))
		if err := open(t, repo.Dir).Tree(ID(object("tree", tree))).CopyTo(t.Context(), dir); err == nil {
			t.Errorf("%s: the tree was copied", name)
		}
		if _, err := os.Lstat(filepath.Join(outside, "file")); err == nil {
			t.Fatalf("%s: a file was written outside", name)
		}
	}
}

func TestACopyIsBounded(t *testing.T) {
	_, err := newCopy(t.Context(), t.TempDir(), maxCopyFiles+1)
	wantError(t, err, "too many to copy")
	to, err := newCopy(t.Context(), t.TempDir(), maxCopyFiles)
	check(t, err)
	defer to.root.Close()
	three := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("abc")), nil }
	to.room = 3
	check(t, to.add("a", 0o644, three, nil))
	to.room = 2
	wantError(t, to.add("b", 0o644, three, nil), "too much to copy")
}

func TestChangedSince(t *testing.T) {
	repo := branched(t, files{
		".gitignore": "*.log\n", "committed": "1", "é \"edited\"\n": "1", "touched": "1", "gone": "gone",
		"staged": numbered(20), "plain": strings.ToUpper(numbered(20)),
	})
	repo.Commit("Change", files{"committed": "2"})
	repo.Git("mv", "staged", "staged2")
	repo.Write(files{"é \"edited\"\n": "2", ":new*": "new", "a.log": ""})
	check(t, os.Chtimes(repo.Path("touched"), time.Unix(1, 0), time.Unix(1, 0)))
	local := open(t, repo.Dir)
	index, err := os.ReadFile(repo.Path(".git/index"))
	check(t, err)

	want := []Rename{{"", ":new*"}, {"committed", "committed"}, {"staged", "staged2"}, {"é \"edited\"\n", "é \"edited\"\n"}}
	compare := func() {
		t.Helper()
		got, err := local.ChangedSince(t.Context(), resolve(t, local, "main"))
		if err != nil || len(got) != len(want) || slices.ContainsFunc(want, func(r Rename) bool { return !slices.Contains(got, r) }) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	compare()
	repo.Remove("gone")
	check(t, os.Rename(repo.Path("plain"), repo.Path("plain2")))
	want = append(want, Rename{"gone", ""}, Rename{"plain", "plain2"})
	compare()
	if now, _ := os.ReadFile(repo.Path(".git/index")); !slices.Equal(now, index) {
		t.Error("the user's index was changed")
	}
}
