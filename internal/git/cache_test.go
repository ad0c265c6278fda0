package git

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"assay/internal/git/gittest"
)

const bulk = 100 << 10

func openCache(t *testing.T, dir string, maxBytes int64) *Cache {
	t.Helper()
	cache, err := OpenCache(dir, maxBytes)
	check(t, err)
	t.Cleanup(func() { cache.lock.Close() })
	return cache
}

// cached is a served commit whose files a, b and c are each of bulk bytes, and a cache.
type cached struct {
	repo   *gittest.Repo
	files  files
	head   ID
	server *gittest.Server
	cache  *Cache
}

func newCached(t *testing.T, maxBytes int64, options ...string) *cached {
	t.Helper()
	c := &cached{files: files{"a": noise(bulk), "b": noise(bulk), "c": noise(bulk)}, cache: openCache(t, t.TempDir(), maxBytes)}
	c.repo = branched(t, c.files, options...)
	c.head, c.server = ID(c.repo.Git("rev-parse", "main")), c.repo.Serve(header)
	return c
}

func (c *cached) open(t *testing.T) (*Remote, *Tree) {
	t.Helper()
	remote := openRemote(t, RemoteOptions{URL: c.server.URL, Authorization: header, Cache: c.cache})
	_, _, err := remote.Fetch(t.Context(), c.head, c.head)
	check(t, err)
	return remote, remote.Tree(c.head)
}

func (c *cached) wantContent(t *testing.T, tree *Tree, names ...string) {
	t.Helper()
	check(t, tree.Prefetch(t.Context(), names))
	for _, name := range names {
		if got, err := tree.ReadFile(name, 2*bulk); err != nil || got != c.files[name] {
			t.Errorf("%s has the wrong content: %v", name, err)
		}
	}
}

// run reads files in a new store, and checks how many of them the server sent.
func (c *cached) run(t *testing.T, downloads int64, names ...string) {
	t.Helper()
	before := c.server.Bytes.Load()
	remote, tree := c.open(t)
	c.wantContent(t, tree, names...)
	check(t, remote.Close())
	if got := (c.server.Bytes.Load() - before) / bulk; got != downloads {
		t.Errorf("reading %v downloaded %d files, want %d", names, got, downloads)
	}
}

func (c *cached) restart(t *testing.T, maxBytes int64) {
	t.Helper()
	check(t, c.cache.lock.Close())
	c.cache = openCache(t, filepath.Dir(c.cache.dir), maxBytes)
}

func (c *cached) kept(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(c.cache.shelfDir("*"), pattern))
	check(t, err)
	return names
}

func TestTheNextPushFetchesOnlyNewFiles(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		c := newCached(t, 1<<30, "--object-format="+format)
		c.run(t, 2, "a", "b")
		c.files["b"] = noise(bulk)
		c.head = ID(c.repo.Commit("Push", c.files))
		c.run(t, 2, "a", "b", "c")
		size := c.cache.Size()
		c.restart(t, 1<<30)
		c.run(t, 0, "a", "b", "c")
		if size != c.cache.Size() || size/bulk != 4 {
			t.Errorf("%s: the size was %d, and is %d", format, size, c.cache.Size())
		}
	}
}

func TestTheLeastRecentlyUsedPackGoesFirst(t *testing.T) {
	c := newCached(t, 7*bulk/2) // Room for two packs beside a run.
	c.run(t, 1, "a")
	c.run(t, 1, "b")
	c.run(t, 0, "a")
	c.run(t, 1, "c")
	c.run(t, 0, "c")
	c.run(t, 0, "a")
	if packs := c.kept(t, "*.pack"); len(packs) != 2 {
		t.Errorf("kept %v", packs)
	}
	c.restart(t, 3*bulk/2)
	c.cache.maxBytes = 1 << 30
	c.run(t, 0, "a")
	c.run(t, 2, "b", "c")
}

func TestRunsThatAlonePassTheLimitGoOn(t *testing.T) {
	c := newCached(t, 5*bulk/2)
	c.run(t, 1, "a")
	first, firstTree := c.open(t)
	c.wantContent(t, firstTree, "a")
	second, secondTree := c.open(t)
	c.wantContent(t, secondTree, "b", "c")
	if kept := c.kept(t, "*"); len(kept) != 0 || c.cache.Size()/bulk != 3 {
		t.Errorf("kept %v, and counted %d bytes", kept, c.cache.Size())
	}
	first.objects.rest()
	requests := c.server.Requests.Load()
	if c.wantContent(t, firstTree, "a"); c.server.Requests.Load() != requests {
		t.Error("a run lost a file with the pack that it came from")
	}
	check(t, first.Close())
	check(t, second.Close())
	if c.cache.Size() != 0 {
		t.Errorf("%d bytes are counted for closed stores", c.cache.Size())
	}
}

func TestRepositoriesShareNothing(t *testing.T) {
	c := newCached(t, 1<<30)
	c.run(t, 1, "a")
	for _, path := range []string{"/owner/sibling.git", "/owner/.github.git", "/other/name.git"} {
		c.server.URL.Path = path
		c.run(t, 1, "a")
	}
	c.server = c.repo.Serve(header)
	c.run(t, 1, "a")
}

func TestTheCacheGivesNothingThatTheServerWouldNot(t *testing.T) {
	c := newCached(t, 1<<30)
	c.run(t, 1, "a")
	blob, tree := ID(c.repo.Git("rev-parse", "main:a")), ID(c.repo.Git("rev-parse", "main^{tree}"))
	wantNothing := func(authorization, want string) {
		t.Helper()
		remote := openRemote(t, RemoteOptions{URL: c.server.URL, Authorization: authorization, Cache: c.cache})
		_, _, err := remote.Fetch(t.Context(), c.head, c.head)
		wantError(t, err, want)
		for _, id := range []ID{c.head, tree, blob} {
			_, err = remote.Commit(t.Context(), id)
			wantError(t, err, want)
			if _, err := remote.Tree(id).ReadFile("a", 2*bulk); err == nil {
				t.Errorf("%s was read", id)
			}
		}
	}
	wantNothing("Basic revoked", "refused access")

	// As after a force push, or when the name passes to a new repository.
	c.repo.Remove(".git/objects", ".git/refs/heads", ".git/index", ".git/logs", "a", "b", "c")
	c.repo.Git("init", "--quiet", "--template=")
	c.repo.Commit("Another", files{"other": "1\n"})
	wantNothing(header, "force push")
}

func TestAStoreGetsOnlyTheObjectsThatItAsksFor(t *testing.T) {
	c := newCached(t, 1<<30)
	advance(c.repo, "topic", 2*firstDepth)
	c.head = ID(c.repo.Git("rev-parse", "topic"))
	holdings := func(cache *Cache) string {
		with := *c
		with.cache = cache
		remote, tree := with.open(t)
		c.wantContent(t, tree, "a")
		objects, err := remote.git.run(t.Context(), "cat-file", "--batch-all-objects", "--batch-check")
		check(t, err)
		shallow, err := os.ReadFile(filepath.Join(remote.dir, "shallow"))
		check(t, err)
		return objects + string(shallow)
	}
	deep, tree := c.open(t)
	_, _, err := deep.Fetch(t.Context(), ID(c.repo.Git("rev-parse", "main")), c.head)
	check(t, err)
	c.wantContent(t, tree, "a", "b", "c")
	if got, want := holdings(c.cache), holdings(nil); got != want {
		t.Errorf("with the cache the store holds\n%s\nand without it\n%s", got, want)
	}
}

func TestADamagedCacheHeals(t *testing.T) {
	c := newCached(t, 1<<30)
	c.run(t, 1, "a")
	edit := func(pattern string, change func([]byte) []byte) func() {
		return func() {
			name := c.kept(t, pattern)[0]
			content, err := os.ReadFile(name)
			check(t, err)
			check(t, os.Remove(name))
			check(t, os.WriteFile(name, change(content), 0o600))
		}
	}
	flip := func(at int) func([]byte) []byte {
		return func(b []byte) []byte { b[at] ^= 0xff; return b }
	}
	halve := func(b []byte) []byte { return b[:len(b)/2] }
	for name, damage := range map[string]func(){
		"a changed pack": edit("*.pack", flip(bulk/2)), "half a pack": edit("*.pack", halve),
		"a changed count": edit("*.idx", flip(1028)), "a changed offset": edit("*.idx", flip(1059)), "half an index": edit("*.idx", halve),
		"no pack":   func() { check(t, os.Remove(c.kept(t, "*.pack")[0])) },
		"no folder": func() { check(t, os.RemoveAll(c.cache.dir)) },
	} {
		t.Run(name, func(t *testing.T) {
			damage()
			c.run(t, 1, "a")
			c.run(t, 0, "a")
		})
	}
}

func TestAnIndexCannotPassOneFileOffAsAnother(t *testing.T) {
	c := newCached(t, 1<<30)
	c.run(t, 1, "a")
	index := c.kept(t, "*.idx")[0]
	c.run(t, 1, "b")
	other := slices.DeleteFunc(c.kept(t, "*.idx"), func(name string) bool { return name == index })[0]
	forA, err := os.ReadFile(index)
	check(t, err)
	forB, err := os.ReadFile(other)
	check(t, err)
	copy(forB, forA[:1032+20])
	check(t, os.Remove(other))
	check(t, os.WriteFile(other, forB, 0o600))
	c.run(t, 1, "a")
}

func TestAnyIndexIsReadWithoutPanic(t *testing.T) {
	random, id := rand.New(rand.NewPCG(1, 2)), ID(strings.Repeat("0", 40))
	for range 2000 {
		index := append([]byte("\xfftOc\x00\x00\x00\x02"), make([]byte, 1024+random.IntN(100))...)
		index[1028+random.IntN(4)] = byte(random.IntN(8) << random.IntN(6))
		listed, rest, err := splitByIndex(index[:len(index)-random.IntN(20)], []ID{id})
		if err == nil && len(listed)+len(rest) != 1 {
			t.Fatalf("listed %v, rest %v", listed, rest)
		}
	}
}

func TestAStartRemovesWhatTheDeadLeft(t *testing.T) {
	c := newCached(t, 1<<30)
	dir := filepath.Dir(c.cache.dir)
	c.run(t, 1, "a")
	halfKept := c.kept(t, "*.idx")[0]
	dead, tree := c.open(t)
	c.wantContent(t, tree, "b")
	check(t, os.Remove(halfKept))
	check(t, os.WriteFile(filepath.Join(dir, "notes"), nil, 0o600))

	living, gone := *c, openCache(t, dir, 1<<30)
	living.cache = openCache(t, dir, 1<<30)
	_, livingTree := living.open(t)
	c.wantContent(t, tree, "b")
	check(t, gone.lock.Close())
	c.restart(t, 1<<30)

	for name, want := range map[string]bool{dead.dir: false, gone.dir: false, filepath.Join(dir, "notes"): true} {
		if _, err := os.Stat(name); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
	if kept := c.kept(t, "*"); len(kept) != 2 {
		t.Errorf("kept %v", kept)
	}
	c.wantContent(t, livingTree, "c")
	c.run(t, 1, "a", "b")
}

func TestTheCacheIsPrivateAndHoldsNoCredential(t *testing.T) {
	c := newCached(t, 1<<30)
	check(t, os.Chmod(c.cache.dir, 0o755))
	c.restart(t, 1<<30)
	_, tree := c.open(t)
	c.wantContent(t, tree, "a")
	if info, err := os.Stat(c.cache.dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v: %v", info, err)
	}
	check(t, filepath.WalkDir(c.cache.dir, func(name string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(name); strings.Contains(string(content), header[6:]) || strings.Contains(string(content), token) {
			t.Errorf("%s holds the credential", name)
		}
		return err
	}))

	linked := t.TempDir()
	check(t, os.Symlink(t.TempDir(), filepath.Join(linked, "git-0")))
	_, err := OpenCache(linked, 1)
	wantError(t, err, "is a link")
}

func TestPacksAreBoundedInNumber(t *testing.T) {
	cache, from := openCache(t, t.TempDir(), 1<<30), gittest.At(t, t.TempDir())
	for i := range maxPacksPerRepository + 1 {
		name := fmt.Sprintf("pack-%03d", i)
		from.Write(files{name + ".pack": "p", name + ".idx": "i"})
		cache.keep("one", from.Dir, packName(name))
	}
	if kept := packsIn(cache.shelfDir("one")); len(kept) != maxPacksPerRepository || kept[0] != "pack-001" {
		t.Errorf("kept %v", kept)
	}
}

func TestAFullDiskEmptiesTheCache(t *testing.T) {
	c := newCached(t, 1<<30)
	c.run(t, 1, "a")
	git, err := exec.LookPath("git")
	check(t, err)
	bin := gittest.At(t, t.TempDir())
	writeScript(t, bin.Path("git"), fmt.Sprintf(`[ "$1" = fetch ] && [ -e '%s' ] && { cat '%s' >&2; exit 128; }; exec '%s' "$@"`, c.kept(t, "*.pack")[0], bin.Path("says"), git))
	t.Setenv("PATH", bin.Dir+string(os.PathListSeparator)+os.Getenv("PATH"))

	bin.Write(files{"says": "remote: fatal: write error: No space left on device\n"})
	_, err = openRemote(t, RemoteOptions{URL: c.server.URL, Authorization: header, Cache: c.cache}).Commit(t.Context(), c.head)
	wantError(t, err, "No space left")
	bin.Write(files{"says": "fatal: write error: No space left on device\nfatal: fetch-pack: invalid index-pack output\n"})
	c.run(t, 1, "a")
}

func TestRunsShareARepositoryWhileItIsEvicted(t *testing.T) {
	c := newCached(t, 8*bulk)
	c.run(t, 2, "a", "b")
	var runs sync.WaitGroup
	for i := range 6 {
		runs.Go(func() {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				_, tree := c.open(t)
				c.wantContent(t, tree, "abc"[i%3:][:1])
				c.wantContent(t, tree, "a", "b", "c")
			})
		})
	}
	runs.Wait()
	size := c.cache.Size()
	if c.restart(t, 1<<30); size != c.cache.Size() || size > 8*bulk {
		t.Errorf("counted %d bytes, and the disk holds %d", size, c.cache.Size())
	}
}

// BenchmarkSecondPush reads a push and searches its repository of 2,000 files, as a deep review does.
func BenchmarkSecondPush(b *testing.B) {
	repo, content, random := gittest.New(b), files{}, rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		var text strings.Builder
		for range 200 {
			fmt.Fprintf(&text, "func name%d() int { return value%d }\n", random.IntN(1e6), random.IntN(1e6))
		}
		content[fmt.Sprintf("d%d/f%d.go", i/10, i)] = text.String()
	}
	base := ID(repo.Commit("Base", content))
	repo.Branch("topic")
	repo.Git("repack", "-adq")
	server := repo.Serve("")
	pushes := 0
	review := func(b *testing.B, cache *Cache) {
		b.StopTimer()
		pushes++
		head := ID(repo.Commit("Push", files{"d0/f0.go": content["d0/f0.go"] + fmt.Sprintln("//", pushes)}))
		b.StartTimer()
		remote, err := OpenRemote(b.Context(), RemoteOptions{URL: server.URL, Cache: cache})
		check(b, err)
		defer remote.Close()
		_, _, err = remote.Fetch(b.Context(), base, head)
		check(b, err)
		_, err = remote.Files(b.Context(), base, head, ignoreVendor)
		check(b, err)
		all, err := remote.Tree(head).Files(b.Context())
		check(b, err)
		partial, err := remote.Tree(head).Search(b.Context(), Search{Files: all, Texts: []string{"absent"}}, nil)
		if err != nil || partial {
			b.Fatal(partial, err)
		}
	}
	cache, err := OpenCache(b.TempDir(), 1<<30)
	check(b, err)
	review(b, cache)
	for name, cache := range map[string]*Cache{"uncached": nil, "cached": cache} {
		b.Run(name, func(b *testing.B) {
			bytes, requests := server.Bytes.Load(), server.Requests.Load()
			for range b.N {
				review(b, cache)
			}
			b.ReportMetric(float64(server.Bytes.Load()-bytes)/float64(b.N)/1024, "KiB-fetched/op")
			b.ReportMetric(float64(server.Requests.Load()-requests)/float64(b.N), "requests/op")
		})
	}
}
