package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge/rest"
)

const newLabelColour = "#ededed"

// AddLabels makes those that do not exist, which Gitea would pass over in silence.
func (w writer) AddLabels(ctx context.Context, number int, names []string) error {
	const doing = "add the labels"
	if len(names) == 0 {
		return nil
	}
	known, err := w.knownLabels(ctx)
	if err != nil {
		return w.failed(doing, readIssues, err)
	}
	var ids []int64
	for _, name := range names {
		i := slices.IndexFunc(known, func(label *sdk.Label) bool { return strings.EqualFold(label.Name, name) })
		if i < 0 {
			made, err := answer(w.api(ctx).CreateLabel(w.repo.owner, w.repo.name, sdk.CreateLabelOption{Name: name, Color: newLabelColour}))
			if err != nil {
				return w.failed("create a label that the repository lacks", writeIssues, err)
			}
			i, known = len(known), append(known, made)
		}
		ids = append(ids, known[i].ID)
	}
	_, err = answer(w.api(rest.Harmless.In(ctx)).AddIssueLabels(w.repo.owner, w.repo.name, int64(number), sdk.IssueLabelsOption{Labels: ids}))
	return w.failed(doing, writeIssues, err)
}

// knownLabels lists the repository's, then its organisation's if it has one that the token may read.
func (w writer) knownLabels(ctx context.Context) ([]*sdk.Label, error) {
	own, err := collect(rest.Everything, func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return w.api(ctx).ListRepoLabels(w.repo.owner, w.repo.name, sdk.ListLabelsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	shared, err := collect(rest.Everything, func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return w.api(ctx).ListOrgLabels(w.repo.owner, sdk.ListOrgLabelsOptions{ListOptions: page})
	})
	if statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusForbidden {
		err = nil
	}
	return append(own, shared...), err
}

// RemoveLabel removes each of that name, as Gitea lets labels share one.
func (w writer) RemoveLabel(ctx context.Context, number int, name string) error {
	doing := fmt.Sprintf("remove the label %.60q", name)
	borne, resp, err := w.api(ctx).GetIssueLabels(w.repo.owner, w.repo.name, int64(number), sdk.ListLabelsOptions{ListOptions: sdk.ListOptions{Page: -1}})
	if err := checkList(borne, resp, err); err != nil {
		return w.failed(doing, readIssues, err)
	}
	for _, label := range borne {
		if !strings.EqualFold(label.Name, name) {
			continue
		}
		if err := outcome(w.api(ctx).DeleteIssueLabel(w.repo.owner, w.repo.name, int64(number), label.ID)); err != nil {
			return w.failed(doing, writeIssues, err)
		}
	}
	return nil
}
