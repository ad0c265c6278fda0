package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

const answerMarker = "assay:answer"

// Sticky is Assay's one summary comment on a pull request.
type Sticky struct {
	// Comment is zero until there is one.
	Comment forge.Comment
	State   state.State
	// Invalid says why a state that the comment held was set aside.
	Invalid error
}

// FindSticky reads the newest summary that this account wrote.
func FindSticky(ctx context.Context, reader forge.Reader, style config.Publishing, key state.Key, number int) (Sticky, error) {
	comments, err := reader.OwnComments(ctx, number, style.Markers...)
	if err != nil || len(comments) == 0 {
		return Sticky{}, err
	}
	sticky := Sticky{Comment: comments[len(comments)-1]}
	if sticky.State, err = key.Open(number, sticky.Comment.Body); !errors.Is(err, state.ErrAbsent) {
		sticky.Invalid = err
	}
	return sticky, nil
}

func (p *Publisher) putSummary(ctx context.Context, a action, text safetext.Markdown) error {
	sealed, err := p.Key.Seal(p.Number, p.Sticky.State)
	if err != nil {
		return err
	}
	if p.maybeCreated {
		found, err := FindSticky(ctx, p.Forge, p.Style, p.Key, p.Number)
		if err != nil {
			return err
		}
		p.Sticky.Comment, p.maybeCreated = found.Comment, false
	}
	if !strings.HasPrefix(text.String(), p.Style.Marker.String()) {
		text = safetext.Join(p.Style.Marker, text)
	}
	body, comment := safetext.Join(text, sealed), &p.Sticky.Comment
	if body.String() == comment.Body {
		return nil
	}
	return p.write(a, "the sticky comment", body, func() (err error) {
		if comment.ID == 0 {
			comment.ID, err = p.writer.CreateComment(ctx, p.Number, body)
			p.maybeCreated = err != nil
		} else {
			err = p.writer.EditComment(ctx, p.Number, comment.ID, body)
		}
		if err == nil {
			comment.Body = body.String()
		}
		return err
	})
}

// putFinalSummary also sets what the next run learns from this one.
func (p *Publisher) putFinalSummary(ctx context.Context, text safetext.Markdown, last state.Review) error {
	next := &p.Sticky.State
	last.Unchecked = last.Head != "" && !p.running
	next.Last, p.reserved = last, false
	switch {
	case p.Grant.Allows(trust.Spend):
		next.NoInline = false
	// A denial has a request to spare, and the vouched review that may follow has none.
	case p.Sticky.Comment.ID == 0:
		posted, err := p.earlierInline(ctx)
		next.NoInline = err == nil && len(posted) == 0
	}
	return p.putSummary(ctx, summaryAction, text)
}

// answer posts a reply once, however often its event is run again.
func (p *Publisher) answer(ctx context.Context, text safetext.Markdown) error {
	body := safetext.Join(safetext.Marker(answerMarker, []byte("to "+p.Occasion)), text)
	earlier, err := p.Forge.OwnComments(ctx, p.Number, safetext.MarkerStart(answerMarker))
	if err != nil || slices.ContainsFunc(earlier, func(c forge.Comment) bool { return strings.TrimSpace(c.Body) == body.String() }) {
		return err
	}
	return p.write(answerAction, "a new comment", body, func() error {
		_, err := p.writer.CreateComment(ctx, p.Number, body)
		return err
	})
}
