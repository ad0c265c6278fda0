// Package forge is what Assay needs from a code host: facts, and a few writes.
// Content never comes through it; that is git's job.
package forge

import (
	"context"
	"errors"
	"net/url"
	"time"

	"assay/internal/safetext"
)

// The errors that callers tell apart. No error holds a credential.
var (
	// ErrForbidden means that the credential lacks the right.
	ErrForbidden = errors.New("the token lacks a permission")
	// ErrRejected means that a write was refused whole, for what it held.
	ErrRejected = errors.New("the forge rejected the content")
	// ErrAnonymous means that there is no credential, and so no account.
	ErrAnonymous = errors.New("no token is set")
)

// Forge is one repository on a code host.
type Forge interface {
	Reader
	// Writer is for the package publish alone.
	Writer() Writer
}

// Reader supplies facts. A list is whole or an error, never cut short.
type Reader interface {
	BackgroundReader
	Neighbours

	Traits() Traits
	// Remote says how git reaches the repository.
	Remote() Remote
	// Self is the account that the credential acts as, or else [ErrAnonymous].
	Self(ctx context.Context) (User, error)
	PullRequest(ctx context.Context, number int) (PullRequest, error)
	// OpenPullRequests lists those whose head is the branch.
	OpenPullRequests(ctx context.Context, source Branch) ([]PullRequest, error)
	// Permission gives a [RightError] when the credential may not ask.
	Permission(ctx context.Context, login string) (Permission, error)
	// HeadSince is when, by the forge's own clock, the source branch last moved, and
	// is an error unless it then moved to the pull request's head.
	HeadSince(ctx context.Context, pr PullRequest) (time.Time, error)
	// Pusher is whoever moved a pull request to its head, by the forge's own record.
	Pusher(ctx context.Context, pr PullRequest) (User, error)
	// Labellings lists each time that a label was added, oldest first, since the pull
	// request last changed its target. One added while it was closed is left out.
	Labellings(ctx context.Context, number int) ([]Labelling, error)

	// OwnComments lists, oldest first, the pull request's comments that this account
	// wrote and that start with one of the markers.
	OwnComments(ctx context.Context, number int, markers ...string) ([]Comment, error)
	// OwnCommentsSince is the same for the whole repository's recently edited comments.
	OwnCommentsSince(ctx context.Context, since time.Time, markers ...string) ([]Comment, error)
	// OwnInlineComments is the same for comments on the diff.
	OwnInlineComments(ctx context.Context, number int, markers ...string) ([]Comment, error)
	// Locate fills in a comment's On and ReplyTo, where its event does not tell them.
	Locate(ctx context.Context, event Event) (Event, error)
	// Replies lists everyone's comments in the thread on the diff that holds a comment, oldest first.
	Replies(ctx context.Context, number int, first CommentID) ([]Post, error)
	// OwnThreads lists the threads on the diff that this account began with the marker.
	OwnThreads(ctx context.Context, number int, marker string) ([]Thread, error)
	// OwnCheck is the newest check of that name that this account posted on a commit, with
	// an Outcome that starts with prefix. Its Conclusion is empty if there is none that has ended.
	OwnCheck(ctx context.Context, commit, name, prefix string) (CheckResult, error)
	// RunningCheck finds the check that this account started with just that Outcome. It gives 0 once that has ended.
	RunningCheck(ctx context.Context, check Check) (CheckID, error)
}

// Writer changes what the forge shows. A write that may have taken effect is never
// sent again, unless repeating it is harmless.
type Writer interface {
	Editor
	Committer

	StartCheck(ctx context.Context, check Check) (CheckID, error)
	FinishCheck(ctx context.Context, id CheckID, check Check, result CheckResult, summary safetext.Markdown) error
	CreateComment(ctx context.Context, number int, body safetext.Markdown) (CommentID, error)
	EditComment(ctx context.Context, number int, id CommentID, body safetext.Markdown) error
	// CreateReview cannot approve, and leaves nothing pending. After [ErrRejected] nothing was
	// posted, unless it is a [PartlyPostedError].
	CreateReview(ctx context.Context, number int, review Review) error
	// ResolveThreads may have resolved some of them when it fails.
	ResolveThreads(ctx context.Context, number int, threads []ThreadID) error
	// RemoveLabel succeeds when the label is already gone.
	RemoveLabel(ctx context.Context, number int, label string) error
	// React marks a comment, on the conversation or the diff, as seen.
	React(ctx context.Context, number int, comment CommentID, onDiff bool) error
}

// Remote is a git address, and the Authorization header for that one origin.
type Remote struct {
	URL           *url.URL
	Authorization string
}
