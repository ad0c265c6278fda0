package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// PullRequest implements [forge.Reader].
func (c *Client) PullRequest(ctx context.Context, number int) (pr forge.PullRequest, err error) {
	var project *gl.Project
	mr, err := c.mergeRequest(ctx, number)
	if err == nil {
		project, err = c.project(ctx, c.repo)
	}
	if err == nil {
		pr, err = c.pullRequestOf(ctx, &mr.BasicMergeRequest, project)
	}
	return pr, c.failed(fmt.Sprintf("read merge request %d of %s", number, c.repo), toRead, err)
}

func (c *Client) mergeRequest(ctx context.Context, number int) (*gl.MergeRequest, error) {
	mr, _, err := c.api.MergeRequests.GetMergeRequest(c.repo, int64(number), nil, gl.WithContext(ctx))
	return mr, err
}

// OpenPullRequests implements [forge.Reader].
func (c *Client) OpenPullRequests(ctx context.Context, source forge.Branch) ([]forge.PullRequest, error) {
	prs, err := c.openFrom(ctx, source)
	return prs, c.failed("find the branch's merge requests", toRead, err)
}

var errNoSource = errors.New("the fork or its branch is gone, or the token cannot see it")

func (c *Client) openFrom(ctx context.Context, source forge.Branch) ([]forge.PullRequest, error) {
	if source.Repo == "" || source.Name == "" {
		return nil, errNoSource
	}
	project, err := c.project(ctx, c.repo)
	if err != nil {
		return nil, err
	}
	// GitLab's filter names a branch, which any number of forks may have.
	from := project
	if !strings.EqualFold(source.Repo, project.PathWithNamespace) {
		if from, err = c.project(ctx, source.Repo); isNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	isFromSource := func(mr *gl.BasicMergeRequest) bool {
		return mr.SourceProjectID == from.ID && mr.SourceBranch == source.Name
	}
	found, err := collect(maxRecentPages, isFromSource, func(page gl.ListOptions) ([]*gl.BasicMergeRequest, *gl.Response, error) {
		return c.api.MergeRequests.ListProjectMergeRequests(c.repo,
			&gl.ListProjectMergeRequestsOptions{State: new(opened), SourceBranch: &source.Name, ListOptions: page}, gl.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	prs := make([]forge.PullRequest, len(found))
	for i, mr := range found {
		if prs[i], err = c.pullRequestOf(ctx, mr, project); err != nil {
			return nil, err
		}
	}
	return prs, nil
}

const opened = "opened"

// isSameRepo compares ids, as names can be changed and then taken by someone else.
func isSameRepo(mr *gl.BasicMergeRequest) bool {
	return mr.SourceProjectID != 0 && mr.SourceProjectID == mr.TargetProjectID
}

func (c *Client) pullRequestOf(ctx context.Context, mr *gl.BasicMergeRequest, project *gl.Project) (forge.PullRequest, error) {
	if mr.SHA == "" && mr.State == opened && mr.PreparedAt == nil {
		return forge.PullRequest{}, &forge.OutageError{Err: errors.New("GitLab is still preparing it; try again later")}
	}
	if err := rest.CheckCommit(mr.SHA); err != nil {
		return forge.PullRequest{}, err
	}
	if mr.IID <= 0 || mr.TargetBranch == "" {
		return forge.PullRequest{}, errors.New("GitLab's answer lacks the number or the target")
	}
	visibility := visibilityOf(project)
	pr := forge.PullRequest{
		Number: int(mr.IID), Title: mr.Title, Description: mr.Description, Open: mr.State == opened, Draft: mr.Draft,
		Labels: append([]string(nil), mr.Labels...),
		Head:   mr.SHA, Source: forge.Branch{Name: mr.SourceBranch}, SameRepo: isSameRepo(mr),
		Target: mr.TargetBranch, DefaultBranch: project.DefaultBranch, Private: visibility == forge.Private || visibility == forge.Internal,
	}
	if mr.Author != nil {
		pr.Author = userOf(mr.Author.Username)
	}
	switch {
	case pr.SameRepo:
		pr.Source.Repo = project.PathWithNamespace
	case mr.SourceProjectID != 0:
		// A private fork's head is still there to read, in the project itself.
		fork, _, err := c.api.Projects.GetProject(mr.SourceProjectID, nil, gl.WithContext(ctx))
		if err == nil {
			pr.Source.Repo = fork.PathWithNamespace
		} else if !isNotFound(err) && !gl.HasStatusCode(err, http.StatusForbidden) {
			return forge.PullRequest{}, err
		}
	}
	return pr, nil
}
