package git

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/git/gittest"
)

// multiplied stores folders that each hold the next ten times, and returns a commit of the outermost.
func multiplied(t *testing.T, repo *gittest.Repo, levels int, mode, name string, withFiles bool) ID {
	folder := func(mode, id string, count int) string {
		raw, err := hex.DecodeString(id)
		check(t, err)
		var entries strings.Builder
		for i := range count {
			fmt.Fprintf(&entries, "%s %s%d\x00%s", mode, name, i, raw)
		}
		return repo.Feed(entries.String(), "hash-object", "-w", "--literally", "-t", "tree", "--stdin")
	}
	id := folder("", "", 0)
	if withFiles {
		id = folder("100644", repo.Git("rev-parse", "main:a"), 10)
	}
	for range levels {
		id = folder(mode, id, 10)
	}
	return ID(repo.Git("commit-tree", id, "-p", "main", "-m", "Multiply"))
}

// Each is small enough for git to get through, were it asked.
func TestFoldersThatMultiplyAreRefusedBeforeGitComparesThem(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	server, local := repo.Serve(""), open(t, repo.Dir)
	base := resolve(t, local, "main")
	for head, want := range map[ID]string{
		multiplied(t, repo, 5, "40000", "d", true):                        "over 50000 files",
		multiplied(t, repo, 6, "40000", "d", false):                       "over 200000 folders",
		multiplied(t, repo, 6, "40755", "d", false):                       "over 200000 folders",
		multiplied(t, repo, 4, "40000", strings.Repeat("d", 200), true):   "paths pass 64 MiB",
		multiplied(t, repo, 1, "40000", strings.Repeat("d", 4096), false): "bytes long",
	} {
		_, err := local.Files(t.Context(), base, head, ignoreVendor)
		wantError(t, err, want)
		_, err = local.Tree(base).MovedSince(t.Context(), local.Tree(head), nil)
		wantError(t, err, want)
	}

	head := multiplied(t, repo, 6, "40000", "d", false)
	repo.Git("update-ref", "refs/pull/1/head", string(head))
	_, err := pull{Remote: openRemote(t, RemoteOptions{URL: server.URL}), base: base, head: head}.files(t)
	wantError(t, err, "over 200000 folders")

	head = multiplied(t, repo, 1, "40000", "d", true)
	const paths = len("a") + 100*len("d0/d0")
	for past, want := range []error{nil, errTooManyPaths} {
		nearlyFull := extent{trees: local.Tree(head), pathBytes: maxListingBytes - paths + past}
		if err := nearlyFull.walk(t.Context(), "", base, head); !errors.Is(err, want) {
			t.Errorf("%d bytes past the limit: %v", past, err)
		}
	}
}

func TestTheExtentCountsOnlyWhatDiffers(t *testing.T) {
	repo := branched(t, files{"same/a": "1\n", "edited/a": "1\n", "edited/same": "1\n", "gone/a": "1\n", "swapped": "1\n"})
	repo.Remove("gone/a", "swapped")
	repo.Commit("Change", files{"edited/a": "2\n", "swapped/a": "2\n"})
	local := open(t, repo.Dir)
	e := extent{trees: local.Tree("")}
	check(t, e.walk(t.Context(), "", resolve(t, local, "main"), resolve(t, local, "topic")))
	if e.files != 4 || e.folders != 3 || e.pathBytes != len("edited/a"+"gone/a"+"swapped"+"swapped/a") {
		t.Errorf("counted %+v", e)
	}
}

func TestASearchPassesOverWhatIsPastItsLimits(t *testing.T) {
	repo := branched(t, files{"large": strings.Repeat("a", MaxSearchFileBytes), "over": strings.Repeat("a", MaxSearchFileBytes+1), "small": "a"})
	local := open(t, repo.Dir)
	tree := local.Tree(resolve(t, local, "HEAD"))
	all, err := tree.Files(t.Context())
	check(t, err)
	large, over, small := all[:1], all[1:2], all[2:]
	for _, asked := range [][]File{
		slices.Concat(large, over),
		slices.Concat(slices.Repeat(large, maxSearchBytes/MaxSearchFileBytes), small),
		slices.Repeat(small, maxSearchFiles+1),
	} {
		if kept, err := tree.searchable(t.Context(), asked); err != nil || !slices.Equal(kept, asked[:len(asked)-1]) {
			t.Errorf("kept %d of %d files: %v", len(kept), len(asked), err)
		}
	}
	if paths, partial := searchAll(t, tree, Search{Texts: []string{"b"}}); len(paths) > 0 || !partial {
		t.Errorf("found %q, and partial is %t", paths, partial)
	}
}

func TestOnlySoManyServersShareAFolder(t *testing.T) {
	dir := t.TempDir()
	for range maxSlots {
		openCache(t, dir, 1<<20)
	}
	_, err := OpenCache(dir, 1<<20)
	wantError(t, err, "a folder of its own")
}

func TestPacksOfAllRepositoriesAreBoundedInNumber(t *testing.T) {
	cache := openCache(t, t.TempDir(), 1<<30)
	for i := range maxPacks + 1 {
		cache.add(&cachedPack{shelf: shelf(fmt.Sprint(i)), name: "pack-0", bytes: 1})
	}
	if _, keptOldest := cache.shelves["0"]; keptOldest || cache.order.Len() != maxPacks {
		t.Errorf("kept %d packs, and the oldest: %t", cache.order.Len(), keptOldest)
	}
}
