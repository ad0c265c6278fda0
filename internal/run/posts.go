package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/command"
	"assay/internal/forge"
	"assay/internal/publish"
	"assay/internal/slash"
	"assay/internal/trust"
)

// mostThreadPosts bounds the permissions that one question has looked up.
const mostThreadPosts = 15

// locateComment finds the thread of a command whose meaning depends on it.
func (r *pullRequestRun) locateComment(ctx context.Context) error {
	if r.Event.Kind != forge.Commented || r.facts.Other != slash.Ask && !r.facts.Dismissing {
		return nil
	}
	event, err := r.forge.Locate(ctx, r.Event)
	if err != nil {
		return fmt.Errorf("look for the comment's thread: %w", err)
	}
	r.Event = event
	return nil
}

// request is what a command learns of where it was asked for.
func (r *pullRequestRun) request(ctx context.Context, order slash.Order, history bool) (command.Request, error) {
	request := command.Request{Text: order.Text, Number: r.pr.Number, Repo: r.Event.Repo, Branch: r.pr.Source.Name, On: r.Event.On}
	request.Reference = r.forge.Traits().Reference(r.pr.Number)
	if order.Name != slash.Ask || r.Event.ReplyTo == 0 || !history {
		return request, nil
	}
	posts, err := r.forge.Replies(ctx, r.pr.Number, r.Event.ReplyTo)
	var self forge.User
	if err == nil {
		self, err = r.forge.Self(ctx)
	}
	if err != nil {
		return request, fmt.Errorf("read the thread: %w", err)
	}
	// Anyone can write in a thread, and so could speak to the model.
	request.Thread = slices.DeleteFunc(posts[max(len(posts)-mostThreadPosts, 0):], func(post forge.Post) bool {
		return post.Body == r.Event.Body || !strings.EqualFold(post.Author.Login, self.Login) && !r.Host.Gate.Trusts(r.people.enough(ctx, post.Author))
	})
	return request, nil
}

func (r *pullRequestRun) planPost(planner publish.Planner, output Output) publish.Post {
	grant, view := r.decision.Grant, output.view
	view.MayEdit, view.MayLabel = grant.Allows(trust.Edit), grant.Allows(trust.Label)
	view.MaySuggest = grant.Allows(trust.Inline) && r.Host.Publishing.MaxInline > 0
	view.ByHand = r.forge.Traits().Suggestions == forge.NoSuggestions

	origin := publish.Origin{Occasion: r.occasion(), OldTitle: r.pr.Title}
	if output.command.Name == slash.Ask && r.Event.On.Path != "" {
		origin.Thread = cmp.Or(r.Event.ReplyTo, r.Event.Comment)
		// A reply is never edited, so a failure must not take the place of a rerun's answer.
		if !output.Report.Complete() {
			origin.Occasion += " unfinished"
		}
	}
	return planner.Post(output.command.Name, output.command.Post(output.Report, view), view.Change, origin)
}

// occasion is the same when a job is run again.
func (r *pullRequestRun) occasion() string {
	switch {
	case r.Event.Comment != 0:
		return fmt.Sprint(r.Event.Comment)
	case r.Terminal:
		return r.id()
	default:
		return r.facts.Head
	}
}
