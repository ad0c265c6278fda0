package gitea

import (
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

// A timeline is in order. Unless it is certain, a run of hidden entries may have cut it short.
type timeline struct {
	entries []*entry
	certain bool
}

func (c *Client) timeline(ctx context.Context, number int) (timeline, error) {
	entries, certain, err := sifted[entry](ctx, c, fmt.Sprintf("%s/issues/%d/timeline", c.repo.path(), number), false)
	return timeline{inOrder(entries, func(e *entry) int64 { return e.ID }), certain}, err
}

// lastPush finds the push of the head. A head has no such entry for a moment after its
// push, or ever if it came while the pull request was closed.
func (c *Client) lastPush(ctx context.Context, pr forge.PullRequest) (_ timeline, index int, _ error) {
	t, err := c.timeline(ctx, pr.Number)
	if err != nil {
		return t, 0, err
	}
	for i, e := range slices.Backward(t.entries) {
		if e.Type != pushed {
			continue
		}
		// These are the new commits in order, or after a forced push the old head and the new.
		var moved struct {
			Commits []string `json:"commit_ids"`
		}
		if json.Unmarshal([]byte(e.Body), &moved) == nil && len(moved.Commits) > 0 && moved.Commits[len(moved.Commits)-1] == pr.Head && !e.Created.IsZero() {
			return t, i, nil
		}
		break
	}
	return t, 0, errors.New("the branch's last recorded move was not to this commit")
}

// HeadSince implements [forge.Reader]. It gives a later time where the record does not go
// back to the push: that of the opening, a change of target or a reopening.
func (c *Client) HeadSince(ctx context.Context, pr forge.PullRequest) (time.Time, error) {
	const doing = "tell when the head was pushed"
	t, push, err := c.lastPush(ctx, pr)
	if err != nil {
		return time.Time{}, c.failed(doing, readIssues, err)
	}
	since := t.entries[push].Created
	// While it was closed, the branch may have gone elsewhere and come back.
	for _, e := range t.entries[push:] {
		if e.Type != reopened {
			continue
		}
		if since = e.Created; !t.certain {
			return time.Time{}, c.failed(doing, readIssues, errors.New("the pull request has been closed since, and Gitea records no push to a closed one"))
		}
	}
	return since, nil
}

// Pusher implements [forge.Reader]. The head with which it was opened counts as its author's.
func (c *Client) Pusher(ctx context.Context, pr forge.PullRequest) (forge.User, error) {
	t, push, err := c.lastPush(ctx, pr)
	if err == nil && isRewritten(t.entries[:push], t.entries[push]) {
		err = errors.New("that record was lost when the target was changed")
	}
	if err != nil {
		return forge.User{}, c.failed("tell who pushed the head", readIssues, err)
	}
	return userOf(t.entries[push].User), nil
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
	t, err := c.timeline(ctx, number)
	if err != nil {
		return nil, c.failed("read who applied the labels", readIssues, err)
	}
	const added = "1"
	var labellings []forge.Labelling
	open := true
	for _, e := range t.entries {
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
