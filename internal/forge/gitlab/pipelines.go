package gitlab

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
)

// A merge request's newest pipeline decides whether it may be merged. A status that made a pipeline
// of its own would hide the project's, so it joins that one, or is not set at all.

// pipeline is where a status goes. Without an id, GitLab makes one for the ref.
type pipeline struct {
	id  int64
	ref string
}

// noStatus is why no status can safely be set.
type noStatus string

func (n noStatus) Error() string { return string(n) }

func (noStatus) Unwrap() error { return errors.ErrUnsupported }

const (
	errNotAHead   noStatus = "the commit is not the head of an open merge request"
	errNoPipeline noStatus = "the commit has no pipeline, and a status alone would pass for one"
	errInFork     noStatus = "the merge request has no pipeline in this project, and Assay sets no status in a fork"
	errOfMerge    noStatus = "the pipeline is for the merged result, which a status on the head cannot join"
	errNoJobs     noStatus = "the pipeline was skipped or could not start, and a status would turn it green"
	errProtected  noStatus = "the source branch is protected, and a status there takes the right to push or merge to it"

	mergeRequestRefs = "refs/merge-requests/"
	// external is the source of a pipeline that a status made.
	external = "external"
)

// awaitPipeline allows for GitLab telling of a push before it has made the pipeline.
func (w writer) awaitPipeline(ctx context.Context, check forge.Check) (pipeline, error) {
	for pause := time.Second; ; pause *= 2 {
		found, err := w.pipelineFor(ctx, check)
		if !errors.Is(err, errNoPipeline) || pause > 4*time.Second {
			return found, err
		}
		if err := w.wait(ctx, pause); err != nil {
			return pipeline{}, err
		}
	}
}

func (w writer) pipelineFor(ctx context.Context, check forge.Check) (pipeline, error) {
	mr, err := w.mergeRequest(ctx, check.Number)
	if err != nil {
		return pipeline{}, err
	}
	head := mr.HeadPipeline
	switch {
	case mr.State != opened || mr.SHA != check.Commit:
		return pipeline{}, errNotAHead
	case head != nil && head.SHA != check.Commit && strings.HasPrefix(head.Ref, mergeRequestRefs) && !strings.HasSuffix(head.Ref, "/head"):
		return pipeline{}, errOfMerge
	case head != nil && head.SHA == check.Commit && head.ProjectID == mr.TargetProjectID:
		return pipeline{head.ID, head.Ref}, w.checkJoinable(ctx, check, head)
	case !isSameRepo(&mr.BasicMergeRequest):
		return pipeline{}, errInFork
	}
	// Only where there is no CI to hide, or to stand in for, does a status get a pipeline of its own.
	recent, _, err := w.api.Pipelines.ListProjectPipelines(w.repo, &gl.ListProjectPipelinesOptions{ListOptions: gl.ListOptions{PerPage: pageSize}}, gl.WithContext(ctx))
	if slices.ContainsFunc(recent, func(p *gl.PipelineInfo) bool { return p == nil || p.Source != external }) {
		err = errNoPipeline
	}
	return pipeline{ref: mr.SourceBranch}, err
}

// checkJoinable refuses a pipeline whose state does not come from its jobs. GitLab works
// the state out afresh when a status joins.
func (w writer) checkJoinable(ctx context.Context, check forge.Check, head *gl.Pipeline) error {
	switch state := gl.BuildStateValue(head.Status); {
	case state == gl.Skipped || head.YamlErrors != "":
		return errNoJobs
	case head.Source == external || state != gl.Failed && state != gl.Canceled:
		return nil
	}
	jobs, err := w.statuses(ctx, check.Commit, gl.GetCommitStatusesOptions{PipelineID: &head.ID}, func(job *gl.CommitStatus) bool {
		return job.PipelineID == head.ID && job.Name != check.Name
	})
	if err == nil && len(jobs) == 0 {
		return errNoJobs
	}
	return err
}
