package git

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/git/gittest"
)

const (
	token = "made-up-token"
	// header is the token as GitHub wants it, behind "x-access-token:".
	header = "Basic eC1hY2Nlc3MtdG9rZW46bWFkZS11cC10b2tlbg=="
)

func openRemote(t *testing.T, options RemoteOptions) *Remote {
	t.Helper()
	remote, err := OpenRemote(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { check(t, remote.Close()) })
	return remote
}

// pull is a pull request from a fork: no branch holds its head.
type pull struct {
	*Remote
	server     *gittest.Server
	base, head ID
}

// propose serves the repository, with the branch topic turned into a pull request.
func propose(t *testing.T, repo *gittest.Repo) pull {
	t.Helper()
	p := pull{base: ID(repo.Git("rev-parse", "main")), head: ID(repo.Git("rev-parse", "topic")), server: repo.Serve(header)}
	repo.Git("symbolic-ref", "HEAD", "refs/heads/main")
	repo.Git("update-ref", "refs/pull/1/head", string(p.head))
	repo.Git("update-ref", "-d", "refs/heads/topic")
	p.Remote = openRemote(t, RemoteOptions{URL: p.server.URL, Authorization: header})
	return p
}

func (p pull) files(t *testing.T) ([]*diff.File, error) {
	mergeBase, _, err := p.Fetch(t.Context(), p.base, p.head, p.base)
	if err != nil {
		return nil, err
	}
	return p.Files(t.Context(), mergeBase, p.head, ignoreVendor)
}

// advance adds commits to a branch, each of which rewrites one file.
func advance(repo *gittest.Repo, branch string, count int) {
	var stream strings.Builder
	for i := range count {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Test <test@example.com> %d +0000\ndata <<END\n%[1]s %[3]d\nEND\n", branch, 1704067200+i, i)
		if i == 0 {
			fmt.Fprintf(&stream, "from refs/heads/%s^0\n", branch)
		}
		fmt.Fprintf(&stream, "M 100644 inline %s.log\ndata <<END\n%d\nEND\n", branch, i)
	}
	repo.Feed(stream.String(), "fast-import", "--quiet")
	repo.Git("restore", "--source=HEAD", "--staged", "--worktree", ".")
}

// noise cannot be compressed.
func noise(size int) string {
	raw := make([]byte, size)
	_, _ = rand.Read(raw)
	return "\x00" + string(raw)
}

var servers = map[string][]string{
	"every filter": {"uploadpack.allowFilter", "true"},
	"blobs only":   {"uploadpackfilter.tree.allow", "false"},
	"all refused":  {"uploadpackfilter.allow", "false"},
	"no filters":   {"uploadpack.allowFilter", "false"},
}

func TestARemoteChangeReadsAsALocalOneDoes(t *testing.T) {
	for name, setting := range servers {
		t.Run(name, func(t *testing.T) {
			repo := branched(t, files{
				"edited": "1\n", "gone": "g\n", "old/moved": numbered(20), "same": "same\n", "logo.png": png, "gone.png": png + "g",
				"table.dat": "1\n2\n", "vendor/a": "a\n", "vendor/out": "out\n", "hide": "hide\n", "swap": "file\n",
			})
			repo.Git("config", setting[0], setting[1])
			repo.Remove("gone", "old", "same", "gone.png", "vendor/out", "hide", "swap")
			repo.Symlink("vendor/link", "../edited")
			repo.Commit("First", files{
				"edited": "2\n", "new/moved": numbered(21), "same2": "same\n", "logo.png": png + "2", "table.dat": "1\n3\n",
				"script.png": "#!/bin/sh\n", "vendor/a": "b\n", "out": "out\n", "vendor/hide": "hide\n", "swap/in\nside": "folder\n",
			})
			repo.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",module")
			repo.Git("commit", "--quiet", "--message=Second")
			want := committed(t, repo.Dir)
			fork := repo.Git("rev-parse", "main")
			advance(repo, "main", 100)

			p := propose(t, repo)
			mergeBase, commits, err := p.Fetch(t.Context(), p.base, p.head)
			check(t, err)
			if string(mergeBase) != fork || len(commits) != 2 || commits[0].Message != "First" || commits[1].ID != string(p.head) {
				t.Fatalf("merge base %s, commits %v", mergeBase, commits)
			}
			got, err := p.Files(t.Context(), mergeBase, p.head, ignoreVendor)
			check(t, err)
			var described []string
			for _, file := range want {
				described = append(described, describe(file))
			}
			wantFiles(t, got, described...)
			if !reflect.DeepEqual(got, want) {
				t.Error("the files differ in order or content")
			}
		})
	}
}

func TestTheTrueMergeBaseIsFetched(t *testing.T) {
	merge := func(repo *gittest.Repo, into, from string) {
		repo.Git("switch", "--quiet", into)
		repo.Git("merge", "--quiet", "--no-ff", "--no-edit", from)
	}
	for name, build := range map[string]func(*gittest.Repo){
		"a base far ahead": func(repo *gittest.Repo) { advance(repo, "main", 700) },
		"a long head":      func(repo *gittest.Repo) { advance(repo, "topic", 200) },
		"a head that merged the base": func(repo *gittest.Repo) {
			advance(repo, "main", 200)
			merge(repo, "topic", "main")
		},
		"a head that is merged already": func(repo *gittest.Repo) { merge(repo, "main", "topic") },
		"an older common commit that is nearer": func(repo *gittest.Repo) {
			repo.Git("branch", "side", "main")
			advance(repo, "side", 1)
			advance(repo, "main", 5)
			merge(repo, "topic", "main")
			advance(repo, "main", 200)
			merge(repo, "main", "side")
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := branched(t, files{"a": "1\n"})
			repo.Commit("Change", files{"a": "2\n"})
			build(repo)
			want, count := repo.Git("merge-base", "main", "topic"), repo.Git("rev-list", "--count", "main..topic")
			p := propose(t, repo)
			mergeBase, commits, err := p.Fetch(t.Context(), p.base, p.head)
			check(t, err)
			if string(mergeBase) != want || fmt.Sprint(len(commits)) != count {
				t.Errorf("merge base %s with %d commits, want %s with %s", mergeBase, len(commits), want, count)
			}
		})
	}
}

func TestFetchRefusesWhatItCannotCompare(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	advance(repo, "main", 100)
	orphan := ID(repo.Git("commit-tree", "main^{tree}", "-m", "Orphan"))
	repo.Git("update-ref", "refs/pull/2/head", string(orphan))
	p := propose(t, repo)
	for head, want := range map[ID]string{
		orphan: "share no history", ID(strings.Repeat("1", 40)): "force push",
		"main": "not a full commit id", "--upload-pack=x": "not a full commit id", p.base[:12]: "not a full commit id",
	} {
		_, _, err := p.Fetch(t.Context(), p.base, head)
		wantError(t, err, want)
	}
}

func TestARemoteMayUseSHA256(t *testing.T) {
	repo := branched(t, files{"a": "1\n"}, "--object-format=sha256")
	repo.Commit("Change", files{"a": "2\n"})
	list, err := propose(t, repo).files(t)
	check(t, err)
	wantFiles(t, list, "modified a -1:1 +1:2")
}

func TestBranchesAreMatchedExactly(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	other := ID(repo.Commit("Change", files{"a": "2\n"}))
	repo.Git("branch", "x/refs/heads/main")
	repo.Git("tag", "release")
	p := propose(t, repo)
	tips, err := p.Branches(t.Context(), "main", "x/refs/heads/main", "main")
	check(t, err)
	if want := (map[string]ID{"main": p.base, "x/refs/heads/main": other}); !maps.Equal(tips, want) {
		t.Errorf("tips = %v, want %v", tips, want)
	}
	for _, name := range []string{"release", "ma*", "heads/main", ""} {
		_, err = p.Branches(t.Context(), "main", name)
		wantError(t, err, "has no branch")
	}
}

func TestCostFollowsTheChangeAlone(t *testing.T) {
	cost := func(count, history, bulk int) (requests, bytes int64) {
		before := files{"untouched": noise(bulk), "vendor/old": noise(bulk), "edited.png": noise(bulk), "deleted.png": noise(bulk), "from": numbered(20)}
		after, paths := files{"vendor/new": noise(bulk), "edited.png": png, "to": numbered(21)}, []string{}
		for i := range count {
			name := fmt.Sprintf("d%d/f", i)
			before[name], after[name], paths = fmt.Sprintln("old", i), fmt.Sprintln("new", i), append(paths, name)
			before[fmt.Sprintf("d%d/.gitattributes", i)] = fmt.Sprintf("f linguist-generated=%d\n", i)
		}
		repo := gittest.New(t)
		repo.Commit("Base", before)
		advance(repo, "main", history)
		repo.Branch("topic")
		repo.Remove("vendor/old", "deleted.png", "from")
		repo.Commit("Change", after)

		p := propose(t, repo)
		_, err := p.Branches(t.Context(), "main")
		check(t, err)
		list, err := p.files(t)
		check(t, err)
		marked, err := p.Marked(t.Context(), p.base, "linguist-generated", paths)
		check(t, err)
		if len(list) != count+5 || len(marked) != count {
			t.Errorf("%d files and %d marked, of %d", len(list), len(marked), count)
		}
		t.Logf("%d files, %d commits: %d requests, %d bytes", count, history, p.server.Requests.Load(), p.server.Bytes.Load())
		return p.server.Requests.Load(), p.server.Bytes.Load()
	}
	gittest.Isolate(t)
	requests, bytes := cost(5, 100, 100)
	if many, _ := cost(300, 100, 100); many > requests+2 || requests > 14 {
		t.Errorf("%d requests for 5 files, and %d for 300", requests, many)
	}
	if same, large := cost(5, 2000, 200_000); same != requests || large > bytes+bytes/4 {
		t.Errorf("a large repository took %d requests and %d bytes, a small one %d and %d", same, large, requests, bytes)
	}
}

func TestFilesOfAnotherCommitAreFetchedOnDemand(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	repo.Symlink("link", "docs/target")
	policy := ID(repo.Commit("Policy", files{"one": "one", "two": "two", "late": "late", "lost": "lost", "docs/target": "target"}))
	repo.Git("branch", "default")
	repo.Git("switch", "--quiet", "--force-create", "topic", "main")
	repo.Commit("Change", files{"a": "2\n"})
	p := propose(t, repo)
	_, _, err := p.Fetch(t.Context(), p.base, p.head, policy)
	check(t, err)

	tree := p.Tree(policy)
	read := func(name, want string) {
		t.Helper()
		if got, err := tree.ReadFile(name, 100); got != want || err != nil {
			t.Errorf("%s = %q, %v", name, got, err)
		}
	}
	paths := []string{"one", "two", "link", "absent", "docs", "../x"}
	check(t, tree.Prefetch(t.Context(), paths))
	requests := p.server.Requests.Load()
	check(t, tree.Prefetch(t.Context(), paths))
	read("one", "one")
	read("two", "two")
	read("link", "target")
	if _, err := tree.ReadFile("absent", 100); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gave %v", err)
	}
	if extra := p.server.Requests.Load() - requests; extra != 0 {
		t.Errorf("%d requests after Prefetch", extra)
	}
	read("late", "late")

	check(t, os.RemoveAll(repo.Path(".git/objects")))
	if _, err := tree.ReadFile("lost", 100); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a failed fetch gave %v", err)
	}
	check(t, p.Close())
	if _, err := os.Stat(p.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the store is still there: %v", err)
	}
}
