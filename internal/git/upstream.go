package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"assay/internal/lazy"
)

const (
	upstreamName = "origin"
	// maxFetchBytes bounds all that one [Remote] downloads.
	maxFetchBytes = 512 << 20
	// maxFetchTime bounds each call that may use the network.
	maxFetchTime = 5 * time.Minute

	commitsOnly = "--filter=tree:0"
	noBlobs     = "--filter=blob:none"
	everything  = "--no-filter"
)

// upstream is the server behind a store. It alone starts a git that may use the
// network; every other command sees neither the address nor the credential.
type upstream struct {
	RemoteOptions
	// life is the store's context, for a read that has none of its own.
	life           context.Context
	local, network runner
	maxBytes       int64
	maxTime        time.Duration

	mu sync.Mutex
	// refused holds the filters that the server has turned down.
	refused map[string]bool

	searches searchAllowance
}

func newUpstream(ctx context.Context, git runner, options RemoteOptions) *upstream {
	return &upstream{
		RemoteOptions: options, life: ctx, local: git, network: options.connect(git),
		maxBytes: maxFetchBytes, maxTime: maxFetchTime, refused: map[string]bool{},
		searches: searchAllowance{bytes: maxSearchFetchBytes},
	}
}

func (u *upstream) timed(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, u.maxTime,
		&UnreachableError{fmt.Errorf("reading from %s took over %s; try again, or review a smaller change", u.URL, u.maxTime)})
}

// fetchCommits gets each tip's history to a depth. The refs that it makes tell the
// server what not to send again.
func (u *upstream) fetchCommits(ctx context.Context, tips []ID, depth int) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	var refspecs strings.Builder
	for _, id := range tips {
		fmt.Fprintf(&refspecs, "%s:refs/fetched/%[1]s\n", id)
	}
	return u.fetch(ctx, u.network, refspecs.String(), []string{commitsOnly, noBlobs}, "--depth="+strconv.Itoa(depth))
}

// fetchTrees gets, in one request, those of the trees that are absent.
func (u *upstream) fetchTrees(ctx context.Context, ids []ID) error {
	return u.supply(ctx, ids, u.fetchByID)
}

// fetchBlobs gets those of the blobs that are absent, in one request at most. Each
// id must come from one of this store's trees: that is the right to read the cache.
func (u *upstream) fetchBlobs(ctx context.Context, ids []ID) error {
	if u.Cache == nil {
		return u.supply(ctx, ids, u.fetchByID)
	}
	return u.supply(ctx, ids, u.fetchThroughCache)
}

// supply calls from with those of ids that are absent, if any are.
func (u *upstream) supply(ctx context.Context, ids []ID, from func(context.Context, []ID) error) error {
	if len(ids) == 0 {
		return nil
	}
	ctx, cancel := u.timed(ctx)
	defer cancel()
	u.mu.Lock()
	defer u.mu.Unlock()
	ids, err := u.absent(ctx, ids)
	if err != nil || len(ids) == 0 {
		return err
	}
	return from(ctx, ids)
}

// absent returns, sorted and once each, those of ids that the store lacks.
func (u *upstream) absent(ctx context.Context, ids []ID) (absent []ID, err error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	output, err := u.local.feed(ctx, joinIDs(ids), "cat-file", "--batch-check=%(objectname)", "--buffer")
	for line := range strings.Lines(output) {
		if id, missing := strings.CutSuffix(line, " missing\n"); missing {
			absent = append(absent, ID(id))
		}
	}
	return absent, err
}

func joinIDs(ids []ID) string {
	var lines strings.Builder
	for _, id := range ids {
		lines.WriteString(string(id) + "\n")
	}
	return lines.String()
}

func (u *upstream) fetchByID(ctx context.Context, ids []ID) error {
	// A server that was told of our commits would assume that we have their files.
	return u.fetch(ctx, u.network.configured("fetch.negotiationAlgorithm", "noop"), joinIDs(ids), []string{noBlobs})
}

var filterRefused = lazy.Regexp(`filter '[a-z:]+' not supported`)

// fetch uses the first of the filters that the server allows. One that knows of no
// filters at all just sends everything.
func (u *upstream) fetch(ctx context.Context, git runner, wanted string, filters []string, options ...string) error {
	ctx, stop := watch(ctx, u.checkBytes)
	defer stop()
	defer u.reportSize()
	try := func(filter string) error {
		args := append([]string{
			"fetch", upstreamName, "--stdin", "--quiet", "--no-tags", "--no-write-fetch-head",
			"--recurse-submodules=no", "--no-auto-gc", filter,
		}, options...)
		_, err := git.feed(ctx, wanted, args...)
		if u.Cache.madeRoomAfter(err) {
			u.removeUnfinishedPacks()
			_, err = git.feed(ctx, wanted, args...)
		}
		if err == nil {
			return u.checkBytes()
		}
		return err
	}
	for _, filter := range filters {
		if u.refused[filter] {
			continue
		}
		err := try(filter)
		if exit, ok := errors.AsType[*exitError](err); !ok || !filterRefused().MatchString(exit.stderr) {
			return u.explain(err)
		}
		u.refused[filter] = true
	}
	return u.explain(try(everything))
}

// watch returns a context that ends when check fails.
func watch(ctx context.Context, check func() error) (context.Context, func()) {
	const interval = 20 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for tick := time.Tick(interval); ctx.Err() == nil; <-tick {
			if err := check(); err != nil {
				cancel(err)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (u *upstream) packDir() string { return filepath.Join(u.local.dir, "objects", "pack") }

// packBytes measures the packs, which git writes to disk as they arrive.
func (u *upstream) packBytes() int64 {
	var total int64
	// Git renames files meanwhile; one that is missed now is counted next time.
	_ = filepath.WalkDir(u.packDir(), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}

func (u *upstream) checkBytes() error {
	if u.packBytes() > u.maxBytes {
		return fmt.Errorf("the change needs over %s from %s; add its largest files to `ignore` in .assay.toml, or review it from a clone", byteSize(u.maxBytes), u.URL)
	}
	return nil
}
