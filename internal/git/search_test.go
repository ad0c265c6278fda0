package git

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"assay/internal/git/gittest"
)

func searchAll(t *testing.T, tree *Tree, search Search) (paths []string, partial bool) {
	t.Helper()
	var err error
	search.Files, err = tree.Files(t.Context())
	check(t, err)
	partial, err = tree.Search(t.Context(), search, func(path string, _ int, _ []byte) bool {
		paths = append(paths, path)
		return true
	})
	check(t, err)
	return paths, partial
}

func TestTheSnapshotHoldsUncommittedWork(t *testing.T) {
	repo := branched(t, files{"a.go": "old\n"})
	repo.Write(files{"a.go": "needle\n", "new.go": "needle\n"})
	local := open(t, repo.Dir)
	base, head := ends(t, local)
	_, _, err := local.WorkingFiles(t.Context(), base, head, ignoreVendor)
	check(t, err)
	if paths, partial := searchAll(t, local.Snapshot(), Search{Texts: []string{"needle"}}); partial || !slices.Equal(paths, []string{"a.go", "new.go"}) {
		t.Errorf("found %q; partial: %t", paths, partial)
	}
}

func TestSearchWorksWithoutPCRE(t *testing.T) {
	repo := branched(t, files{"a.go": "a.b\n", "b.go": "a.bc axb\n"})
	program, err := exec.LookPath("git")
	check(t, err)
	bin := t.TempDir()
	script := "#!/bin/sh\ncase \"$*\" in *--perl-regexp*) echo 'fatal: not compiled with USE_LIBPCRE' >&2; exit 128;; esac\nexec '" + program + "' \"$@\"\n"
	check(t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	local := open(t, repo.Dir)
	if paths, _ := searchAll(t, local.Tree(resolve(t, local, "HEAD")), Search{Texts: []string{"a.b"}, Words: true}); !slices.Equal(paths, []string{"a.go"}) {
		t.Errorf("found %q", paths)
	}
}

func TestARemoteSearchFetchesOneCappedBatch(t *testing.T) {
	repo, many := gittest.New(t), files{}
	for i := range maxSearchFetchFiles + 1 {
		many[fmt.Sprintf("%04d.go", i)] = fmt.Sprintln("needle", i)
	}
	commit := ID(repo.Commit("many", many))
	server := repo.Serve("")
	fetched := func(allowedBytes int64) *Tree {
		remote := openRemote(t, RemoteOptions{URL: server.URL})
		remote.upstream.searches.bytes = allowedBytes
		tree, err := remote.Commit(t.Context(), commit)
		check(t, err)
		server.Requests.Store(0)
		return tree
	}
	search := Search{Texts: []string{"needle"}}

	tree := fetched(maxSearchFetchBytes)
	for range 2 {
		if paths, partial := searchAll(t, tree, search); len(paths) != maxSearchFetchFiles || !partial {
			t.Errorf("%d files matched; partial: %t", len(paths), partial)
		}
	}
	if requests := server.Requests.Load(); requests > 3 {
		t.Errorf("two searches made %d requests", requests)
	}
	if paths, partial := searchAll(t, fetched(0), search); len(paths) > 0 || !partial || server.Requests.Load() > 0 {
		t.Errorf("with nothing left to fetch, %d files matched; partial: %t", len(paths), partial)
	}
}
