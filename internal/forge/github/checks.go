package github

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// OwnCheck implements [forge.Reader].
func (c *Client) OwnCheck(ctx context.Context, commit, name, prefix string) (forge.CheckResult, error) {
	_, result, err := c.newestCheck(ctx, commit, name, prefix)
	return result, err
}

// RunningCheck implements [forge.Reader].
func (c *Client) RunningCheck(ctx context.Context, check forge.Check) (forge.CheckID, error) {
	id, found, err := c.newestCheck(ctx, check.Commit, check.Name, check.Outcome)
	// A status is never changed, only followed by another.
	if err == nil && id == statusID && found.Outcome != "" {
		id, found, err = c.newestCheck(ctx, check.Commit, check.Name, "")
	}
	if err != nil || found.Conclusion != "" || found.Outcome != check.Outcome {
		return 0, err
	}
	return id, nil
}

func (c *Client) newestCheck(ctx context.Context, commit, name, prefix string) (forge.CheckID, forge.CheckResult, error) {
	if err := rest.CheckCommit(commit); err != nil {
		return 0, forge.CheckResult{}, err
	}
	self, err := c.identify(ctx, false)
	if err != nil {
		return 0, forge.CheckResult{}, err
	}
	if self.kind == person {
		result, err := c.ownStatus(ctx, self, forge.Check{Commit: commit, Name: name}, prefix)
		return statusID, result, err
	}

	matches := func(run *gh.CheckRun) bool {
		return run.GetName() == name && strings.HasPrefix(run.GetExternalID(), prefix)
	}
	runs, err := collect(maxRecentPages, matches, func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		found, resp, err := c.api.Checks.ListCheckRunsForRef(ctx, c.repo.owner, c.repo.name, commit,
			&gh.ListCheckRunsOptions{CheckName: &name, Filter: new("all"), ListOptions: page})
		return found.GetCheckRuns(), resp, err
	})
	if err != nil {
		return 0, forge.CheckResult{}, task{"read the commit's checks", readChecks}.failed(err, c.token)
	}
	runs, err = own(ctx, c, runs, func(run *gh.CheckRun) *gh.User {
		return &gh.User{Login: new(botLogin(run.GetApp().GetSlug())), Type: new("Bot")}
	})
	if len(runs) == 0 {
		return 0, forge.CheckResult{}, err
	}
	newest := slices.MaxFunc(runs, func(a, b *gh.CheckRun) int { return cmp.Compare(a.GetID(), b.GetID()) })
	result := forge.CheckResult{Title: newest.GetOutput().GetTitle(), Outcome: newest.GetExternalID()}
	if newest.GetStatus() == "completed" {
		result.Conclusion = forge.Conclusion(newest.GetConclusion())
	}
	return forge.CheckID(newest.GetID()), result, nil
}

func (w writer) StartCheck(ctx context.Context, check forge.Check) (forge.CheckID, error) {
	if err := rest.CheckCommit(check.Commit); err != nil {
		return 0, err
	}
	options := gh.CreateCheckRunOptions{Name: check.Name, HeadSHA: check.Commit, Status: new("in_progress")}
	if check.Outcome != "" {
		options.ExternalID = &check.Outcome
	}
	run, _, err := w.api.Checks.CreateCheckRun(ctx, w.repo.owner, w.repo.name, options)
	if statusOf(err) == http.StatusForbidden {
		self, err := w.identify(ctx, false)
		if err != nil {
			return 0, err
		}
		if self.kind == person {
			return w.startStatus(ctx, check)
		}
	}
	return forge.CheckID(run.GetID()), task{"start the check", writeChecks}.failed(err, w.token)
}

func (w writer) FinishCheck(ctx context.Context, id forge.CheckID, check forge.Check, result forge.CheckResult, summary safetext.Markdown) error {
	if _, known := statusStates[result.Conclusion]; !known {
		result.Conclusion = forge.Failure
	}
	if id == statusID {
		return w.setStatus(ctx, check, statusStates[result.Conclusion], rest.Describe(result))
	}
	_, _, err := w.api.Checks.UpdateCheckRun(ctx, w.repo.owner, w.repo.name, int64(id), gh.UpdateCheckRunOptions{
		Name: check.Name, ExternalID: &result.Outcome,
		Status: new("completed"), Conclusion: new(string(result.Conclusion)),
		Output: &gh.CheckRunOutput{Title: &result.Title, Summary: new(fit(summary.String()))},
	})
	return task{"conclude the check", writeChecks}.failed(err, w.token)
}

const (
	// maxSummaryBytes is documented as characters, but GitHub counts bytes.
	maxSummaryBytes = 65_535
	cutNotice       = "The end of this summary is left out, as it is too long for a check.\n\n"
)

// fit keeps a long summary from leaving its check running. It cuts between lines, as
// half a code span would be live text.
func fit(summary string) string {
	if len(summary) <= maxSummaryBytes {
		return summary
	}
	kept := summary[:maxSummaryBytes-len(cutNotice)]
	return cutNotice + kept[:strings.LastIndexByte(kept, '\n')+1]
}
