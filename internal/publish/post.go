package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/audit"
	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/safetext"
	"assay/internal/slash"
	"assay/internal/trust"
)

const postMarker = "assay:post"

// Post is the writes of one command other than a review.
type Post struct {
	command.Post
	Name   slash.Name
	Inline []Inline
	Origin
}

// Origin is where a command was asked for.
type Origin struct {
	// Occasion is the same only when one request is run again.
	Occasion string
	// Thread is the first comment of the thread on the diff that is to be answered, if any.
	Thread forge.CommentID
	// OldTitle is the pull request's title when the run began.
	OldTitle string
}

// Post plans what a command wants written. change is nil if none was read.
func (p Planner) Post(name slash.Name, wanted command.Post, change *diff.Change, origin Origin) Post {
	post := Post{Post: wanted, Name: name, Origin: origin}
	if change != nil {
		post.Inline = suggestionComments(wanted.Suggestions, change, p.Traits.Suggestions)
		post.Inline = post.Inline[:min(len(post.Inline), p.Style.MaxInline)]
	}
	return post
}

func (post Post) marker() safetext.Markdown {
	if post.Persistent && post.Thread == 0 {
		return safetext.Marker(postMarker, []byte(post.Name))
	}
	return safetext.Marker(postMarker, fmt.Appendf(nil, "%s %s", post.Name, post.Occasion))
}

func (post Post) target() string { return "/" + string(post.Name) }

func (post Post) writes() (writes []audit.Write) {
	for _, comment := range post.Inline {
		writes = append(writes, inlineAction.entry(lineName(comment.InlineComment), comment.Body))
	}
	if post.Describe != nil || post.Title.String() != "" {
		writes = append(writes, editAction.entry(post.target(), post.Title))
	}
	writes = append(writes, labelWrites(post.Labels)...)
	if post.Comment.Len() > 0 {
		writes = append(writes, postAction.entry(post.target(), post.Comment))
	}
	return writes
}

// Acknowledge shows whoever commented that their command is under way. Only a failure of
// the record is an error.
func (p *Publisher) Acknowledge(ctx context.Context, event forge.Event) error {
	if event.Comment == 0 || !p.Grant.Allows(trust.Post) {
		return nil
	}
	err := p.write(reactAction, "the command", safetext.Markdown{}, func() error { return p.writer.React(ctx, p.Number, event.Comment, event.On.Path != "") })
	if err != nil {
		p.Warn(err.Error())
	}
	return p.recordErr
}

func (p *Publisher) post(ctx context.Context, post Post, now forge.PullRequest) (err error) {
	if len(post.Inline) > 0 {
		err = p.postSuggestions(ctx, post.Inline)
	}
	if post.Describe != nil || post.Title.String() != "" {
		obstacle, editErr := p.edit(ctx, post)
		if err = errors.Join(err, editErr); obstacle != nil {
			post.Comment = safetext.Join(safetext.Paragraph(safetext.Text("Assay left the description alone: "+obstacle.Error())), post.Comment)
			post.Labels = command.Labelling{}
		}
	}
	err = errors.Join(err, p.label(ctx, post.Labels, now.Labels))
	switch {
	case post.Comment.Len() == 0:
		return err
	case post.Thread != 0:
		return errors.Join(err, p.reply(ctx, post))
	default:
		return errors.Join(err, p.comment(ctx, post))
	}
}

// edit reads the pull request again just before it writes, so as to keep an edit made
// meanwhile. obstacle is the command's reason for leaving the description alone.
func (p *Publisher) edit(ctx context.Context, post Post) (obstacle, err error) {
	now, err := p.recheck(ctx)
	if err != nil {
		return nil, err
	}
	var description safetext.Description
	if post.Describe != nil {
		if description, obstacle = p.describe(post, now.Description); obstacle != nil {
			return obstacle, nil
		}
	}
	if description.String() == now.Description {
		description = safetext.Description{}
	}
	if now.Title != post.OldTitle || now.Title == post.Title.String() {
		post.Title = safetext.Title{}
	}
	if description.String() == "" && post.Title.String() == "" {
		return nil, nil
	}
	return nil, p.write(editAction, post.target(), description, func() error {
		return p.writer.EditPullRequest(ctx, p.Number, post.Title, description)
	})
}

// comment edits the one that this account posted under the same marker, if there is one.
func (p *Publisher) comment(ctx context.Context, post Post) error {
	return p.commentAs(ctx, postAction, post)
}

func (p *Publisher) commentAs(ctx context.Context, a action, post Post) error {
	earlier, err := p.Forge.OwnComments(ctx, p.Number, post.marker().String())
	if err != nil {
		return err
	}
	body := safetext.Join(post.marker(), post.Comment)
	if len(earlier) > 0 && strings.TrimSpace(earlier[len(earlier)-1].Body) == body.String() {
		return nil
	}
	return p.write(a, post.target(), body, func() error {
		if len(earlier) > 0 {
			return p.writer.EditComment(ctx, p.Number, earlier[len(earlier)-1].ID, body)
		}
		_, err := p.writer.CreateComment(ctx, p.Number, body)
		return err
	})
}

func (p *Publisher) reply(ctx context.Context, post Post) error {
	earlier, err := p.Forge.OwnInlineComments(ctx, p.Number, post.marker().String())
	if err != nil || len(earlier) > 0 {
		return err
	}
	body := safetext.Join(post.marker(), post.Comment)
	return p.write(postAction, post.target(), body, func() error { return p.writer.Reply(ctx, p.Number, post.Thread, body) })
}

// apologise tells of an overtaken command, which has no check to say so.
func (p *Publisher) apologise(ctx context.Context, cause error) error {
	if !errors.Is(cause, ErrStale) || !p.Grant.Allows(trust.Post) || p.Grant.Allows(trust.Check) {
		return nil
	}
	text := safetext.Paragraph(safetext.Text("The pull request changed while Assay was reading "), safetext.Code(p.Grant.Head()), safetext.Text(". Please ask again."))
	return p.comment(ctx, Post{Name: "overtaken", Origin: Origin{Occasion: p.Grant.Head()}, Post: command.Post{Comment: text}})
}
