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

const (
	readIssues  = "issues: read"
	readActions = "actions: read"
)

// Issue implements [forge.BackgroundReader].
func (c *Client) Issue(ctx context.Context, number int) (forge.Issue, error) {
	read := task{fmt.Sprint("read issue ", number), readIssues}
	issue, _, err := c.api.Issues.Get(ctx, c.repo.owner, c.repo.name, number)
	// GitHub redirects to an issue that was moved, wherever the token can follow it.
	moved := err == nil && !strings.HasSuffix(strings.ToLower(issue.GetRepositoryURL()), strings.ToLower("/repos/"+c.repo.String()))
	if moved || statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusGone {
		err = forge.ErrNoIssue
	}
	if err != nil {
		return forge.Issue{}, read.failed(err, c.token)
	}
	return forge.Issue{
		Title: issue.GetTitle(), Body: issue.GetBody(), Author: userOf(issue.GetUser(), issue.GetAuthorAssociation()),
		Open: issue.GetState() == "open", PullRequest: issue.IsPullRequest(), Comments: issue.GetComments(),
	}, nil
}

// Conversation implements [forge.BackgroundReader].
func (c *Client) Conversation(ctx context.Context, number int, _ bool) ([]forge.Post, error) {
	if number <= 0 {
		// go-github would list the whole repository's.
		return nil, forge.ErrNoIssue
	}
	found, err := collect(maxRecentPages, rest.Everything, func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.repo.owner, c.repo.name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	var posts []forge.Post
	for _, comment := range found {
		posts = append(posts, forge.Post{Author: userOf(comment.GetUser(), comment.GetAuthorAssociation()), Body: comment.GetBody()})
	}
	return posts, task{"read the comments", readPulls}.failed(err, c.token)
}

var failingConclusions = []string{"failure", "timed_out", "cancelled", "action_required"}

// CheckRuns implements [forge.BackgroundReader].
func (c *Client) CheckRuns(ctx context.Context, commit string) ([]forge.CheckRun, error) {
	if err := rest.CheckCommit(commit); err != nil {
		return nil, err
	}
	found, err := collect(maxRecentPages, rest.Everything, func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		list, resp, err := c.api.Checks.ListCheckRunsForRef(ctx, c.repo.owner, c.repo.name, commit, &gh.ListCheckRunsOptions{ListOptions: page})
		return list.GetCheckRuns(), resp, err
	})
	var runs []forge.CheckRun
	for _, run := range found {
		runs = append(runs, forge.CheckRun{
			ID: forge.CheckID(run.GetID()), Name: run.GetName(),
			Passed: run.GetConclusion() == "success", Failed: slices.Contains(failingConclusions, run.GetConclusion()),
			HasLog:  botLogin(run.GetApp().GetSlug()) == workflowBot,
			Summary: strings.TrimSpace(run.GetOutput().GetTitle() + "\n" + run.GetOutput().GetSummary()),
		})
	}
	// GitHub gives the latest of each suite, and every workflow run is a suite.
	slices.SortFunc(runs, func(a, b forge.CheckRun) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.ID, a.ID)) })
	runs = slices.CompactFunc(runs, func(a, b forge.CheckRun) bool { return a.Name == b.Name })
	return runs, task{"read the commit's checks", readChecks}.failed(err, c.token)
}
