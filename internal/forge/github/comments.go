package github

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// OwnComments implements [forge.Reader].
func (c *Client) OwnComments(ctx context.Context, number int, markers ...string) ([]forge.Comment, error) {
	if number <= 0 {
		// go-github would list the whole repository's.
		return nil, fmt.Errorf("%d is no pull request's number", number)
	}
	found, err := collect(maxPages, marked[*gh.IssueComment](markers), func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.repo.owner, c.repo.name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, task{"read the comments", readPulls}.failed(err, c.token)
	}
	return ownComments(ctx, c, found, (*gh.IssueComment).GetIssueURL)
}

// OwnCommentsSince implements [forge.Reader].
func (c *Client) OwnCommentsSince(ctx context.Context, since time.Time, markers ...string) ([]forge.Comment, error) {
	const everyIssue = 0
	found, err := collect(maxRecentPages, marked[*gh.IssueComment](markers), func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.repo.owner, c.repo.name, everyIssue,
			&gh.IssueListCommentsOptions{Since: new(since.UTC()), ListOptions: page})
	})
	if err != nil {
		return nil, task{"read the repository's recent comments", readPulls}.failed(err, c.token)
	}
	return ownComments(ctx, c, found, (*gh.IssueComment).GetIssueURL)
}

// OwnInlineComments implements [forge.Reader].
func (c *Client) OwnInlineComments(ctx context.Context, number int, markers ...string) ([]forge.Comment, error) {
	found, err := c.inlineComments(ctx, number, marked[*gh.PullRequestComment](markers))
	if err != nil {
		return nil, err
	}
	return ownComments(ctx, c, found, (*gh.PullRequestComment).GetPullRequestURL)
}

// Locate implements [forge.Reader]. The event has said it all.
func (c *Client) Locate(_ context.Context, event forge.Event) (forge.Event, error) { return event, nil }

// Replies implements [forge.Reader]. The comment that began the thread comes first.
func (c *Client) Replies(ctx context.Context, number int, first forge.CommentID) ([]forge.Post, error) {
	found, err := c.inlineComments(ctx, number, func(one *gh.PullRequestComment) bool {
		return forge.CommentID(cmp.Or(one.GetInReplyTo(), one.GetID())) == first
	})
	slices.SortFunc(found, func(a, b *gh.PullRequestComment) int { return cmp.Compare(a.GetID(), b.GetID()) })
	var posts []forge.Post
	for _, one := range slices.CompactFunc(found, func(a, b *gh.PullRequestComment) bool { return a.GetID() == b.GetID() }) {
		posts = append(posts, forge.Post{Author: userOf(one.GetUser(), one.GetAuthorAssociation()), Body: one.GetBody()})
	}
	return posts, err
}

func (c *Client) inlineComments(ctx context.Context, number int, keep func(*gh.PullRequestComment) bool) ([]*gh.PullRequestComment, error) {
	if number <= 0 {
		return nil, fmt.Errorf("%d is no pull request's number", number)
	}
	found, err := collect(maxPages, keep, func(page gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		return c.api.PullRequests.ListComments(ctx, c.repo.owner, c.repo.name, number, &gh.PullRequestListCommentsOptions{ListOptions: page})
	})
	return found, task{"read the comments on the diff", readPulls}.failed(err, c.token)
}

// comment is what the two kinds of comment share.
type comment interface {
	GetID() int64
	GetBody() string
	GetUser() *gh.User
}

func marked[T comment](markers []string) func(T) bool {
	return func(c T) bool {
		return slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(c.GetBody(), marker) })
	}
}

// ownComments takes each comment's number from the end of its parent's address.
func ownComments[T comment](ctx context.Context, c *Client, found []T, parent func(T) string) ([]forge.Comment, error) {
	found, err := own(ctx, c, found, T.GetUser)
	if err != nil {
		return nil, err
	}
	var comments []forge.Comment
	for _, one := range found {
		number, ok := rest.ParseNumber(path.Base(parent(one)))
		if !ok {
			return nil, fmt.Errorf("GitHub did not say which pull request comment %d is on", one.GetID())
		}
		comments = append(comments, forge.Comment{ID: forge.CommentID(one.GetID()), Number: number, Body: one.GetBody()})
	}
	// A list that grows while it is read can show an entry on two pages.
	slices.SortFunc(comments, func(a, b forge.Comment) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(comments, func(a, b forge.Comment) bool { return a.ID == b.ID }), nil
}
