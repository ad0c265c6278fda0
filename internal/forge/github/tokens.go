package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"
)

const (
	mostKept = 2000
	// keptFor is a part of a token's hour, so that one from here has most of it left. It
	// is also how long a change to an installation can go unseen.
	keptFor = 10 * time.Minute
)

// Tokens lets runs share an App's installations and tokens. The zero value is ready, and
// it is safe for concurrent use.
type Tokens struct {
	mu sync.Mutex
	// app stands for the address, id and key that all the entries came from.
	app     [sha256.Size]byte
	entries map[tokenKey]*tokenEntry
}

type tokenKey struct {
	repo     repository
	readOnly bool
}

// signedIn is what GitHub told of the App on one repository.
type signedIn struct {
	id          int64
	slug, token string
	granted     *gh.InstallationPermissions
}

type tokenEntry struct {
	// turn makes runs that start together wait for one token.
	turn    chan struct{}
	expires time.Time
	signedIn
}

// get calls signIn unless a recent result is kept. A failure is never kept.
func (t *Tokens) get(ctx context.Context, options Options, repo repository, signIn func() (signedIn, error)) (signedIn, error) {
	if t == nil {
		return signIn()
	}
	entry := t.entry(options, repo)
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return signedIn{}, context.Cause(ctx)
	}
	if entry.token == "" {
		fresh, err := signIn()
		if err != nil {
			return signedIn{}, err
		}
		entry.signedIn = fresh
	}
	return entry.signedIn, nil
}

func (t *Tokens) entry(options Options, repo repository) *tokenEntry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if app := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", options.API, options.AppID, options.AppKey)); app != t.app {
		t.app, t.entries = app, map[tokenKey]*tokenEntry{}
	}
	// The wall clock goes on while a machine sleeps.
	key, now := tokenKey{repo, options.ReadOnly}, time.Now().Round(0)
	if entry := t.entries[key]; entry != nil && now.Before(entry.expires) {
		return entry
	}
	for other, entry := range t.entries {
		if !now.Before(entry.expires) || len(t.entries) >= mostKept {
			delete(t.entries, other)
		}
	}
	t.entries[key] = &tokenEntry{turn: make(chan struct{}, 1), expires: now.Add(keptFor)}
	return t.entries[key]
}

// forget drops a repository's token, as after GitHub has refused it.
func (t *Tokens) forget(options Options, repo repository) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.entries, tokenKey{repo, options.ReadOnly})
}
