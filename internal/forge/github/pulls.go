package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// PullRequest implements [forge.Reader].
func (c *Client) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	read := task{fmt.Sprintf("read pull request %d of %s", number, c.repo), readPulls}
	found, _, err := c.api.PullRequests.Get(ctx, c.repo.owner, c.repo.name, number)
	if err != nil {
		return forge.PullRequest{}, read.failed(err, c.token)
	}
	pr, err := pullRequestOf(found)
	return pr, read.failed(err, c.token)
}

// OpenPullRequests implements [forge.Reader].
func (c *Client) OpenPullRequests(ctx context.Context, source forge.Branch) ([]forge.PullRequest, error) {
	list := task{"find the branch's pull requests", readPulls}
	repo, err := repositoryOf(source)
	if err != nil {
		return nil, list.failed(err, c.token)
	}
	// GitHub's filter names an owner, who may have several forks.
	isFromSource := func(pr *gh.PullRequest) bool {
		return strings.EqualFold(pr.GetHead().GetRepo().GetFullName(), source.Repo) && pr.GetHead().GetRef() == source.Name
	}
	found, err := collect(maxRecentPages, isFromSource, func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, c.repo.owner, c.repo.name,
			&gh.PullRequestListOptions{State: "open", Head: repo.owner + ":" + source.Name, ListOptions: page})
	})
	if err != nil {
		return nil, list.failed(err, c.token)
	}
	prs := make([]forge.PullRequest, len(found))
	for i, pr := range found {
		if prs[i], err = pullRequestOf(pr); err != nil {
			return nil, list.failed(err, c.token)
		}
	}
	return prs, nil
}

func repositoryOf(source forge.Branch) (repository, error) {
	if source.Repo == "" || source.Name == "" {
		return repository{}, errors.New("the fork or its branch is gone")
	}
	return parseRepository(source.Repo)
}

func pullRequestOf(pr *gh.PullRequest) (forge.PullRequest, error) {
	head, base := pr.GetHead(), pr.GetBase()
	if err := rest.CheckCommit(head.GetSHA()); err != nil {
		return forge.PullRequest{}, err
	}
	if pr.GetNumber() <= 0 || base.GetRef() == "" || base.GetRepo().GetDefaultBranch() == "" {
		return forge.PullRequest{}, errors.New("GitHub's answer lacks the number, the target or the default branch")
	}
	var labels []string
	for _, label := range pr.Labels {
		labels = append(labels, label.GetName())
	}
	return forge.PullRequest{
		Number: pr.GetNumber(), Title: pr.GetTitle(), Description: pr.GetBody(),
		Author: userOf(pr.GetUser(), pr.GetAuthorAssociation()),
		Open:   pr.GetState() == "open", Draft: pr.GetDraft(), Labels: labels,
		Head:     head.GetSHA(),
		Source:   forge.Branch{Repo: head.GetRepo().GetFullName(), Name: head.GetRef()},
		SameRepo: isSameRepo(pr),
		Target:   base.GetRef(), DefaultBranch: base.GetRepo().GetDefaultBranch(),
		Private: base.GetRepo().GetPrivate(),
	}, nil
}

// isSameRepo compares ids, as names can be changed and then taken by someone else.
func isSameRepo(pr *gh.PullRequest) bool {
	id := pr.GetHead().GetRepo().GetID()
	return id != 0 && id == pr.GetBase().GetRepo().GetID()
}

// Permission implements [forge.Reader].
func (c *Client) Permission(ctx context.Context, login string) (forge.Permission, error) {
	switch level, err := c.levelOf(ctx, c.repo, login); {
	case err != nil:
		return forge.UnknownPermission, err
	case level == "admin" || level == "write":
		return forge.CanWrite, nil
	}
	return forge.CannotWrite, nil
}

// levels hold every role: maintain shows as write, and triage as read.
var levels = []string{"admin", "write", "read", "none"}

func (c *Client) levelOf(ctx context.Context, repo repository, login string) (string, error) {
	lookUp := task{fmt.Sprintf("look up the permission of %.60q", login), readContents}
	name, err := segment(login)
	if err != nil {
		return "", lookUp.failed(err, c.token)
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, repo.owner, repo.name, name)
	if statusOf(err) == http.StatusNotFound {
		return "none", nil
	}
	if isRefusal(err, http.StatusForbidden, "push access") { // A person's role is too low, whatever their token's scopes.
		return "", service.Failed(rest.Task{Doing: lookUp.doing, Needs: "the token's account write permission on the repository"}, err, c.token)
	}
	if err == nil && !slices.Contains(levels, level.GetPermission()) {
		err = fmt.Errorf("GitHub named the unknown level %.40q", level.GetPermission())
	}
	return level.GetPermission(), lookUp.failed(err, c.token)
}

// HeadSince implements [forge.Reader].
func (c *Client) HeadSince(ctx context.Context, pr forge.PullRequest) (time.Time, error) {
	learn := task{"tell when the head was pushed", readContents}
	repo, err := repositoryOf(pr.Source)
	if err != nil {
		return time.Time{}, learn.failed(err, c.token)
	}
	ref := "refs/heads/" + pr.Source.Name
	moves, _, err := c.api.Repositories.ListRepositoryActivities(ctx, repo.owner, repo.name,
		&gh.ListRepositoryActivityOptions{Ref: ref, Direction: "desc", PerPage: 1})
	if err != nil {
		return time.Time{}, learn.failed(err, c.token)
	}
	if len(moves) == 0 || moves[0].GetTimestamp().IsZero() || moves[0].Ref != ref || moves[0].After != pr.Head {
		return time.Time{}, learn.failed(errors.New("the branch's last recorded move was not to this commit"), c.token)
	}
	return moves[0].Timestamp.Time, nil
}

// Labellings implements [forge.Reader].
func (c *Client) Labellings(ctx context.Context, number int) ([]forge.Labelling, error) {
	matters := func(event *gh.IssueEvent) bool {
		return slices.Contains([]string{"labeled", "base_ref_changed", "closed", "reopened"}, event.GetEvent())
	}
	events, err := collect(maxPages, matters, func(page gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, c.repo.owner, c.repo.name, number, &page)
	})
	if err != nil {
		return nil, task{"read who applied the labels", readPulls}.failed(err, c.token)
	}
	slices.SortStableFunc(events, func(a, b *gh.IssueEvent) int { return a.GetCreatedAt().Compare(b.GetCreatedAt().Time) })
	var labellings []forge.Labelling
	// A closed pull request does not show the pushes to its branch.
	closed := false
	for _, event := range events {
		switch kind := event.GetEvent(); {
		case kind == "base_ref_changed":
			labellings = nil
		case kind != "labeled":
			closed = kind == "closed"
		case !closed:
			labellings = append(labellings, forge.Labelling{Label: event.GetLabel().GetName(), By: userOf(event.GetActor(), ""), At: event.GetCreatedAt().Time})
		}
	}
	return labellings, nil
}
