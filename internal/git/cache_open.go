package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// maxSlots is how many processes can share a cache's folder. Each has a slot of its own in it.
const maxSlots = 16

var errLocked = errors.New("another process holds it")

// OpenCache takes the first slot in dir that no living process holds, for the rest of
// this one's life. It removes what dead processes left unfinished, and their other slots.
func OpenCache(dir string, maxBytes int64) (*Cache, error) {
	if dir == "" || maxBytes < 0 {
		return nil, usagef("the git cache needs a folder, and a size that is not negative")
	}
	c := &Cache{maxBytes: maxBytes, runs: map[string]int64{}, shelves: map[shelf][]*cachedPack{}}
	err := c.claim(dir)
	if err == nil {
		if err = c.load(); err != nil {
			c.lock.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the git cache in %s: %w", dir, err)
	}
	return c, nil
}

func (c *Cache) claim(dir string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return err
	}
	for i := range maxSlots {
		slot := filepath.Join(dir, "git-"+strconv.Itoa(i))
		if _, err := os.Lstat(slot); err != nil && c.lock != nil {
			continue
		}
		switch lock, err := tryLock(slot + ".lock"); {
		case err == nil && c.lock == nil:
			c.dir, c.lock = slot, lock
		case err == nil:
			_ = os.RemoveAll(slot) // The next start tries again.
			lock.Close()
		case c.lock == nil && !errors.Is(err, errLocked):
			return err
		}
	}
	if c.lock == nil {
		return fmt.Errorf("%d other processes use it; give this one a folder of its own", maxSlots)
	}
	return nil
}

func (c *Cache) load() error {
	if err := makePrivate(c.dir); err != nil {
		return err
	}
	_ = os.RemoveAll(c.scratch()) // A dead run's git may still be writing. The next start tries again.
	if err := makePrivate(c.shelfDir("")); err != nil {
		return err
	}
	shelves, err := os.ReadDir(c.shelfDir(""))
	if err != nil {
		return err
	}
	var packs []*cachedPack
	used := map[*cachedPack]time.Time{}
	for _, folder := range shelves {
		s := shelf(folder.Name())
		whole := 0
		for _, name := range packsIn(c.shelfDir(s)) {
			bytes, at, err := name.stat(c.shelfDir(s))
			if err != nil {
				name.remove(c.shelfDir(s))
				continue
			}
			p := &cachedPack{shelf: s, name: name, bytes: bytes}
			packs, used[p] = append(packs, p), at
			whole++
		}
		if whole == 0 {
			_ = os.RemoveAll(c.shelfDir(s))
		}
	}
	slices.SortFunc(packs, func(a, b *cachedPack) int { return used[a].Compare(used[b]) })
	for _, p := range packs {
		c.add(p)
	}
	return nil
}

// makePrivate fails for a link, and for a folder of another user's.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(dir); err != nil {
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is a link; remove it", dir)
	}
	return os.Chmod(dir, 0o700) //nolint:gosec // It is a folder.
}
