package gitlab

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

// versions lists each diff that a merge request has shown, newest first.
func (c *Client) versions(ctx context.Context, number int) ([]*gl.MergeRequestDiffVersion, error) {
	versions, err := collect(maxRecentPages, rest.Everything, func(page gl.ListOptions) ([]*gl.MergeRequestDiffVersion, *gl.Response, error) {
		return c.api.MergeRequests.GetMergeRequestDiffVersions(c.repo, int64(number), &gl.GetMergeRequestDiffVersionsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	slices.SortFunc(versions, func(a, b *gl.MergeRequestDiffVersion) int { return cmp.Compare(b.ID, a.ID) })
	return versions, err
}

var errOtherHead = errors.New("the branch's last recorded move was not to this commit")

// HeadSince implements [forge.Reader]. It is when the merge request first showed the head, which is
// never before the push. Unlike a commit or a note, a version cannot be given a date by anyone.
func (c *Client) HeadSince(ctx context.Context, pr forge.PullRequest) (since time.Time, err error) {
	versions, err := c.versions(ctx, pr.Number)
	// A move of the target can make another version with the same head.
	for _, version := range versions {
		if version.HeadCommitSHA != pr.Head || version.CreatedAt == nil {
			break
		}
		since = *version.CreatedAt
	}
	if err == nil && since.IsZero() {
		err = errOtherHead
	}
	return since, c.failed("tell when the head was pushed", toRead, err)
}

// Pusher implements [forge.Reader]. It reads the source project's push events, since the note
// that GitLab leaves on a merge request holds only short ids, which can be forged.
func (c *Client) Pusher(ctx context.Context, pr forge.PullRequest) (forge.User, error) {
	const doing = "tell who pushed the head"
	if checkProject(pr.Source.Repo) != nil {
		return forge.User{}, c.failed(doing, toRead, errNoSource)
	}
	var last *gl.ProjectEvent
	isBranch := func(event *gl.ProjectEvent) bool {
		return event != nil && event.PushData.RefType == "branch" && event.PushData.Ref == pr.Source.Name
	}
	_, err := rest.Collect(maxRecentPages, isBranch, func(page int) ([]*gl.ProjectEvent, bool, error) {
		events, resp, err := c.api.Events.ListProjectVisibleEvents(pr.Source.Repo, &gl.ListProjectVisibleEventsOptions{
			Action: new(gl.PushedEventType), Sort: new("desc"), ListOptions: gl.ListOptions{Page: int64(page), PerPage: pageSize},
		}, gl.WithContext(ctx))
		if i := slices.IndexFunc(events, isBranch); i >= 0 {
			last = events[i]
		}
		return events, err == nil && last == nil && rest.HasNext(resp.Header), err
	})
	if err == nil && (last == nil || last.PushData.CommitTo != pr.Head) {
		err = errOtherHead
	}
	if err != nil {
		return forge.User{}, c.failed(doing, toRead, err)
	}
	return userOf(cmp.Or(last.AuthorUsername, last.Author.Username)), nil
}

// retargetPattern matches the notes that are GitLab's only record of a new target. Nobody can write or edit a system note.
var retargetPattern = lazy.Regexp(`^(?:changed (?:automatically )?target branch|deleted the .* now targets )`)

// labelsEdited gives the latest that each label on a merge request can have been renamed. A planner
// or a reporter can do that, and the history then shows a maintainer adding it under its new name.
func (c *Client) labelsEdited(ctx context.Context, number int) (map[string]time.Time, error) {
	var answer struct {
		Data struct {
			Project struct {
				MergeRequest struct {
					Labels *struct {
						Nodes []struct {
							Title     string
							UpdatedAt time.Time
						}
					}
				}
			}
		}
	}
	_, err := c.api.GraphQL.Do(gl.GraphQLQuery{
		Query:     `query($path: ID!, $iid: String!) { project(fullPath: $path) { mergeRequest(iid: $iid) { labels { nodes { title updatedAt } } } } }`,
		Variables: map[string]any{"path": c.repo, "iid": strconv.Itoa(number)},
	}, &answer, gl.WithContext(rest.Harmless.In(ctx)))
	if wrapped, ok := errors.AsType[*gl.GraphQLResponseError](err); ok {
		err = wrapped.Err
	}
	labels := answer.Data.Project.MergeRequest.Labels
	if err != nil || labels == nil || len(labels.Nodes) >= pageSize {
		return nil, cmp.Or(err, errors.New("GitLab did not say when each of the labels was last edited"))
	}
	edited := map[string]time.Time{}
	for _, label := range labels.Nodes {
		// The time is cut to a whole second, and a group's label can have the name of a project's.
		if latest := label.UpdatedAt.Add(time.Second); latest.After(edited[label.Title]) {
			edited[label.Title] = latest
		}
	}
	return edited, nil
}

// Labellings implements [forge.Reader]. It leaves out any from before its label was last edited.
func (c *Client) Labellings(ctx context.Context, number int) ([]forge.Labelling, error) {
	labellings, err := c.labellings(ctx, number)
	return labellings, c.failed("read who applied the labels", toRead, err)
}

func (c *Client) labellings(ctx context.Context, number int) ([]forge.Labelling, error) {
	// A label that was deleted has no name.
	isAdding := func(event *gl.LabelEvent) bool { return event.Action == "add" && event.Label.Name != "" }
	added, err := collect(maxPages, isAdding, func(page gl.ListOptions) ([]*gl.LabelEvent, *gl.Response, error) {
		return c.api.ResourceLabelEvents.ListMergeRequestsLabelEvents(c.repo, int64(number), &gl.ListLabelEventsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	if len(added) == 0 {
		return nil, err
	}
	edited, err := c.labelsEdited(ctx, number)
	if err != nil {
		return nil, err
	}
	states, err := collect(maxPages, rest.Everything, func(page gl.ListOptions) ([]*gl.StateEvent, *gl.Response, error) {
		return c.api.ResourceStateEvents.ListMergeStateEvents(c.repo, int64(number), &gl.ListStateEventsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	retargets, err := c.notes(ctx, number, func(note *gl.Note) bool { return note.System && retargetPattern().MatchString(note.Body) })
	if err != nil {
		return nil, err
	}

	// Of things that share an instant, the labelling is taken to have come at the worst moment.
	const closing, labelling, opening, retargeting = 0, 1, 2, 3
	type happening struct {
		at    *time.Time
		kind  int
		label *gl.LabelEvent
	}
	var history []happening
	for _, event := range added {
		history = append(history, happening{event.CreatedAt, labelling, event})
	}
	for _, event := range states {
		kind := closing
		if event.State == opened || event.State == "reopened" {
			kind = opening
		}
		history = append(history, happening{event.CreatedAt, kind, nil})
	}
	for _, note := range retargets {
		history = append(history, happening{note.CreatedAt, retargeting, nil})
	}
	if slices.ContainsFunc(history, func(h happening) bool { return h.at == nil }) {
		return nil, errors.New("GitLab's answer lacks a date")
	}
	slices.SortStableFunc(history, func(a, b happening) int { return cmp.Or(a.at.Compare(*b.at), cmp.Compare(a.kind, b.kind)) })

	var labellings []forge.Labelling
	// A closed merge request does not show the pushes to its branch.
	closed := false
	for _, h := range history {
		switch {
		case h.kind == retargeting:
			labellings = nil
		case h.kind != labelling:
			closed = h.kind == closing
		case !closed && h.at.After(edited[h.label.Label.Name]):
			labellings = append(labellings, forge.Labelling{Label: h.label.Label.Name, By: userOf(h.label.User.Username), At: *h.at})
		}
	}
	return labellings, nil
}
