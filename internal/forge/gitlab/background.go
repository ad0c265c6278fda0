package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

// isOpenToOutsiders reports whether someone who is no member may read a merge request, and so Assay's answer.
func isOpenToOutsiders(project *gl.Project) bool {
	return visibilityOf(project) != forge.Private && project.MergeRequestsAccessLevel != gl.PrivateAccessControl
}

// Issue implements [forge.BackgroundReader]. One that fewer people can read than can read a merge request is not there.
func (c *Client) Issue(ctx context.Context, number int) (forge.Issue, error) {
	doing := fmt.Sprint("read issue ", number)
	project, err := c.project(ctx, c.repo)
	if err != nil {
		return forge.Issue{}, c.failed(doing, toRead, err)
	}
	issue, _, err := c.api.Issues.GetIssue(c.repo, int64(number), gl.WithContext(ctx))
	forMembers := project.IssuesAccessLevel == gl.PrivateAccessControl && isOpenToOutsiders(project)
	if isNotFound(err) || err == nil && (issue.Confidential || forMembers || issue.MovedToID != 0) {
		err = forge.ErrNoIssue
	}
	if err != nil {
		return forge.Issue{}, c.failed(doing, toRead, err)
	}
	found := forge.Issue{Title: issue.Title, Body: issue.Description, Open: issue.State == opened, Comments: int(issue.UserNotesCount)}
	if issue.Author != nil {
		found.Author = userOf(issue.Author.Username)
	}
	return found, nil
}

// Conversation implements [forge.BackgroundReader].
func (c *Client) Conversation(ctx context.Context, number int, ofIssue bool) ([]forge.Post, error) {
	const doing = "read the comments"
	if !ofIssue {
		notes, err := c.notes(ctx, number, func(note *gl.Note) bool { return !isOnDiff(note) })
		return postsOf(notes), c.failed(doing, toRead, err)
	}
	// A note does not say that its issue is confidential.
	if _, err := c.Issue(ctx, number); err != nil {
		return nil, err
	}
	notes, err := collect(maxRecentPages, rest.Everything, func(page gl.ListOptions) ([]*gl.Note, *gl.Response, error) {
		return c.api.Notes.ListIssueNotes(c.repo, int64(number), &gl.ListIssueNotesOptions{Sort: new("asc"), ListOptions: page}, gl.WithContext(ctx))
	})
	return postsOf(inOrder(notes)), c.failed(doing, toRead, err)
}

// CheckRuns implements [forge.BackgroundReader]. It does not see a pipeline in a fork, or one for a merged result.
func (c *Client) CheckRuns(ctx context.Context, commit string) ([]forge.CheckRun, error) {
	const doing = "read the commit's jobs"
	statuses, err := c.statuses(ctx, commit, gl.GetCommitStatusesOptions{}, rest.Everything)
	if err != nil {
		return nil, c.failed(doing, toRead, err)
	}
	slices.SortFunc(statuses, func(a, b *gl.CommitStatus) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.ID, a.ID)) })
	// Only a pipeline's list of jobs tells them from others' statuses.
	jobs := map[int64][]*gl.Job{}
	var runs []forge.CheckRun
	for _, status := range slices.CompactFunc(statuses, func(a, b *gl.CommitStatus) bool { return a.Name == b.Name }) {
		if _, read := jobs[status.PipelineID]; !read && status.PipelineID != 0 {
			jobs[status.PipelineID], err = collect(maxRecentPages, rest.Everything, func(page gl.ListOptions) ([]*gl.Job, *gl.Response, error) {
				return c.api.Jobs.ListPipelineJobs(c.repo, status.PipelineID, &gl.ListJobsOptions{ListOptions: page}, gl.WithContext(ctx))
			})
			if err != nil {
				return nil, c.failed(doing, toRead, err)
			}
		}
		state := gl.BuildStateValue(status.Status)
		runs = append(runs, forge.CheckRun{
			ID: forge.CheckID(status.ID), Name: status.Name, Summary: status.Description,
			Passed: state == gl.Success, Failed: state == gl.Failed || state == gl.Canceled,
			HasLog: slices.ContainsFunc(jobs[status.PipelineID], func(job *gl.Job) bool { return job.ID == status.ID }),
		})
	}
	return runs, nil
}

// JobLog implements [forge.BackgroundReader].
func (c *Client) JobLog(ctx context.Context, id forge.CheckID) (string, error) {
	const doing = "read the job's log"
	project, err := c.project(ctx, c.repo)
	if err == nil && isOpenToOutsiders(project) && (!project.PublicJobs || project.BuildsAccessLevel == gl.PrivateAccessControl) {
		err = errors.New("the project shows logs only to its members, and others can read the merge request")
	}
	if err != nil {
		return "", c.failed(doing, toRead, err)
	}
	trace, _, err := c.api.Jobs.GetTraceFile(c.repo, int64(id), gl.WithContext(rest.NotJSON.In(ctx)))
	if err != nil {
		return "", c.failed(doing, toRead, err)
	}
	log, err := io.ReadAll(trace)
	return endOfLog(string(log)), err
}

// keptLogBytes is far more than is shown, so that a secret is masked whole.
const keptLogBytes = 64 << 10

// logNoise is the time and stream before each line, the marks of sections, and colours.
var logNoise = lazy.Regexp(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z [0-9a-f]{2}[OE][ +]|section_(?:start|end):\d+:[^\r\n]*\r|\x1b\[[\d;]*[mK]|\r`)

// endOfLog keeps the very end, as the runner reports a failure after it has tidied up.
func endOfLog(log string) string {
	if len(log) > keptLogBytes {
		_, log, _ = strings.Cut(log[len(log)-keptLogBytes:], "\n")
	}
	return strings.TrimSpace(logNoise().ReplaceAllString(log, ""))
}
