package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// statusID stands for a commit status, which takes a check run's place under a
// user's token: only Apps may create check runs.
const statusID forge.CheckID = -1

var (
	statusStates = map[forge.Conclusion]string{
		forge.Success: "success", forge.Neutral: "success",
		forge.Failure: "failure", forge.Cancelled: "error", forge.TimedOut: "error",
	}
	statusConclusions = map[string]forge.Conclusion{"success": forge.Success, "failure": forge.Failure, "error": forge.Cancelled}
)

func resultOf(status *gh.RepoStatus) forge.CheckResult {
	return rest.ResultOf(statusConclusions[status.GetState()], status.GetDescription())
}

func (c *Client) ownStatus(ctx context.Context, self account, check forge.Check, prefix string) (forge.CheckResult, error) {
	matches := func(status *gh.RepoStatus) bool {
		return status.GetContext() == check.Name && self.is(status.GetCreator()) && strings.HasPrefix(resultOf(status).Outcome, prefix)
	}
	statuses, err := collect(maxRecentPages, matches, func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		return c.api.Repositories.ListStatuses(ctx, c.repo.owner, c.repo.name, check.Commit, &page)
	})
	if len(statuses) == 0 {
		return forge.CheckResult{}, task{"read the commit's statuses", readStatuses}.failed(err, c.token)
	}
	return resultOf(slices.MaxFunc(statuses, func(a, b *gh.RepoStatus) int { return cmp.Compare(a.GetID(), b.GetID()) })), nil
}

func (w writer) startStatus(ctx context.Context, check forge.Check) (forge.CheckID, error) {
	if err := w.setStatus(ctx, check, "pending", rest.DescribeRunning(check)); err != nil {
		return 0, err
	}
	return statusID, nil
}

func (w writer) setStatus(ctx context.Context, check forge.Check, state, description string) error {
	if err := rest.CheckCommit(check.Commit); err != nil {
		return err
	}
	_, _, err := w.api.Repositories.CreateStatus(ctx, w.repo.owner, w.repo.name, check.Commit,
		gh.RepoStatus{State: &state, Context: &check.Name, Description: &description})
	if statusOf(err) == http.StatusNotFound {
		// This is how GitHub refuses a user who cannot push.
		err = fmt.Errorf("%w; its owner needs write access, and the token `%s`", forge.ErrForbidden, writeStatuses)
	}
	return task{"set the commit's status", writeStatuses}.failed(err, w.token)
}
