package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/audit"
	"assay/internal/forge"
	"assay/internal/patch"
	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

// A receipt is Assay's reply to an approval. It is posted before any code is written, and
// outlasts the branch. Forging one can only stop a patch, so it is not signed.
const receiptMarker = "assay:receipt"

// stage is how far a receipt's attempt got.
type stage string

const (
	begun   stage = "begun"
	failed  stage = "failed"
	applied stage = "applied"
)

// fixLabel is cora's, for workflows that pass over a reviewer's own pull requests.
const fixLabel = "classifier-skip"

var (
	commitAction     = action{"commit", trust.WriteCode}
	draftAction      = action{"open draft", trust.WriteCode}
	labelDraftAction = action{"label draft", trust.WriteCode}
)

// Approval is a person's word that an offer is to be applied.
type Approval struct {
	state.Offer
	// By is a login. Occasion is the same only when one request is run again.
	By, Occasion string
	// Applied is set once any approval has had the patch applied, and Used while an attempt of this one has no known end.
	Applied, Used bool
	// Receipt is this approval's latest, if it has one.
	Receipt forge.CommentID
}

// FindApproval reads what this account's comments say of a patch. The offer is zero unless one is intact.
func FindApproval(ctx context.Context, reader forge.Reader, key state.Key, number int, id, occasion string) (Approval, error) {
	comments, err := reader.OwnComments(ctx, number, safetext.Marker(offerMarker, []byte(id)).String(), safetext.MarkerStart(receiptMarker))
	a := Approval{Occasion: occasion}
	for _, comment := range comments {
		if offer, valid := key.OpenOffer(number, comment.Body); valid && offer.ID == id {
			a.Offer = offer
		}
		receipt, _ := safetext.ReadMarker(receiptMarker, comment.Body)
		a.Applied = a.Applied || strings.HasPrefix(string(receipt), receiptOf(id, applied, ""))
		a.Used = a.Used || string(receipt) == receiptOf(id, begun, occasion)
		if strings.HasPrefix(string(receipt), id+" ") && strings.HasSuffix(string(receipt), " "+occasion) {
			a.Receipt = comment.ID
		}
	}
	return a, err
}

func receiptOf(id string, at stage, occasion string) string {
	return id + " " + string(at) + " " + occasion
}

func (a Approval) receipt(at stage, parts ...safetext.Inline) safetext.Markdown {
	opening := []safetext.Inline{safetext.Code(a.By), safetext.Text(" approved patch "), safetext.Code(a.ID), safetext.Text(". ")}
	return safetext.Join(safetext.Marker(receiptMarker, []byte(receiptOf(a.ID, at, a.Occasion))), safetext.Paragraph(append(opening, parts...)...))
}

// Repository is what applying a patch reads through git.
type Repository interface {
	// Check applies a patch in memory to the grant's head, under today's settings.
	Check(ctx context.Context, offer state.Offer) (patch.Checked, error)
	// Holds reports whether a branch is one commit on top of that head, which changes just these files.
	Holds(ctx context.Context, branch string, files []forge.File) (bool, error)
}

// Apply writes an approved patch, and replies with how that ended. A used approval is one that its own job resumes.
func (p *Publisher) Apply(ctx context.Context, a Approval, repo Repository) error {
	if err := p.record(audit.Record{Kind: audit.Planned, Head: p.Grant.Head(), Requester: a.By, Writes: []audit.Write{commitAction.entry(a.ID, subject(a.Offer))}}); err != nil {
		return err
	}
	reply := a.Receipt
	body := a.receipt(begun, safetext.Text("Assay is applying it. If this comment does not change, approve it again."))
	if !a.Used {
		if err := p.write(answerAction, "a new comment", body, func() (err error) {
			reply, err = p.writer.CreateComment(ctx, p.Number, body)
			return err
		}); err != nil {
			return err
		}
	}

	done, err := p.apply(ctx, a, repo)
	if done == nil && p.resumes(err) {
		return err
	}
	if err != nil && errors.Is(context.Cause(ctx), ErrOvertaken) {
		err = ErrStale
	}
	if body = a.receipt(applied, done...); done == nil {
		body = a.receipt(failed, safetext.Text("Assay could not apply it: "+err.Error()+". "), safetext.Text(remedy(err, a.ID)))
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	return errors.Join(err, p.write(answerAction, "the reply", body, func() error { return p.writer.EditComment(ctx, p.Number, reply, body) }))
}

func remedy(err error, id string) string {
	if errors.Is(err, ErrStale) || errors.Is(err, forge.ErrMoved) {
		return "Comment `/review` or `/update_changelog` again for a new offer."
	}
	return "Once that is put right, comment `/apply " + id + "` again."
}

// apply says what it did, or gives nil and an error.
func (p *Publisher) apply(ctx context.Context, a Approval, repo Repository) (done []safetext.Inline, err error) {
	checked, err := repo.Check(ctx, a.Offer)
	if err != nil {
		return nil, err
	}
	if checked.ID(p.Number, p.Grant.Head()) != a.ID {
		return nil, errors.New("it no longer gives the content that was approved")
	}
	now, err := p.recheck(ctx)
	// What moved the head may be the earlier attempt's commit.
	if errors.Is(err, ErrStale) && a.Used && checked.Kind != patch.Fix {
		if holds, err := repo.Holds(ctx, now.Source.Name, checked.Files); err != nil {
			return nil, err
		} else if holds {
			return committed(now.Source.Name, now.Head), nil
		}
	}
	if err != nil {
		return nil, err
	}
	if !now.Open || trust.PatchObstacle(now.SameRepo, SparesDefault(checked.Kind, now)) != "" {
		return nil, ErrStale
	}

	commit := forge.Commit{Branch: now.Source.Name, Parent: p.Grant.Head(), Message: subject(a.Offer), Files: checked.Files}
	if checked.Kind == patch.Fix {
		commit.Branch, commit.NewBranch = patch.Branch(p.Number, a.ID), true
	}
	var made string
	err = p.write(commitAction, a.ID+" to "+commit.Branch, commit.Message, func() (err error) {
		// The commit's own push can cancel the run before the answer is here.
		ctx, cancel := withGrace(ctx)
		defer cancel()
		made, err = p.writer.Commit(ctx, commit)
		return err
	})
	if !commit.NewBranch {
		if made != "" {
			done = committed(commit.Branch, made)
		}
		return done, err
	}

	// An attempt that failed half-way, or one that runs beside this, may have made the branch.
	if errors.Is(err, forge.ErrMoved) {
		var holds bool
		if holds, err = repo.Holds(ctx, commit.Branch, commit.Files); err == nil && !holds {
			err = fmt.Errorf("the branch `%s` exists and holds something else; delete it", commit.Branch)
		}
	}
	if err != nil {
		return nil, err
	}
	return p.draft(ctx, a, now.Source, commit.Branch)
}

func committed(branch, id string) []safetext.Inline {
	return []safetext.Inline{safetext.Text("Assay committed it to "), safetext.Code(branch), safetext.Text(fmt.Sprintf(" as `%.7s`.", id))}
}

func (p *Publisher) draft(ctx context.Context, a Approval, source forge.Branch, branch string) (done []safetext.Inline, err error) {
	draft := forge.Draft{Source: branch, Target: source.Name, Title: subject(a.Offer), Body: safetext.Join(
		safetext.Paragraph(safetext.Text("A model wrote this patch for "), p.reference(p.Number), safetext.Text(", and "), safetext.Code(a.By),
			safetext.Text(" approved it as "), safetext.Code(a.ID), safetext.Text(".")),
		safetext.Prose(a.Patch.Body), safetext.Prose(doubt(a.Patch)),
	)}
	var number int
	err = p.write(draftAction, branch, draft.Body, func() (err error) {
		number, err = p.writer.OpenDraft(ctx, draft)
		return err
	})
	// A forge refuses a second pull request for the same branches, and an answer can be lost.
	if number == 0 {
		open, listErr := p.Forge.OpenPullRequests(ctx, forge.Branch{Repo: source.Repo, Name: branch})
		for _, pr := range open {
			if pr.Draft && pr.Target == draft.Target {
				number = pr.Number
			}
		}
		if number == 0 {
			return nil, fmt.Errorf("it is on the branch `%s`, but has no pull request: %w", branch, errors.Join(err, listErr))
		}
	}

	labels := append([]string{fixLabel}, judgementLabels[a.Patch.Judgement]...)
	if err := p.write(labelDraftAction, strings.Join(labels, ", "), safetext.Markdown{}, func() error { return p.writer.AddLabels(ctx, number, labels) }); p.resumes(err) {
		return nil, err
	} else if err != nil {
		p.Warn(err.Error())
	}
	return []safetext.Inline{safetext.Text("Assay opened it as the draft "), p.reference(number), safetext.Text(".")}, p.recordErr
}

func (p *Publisher) reference(number int) safetext.Inline {
	return safetext.Number(number, p.Forge.Traits().NumbersApart)
}
