package git

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The limits on what one search reads.
const (
	MaxSearchFileBytes = 2 << 20
	maxSearchFiles     = 50_000
	maxSearchBytes     = 512 << 20
)

// The limits on what searches take from a server. The bytes are for all of a store's searches.
const (
	maxSearchFetchFiles = 2000
	maxSearchFetchBytes = 64 << 20
	maxSearchFetchTime  = time.Minute
)

// searchAllowance keeps searches from using up the download that the change itself may need.
type searchAllowance struct {
	mu    sync.Mutex
	bytes int64
}

// fetchForSearch gets the first files in one request. After a failure it asks for no
// more, and the search reports what is absent.
func (u *upstream) fetchForSearch(ctx context.Context, files []File) {
	u.searches.mu.Lock()
	defer u.searches.mu.Unlock()
	before := u.packBytes()
	allowed := min(u.searches.bytes, (u.maxBytes-before)/2)
	if allowed <= 0 {
		return
	}
	ids := make([]ID, min(len(files), maxSearchFetchFiles))
	for i := range ids {
		ids[i] = files[i].id
	}

	ctx, cancel := context.WithTimeout(ctx, maxSearchFetchTime)
	defer cancel()
	ctx, stop := watch(ctx, func() error {
		if u.packBytes()-before > allowed {
			return errors.New("the files to search are too large")
		}
		return nil
	})
	defer stop()
	if err := u.fetchBlobs(ctx, ids); err != nil {
		u.searches.bytes = 0
		return
	}
	u.searches.bytes -= u.packBytes() - before
}

// searchable keeps the files that are at hand and within the limits.
func (t *Tree) searchable(ctx context.Context, files []File) ([]File, error) {
	files = files[:min(len(files), maxSearchFiles)]
	if t.upstream != nil {
		t.upstream.fetchForSearch(ctx, files)
	}
	var ids strings.Builder
	for _, file := range files {
		ids.WriteString(string(file.id) + "\n")
	}
	output, err := t.git.feed(ctx, ids.String(), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return nil, err
	}

	var kept []File
	var total int
	for _, file := range files {
		var answer string
		answer, output, _ = strings.Cut(output, "\n")
		// For an absent blob the answer is "ID missing".
		if size, err := strconv.Atoi(answer); err == nil && size <= MaxSearchFileBytes && total+size <= maxSearchBytes {
			kept, total = append(kept, file), total+size
		}
	}
	return kept, nil
}
