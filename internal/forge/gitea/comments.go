package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// Issue implements [forge.BackgroundReader].
func (c *Client) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, err := answer(c.api(ctx).GetIssue(c.repo.owner, c.repo.name, int64(number)))
	if statusOf(err) == http.StatusNotFound {
		err = forge.ErrNoIssue
	}
	if err != nil {
		return forge.Issue{}, c.failed(fmt.Sprint("read issue ", number), readIssues, err)
	}
	return forge.Issue{
		Title: issue.Title, Body: issue.Body, Author: userOf(issue.Poster),
		Open: issue.State == sdk.StateOpen, PullRequest: issue.PullRequest != nil, Comments: issue.Comments,
	}, nil
}

// Conversation implements [forge.BackgroundReader].
func (c *Client) Conversation(ctx context.Context, number int, _ bool) ([]forge.Post, error) {
	found, err := c.comments(ctx, number, rest.Everything)
	var posts []forge.Post
	for _, comment := range found {
		posts = append(posts, forge.Post{Author: userOf(comment.Poster), Body: comment.Body})
	}
	return posts, err
}

func (c *Client) comments(ctx context.Context, number int, keep func(*sdk.Comment) bool) ([]*sdk.Comment, error) {
	if number <= 0 {
		return nil, forge.ErrNoIssue
	}
	found, err := collect(keep, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return c.api(ctx).ListIssueComments(c.repo.owner, c.repo.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	})
	return inOrder(found, commentID), c.failed("read the comments", readIssues, err)
}

func commentID(comment *sdk.Comment) int64 { return comment.ID }

// inOrder also drops repeats, as a list that grows while it is read can show an entry on two pages.
func inOrder[T any](items []T, id func(T) int64) []T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(id(a), id(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return id(a) == id(b) })
}

func isMarked(body string, markers ...string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(body, marker) })
}

// OwnComments implements [forge.Reader].
func (c *Client) OwnComments(ctx context.Context, number int, markers ...string) ([]forge.Comment, error) {
	found, err := c.comments(ctx, number, func(comment *sdk.Comment) bool { return isMarked(comment.Body, markers...) })
	if err != nil {
		return nil, err
	}
	return c.own(ctx, found)
}

// OwnCommentsSince implements [forge.Reader].
func (c *Client) OwnCommentsSince(ctx context.Context, since time.Time, markers ...string) ([]forge.Comment, error) {
	marked := func(comment *sdk.Comment) bool { return isMarked(comment.Body, markers...) }
	found, err := collect(marked, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return c.api(ctx).ListRepoIssueComments(c.repo.owner, c.repo.name, sdk.ListIssueCommentOptions{Since: since.UTC(), ListOptions: page})
	})
	if err != nil {
		return nil, c.failed("read the repository's recent comments", readIssues, err)
	}
	return c.own(ctx, inOrder(found, commentID))
}

// own keeps this account's comments. Without a token there are none.
func (c *Client) own(ctx context.Context, found []*sdk.Comment) (comments []forge.Comment, _ error) {
	if len(found) == 0 || c.token == "" {
		return nil, nil
	}
	self, err := c.identify(ctx)
	if err != nil {
		return nil, err
	}
	for _, one := range found {
		if !isSelf(self, one.Poster) {
			continue
		}
		number, ok := rest.ParseNumber(path.Base(cmp.Or(one.PRURL, one.IssueURL)))
		if !ok {
			return nil, fmt.Errorf("%s did not say which pull request comment %d is on", service.Name, one.ID)
		}
		comments = append(comments, forge.Comment{ID: forge.CommentID(one.ID), Number: number, Body: one.Body})
	}
	return comments, nil
}
