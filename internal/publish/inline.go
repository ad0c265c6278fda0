package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const findingMarker = "assay:finding"

var (
	findingsPreface    = safetext.Trusted("Assay's summary comment has the verdict and every finding.")
	suggestionsPreface = safetext.Trusted("These suggestions can be committed as they stand.")
)

// Inline is a comment on the diff.
type Inline struct {
	forge.InlineComment
	// Marker opens its body. It depends on the code and not on a model's wording, so
	// a later run knows the place again even after its line has moved.
	Marker safetext.Markdown
	// ID is a model's finding's, which lasts through edits and renames too.
	ID string
}

// inlineComments leaves to the summary every nit, and every finding outside the hunks.
func inlineComments(findings []report.Finding, change *diff.Change) []Inline {
	files := commentable(change)
	var comments []Inline
	for _, f := range findings {
		if f.Severity == report.Nit || files[f.Path] == nil {
			continue
		}
		if comment, code := anchor(f, files[f.Path]); code != nil {
			digest := sha256.Sum256(fmt.Appendf(nil, "%q %t %q %q", f.Path, comment.Removed, f.Rule, code))
			marker := safetext.Marker(findingMarker, digest[:12])
			comment.Body = safetext.Join(marker, markID(f.ID), render.Inline(f))
			comments = append(comments, Inline{comment, marker, f.ID})
		}
	}
	return comments
}

// suggestionComments posts no suggestion on fewer lines than it replaces.
func suggestionComments(suggestions []report.Finding, change *diff.Change) (comments []Inline) {
	files := commentable(change)
	for _, f := range suggestions {
		if files[f.Path] == nil || f.Replacement == nil {
			continue
		}
		if comment, code := anchor(f, files[f.Path]); code != nil && !comment.Removed && comment.Line == f.Line && comment.EndLine == f.EndLine {
			digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", f.Path, code, *f.Replacement))
			marker := safetext.Marker(findingMarker, digest[:12])
			comment.Body = safetext.Join(marker, render.Suggestion(f))
			comments = append(comments, Inline{InlineComment: comment, Marker: marker})
		}
	}
	return comments
}

func commentable(change *diff.Change) map[string]*diff.File {
	files := map[string]*diff.File{}
	for _, file := range change.Files {
		// A forge shows no lines for a file with a NUL byte, and knows no masked path.
		if !file.HadNUL && !strings.Contains(file.Path, secret.Placeholder) {
			files[file.Path] = file
		}
	}
	return files
}

// anchor finds the part of a finding that lies in one hunk, and that part's text.
func anchor(f report.Finding, file *diff.File) (comment forge.InlineComment, code []string) {
	comment = forge.InlineComment{Path: f.Path, Removed: f.Side == report.Base}
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			number := line.New
			if comment.Removed {
				number = line.Old
			}
			if number == 0 || number < f.Line || number > f.EndLine || comment.Removed && line.Op != diff.Remove {
				continue
			}
			if comment.EndLine = number; code == nil {
				comment.Line = number
			}
			code = append(code, strings.TrimSpace(line.Text))
		}
		if code != nil {
			break
		}
	}
	return comment, code
}

func (p *Publisher) earlierInline(ctx context.Context) ([]forge.Comment, error) {
	if p.noInline {
		return nil, nil
	}
	return p.Forge.OwnInlineComments(ctx, p.Number, safetext.MarkerStart(findingMarker))
}

// postInline posts, as one review, the comments that no earlier run has posted.
func (p *Publisher) postInline(ctx context.Context, comments []Inline, review forge.Review, threads []forge.Thread) error {
	posted, err := p.postedBodies(ctx, threads)
	if err != nil {
		return err
	}
	review.Commit = p.Grant.Head()
	for _, comment := range comments {
		if !slices.ContainsFunc(posted, comment.postedAs) {
			review.Comments = append(review.Comments, comment.InlineComment)
		}
	}
	if len(review.Comments) == 0 {
		return nil
	}
	return p.write(inlineAction, fmt.Sprintf("a review of %d", len(review.Comments)), review.Body, func() error {
		return p.writer.CreateReview(ctx, p.Number, review)
	})
}

// postFindings loses nothing when the forge's diff differs from git's, as the summary has it all.
func (p *Publisher) postFindings(ctx context.Context, plan Plan, threads []forge.Thread) error {
	err := p.postInline(ctx, plan.Inline, forge.Review{RequestChanges: plan.RequestChanges, Body: findingsPreface}, threads)
	if errors.Is(err, forge.ErrRejected) {
		p.Warn("the inline comments were refused, so the findings are in the summary only: " + err.Error())
		return p.recordErr
	}
	return err
}

// postSuggestions falls back on the conversation, since no other comment holds their text.
func (p *Publisher) postSuggestions(ctx context.Context, suggestions []Inline) error {
	err := p.postInline(ctx, suggestions, forge.Review{Body: suggestionsPreface}, nil)
	if !errors.Is(err, forge.ErrRejected) {
		return err
	}
	p.Warn("the suggestions were refused on the diff: " + err.Error())
	text := safetext.Trusted("The forge refused these suggestions on the diff, so they must be made by hand.")
	for i, s := range suggestions {
		more := safetext.Join(text, safetext.Heading(4, safetext.Code(fmt.Sprintf("%s:%d-%d", s.Path, s.Line, s.EndLine))), s.Body)
		if more.Len() > command.Room {
			text = safetext.Join(text, safetext.Paragraph(safetext.Text(fmt.Sprintf("There is no room for the last %d.", len(suggestions)-i))))
			break
		}
		text = more
	}
	occasion := fmt.Sprintf("%x", sha256.Sum256([]byte(text.String())))
	return p.comment(ctx, Post{Name: "suggestions", Origin: Origin{Occasion: occasion}, Post: command.Post{Comment: text}})
}
