package gitlab

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// A check is a commit status, which GitLab keeps as a job in a pipeline. Its id is that pipeline's.

var (
	// No conclusion is "skipped", which lets a pipeline pass.
	states      = map[forge.Conclusion]gl.BuildStateValue{forge.Success: gl.Success, forge.Neutral: gl.Success, forge.Cancelled: gl.Canceled}
	conclusions = map[gl.BuildStateValue]forge.Conclusion{gl.Success: forge.Success, gl.Failed: forge.Failure, gl.Canceled: forge.Cancelled, gl.Skipped: forge.Cancelled}
)

func (c *Client) statuses(ctx context.Context, commit string, filter gl.GetCommitStatusesOptions, keep func(*gl.CommitStatus) bool) ([]*gl.CommitStatus, error) {
	if err := rest.CheckCommit(commit); err != nil {
		return nil, err
	}
	return collect(maxRecentPages, keep, func(page gl.ListOptions) ([]*gl.CommitStatus, *gl.Response, error) {
		filter.ListOptions = page
		return c.api.Commits.GetCommitStatuses(c.repo, commit, &filter, gl.WithContext(ctx))
	})
}

func resultOf(status *gl.CommitStatus) forge.CheckResult {
	return rest.ResultOf(conclusions[gl.BuildStateValue(status.Status)], status.Description)
}

// newestOwn is empty if there is none.
func (c *Client) newestOwn(ctx context.Context, commit, name, prefix string) (*gl.CommitStatus, error) {
	self, err := c.ownID(ctx)
	if err != nil || c.token == "" {
		return new(gl.CommitStatus), err
	}
	own, err := c.statuses(ctx, commit, gl.GetCommitStatusesOptions{Name: &name, All: new(true)}, func(status *gl.CommitStatus) bool {
		return status.Name == name && status.Author.ID == self && strings.HasPrefix(resultOf(status).Outcome, prefix)
	})
	if len(own) == 0 {
		return new(gl.CommitStatus), c.failed("read the commit's statuses", toRead, err)
	}
	return slices.MaxFunc(own, func(a, b *gl.CommitStatus) int { return cmp.Compare(a.ID, b.ID) }), nil
}

// OwnCheck implements [forge.Reader].
func (c *Client) OwnCheck(ctx context.Context, commit, name, prefix string) (forge.CheckResult, error) {
	status, err := c.newestOwn(ctx, commit, name, prefix)
	return resultOf(status), err
}

// RunningCheck implements [forge.Reader].
func (c *Client) RunningCheck(ctx context.Context, check forge.Check) (forge.CheckID, error) {
	status, err := c.newestOwn(ctx, check.Commit, check.Name, "")
	if found := resultOf(status); found.Conclusion != "" || found.Outcome != check.Outcome {
		return 0, err
	}
	return forge.CheckID(status.PipelineID), err
}

func (w writer) StartCheck(ctx context.Context, check forge.Check) (forge.CheckID, error) {
	const doing = "set the commit's status"
	if err := rest.CheckCommit(check.Commit); err != nil {
		return 0, err
	}
	in, err := w.awaitPipeline(ctx, check)
	if err != nil {
		return 0, w.failed(doing, toWrite, err)
	}
	status, err := w.setStatus(ctx, check, in, gl.Running, rest.DescribeRunning(check))
	if isRefusal(err, http.StatusBadRequest, "cannot transition") {
		// An earlier run's status still runs, and GitLab changes no description without a change of state.
		if _, err = w.setStatus(ctx, check, in, gl.Canceled, "Overtaken by a newer run"); err == nil {
			status, err = w.setStatus(ctx, check, in, gl.Running, rest.DescribeRunning(check))
		}
	}
	if err != nil {
		return 0, w.failed(doing, toWrite, err)
	}
	return forge.CheckID(cmp.Or(status.PipelineID, in.id)), nil
}

func (w writer) FinishCheck(ctx context.Context, id forge.CheckID, check forge.Check, result forge.CheckResult, _ safetext.Markdown) error {
	err := rest.CheckCommit(check.Commit)
	if err == nil {
		err = w.finish(rest.Harmless.In(ctx), int64(id), check, result)
	}
	return w.failed("conclude the commit's status", toWrite, err)
}

// finish puts the result in the pipeline that counts now, which need not be the one where the check started.
func (w writer) finish(ctx context.Context, id int64, check forge.Check, result forge.CheckResult) error {
	conclude := func(in pipeline) error {
		_, err := w.setStatus(ctx, check, in, cmp.Or(states[result.Conclusion], gl.Failed), rest.Describe(result))
		return err
	}
	now, err := w.pipelineFor(ctx, check)
	switch {
	case err == nil && now.id == id:
		return conclude(now)
	case err != nil && !errors.Is(err, errors.ErrUnsupported):
		return err
	}
	began, _, unread := w.api.Pipelines.GetPipeline(w.repo, id, gl.WithContext(ctx))
	if unread != nil {
		return unread
	}
	first := pipeline{id, began.Ref}
	if errors.Is(err, errNotAHead) || errors.Is(err, errNoPipeline) || err == nil && now.id == 0 {
		// No other pipeline counts, so none can be hidden.
		return conclude(first)
	}
	// Any status in a branch's pipeline would make that the merge request's again, so there the first is left running.
	if strings.HasPrefix(first.ref, mergeRequestRefs) {
		if _, err := w.setStatus(ctx, check, first, gl.Canceled, "Continued in a newer pipeline"); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return conclude(now)
}

func (w writer) setStatus(ctx context.Context, check forge.Check, in pipeline, state gl.BuildStateValue, description string) (*gl.CommitStatus, error) {
	options := &gl.SetCommitStatusOptions{State: state, Name: &check.Name, Description: &description, Ref: &in.ref}
	if in.id != 0 {
		options.PipelineID = &in.id
	}
	status, _, err := w.api.Commits.SetCommitStatus(w.repo, check.Commit, options, gl.WithContext(ctx))
	switch {
	case isRefusal(err, http.StatusBadRequest, "already been taken"):
		err = noStatus("a job in the pipeline has the check's name; rename one of them")
	case isRefusal(err, http.StatusForbidden, "403 forbidden"):
		if branch, _, unread := w.api.Branches.GetBranch(w.repo, in.ref, gl.WithContext(ctx)); unread == nil && branch.Protected {
			err = errProtected
		}
	case gl.HasStatusCode(err, http.StatusConflict):
		err = &forge.OutageError{Err: errors.New("GitLab is busy with another status of the commit; try again later")}
	}
	return status, err
}
