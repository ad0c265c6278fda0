package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
)

// entry is something that happened to a pull request, dated by the server. The SDK's
// type for it fails on a label.
type entry struct {
	ID      int64
	Type    string
	Body    string
	User    *sdk.User
	Label   *sdk.Label
	Created time.Time `json:"created_at"`
}

// The types of entry that matter.
const (
	pushed     = "pull_push"
	retargeted = "change_target_branch"
	closed     = "close"
	reopened   = "reopen"
	labelled   = "label"
)

func (c *Client) timeline(ctx context.Context, number int) ([]*entry, error) {
	entries, err := unpaged[entry](ctx, c, fmt.Sprintf("%s/issues/%d/timeline", c.repo.path(), number))
	entries = slices.DeleteFunc(entries, func(e *entry) bool {
		return e == nil || !slices.Contains([]string{pushed, retargeted, closed, reopened, labelled}, e.Type)
	})
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.ID, b.ID) })
	return entries, err
}

// lastPush splits the timeline at the push of the head. A head has no such entry for a moment
// after its push, or ever if it came while the pull request was closed.
func (c *Client) lastPush(ctx context.Context, pr forge.PullRequest) (before []*entry, push *entry, after []*entry, err error) {
	entries, err := c.timeline(ctx, pr.Number)
	if err != nil {
		return nil, nil, nil, err
	}
	for i, e := range slices.Backward(entries) {
		if e.Type != pushed {
			continue
		}
		// These are the new commits in order, or after a forced push the old head and the new.
		var moved struct {
			Commits []string `json:"commit_ids"`
		}
		if json.Unmarshal([]byte(e.Body), &moved) == nil && len(moved.Commits) > 0 && moved.Commits[len(moved.Commits)-1] == pr.Head && !e.Created.IsZero() {
			return entries[:i], e, entries[i+1:], nil
		}
		break
	}
	return nil, nil, nil, errors.New("the branch's last recorded move was not to this commit")
}

// HeadSince implements [forge.Reader]. It gives a later time where the record does not go
// back to the push: that of the opening, a change of target or a reopening.
func (c *Client) HeadSince(ctx context.Context, pr forge.PullRequest) (time.Time, error) {
	_, last, after, err := c.lastPush(ctx, pr)
	if err != nil {
		return time.Time{}, c.failed("tell when the head was pushed", readIssues, err)
	}
	// While it was closed, the branch may have gone elsewhere and come back.
	for _, e := range after {
		if e.Type == reopened {
			last = e
		}
	}
	return last.Created, nil
}

// Pusher implements [forge.Reader]. The head with which it was opened counts as its author's.
func (c *Client) Pusher(ctx context.Context, pr forge.PullRequest) (forge.User, error) {
	before, push, _, err := c.lastPush(ctx, pr)
	if err == nil && isRewritten(before, push) {
		err = errors.New("Gitea forgot who pushed when the target was changed")
	}
	if err != nil {
		return forge.User{}, c.failed("tell who pushed the head", readIssues, err)
	}
	return userOf(push.User), nil
}

// isRewritten spots the entry that a change of target puts in place of all earlier pushes, in the
// name of whoever changed it. Any push that follows leaves that entry before its own.
func isRewritten(before []*entry, push *entry) bool {
	for _, e := range slices.Backward(before) {
		switch e.Type {
		case pushed:
			return false
		case retargeted:
			return userOf(e.User) == userOf(push.User)
		}
	}
	return false
}

// Labellings implements [forge.Reader].
func (c *Client) Labellings(ctx context.Context, number int) ([]forge.Labelling, error) {
	entries, err := c.timeline(ctx, number)
	if err != nil {
		return nil, c.failed("read who applied the labels", readIssues, err)
	}
	const added = "1"
	var labellings []forge.Labelling
	open := true
	for _, e := range entries {
		switch {
		case e.Type == retargeted:
			labellings = nil
		case e.Type == closed, e.Type == reopened:
			open = e.Type == reopened
		case e.Type == labelled && e.Body == added && e.Label != nil && open:
			labellings = append(labellings, forge.Labelling{Label: e.Label.Name, By: userOf(e.User), At: e.Created})
		}
	}
	return labellings, nil
}
