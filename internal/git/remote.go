package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"assay/internal/diff"
	"assay/internal/lazy"
)

// RemoteOptions names a repository on a server.
type RemoteOptions struct {
	// URL is the repository's http or https address, with no credential in it.
	URL *url.URL
	// Authorization is the value of that header, or empty for none.
	Authorization string
	// Cache may be nil. It changes what is downloaded, and not what is read.
	Cache *Cache
}

// Remote is a repository on a server, of which it holds only what was asked for.
type Remote struct {
	*Store
	// later lets checkers that run in parallel ask for commits.
	later sync.Mutex
}

// OpenRemote makes an empty store, and sends no request. The context bounds the
// store's whole life. The caller must close it.
func OpenRemote(ctx context.Context, options RemoteOptions) (*Remote, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	store, err := options.Cache.newStore(ctx)
	if options.Cache.madeRoomAfter(err) {
		store, err = options.Cache.newStore(ctx)
	}
	if err != nil {
		return nil, err
	}
	store.upstream = newUpstream(ctx, store.git, options)
	return &Remote{Store: store}, nil
}

// Close stops the store's processes and removes its private directory.
func (r *Remote) Close() error {
	defer r.upstream.Cache.inUse(r.dir, 0)
	return r.Store.Close()
}

// Branches pins branches, named without "refs/heads/", to their commits.
func (r *Remote) Branches(ctx context.Context, names ...string) (map[string]ID, error) {
	ctx, cancel := r.upstream.timed(ctx)
	defer cancel()
	output, err := r.upstream.network.printing(maxListingBytes).run(ctx, "ls-remote", "--heads", upstreamName)
	if err != nil {
		return nil, r.upstream.explain(err)
	}
	tips := make(map[string]ID, len(names))
	for line := range strings.Lines(output) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\trefs/heads/")
		if slices.Contains(names, name) && name != "" {
			tips[name] = ID(id)
		}
	}
	for _, name := range names {
		if tips[name] == "" {
			return nil, fmt.Errorf("%s has no branch %q; it may have been renamed or deleted", r.upstream.URL, name)
		}
	}
	return tips, nil
}

// Fetch gets a change by its commit ids. It returns where head left base, and the
// commits that head adds, oldest first. The files of the merge base, of head and of
// each commit in also can then be read.
func (r *Remote) Fetch(ctx context.Context, base, head ID, also ...ID) (mergeBase ID, commits []diff.Commit, err error) {
	ctx, cancel := r.upstream.timed(ctx)
	defer cancel()
	tips := append([]ID{base, head}, also...)
	if err := checkIDs(tips...); err != nil {
		return "", nil, err
	}
	if len(head) == sha256Digits {
		if err := r.configure("sha256"); err != nil {
			return "", nil, err
		}
	}
	if mergeBase, err = r.fetchHistory(ctx, base, head, tips); err != nil {
		return "", nil, err
	}
	if commits, err = r.commits(ctx, r.git, base, head); err != nil {
		return "", nil, err
	}
	if err := r.fetchTrees(ctx, append([]ID{mergeBase, head}, also...)); err != nil {
		return "", nil, err
	}
	return mergeBase, commits, nil
}

const (
	firstDepth = 64
	depthStep  = 8
	maxDepth   = firstDepth * depthStep * depthStep * depthStep * depthStep
)

// fetchHistory fetches ever more commits, until they prove which is the merge base.
func (r *Remote) fetchHistory(ctx context.Context, base, head ID, tips []ID) (ID, error) {
	for depth := firstDepth; depth <= maxDepth; depth *= depthStep {
		if err := r.upstream.fetchCommits(ctx, tips, depth); err != nil {
			return "", err
		}
		known, err := r.history(ctx, base, head)
		if err != nil {
			return "", err
		}
		if mergeBase, certain := known.mergeBase(base, head); certain && mergeBase == "" {
			return "", errors.New("the base and the head share no history; rebase the change onto its base branch")
		} else if certain {
			return mergeBase, nil
		}
		tips = []ID{base, head}
	}
	return "", errDistantBase
}

// fetchTrees gets the names of all the commits' files, without their content.
func (r *Remote) fetchTrees(ctx context.Context, commits []ID) error {
	trees := make([]ID, len(commits))
	for i, commit := range commits {
		tree, _, err := r.readCommit(commit)
		if err != nil {
			return err
		}
		trees[i] = tree
	}
	return r.upstream.fetchTrees(ctx, trees)
}

const sha256Digits = 64

var fullID = lazy.Regexp(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// IsID reports whether text is a full object id.
func IsID(text string) bool { return fullID().MatchString(text) }

// checkIDs keeps a name or an option from reaching git in the place of an id.
func checkIDs(ids ...ID) error {
	for _, id := range ids {
		if !fullID().MatchString(string(id)) {
			return fmt.Errorf("%.80q is not a full commit id", id)
		}
	}
	return nil
}

// Commit gets one more commit, such as that at which a claim was sealed.
func (r *Remote) Commit(ctx context.Context, id ID) (*Tree, error) {
	ctx, cancel := r.upstream.timed(ctx)
	defer cancel()
	if err := checkIDs(id); err != nil {
		return nil, err
	}
	r.later.Lock()
	defer r.later.Unlock()
	if _, _, err := r.readCommit(id); err != nil {
		if err := r.upstream.fetchCommits(ctx, []ID{id}, 1); err != nil {
			return nil, err
		}
	}
	return r.Tree(id), r.fetchTrees(ctx, []ID{id})
}
