package gitea

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// PullRequest implements [forge.Reader].
func (c *Client) PullRequest(ctx context.Context, number int) (pr forge.PullRequest, err error) {
	found, err := answer(c.api(ctx).GetPullRequest(c.repo.owner, c.repo.name, int64(number)))
	if err == nil {
		pr, err = pullRequestOf(found)
	}
	return pr, c.failed(fmt.Sprintf("read pull request %d of %s", number, c.repo), readRepository, err)
}

// OpenPullRequests implements [forge.Reader].
func (c *Client) OpenPullRequests(ctx context.Context, source forge.Branch) ([]forge.PullRequest, error) {
	const doing = "find the branch's pull requests"
	if source.Repo == "" || source.Name == "" {
		return nil, c.failed(doing, readRepository, errors.New("the fork or its branch is gone"))
	}
	isFromSource := func(pr *sdk.PullRequest) bool {
		return strings.EqualFold(sourceOf(pr).Repo, source.Repo) && sourceOf(pr).Name == source.Name
	}
	found, err := collect(isFromSource, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return c.api(ctx).ListRepoPullRequests(c.repo.owner, c.repo.name, sdk.ListPullRequestsOptions{State: sdk.StateOpen, Sort: "oldest", ListOptions: page})
	})
	if err != nil {
		return nil, c.failed(doing, readRepository, err)
	}
	prs := make([]forge.PullRequest, len(found))
	for i, pr := range found {
		if prs[i], err = pullRequestOf(pr); err != nil {
			return nil, c.failed(doing, readRepository, err)
		}
	}
	return prs, nil
}

// sourceOf names no repository for a head that is on no branch.
func sourceOf(pr *sdk.PullRequest) (source forge.Branch) {
	if pr.Head != nil {
		source.Name = pr.Head.Name
	}
	if hasBranch(pr) && pr.Head.Repository != nil {
		source.Repo = pr.Head.Repository.FullName
	}
	return source
}

func pullRequestOf(pr *sdk.PullRequest) (forge.PullRequest, error) {
	if pr.Index <= 0 || pr.Head == nil || pr.Base == nil || pr.Base.Ref == "" || pr.Base.Repository == nil || pr.Base.Repository.DefaultBranch == "" {
		return forge.PullRequest{}, errors.New("the answer lacks the number, the head, the target or the default branch")
	}
	if err := rest.CheckCommit(pr.Head.Sha); err != nil {
		return forge.PullRequest{}, err
	}
	var labels []string
	for _, label := range pr.Labels {
		if label != nil {
			labels = append(labels, label.Name)
		}
	}
	return forge.PullRequest{
		Number: int(pr.Index), Title: pr.Title, Description: pr.Body, Author: userOf(pr.Poster),
		Open: pr.State == sdk.StateOpen, Draft: pr.Draft, Labels: labels,
		Head: pr.Head.Sha, Source: sourceOf(pr), SameRepo: isSameRepo(pr),
		Target: pr.Base.Ref, DefaultBranch: pr.Base.Repository.DefaultBranch,
		Private: visibilityOf(pr.Base.Repository) == forge.Private,
	}, nil
}
