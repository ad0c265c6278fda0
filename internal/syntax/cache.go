package syntax

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	cacheBytes = 32 << 20
	// errorLife lets a file that timed out on a busy machine be tried again.
	errorLife = time.Minute
)

type content struct {
	language Language
	text     string
}

type outcome struct {
	outline *Outline
	err     error
	at      time.Time
}

// cache keeps the latest outcome, and as many recent ones as fit its limit in bytes.
type cache struct {
	mu          sync.Mutex
	recent      *simplelru.LRU[content, outcome]
	used, limit int
}

func newCache(limit int) *cache {
	c := &cache{limit: limit}
	// The only error is for a size below one.
	c.recent, _ = simplelru.NewLRU(math.MaxInt, func(file content, known outcome) { c.used -= weigh(file, known) })
	return c
}

func (c *cache) get(file content) (outcome, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, found := c.recent.Get(file)
	return known, found && (known.err == nil || time.Since(known.at) < errorLife)
}

func (c *cache) add(file content, known outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent.Remove(file)
	c.recent.Add(file, known)
	c.used += weigh(file, known)
	for c.used > c.limit && c.recent.Len() > 1 {
		c.recent.RemoveOldest()
	}
}

// forgetOutlines keeps the errors, each of which may have taken all of a file's time.
func (c *cache) forgetOutlines() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, file := range c.recent.Keys() {
		if known, _ := c.recent.Peek(file); known.err == nil {
			c.recent.Remove(file)
		}
	}
}

// weigh estimates the bytes that an entry keeps alive.
func weigh(file content, known outcome) int {
	const perEntry, perNode, perLine, perDefinition, perSpan = 1024, 20, 8, 320, 64
	size := perEntry + 2*len(file.text)
	if o := known.outline; o != nil {
		size += perNode*len(o.tree.nodes) + perLine*len(o.tree.lines) + perDefinition*len(o.Definitions) + o.nameBytes
		size += perSpan * (len(o.Comments) + len(o.Imports) + len(o.Errors) + len(o.opaque) + len(o.writes))
	}
	return size
}
