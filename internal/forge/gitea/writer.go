package gitea

import (
	"cmp"
	"context"
	"fmt"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// writer keeps the writes off Client, so that a [forge.Reader] cannot be asserted into one.
type writer struct{ *Client }

func (w writer) CreateComment(ctx context.Context, number int, body safetext.Markdown) (forge.CommentID, error) {
	created, err := answer(w.api(ctx).CreateIssueComment(w.repo.owner, w.repo.name, int64(number), sdk.CreateIssueCommentOption{Body: body.String()}))
	if err != nil {
		return 0, w.failed("post the comment", writeIssues, err)
	}
	return forge.CommentID(created.ID), nil
}

func (w writer) EditComment(ctx context.Context, _ int, id forge.CommentID, body safetext.Markdown) error {
	_, err := answer(w.api(ctx).EditIssueComment(w.repo.owner, w.repo.name, int64(id), sdk.EditIssueCommentOption{Body: body.String()}))
	return w.failed("edit the comment", writeIssues, err)
}

func (w writer) React(ctx context.Context, _ int, comment forge.CommentID, _ bool) error {
	_, err := answer(w.api(rest.Harmless.In(ctx)).PostIssueCommentReaction(w.repo.owner, w.repo.name, int64(comment), "eyes"))
	return w.failed("react to the comment", writeIssues, err)
}

// EditPullRequest keeps a draft a draft, which on Gitea is a matter of its title.
func (w writer) EditPullRequest(ctx context.Context, number int, title safetext.Title, description safetext.Description) error {
	const doing = "edit the pull request"
	edit := sdk.EditPullRequestOption{Title: title.String()}
	if text := description.String(); text != "" {
		edit.Body = &text
	} else if edit.Title == "" {
		return nil
	}
	if edit.Title != "" && !isDraftTitle(edit.Title) {
		pr, err := answer(w.api(ctx).GetPullRequest(w.repo.owner, w.repo.name, int64(number)))
		switch {
		case err != nil:
			return w.failed(doing, readRepository, err)
		case pr.Draft && isDraftTitle(pr.Title):
			edit.Title = draftPrefix + edit.Title
		case pr.Draft: // The instance has a prefix of its own, and does not say what it is.
			edit.Title = ""
		}
	}
	_, err := answer(w.api(rest.NowOrNever.In(ctx)).EditPullRequest(w.repo.owner, w.repo.name, int64(number), edit))
	return w.failed(doing, writeRepository, err)
}

const draftPrefix = "WIP: "

func (w writer) OpenDraft(ctx context.Context, draft forge.Draft) (int, error) {
	const doing = "open the draft pull request"
	if err := cmp.Or(rest.CheckBranch(draft.Source), rest.CheckBranch(draft.Target)); err != nil {
		return 0, w.failed(doing, writeRepository, err)
	}
	pr, err := answer(w.api(ctx).CreatePullRequest(w.repo.owner, w.repo.name, sdk.CreatePullRequestOption{
		Head: draft.Source, Base: draft.Target, Title: draftPrefix + draft.Title.String(), Body: draft.Body.String(),
	}))
	if err == nil && !pr.Draft {
		err = w.withdraw(ctx, pr.Index)
	}
	if err != nil {
		return 0, w.failed(doing, writeRepository, err)
	}
	return int(pr.Index), nil
}

// withdraw closes what an instance with other prefixes took to be ready. It always gives an error.
func (w writer) withdraw(ctx context.Context, number int64) error {
	_, err := answer(w.api(ctx).EditPullRequest(w.repo.owner, w.repo.name, number, sdk.EditPullRequestOption{State: new(sdk.StateClosed)}))
	if err != nil {
		return fmt.Errorf("%q did not make pull request %d a draft, and it could not be closed; close it by hand", draftPrefix, number)
	}
	return fmt.Errorf("%q did not make pull request %d a draft, so it was closed", draftPrefix, number)
}
