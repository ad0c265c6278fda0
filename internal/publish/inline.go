package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const findingMarker = "assay:finding"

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
	files := map[string]*diff.File{}
	for _, file := range change.Files {
		// A forge shows no lines for a file with a NUL byte, and knows no masked path.
		if !file.HadNUL && !strings.Contains(file.Path, secret.Placeholder) {
			files[file.Path] = file
		}
	}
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
func (p *Publisher) postInline(ctx context.Context, plan Plan, threads []forge.Thread) error {
	posted, err := p.postedBodies(ctx, threads)
	if err != nil {
		return err
	}
	review := forge.Review{Commit: p.Grant.Head(), RequestChanges: plan.RequestChanges}
	for _, comment := range plan.Inline {
		if !slices.ContainsFunc(posted, comment.postedAs) {
			review.Comments = append(review.Comments, comment.InlineComment)
		}
	}
	if len(review.Comments) == 0 {
		return nil
	}
	review.Body = safetext.Trusted("Assay's summary comment has the verdict and every finding.")
	err = p.write(inlineAction, fmt.Sprintf("a review of %d", len(review.Comments)), review.Body, func() error {
		return p.writer.CreateReview(ctx, p.Number, review)
	})
	// The forge's diff can differ from git's. Nothing is lost, as the summary has it all.
	if errors.Is(err, forge.ErrRejected) {
		p.Warn("the inline comments were refused, so the findings are in the summary only: " + err.Error())
		return nil
	}
	return err
}
