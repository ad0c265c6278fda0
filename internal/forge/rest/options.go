// Package rest is what the adapters for forges share: a transport that holds the credential,
// whole lists, and failures in a maintainer's words.
package rest

import (
	"context"
	"net/url"
	"time"
)

// Options say which repository to talk to, and as whom.
type Options struct {
	// URL is the instance's address, with any sub-path. It has no default.
	URL *url.URL
	// Repo is like "owner/name" or "group/subgroup/name".
	Repo string
	// Token may be empty, for reading a public repository.
	Token string
	// Secret is told each form of the credential before its first use, so that it can be masked. It may be nil.
	Secret func(...string)
	// Patience, if set, is the longest that a rate limit is waited out. A longer one is an outage.
	Patience time.Duration
	// Wait passes the time before a retry. If it is nil, the client sleeps.
	Wait func(context.Context, time.Duration) error
}
