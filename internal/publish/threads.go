package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/forge"
	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

const idMarker = "assay:id"

func markID(id string) safetext.Markdown {
	if id == "" {
		return safetext.Markdown{}
	}
	return safetext.Marker(idMarker, []byte(id))
}

func idIn(body string) string {
	id, _ := safetext.ReadMarker(idMarker, body)
	return string(id)
}

func (c Inline) postedAs(body string) bool {
	return strings.HasPrefix(body, c.Marker.String()) || c.ID != "" && idIn(body) == c.ID
}

// FindingAt returns the id of the model's finding that began a thread, or nothing.
func FindingAt(ctx context.Context, reader forge.Reader, number int, first forge.CommentID) (string, error) {
	comments, err := reader.OwnInlineComments(ctx, number, safetext.MarkerStart(findingMarker))
	if i := slices.IndexFunc(comments, func(c forge.Comment) bool { return c.ID == first }); i >= 0 {
		return idIn(comments[i].Body), nil
	}
	return "", err
}

// FollowUp adds to a plan what to remember, and the ids of findings that have just been closed.
func (p Planner) FollowUp(plan Plan, memory state.Memory, closed []string) Plan {
	if plan.Memory = &memory; p.Decision.Grant.Allows(trust.Resolve) && p.Traits.Resolves {
		plan.Resolve = closed
	}
	return plan
}

// threads lists Assay's own, if the plan resolves any.
func (p *Publisher) threads(ctx context.Context, plan Plan) []forge.Thread {
	if len(plan.Resolve) == 0 {
		return nil
	}
	threads, err := p.Forge.OwnThreads(ctx, p.Number, safetext.MarkerStart(findingMarker))
	if err != nil {
		p.Warn("no thread was resolved: " + err.Error())
	}
	return threads
}

// postedBodies saves a request when the threads have been listed.
func (p *Publisher) postedBodies(ctx context.Context, threads []forge.Thread) (bodies []string, err error) {
	for _, thread := range threads {
		bodies = append(bodies, thread.Body)
	}
	if bodies != nil {
		return bodies, nil
	}
	comments, err := p.earlierInline(ctx)
	for _, comment := range comments {
		bodies = append(bodies, comment.Body)
	}
	return bodies, err
}

// resolve fails only for the record's sake, since the summary says what was resolved.
func (p *Publisher) resolve(ctx context.Context, ids []string, threads []forge.Thread) error {
	var open []forge.ThreadID
	for _, thread := range threads {
		if !thread.Resolved && slices.Contains(ids, idIn(thread.Body)) {
			open = append(open, thread.ID)
		}
	}
	if len(open) == 0 {
		return nil
	}
	err := p.write(resolveAction, fmt.Sprintf("%d threads", len(open)), safetext.Markdown{}, func() error { return p.writer.ResolveThreads(ctx, p.Number, open) })
	if err != nil {
		p.Warn("the threads of closed findings stay open: " + err.Error())
	}
	return p.recordErr
}
