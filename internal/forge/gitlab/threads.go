package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// threads lists the discussions on the diff. Each has a first note, which is not internal.
func (c *Client) threads(ctx context.Context, number int, keep func(*gl.Discussion) bool) ([]*gl.Discussion, error) {
	onDiff := func(thread *gl.Discussion) bool {
		return len(thread.Notes) > 0 && !slices.Contains(thread.Notes, nil) && isSaid(thread.Notes[0]) && isOnDiff(thread.Notes[0]) && keep(thread)
	}
	threads, err := collect(maxPages, onDiff, func(page gl.ListOptions) ([]*gl.Discussion, *gl.Response, error) {
		return c.api.Discussions.ListMergeRequestDiscussions(c.repo, int64(number), &gl.ListMergeRequestDiscussionsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	return threads, c.failed("read the threads on the diff", toRead, err)
}

func holding(comment forge.CommentID) func(*gl.Discussion) bool {
	return func(thread *gl.Discussion) bool {
		return slices.ContainsFunc(thread.Notes, func(note *gl.Note) bool { return forge.CommentID(note.ID) == comment })
	}
}

// Locate implements [forge.Reader]. An event tells a note's place, but not which note began its thread.
func (c *Client) Locate(ctx context.Context, event forge.Event) (forge.Event, error) {
	if event.ReplyTo == 0 {
		return event, nil
	}
	threads, err := c.threads(ctx, event.Number, holding(event.ReplyTo))
	if len(threads) > 0 {
		event.ReplyTo = forge.CommentID(threads[0].Notes[0].ID)
	}
	return event, err
}

// Replies implements [forge.Reader].
func (c *Client) Replies(ctx context.Context, number int, comment forge.CommentID) ([]forge.Post, error) {
	threads, err := c.threads(ctx, number, holding(comment))
	if len(threads) == 0 {
		return nil, err
	}
	return postsOf(inOrder(threads[0].Notes)), nil
}

// OwnThreads implements [forge.Reader].
func (c *Client) OwnThreads(ctx context.Context, number int, marker string) ([]forge.Thread, error) {
	self, err := c.ownID(ctx)
	if err != nil || c.token == "" {
		return nil, err
	}
	found, err := c.threads(ctx, number, func(thread *gl.Discussion) bool { return isOwn(thread.Notes[0], self, marker) })
	var threads []forge.Thread
	for _, thread := range found {
		threads = append(threads, forge.Thread{ID: forge.ThreadID(thread.ID), Resolved: thread.Notes[0].Resolved, Body: thread.Notes[0].Body})
	}
	return threads, err
}

func (w writer) Reply(ctx context.Context, number int, comment forge.CommentID, body safetext.Markdown) error {
	const doing = "reply in the thread"
	threads, err := w.threads(ctx, number, holding(comment))
	if len(threads) == 0 {
		return cmp.Or(err, w.failed(doing, toNote, errors.New("it is no longer there")))
	}
	_, _, err = w.api.Discussions.AddMergeRequestDiscussionNote(w.repo, int64(number), threads[0].ID,
		&gl.AddMergeRequestDiscussionNoteOptions{Body: new(body.String())}, gl.WithContext(ctx))
	return w.failed(doing, toNote, err)
}

func (w writer) ResolveThreads(ctx context.Context, number int, threads []forge.ThreadID) (err error) {
	for _, thread := range threads {
		if !rest.IsSegment(string(thread)) {
			err = fmt.Errorf("%q names no thread", thread)
		} else {
			_, _, err = w.api.Discussions.ResolveMergeRequestDiscussion(w.repo, int64(number), string(thread),
				&gl.ResolveMergeRequestDiscussionOptions{Resolved: new(true)}, gl.WithContext(ctx))
		}
		if err != nil {
			break
		}
	}
	return w.failed("resolve the threads", toWrite, err)
}

// CreateReview posts each comment as a thread of its own, since draft notes could be left pending.
// The body comes last, and only if it has something to introduce.
func (w writer) CreateReview(ctx context.Context, number int, review forge.Review) error {
	const doing = "post the review"
	if review.RequestChanges {
		return w.failed(doing, toNote, fmt.Errorf("a review on GitLab cannot ask for changes: %w", errors.ErrUnsupported))
	}
	version, err := w.versionAt(ctx, number, review.Commit)
	if err != nil {
		return w.failed(doing, toNote, err)
	}
	var partly forge.PartlyPostedError
	for i, inline := range review.Comments {
		_, _, err := w.api.Discussions.CreateMergeRequestDiscussion(w.repo, int64(number),
			&gl.CreateMergeRequestDiscussionOptions{Body: new(inline.Body.String()), Position: positionOf(inline, version)}, gl.WithContext(ctx))
		if err = w.failed(doing, toNote, err); errors.Is(err, forge.ErrRejected) {
			partly.Refused, partly.Err = append(partly.Refused, i), cmp.Or(partly.Err, err)
		} else if err != nil {
			return err
		}
	}
	if partly.Err != nil && len(partly.Refused) == len(review.Comments) {
		return partly.Err
	}
	if review.Body.String() != "" {
		_, err := w.CreateComment(ctx, number, review.Body)
		if errors.Is(err, forge.ErrRejected) && len(review.Comments) > 0 {
			partly.Err = cmp.Or(partly.Err, err)
		} else if err != nil {
			return err
		}
	}
	if partly.Err != nil {
		return &partly
	}
	return nil
}

func (w writer) versionAt(ctx context.Context, number int, commit string) (*gl.MergeRequestDiffVersion, error) {
	if err := rest.CheckCommit(commit); err != nil {
		return nil, err
	}
	versions, err := w.versions(ctx, number)
	if i := slices.IndexFunc(versions, func(v *gl.MergeRequestDiffVersion) bool { return v.HeadCommitSHA == commit }); i >= 0 {
		return versions[i], nil
	}
	return nil, cmp.Or(err, fmt.Errorf("%w: the merge request has no diff that ends at the commit", forge.ErrRejected))
}
