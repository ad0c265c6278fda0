package forge

import (
	"context"

	"assay/internal/safetext"
)

// Editor makes the writes that commands other than a review need.
type Editor interface {
	// EditPullRequest leaves alone whichever of the two is empty.
	EditPullRequest(ctx context.Context, number int, title safetext.Title, description safetext.Description) error
	AddLabels(ctx context.Context, number int, labels []string) error
	// Reply answers in the thread on the diff that a comment began.
	Reply(ctx context.Context, number int, first CommentID, body safetext.Markdown) error
}
