package git

import (
	"container/list"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// maxPacksPerRepository bounds the indexes that one look-up reads.
	maxPacksPerRepository = 128
	maxPacks              = 20_000
)

// Cache keeps the content of fetched files between runs.
//
// Commits and trees are never kept. Each run gets them from the server with its own
// credential, and copies into its own store just those blobs that it would otherwise
// download. So the cache grants no access, has no say in a history, and holds nothing
// on which a run depends.
//
// Runs' stores count towards the limit, and are never removed. When they alone pass
// it, nothing is kept and the runs go on.
type Cache struct {
	dir      string
	lock     *os.File
	maxBytes int64

	mu    sync.Mutex
	bytes int64
	// runs holds the size of each open store, by its folder.
	runs map[string]int64
	// order holds every pack, and shelves each repository's. Both start with the least recently used.
	order   list.List
	shelves map[shelf][]*cachedPack
}

// shelf names one repository's folder.
type shelf string

// packName is the name of a pack and of its index, without their extensions.
type packName string

type cachedPack struct {
	shelf shelf
	name  packName
	bytes int64
	// place is nil once the pack is removed.
	place *list.Element
}

// Size is the bytes of the packs that are kept, and of those in open stores.
func (c *Cache) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

// scratch is where stores are made. Packs can be linked to and from there.
func (c *Cache) scratch() string { return filepath.Join(c.dir, "runs") }

func (c *Cache) newStore(ctx context.Context) (*Store, error) {
	if c == nil {
		return newStore(ctx, os.TempDir(), "sha1", "")
	}
	// The folder may have been cleared since the start.
	if err := errors.Join(makePrivate(c.dir), makePrivate(c.scratch())); err != nil {
		return nil, err
	}
	return newStore(ctx, c.scratch(), "sha1", "")
}

func (c *Cache) shelfDir(s shelf) string { return filepath.Join(c.dir, "packs", string(s)) }

// inUse notes the size of a store, which is 0 once it is closed.
func (c *Cache) inUse(store string, bytes int64) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += bytes - c.runs[store]
	if c.runs[store] = bytes; bytes == 0 {
		delete(c.runs, store)
	}
	c.trim()
}

// keep adds a pack from the folder of a store. If it cannot, a later run fetches more.
func (c *Cache) keep(s shelf, from string, name packName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.shelves[s], func(p *cachedPack) bool { return p.name == name }) {
		return
	}
	to := c.shelfDir(s)
	err := errors.Join(os.MkdirAll(to, 0o700), name.link(from, to))
	bytes, _, statErr := name.stat(to)
	// One that cannot fit is not allowed to push the others out first.
	if err != nil || statErr != nil || bytes > c.maxBytes {
		name.remove(to)
		return
	}
	c.add(&cachedPack{shelf: s, name: name, bytes: bytes})
}

func (c *Cache) add(p *cachedPack) {
	p.place, c.shelves[p.shelf] = c.order.PushBack(p), append(c.shelves[p.shelf], p)
	c.bytes += p.bytes
	if packs := c.shelves[p.shelf]; len(packs) > maxPacksPerRepository {
		c.remove(packs[0])
	}
	c.trim()
}

// packs lists a repository's packs, the most recently used first.
func (c *Cache) packs(s shelf) []*cachedPack {
	c.mu.Lock()
	defer c.mu.Unlock()
	packs := slices.Clone(c.shelves[s])
	slices.Reverse(packs)
	return packs
}

// lend links a pack into a folder, where it outlasts its removal from the cache.
func (c *Cache) lend(p *cachedPack, to string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.place == nil {
		return os.ErrNotExist
	}
	c.order.MoveToBack(p.place)
	c.shelves[p.shelf] = append(without(c.shelves[p.shelf], p), p)
	_ = os.Chtimes(p.name.index(c.shelfDir(p.shelf)), time.Time{}, time.Now()) // It only orders the packs after a restart.
	return p.name.link(c.shelfDir(p.shelf), to)
}

// discard removes packs that may be damaged.
func (c *Cache) discard(packs ...*cachedPack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range packs {
		if p.place != nil {
			c.remove(p)
		}
	}
}

// madeRoomAfter empties the cache if err is that of a full disk, and reports whether
// that freed anything.
func (c *Cache) madeRoomAfter(err error) bool {
	if c == nil || !isDiskFull(err) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.order.Len()
	for c.order.Len() > 0 {
		c.removeOldest()
	}
	return held > 0
}

func isDiskFull(err error) bool {
	if exit, ok := errors.AsType[*exitError](err); ok {
		for line := range strings.Lines(strings.ToLower(exit.stderr)) {
			// The server's own disk may be the one that is full.
			if !strings.HasPrefix(line, "remote:") && (strings.Contains(line, "no space left on device") ||
				strings.Contains(line, "out of diskspace") || strings.Contains(line, "quota exceeded")) {
				return true
			}
		}
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func (c *Cache) trim() {
	for c.order.Len() > maxPacks || c.order.Len() > 0 && c.bytes > c.maxBytes {
		c.removeOldest()
	}
}

func (c *Cache) removeOldest() { c.remove(c.order.Front().Value.(*cachedPack)) }

func (c *Cache) remove(p *cachedPack) {
	c.order.Remove(p.place)
	p.place, c.shelves[p.shelf] = nil, without(c.shelves[p.shelf], p)
	c.bytes -= p.bytes
	p.name.remove(c.shelfDir(p.shelf))
	if len(c.shelves[p.shelf]) == 0 {
		delete(c.shelves, p.shelf)
	}
}

func without(packs []*cachedPack, p *cachedPack) []*cachedPack {
	return slices.DeleteFunc(packs, func(other *cachedPack) bool { return other == p })
}
