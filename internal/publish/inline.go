package publish

import (
	"cmp"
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
	diffsPreface       = safetext.Trusted("This forge cannot commit a suggestion, so each is a diff to make by hand.")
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
func suggestionComments(suggestions []report.Finding, change *diff.Change, style forge.Suggestions) (comments []Inline) {
	files := commentable(change)
	for _, f := range suggestions {
		if files[f.Path] == nil || f.Replacement == nil {
			continue
		}
		if comment, code := anchor(f, files[f.Path]); code != nil && !comment.Removed && comment.Line == f.Line && comment.EndLine == f.EndLine {
			digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", f.Path, code, *f.Replacement))
			marker := safetext.Marker(findingMarker, digest[:12])
			comment.Body = safetext.Join(marker, render.Suggestion(f, style))
			comments = append(comments, Inline{InlineComment: comment, Marker: marker})
		}
	}
	return comments
}

func commentable(change *diff.Change) map[string]*diff.File {
	files := map[string]*diff.File{}
	for _, file := range change.Files {
		// A forge shows no lines for a file with a NUL byte, and knows no masked path.
		if !file.HadNUL && !strings.Contains(file.OldPath+"\n"+file.Path, secret.Placeholder) {
			files[file.Path] = file
		}
	}
	return files
}

// anchor finds the part of a finding that lies in one hunk, and that part's text.
func anchor(f report.Finding, file *diff.File) (comment forge.InlineComment, code []string) {
	comment = forge.InlineComment{Path: f.Path, OldPath: cmp.Or(file.OldPath, f.Path), Removed: f.Side == report.Base}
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
			if !comment.Removed {
				comment.OldEndLine = line.Old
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

// postInline posts, as one review, the comments that no earlier run has posted. It returns those that the forge refused.
func (p *Publisher) postInline(ctx context.Context, comments []Inline, review forge.Review, threads []forge.Thread) (refused []Inline, err error) {
	posted, err := p.postedBodies(ctx, threads)
	if err != nil {
		return nil, err
	}
	comments = slices.DeleteFunc(slices.Clone(comments), func(c Inline) bool { return slices.ContainsFunc(posted, c.postedAs) })
	if len(comments) == 0 {
		return nil, nil
	}
	review.Commit = p.Grant.Head()
	for _, comment := range comments {
		review.Comments = append(review.Comments, comment.InlineComment)
	}
	err = p.write(inlineAction, fmt.Sprintf("a review of %d", len(comments)), review.Body, func() error {
		return p.writer.CreateReview(ctx, p.Number, review)
	})
	if !errors.Is(err, forge.ErrRejected) {
		return nil, err
	}
	partly, isPartial := errors.AsType[*forge.PartlyPostedError](err)
	for i, comment := range comments {
		if !isPartial || slices.Contains(partly.Refused, i) {
			refused = append(refused, comment)
		}
	}
	p.Warn(fmt.Sprintf("%d of %d inline comments were refused, so their text is on the conversation only: %v", len(refused), len(comments), err))
	return refused, p.recordErr
}

// postFindings loses nothing when the forge's diff differs from git's, as the summary has it all.
func (p *Publisher) postFindings(ctx context.Context, plan Plan, threads []forge.Thread) error {
	_, err := p.postInline(ctx, plan.Inline, forge.Review{RequestChanges: plan.RequestChanges, Body: findingsPreface}, threads)
	return err
}

// postSuggestions falls back on the conversation, since no other comment holds their text.
func (p *Publisher) postSuggestions(ctx context.Context, all []Inline) error {
	preface := suggestionsPreface
	if p.Forge.Traits().Suggestions == forge.NoSuggestions {
		preface = diffsPreface
	}
	suggestions, err := p.postInline(ctx, all, forge.Review{Body: preface}, nil)
	if err != nil || len(suggestions) == 0 {
		return err
	}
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
