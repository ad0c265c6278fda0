package git

import "os"

// Cache keeps fetched files between runs.
type Cache struct{}

// OpenCache takes over a folder.
func OpenCache(dir string, maxBytes int64) (*Cache, error) {
	return &Cache{}, os.MkdirAll(dir, 0o700)
}

// Size is the bytes that the cache holds.
func (c *Cache) Size() int64 { return 0 }
