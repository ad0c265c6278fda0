package gitea

import (
	"context"
	"errors"
	"fmt"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
)

// maxReviews bounds the requests for comments on the diff, which Gitea lists review by review.
const maxReviews = 300

// note is a comment on the diff, with the head that its review was of.
type note struct {
	*sdk.PullReviewComment
	head string
}

func (c *Client) reviews(ctx context.Context, number int) ([]*sdk.PullReview, error) {
	reviews, _, err := sifted[sdk.PullReview](ctx, c, fmt.Sprintf("%s/pulls/%d/reviews", c.repo.path(), number), true)
	return reviews, err
}

func (c *Client) commentsOf(ctx context.Context, number int, review *sdk.PullReview) ([]*sdk.PullReviewComment, error) {
	comments, resp, err := c.api(ctx).ListPullReviewComments(c.repo.owner, c.repo.name, int64(number), review.ID)
	return comments, checkList(comments, resp, err)
}

// notes lists, oldest first, the comments of the submitted reviews that pass keep.
func (c *Client) notes(ctx context.Context, number int, keep func(*sdk.PullReview) bool) (notes []note, err error) {
	const doing = "read the comments on the diff"
	reviews, err := c.reviews(ctx, number)
	if err != nil {
		return nil, c.failed(doing, readRepository, err)
	}
	reviews = slices.DeleteFunc(reviews, func(review *sdk.PullReview) bool {
		return review.State == sdk.ReviewStatePending || review.CodeCommentsCount == 0 || !keep(review)
	})
	if len(reviews) > maxReviews {
		return nil, fmt.Errorf("cannot %s: there are more than the %d reviews that Assay reads", doing, maxReviews)
	}
	for _, review := range reviews {
		comments, err := c.commentsOf(ctx, number, review)
		if err != nil {
			return nil, c.failed(doing, readRepository, err)
		}
		for _, comment := range comments {
			notes = append(notes, note{comment, review.CommitID})
		}
	}
	return inOrder(notes, func(n note) int64 { return n.ID }), nil
}

// ownNotes checks each comment's author too, since a reply is kept in the review that it answers.
func (c *Client) ownNotes(ctx context.Context, number int, markers ...string) ([]note, error) {
	self, err := c.identify(ctx)
	if errors.Is(err, forge.ErrAnonymous) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	notes, err := c.notes(ctx, number, func(review *sdk.PullReview) bool { return isSelf(self, review.Reviewer) })
	return slices.DeleteFunc(notes, func(n note) bool { return !isSelf(self, n.Reviewer) || !isMarked(n.Body, markers...) }), err
}

// OwnInlineComments implements [forge.Reader].
func (c *Client) OwnInlineComments(ctx context.Context, number int, markers ...string) (comments []forge.Comment, err error) {
	notes, err := c.ownNotes(ctx, number, markers...)
	for _, n := range notes {
		comments = append(comments, forge.Comment{ID: forge.CommentID(n.ID), Number: number, Body: n.Body})
	}
	return comments, err
}

// OwnThreads implements [forge.Reader].
func (c *Client) OwnThreads(ctx context.Context, number int, marker string) (threads []forge.Thread, err error) {
	notes, err := c.ownNotes(ctx, number, marker)
	for _, n := range notes {
		threads = append(threads, forge.Thread{ID: forge.ThreadID(fmt.Sprint(n.ID)), Resolved: n.Resolver != nil, Body: n.Body})
	}
	return threads, err
}

// Replies implements [forge.Reader].
func (c *Client) Replies(ctx context.Context, number int, comment forge.CommentID) (posts []forge.Post, err error) {
	thread, err := c.threadOf(ctx, number, comment)
	for _, n := range thread {
		posts = append(posts, forge.Post{Author: userOf(n.Reviewer), Body: n.Body})
	}
	return posts, err
}

// Locate implements [forge.Reader]. A reply on the diff has the same event as a comment in the conversation.
func (c *Client) Locate(ctx context.Context, event forge.Event) (forge.Event, error) {
	thread, err := c.threadOf(ctx, event.Number, event.Comment)
	if len(thread) == 0 {
		return event, err
	}
	first := thread[0]
	line := int(max(first.LineNum, first.OldLineNum)) //nolint:gosec // Gitea keeps a line in an int64.
	event.On = forge.Place{Path: first.Path, Commit: first.head, Removed: first.OldLineNum > 0, Line: line, EndLine: line}
	if id := forge.CommentID(first.ID); id != event.Comment {
		event.ReplyTo = id
	}
	return event, nil
}

// threadOf is empty if there is no such comment. Gitea has no threads, but shows together all
// that is said of one line. A comment's own commit is the one that last changed that line.
func (c *Client) threadOf(ctx context.Context, number int, comment forge.CommentID) ([]note, error) {
	notes, err := c.notes(ctx, number, func(*sdk.PullReview) bool { return true })
	i := slices.IndexFunc(notes, func(n note) bool { return n.ID == int64(comment) })
	if i < 0 {
		return nil, err
	}
	at := notes[i]
	return slices.DeleteFunc(notes, func(n note) bool {
		return n.Path != at.Path || n.LineNum != at.LineNum || n.OldLineNum != at.OldLineNum ||
			n.head != at.head && n.CommitID != at.CommitID
	}), nil
}
