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

func (w writer) EditPullRequest(ctx context.Context, number int, title safetext.Title, description safetext.Description) error {
	edit := &gh.PullRequest{Title: unlessEmpty(title.String()), Body: unlessEmpty(description.String())}
	if edit.Title == nil && edit.Body == nil {
		return nil
	}
	_, _, err := w.api.PullRequests.Edit(rest.NowOrNever.In(ctx), w.repo.owner, w.repo.name, number, edit)
	return task{"edit the pull request", writePulls}.failed(err, w.token)
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (w writer) AddLabels(ctx context.Context, number int, labels []string) error {
	if len(labels) == 0 {
		return nil
	}
	err := w.postLabels(ctx, number, labels)
	if !isRefusal(err, http.StatusForbidden, "create labels") {
		return task{"add the labels", writePulls}.failed(err, w.token)
	}
	// GitHub has asked this of some repositories, though its manual does not say so.
	create := task{"create a label that the repository lacks", "issues: write"}
	if w.app != nil {
		if w, err = w.allowedTo(ctx, create, &gh.InstallationPermissions{Issues: new("write"), PullRequests: new("write")}); err != nil {
			return err
		}
		err = w.postLabels(ctx, number, labels)
	}
	return create.failed(err, w.token)
}

func (w writer) postLabels(ctx context.Context, number int, labels []string) error {
	return w.post(rest.Harmless.In(ctx), fmt.Sprintf("issues/%d/labels", number), struct {
		Labels []string `json:"labels"`
	}{labels})
}

func (w writer) Reply(ctx context.Context, number int, first forge.CommentID, body safetext.Markdown) error {
	err := w.post(ctx, fmt.Sprintf("pulls/%d/comments/%d/replies", number, first), gh.IssueCommentRequest{Body: body.String()})
	return task{"reply in the thread", writePulls}.failed(err, w.token)
}

func (w writer) React(ctx context.Context, _ int, comment forge.CommentID, onDiff bool) error {
	react := w.api.Reactions.CreateIssueCommentReaction
	if onDiff {
		react = w.api.Reactions.CreatePullRequestCommentReaction
	}
	_, _, err := react(rest.Harmless.In(ctx), w.repo.owner, w.repo.name, int64(comment), "eyes")
	return task{"react to the comment", writePulls}.failed(err, w.token)
}

// post is for the repository's routes that go-github lacks, or calls in an older form.
func (w writer) post(ctx context.Context, path string, body any) error {
	req, err := w.api.NewRequest(ctx, http.MethodPost, "repos/"+w.repo.String()+"/"+path, body)
	if err == nil {
		_, err = w.api.Do(req, nil)
	}
	return err
}
