package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
	"assay/internal/safetext"
)

// draftPattern matches what makes a merge request a draft: GitLab has no other switch.
var draftPattern = lazy.Regexp(`(?i)^(?:\s*(?:\[draft\]|\(draft\)|draft:))+\s*`)

func marksDraft(title string) bool { return draftPattern().MatchString(title) }

// titled makes a title say whether it is a draft's.
func titled(title string, draft bool) string {
	switch {
	case !draft:
		return draftPattern().ReplaceAllString(title, "")
	case !marksDraft(title):
		return "Draft: " + title
	}
	return title
}

func (w writer) EditPullRequest(ctx context.Context, number int, title safetext.Title, description safetext.Description) error {
	const doing = "edit the merge request"
	var edit gl.UpdateMergeRequestOptions
	if description.String() != "" {
		edit.Description = new(description.String())
	}
	if title.String() != "" {
		mr, err := w.mergeRequest(ctx, number)
		if err != nil {
			return w.failed(doing, toWrite, err)
		}
		edit.Title = new(titled(title.String(), mr.Draft))
	}
	if edit.Title == nil && edit.Description == nil {
		return nil
	}
	_, err := w.update(rest.NowOrNever.In(ctx), number, edit)
	return w.failed(doing, toWrite, err)
}

func (w writer) update(ctx context.Context, number int, edit gl.UpdateMergeRequestOptions) (*gl.MergeRequest, error) {
	mr, _, err := w.api.MergeRequests.UpdateMergeRequest(w.repo, int64(number), &edit, gl.WithContext(ctx))
	return mr, err
}

// checkLabels refuses a comma, at which GitLab would make two labels of one.
func checkLabels(labels ...string) error {
	if i := slices.IndexFunc(labels, func(label string) bool { return strings.TrimSpace(label) == "" || strings.Contains(label, ",") }); i >= 0 {
		return fmt.Errorf("%w: %.60q cannot be a label on GitLab", forge.ErrRejected, labels[i])
	}
	return nil
}

// errIgnored is for a change of labels that GitLab answered with success, and did not make.
var errIgnored = &forge.RightError{Right: toWrite, Said: "GitLab left the labels as they were"}

func (w writer) AddLabels(ctx context.Context, number int, labels []string) error {
	const doing = "add the labels"
	if err := checkLabels(labels...); err != nil || len(labels) == 0 {
		return w.failed(doing, toWrite, err)
	}
	mr, err := w.update(ctx, number, gl.UpdateMergeRequestOptions{AddLabels: new(gl.LabelOptions(labels))})
	// Of two labels with one scope, only the last stays.
	if err == nil && !slices.ContainsFunc(labels, func(label string) bool { return bears(mr, label) }) {
		err = errIgnored
	}
	return w.failed(doing, toWrite, err)
}

func bears(mr *gl.MergeRequest, label string) bool {
	return slices.ContainsFunc(mr.Labels, func(borne string) bool { return strings.EqualFold(borne, strings.TrimSpace(label)) })
}

func (w writer) RemoveLabel(ctx context.Context, number int, label string) error {
	doing := fmt.Sprintf("remove the label %.60q", label)
	if err := checkLabels(label); err != nil {
		return w.failed(doing, toWrite, err)
	}
	mr, err := w.update(ctx, number, gl.UpdateMergeRequestOptions{RemoveLabels: &gl.LabelOptions{label}})
	if err == nil && slices.Contains(mr.Labels, label) {
		err = errIgnored
	}
	return w.failed(doing, toWrite, err)
}

func (w writer) OpenDraft(ctx context.Context, draft forge.Draft) (int, error) {
	const doing = "open the draft merge request"
	if err := cmp.Or(rest.CheckBranch(draft.Source), rest.CheckBranch(draft.Target)); err != nil {
		return 0, w.failed(doing, toWrite, err)
	}
	mr, _, err := w.api.MergeRequests.CreateMergeRequest(w.repo, &gl.CreateMergeRequestOptions{
		SourceBranch: &draft.Source, TargetBranch: &draft.Target, Title: new(titled(draft.Title.String(), true)), Description: new(draft.Body.String()),
	}, gl.WithContext(ctx))
	if err != nil {
		return 0, w.failed(doing, toWrite, err)
	}
	return int(mr.IID), nil
}
