package github

import (
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// writer keeps the writes off Client, so that a [forge.Reader] cannot be asserted into one.
type writer struct{ *Client }

func (w writer) CreateComment(ctx context.Context, number int, body safetext.Markdown) (forge.CommentID, error) {
	created, _, err := w.api.Issues.CreateComment(ctx, w.repo.owner, w.repo.name, number, gh.IssueCommentRequest{Body: body.String()})
	return forge.CommentID(created.GetID()), task{"post the comment", writePulls}.failed(err, w.token)
}

func (w writer) EditComment(ctx context.Context, _ int, id forge.CommentID, body safetext.Markdown) error {
	_, _, err := w.api.Issues.UpdateComment(ctx, w.repo.owner, w.repo.name, int64(id), gh.IssueCommentRequest{Body: body.String()})
	return task{"edit the comment", writePulls}.failed(err, w.token)
}

func (w writer) CreateReview(ctx context.Context, number int, review forge.Review) error {
	if err := rest.CheckCommit(review.Commit); err != nil {
		return err
	}
	request := &gh.PullRequestReviewRequest{CommitID: &review.Commit, Body: new(review.Body.String()), Event: new("COMMENT")}
	if review.RequestChanges {
		request.Event = new("REQUEST_CHANGES")
	}
	for _, inline := range review.Comments {
		request.Comments = append(request.Comments, draftOf(inline))
	}
	_, _, err := w.api.PullRequests.CreateReview(ctx, w.repo.owner, w.repo.name, number, request)
	return task{"post the review", writePulls}.failed(err, w.token)
}

func draftOf(inline forge.InlineComment) *gh.DraftReviewComment {
	side := "RIGHT"
	if inline.Removed {
		side = "LEFT"
	}
	draft := &gh.DraftReviewComment{Path: &inline.Path, Body: new(inline.Body.String()), Side: &side, Line: &inline.Line}
	if inline.EndLine > inline.Line {
		draft.StartSide, draft.StartLine, draft.Line = &side, &inline.Line, &inline.EndLine
	}
	return draft
}

func (w writer) RemoveLabel(ctx context.Context, number int, label string) error {
	remove := task{fmt.Sprintf("remove the label %.60q", label), writePulls}
	name, err := segment(label)
	if err == nil {
		_, err = w.api.Issues.RemoveLabelForIssue(ctx, w.repo.owner, w.repo.name, number, name)
	}
	// A 404 that does not speak of the label hides a missing right, and the label is still there.
	if isRefusal(err, http.StatusNotFound, "label") {
		return nil
	}
	return remove.failed(err, w.token)
}
