package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

func (w writer) OpenDraft(ctx context.Context, draft forge.Draft) (int, error) {
	open := task{"open the draft pull request", writePulls}
	if err := cmp.Or(rest.CheckBranch(draft.Source), rest.CheckBranch(draft.Target)); err != nil {
		return 0, open.failed(err, w.token)
	}
	pr, _, err := w.api.PullRequests.Create(ctx, w.repo.owner, w.repo.name, gh.CreatePullRequest{
		Head: draft.Source, Base: draft.Target, Title: new(draft.Title.String()), Body: new(draft.Body.String()), Draft: new(true),
	})
	switch {
	case isRefusal(err, http.StatusUnprocessableEntity, "draft pull requests"):
		err = fmt.Errorf("%w: this repository cannot have drafts, and Assay opens no other kind; open one by hand from %.80q", forge.ErrRejected, draft.Source)
	case isRefusal(err, http.StatusForbidden, "not permitted to create"):
		err = fmt.Errorf(`%w; turn on "Allow GitHub Actions to create and approve pull requests" under Settings, Actions, General, or use an App`, forge.ErrForbidden)
	case err == nil && !pr.GetDraft():
		err = w.withdraw(ctx, pr.GetNumber())
	}
	if err != nil {
		return 0, open.failed(err, w.token)
	}
	return pr.GetNumber(), nil
}

// withdraw closes what a server opened as ready though a draft was asked for. It always gives an error.
func (w writer) withdraw(ctx context.Context, number int) error {
	if _, _, err := w.api.PullRequests.Edit(ctx, w.repo.owner, w.repo.name, number, &gh.PullRequest{State: new("closed")}); err != nil {
		return fmt.Errorf("GitHub did not make pull request %d a draft, and it could not be closed; close it by hand", number)
	}
	return fmt.Errorf("GitHub did not make pull request %d a draft, so it was closed", number)
}
