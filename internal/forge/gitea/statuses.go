package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// statusID stands for any commit status, which is never changed, only followed by another.
const statusID forge.CheckID = -1

var (
	// states has no use for "warning" or "skipped", which can count as success.
	states = map[forge.Conclusion]sdk.StatusState{
		forge.Success: sdk.StatusSuccess, forge.Neutral: sdk.StatusSuccess,
		forge.Failure: sdk.StatusFailure, forge.Cancelled: sdk.StatusError, forge.TimedOut: sdk.StatusError,
	}
	conclusions = map[sdk.StatusState]forge.Conclusion{sdk.StatusSuccess: forge.Success, sdk.StatusFailure: forge.Failure, sdk.StatusError: forge.Cancelled}
)

// statuses lists a commit's, newest first.
func (c *Client) statuses(ctx context.Context, commit string, keep func(*sdk.Status) bool) ([]*sdk.Status, error) {
	if err := rest.CheckCommit(commit); err != nil {
		return nil, err
	}
	// The SDK cannot name an order, and the usual one is by whole seconds, so pages could overlap.
	found, err := collect(keep, func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return get[[]*sdk.Status](ctx, c, fmt.Sprintf("%s/statuses/%s?sort=highestindex&page=%d&limit=%d", c.repo.path(), commit, page.Page, page.PageSize))
	})
	return inOrder(found, func(status *sdk.Status) int64 { return -status.ID }), c.failed("read the commit's statuses", readRepository, err)
}

// OwnCheck implements [forge.Reader].
func (c *Client) OwnCheck(ctx context.Context, commit, name, prefix string) (forge.CheckResult, error) {
	result, _, err := c.newestOwn(ctx, commit, name, prefix)
	return result, err
}

// RunningCheck implements [forge.Reader].
func (c *Client) RunningCheck(ctx context.Context, check forge.Check) (forge.CheckID, error) {
	newest, found, err := c.newestOwn(ctx, check.Commit, check.Name, "")
	if !found || newest.Conclusion != "" || newest.Outcome != check.Outcome {
		return 0, err
	}
	return statusID, nil
}

func (c *Client) newestOwn(ctx context.Context, commit, name, prefix string) (_ forge.CheckResult, found bool, _ error) {
	statuses, err := c.statuses(ctx, commit, func(status *sdk.Status) bool { return status.Context == name })
	if len(statuses) == 0 || c.token == "" {
		return forge.CheckResult{}, false, err
	}
	self, err := c.identify(ctx)
	if err != nil {
		return forge.CheckResult{}, false, err
	}
	for _, status := range statuses {
		// Gitea names no creator for a status that a job's own token set.
		own := isSelf(self, status.Creator) || self.ID == actionsID && status.Creator == nil
		if result := rest.ResultOf(conclusions[status.State], status.Description); own && strings.HasPrefix(result.Outcome, prefix) {
			return result, true, nil
		}
	}
	return forge.CheckResult{}, false, nil
}

// CheckRuns implements [forge.BackgroundReader].
func (c *Client) CheckRuns(ctx context.Context, commit string) (runs []forge.CheckRun, err error) {
	statuses, err := c.statuses(ctx, commit, rest.Everything)
	for _, status := range statuses {
		runs = append(runs, forge.CheckRun{
			ID: forge.CheckID(status.ID), Name: status.Context, Summary: status.Description,
			Passed: status.State == sdk.StatusSuccess, Failed: status.State == sdk.StatusFailure || status.State == sdk.StatusError,
		})
	}
	slices.SortStableFunc(runs, func(a, b forge.CheckRun) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(runs, func(a, b forge.CheckRun) bool { return a.Name == b.Name }), err
}

// JobLog implements [forge.BackgroundReader].
func (c *Client) JobLog(context.Context, forge.CheckID) (string, error) {
	return "", fmt.Errorf("cannot read the job's log, as a status on Gitea does not give its job's id: %w", errors.ErrUnsupported)
}

func (w writer) StartCheck(ctx context.Context, check forge.Check) (forge.CheckID, error) {
	if err := w.setStatus(ctx, check, sdk.StatusPending, rest.DescribeRunning(check)); err != nil {
		return 0, err
	}
	return statusID, nil
}

// FinishCheck drops the summary, for which a status has no room.
func (w writer) FinishCheck(ctx context.Context, _ forge.CheckID, check forge.Check, result forge.CheckResult, _ safetext.Markdown) error {
	return w.setStatus(ctx, check, cmp.Or(states[result.Conclusion], sdk.StatusFailure), rest.Describe(result))
}

func (w writer) setStatus(ctx context.Context, check forge.Check, state sdk.StatusState, description string) error {
	if err := rest.CheckCommit(check.Commit); err != nil {
		return err
	}
	_, err := answer(w.api(rest.Harmless.In(ctx)).CreateStatus(w.repo.owner, w.repo.name, check.Commit,
		sdk.CreateStatusOption{State: state, Context: check.Name, Description: description}))
	return w.failed("set the commit's status", writeRepository, err)
}
