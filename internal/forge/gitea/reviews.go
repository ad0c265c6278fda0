package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// anyMarker starts each comment that Assay puts on the diff.
const anyMarker = "<!-- assay:"

func (w writer) CreateReview(ctx context.Context, number int, review forge.Review) error {
	if err := rest.CheckCommit(review.Commit); err != nil {
		return err
	}
	options := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, Body: review.Body.String(), CommitID: review.Commit}
	if review.RequestChanges {
		options.State = sdk.ReviewStateRequestChanges
	}
	for _, inline := range review.Comments {
		// A comment sits on one line, and is shown below it.
		comment := sdk.CreatePullReviewComment{Path: inline.Path, Body: inline.Body.String(), NewLineNum: int64(max(inline.Line, inline.EndLine))}
		if inline.Removed {
			comment.OldLineNum, comment.NewLineNum = comment.NewLineNum, 0
		}
		options.Comments = append(options.Comments, comment)
	}
	return w.failed("post the review", writeRepository, w.submit(ctx, number, options))
}

// Reply is a review of one comment on the same line, as the API has no replies before 1.26.
func (w writer) Reply(ctx context.Context, number int, first forge.CommentID, body safetext.Markdown) error {
	thread, err := w.threadOf(ctx, number, first)
	if err != nil {
		return err
	}
	if len(thread) == 0 {
		return errors.New("cannot reply in the thread: its comment is gone")
	}
	at := thread[0]
	return w.failed("reply in the thread", writeRepository, w.submit(ctx, number, sdk.CreatePullReviewOptions{
		State: sdk.ReviewStateComment, CommitID: at.head,
		Comments: []sdk.CreatePullReviewComment{{Path: at.Path, Body: body.String(), NewLineNum: int64(at.LineNum), OldLineNum: int64(at.OldLineNum)}}, //nolint:gosec // Gitea keeps a line in an int64.
	}))
}

func (w writer) ResolveThreads(context.Context, int, []forge.ThreadID) error {
	return fmt.Errorf("cannot resolve threads on Gitea: %w", errors.ErrUnsupported)
}

// submit minds that Gitea adds the comments one by one to the account's pending review, and then
// submits all that is in it. A failure leaves it behind, to come out with the next.
func (w writer) submit(ctx context.Context, number int, options sdk.CreatePullReviewOptions) error {
	if err := options.Validate(); err != nil {
		return fmt.Errorf("%w: %w", forge.ErrRejected, err)
	}
	if _, err := w.dropPending(ctx, number); err != nil {
		return err
	}
	_, err := answer(w.api(ctx).CreatePullReview(w.repo.owner, w.repo.name, int64(number), options))
	if err == nil {
		return nil
	}
	ctx, cancel := service.Deadline(context.WithoutCancel(ctx))
	defer cancel()
	var bodies []string
	for _, comment := range options.Comments {
		bodies = append(bodies, comment.Body)
	}
	// If this fails too, the next review clears it. Gitea answers a comment that it cannot place with status 500.
	if dropped, _ := w.dropPending(ctx, number, bodies...); dropped && statusOf(err) == http.StatusInternalServerError {
		return fmt.Errorf("%w (Gitea failed part of the way through it)", forge.ErrRejected)
	}
	return err
}

// dropPending deletes the account's pending review if Assay wrote it. The token may be a person's, whose draft is theirs.
func (w writer) dropPending(ctx context.Context, number int, sent ...string) (dropped bool, _ error) {
	self, err := w.identify(ctx)
	if err != nil {
		return false, err
	}
	reviews, err := w.reviews(ctx, number)
	if err != nil {
		return false, err
	}
	byHand := func(comment *sdk.PullReviewComment) bool {
		return !strings.HasPrefix(comment.Body, anyMarker) && !slices.Contains(sent, comment.Body)
	}
	for _, review := range reviews {
		if review.State != sdk.ReviewStatePending || !isSelf(self, review.Reviewer) {
			continue
		}
		comments, err := w.commentsOf(ctx, number, review)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(comments, byHand) {
			return false, fmt.Errorf("%w: %s has a pending review here, which would be posted too; submit or delete it", forge.ErrRejected, self.UserName)
		}
		if err := outcome(w.api(ctx).DeletePullReview(w.repo.owner, w.repo.name, int64(number), review.ID)); err != nil {
			return false, err
		}
		dropped = true
	}
	return dropped, nil
}
