package github

import (
	"context"
	"errors"
	"slices"
	"time"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// CheckAppKey refuses text that holds no key of an App's.
func CheckAppKey(pasted string) error {
	_, err := parseKey(pasted)
	return err
}

// Missed is a delivery that GitHub never saw acknowledged.
type Missed struct {
	// ID is X-GitHub-Delivery, and Status the answer to the last attempt: 0 if there was none.
	ID     string
	Status int

	attempt int64
}

// MissedDeliveries lists, oldest first, those of the App's since a time that may have asked for
// something. whole is false when the time was not reached within the pages that are read.
func MissedDeliveries(ctx context.Context, options Options, since time.Time) (missed []Missed, whole bool, err error) {
	api, proof, err := asApp(options.withDefaults())
	if err != nil {
		return nil, false, err
	}
	seen, acknowledged := map[string]bool{}, map[string]bool{}
	page := gh.ListCursorOptions{PerPage: pageSize}
	for pages := 0; pages < maxPages && !whole; pages++ {
		attempts, resp, err := api.Apps.ListHookDeliveries(ctx, &page)
		if err != nil {
			return nil, false, task{"list the App's deliveries", readContents}.failed(err, proof)
		}
		page.Cursor, whole = resp.Cursor, resp.Cursor == ""
		for _, a := range attempts { // The newest comes first.
			id := a.GetGUID()
			switch {
			case a.GetDeliveredAt().Before(since):
				whole = true
			case a.GetStatusCode()/100 == 2:
				acknowledged[id] = true
			case !seen[id] && slices.Contains(hooked, a.GetEvent()) && slices.Contains(triggers[a.GetEvent()].actions, a.GetAction()):
				seen[id], missed = true, append(missed, Missed{ID: id, Status: a.GetStatusCode(), attempt: a.GetID()})
			}
		}
	}
	slices.Reverse(missed)
	return slices.DeleteFunc(missed, func(m Missed) bool { return acknowledged[m.ID] }), whole, nil
}

// Redeliver asks GitHub to send a delivery again, which it does in its own time.
func Redeliver(ctx context.Context, options Options, missed Missed) error {
	api, proof, err := asApp(options.withDefaults())
	if err != nil {
		return err
	}
	_, _, err = api.Apps.RedeliverHookDelivery(rest.Harmless.In(ctx), missed.attempt)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted {
		return nil
	}
	return task{"ask for a delivery again", readContents}.failed(err, proof)
}

// Pusher is the sender of the delivery that brought, or will bring, a pull request's head.
func (c *Client) Pusher(ctx context.Context, pr forge.PullRequest) (forge.User, error) {
	learn := task{"tell who pushed the head", readContents}
	source, err := repositoryOf(pr.Source)
	if err != nil {
		return forge.User{}, learn.failed(err, c.token)
	}
	newest := &gh.ListRepositoryActivityOptions{Ref: "refs/heads/" + pr.Source.Name, Direction: "desc", PerPage: 1}
	moves, _, err := c.api.Repositories.ListRepositoryActivities(ctx, source.owner, source.name, newest)
	if err == nil && (len(moves) == 0 || moves[0].Ref != newest.Ref || moves[0].After != pr.Head) {
		err = errors.New("GitHub has no record of that push")
	}
	if err != nil {
		return forge.User{}, learn.failed(err, c.token)
	}
	return forge.User{Login: moves[0].GetActor().GetLogin(), Person: moves[0].GetActor().GetType() == "User"}, nil
}
