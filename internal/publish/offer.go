package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/audit"
	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/patch"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

const offerMarker = "assay:offer"

var offerAction = action{"offer patch", trust.Patches}

// judgementLabels are cora's, which its users' merge gates look for.
var judgementLabels = map[report.Judgement][]string{
	report.Disputed: {"escalation-disagreement"}, report.Unjudged: {"escalation-skipped"},
}

// Offer is a patch that waits for approval: as suggestions, in a comment, or in both.
type Offer struct {
	Inline []Inline
	Labels command.Labelling
	// ID and Comment are empty when every edit is a suggestion.
	ID      string
	Comment safetext.Markdown
}

// Venue is where a patch is to be offered.
type Venue struct {
	PullRequest forge.PullRequest
	// Guard reads the grant's head. Change is nil if it could not be read.
	Guard  patch.Guard
	Change *diff.Change
	Key    state.Key
	// SkipCI is for a changelog's commit.
	SkipCI bool
}

// SparesDefault reports whether a patch of that kind would stay off the default branch.
func SparesDefault(kind patch.Kind, pr forge.PullRequest) bool {
	return kind == patch.Fix || pr.DefaultBranch != "" && pr.Source.Name != pr.DefaultBranch
}

// Offer plans the writes for a report's patch, of which it trusts nothing. Its error says
// why there are none, and has not been masked.
func (p Planner) Offer(ctx context.Context, r *report.Report, at Venue) (offer Offer, err error) {
	grant, kind := p.Decision.Grant, patch.KindOf(r.Command)
	switch {
	case !grant.Allows(trust.Patches):
		return Offer{}, errors.New("this run may only comment")
	case len(r.Patches) != 1 || !r.Complete():
		return Offer{}, errors.New("a report must be complete, and hold one patch")
	}
	proposed := r.Patches[0]
	checked, err := at.Guard.Check(ctx, kind, proposed)
	if err != nil {
		return Offer{}, err
	}
	for _, text := range []*string{&proposed.Title, &proposed.Body, &proposed.Objection} {
		masked, err := at.Guard.Secrets.Screen(ctx, *text)
		if err != nil {
			return Offer{}, err
		}
		*text = masked
	}
	if grant.Allows(trust.Label) {
		offer.Labels.Chosen = judgementLabels[proposed.Judgement]
	}

	if offer.Inline, proposed.Edits = p.suggest(checked, proposed, at.Change); len(proposed.Edits) == 0 {
		return offer, nil
	}
	if checked, err = at.Guard.Check(ctx, kind, proposed); err != nil {
		return Offer{}, err
	}
	offer.ID = checked.ID(at.PullRequest.Number, grant.Head())
	offer.Comment, err = at.comment(checked, len(offer.Inline), state.Offer{
		ID: offer.ID, Head: grant.Head(), Command: r.Command, Patch: proposed, SkipCI: at.SkipCI && kind == patch.Changelog,
	})
	if err == nil && offer.Comment.Len() > forge.MaxBodyLength {
		err = errors.New("it does not fit in a comment")
	}
	return offer, err
}

// suggest leaves every edit for approval, unless all that are inside the diff can be placed.
func (p Planner) suggest(checked patch.Checked, proposed report.Patch, change *diff.Change) ([]Inline, []report.Edit) {
	if !p.Decision.Grant.Allows(trust.Inline) || change == nil || p.Traits.Suggestions == forge.NoSuggestions {
		return nil, checked.Edits
	}
	suggestions, rest := checked.Split(change, p.Style.MaxInline)
	for i := range suggestions {
		f := &suggestions[i]
		f.Title, f.Body = cmp.Or(proposed.Title, untitled), proposed.Body
		if len(checked.Edits) > 1 {
			f.Body += fmt.Sprintf("\n\nThis is one of a patch's %d edits, which may need each other.", len(checked.Edits))
		}
		f.Body += "\n\n" + doubt(proposed)
	}
	if inline := suggestionComments(suggestions, change, p.Traits.Suggestions); len(inline) == len(suggestions) {
		return inline, rest
	}
	return nil, checked.Edits
}

func (at Venue) comment(checked patch.Checked, suggested int, o state.Offer) (safetext.Markdown, error) {
	pr := at.PullRequest
	// The model's words are quoted, so that a diff among them cannot pass for the patch.
	body := safetext.Join(
		safetext.Marker(offerMarker, []byte(o.ID)), safetext.Heading(2, safetext.Text("Proposed patch")),
		safetext.Paragraph(safetext.Code(subject(o).String())), safetext.Quote(safetext.Prose(o.Patch.Body)), safetext.Quote(safetext.Prose(doubt(o.Patch))),
		safetext.CodeBlock("diff", checked.Diff),
	)
	if suggested > 0 {
		body = safetext.Join(body, safetext.Trusted("The patch's other edits are suggestions on the diff, and this part may need them."))
	}

	obstacle := trust.PatchObstacle(pr.SameRepo, SparesDefault(checked.Kind, pr))
	if obstacle == "" && !at.Key.Usable() {
		obstacle = "the host has no lasting secret to sign it with; set `state_key`"
	}
	if obstacle != "" {
		return safetext.Join(body, safetext.Paragraph(safetext.Text("Assay cannot apply this patch, because "+obstacle+". Make the edit by hand."))), nil
	}
	outcome := "open it as a draft pull request against "
	if checked.Kind == patch.Changelog {
		outcome = "commit it to "
	}
	return at.Key.SealOffer(pr.Number, safetext.Join(body,
		safetext.Paragraph(safetext.Text("A model wrote this, and CI may run it with secrets, so read it first. To have Assay "+outcome),
			safetext.Code(pr.Source.Name), safetext.Text(fmt.Sprintf(", someone with write permission can comment this while `%.7s` is the head:", o.Head))),
		safetext.CodeBlock("text", "/apply "+o.ID),
	), o)
}

const untitled = "Fix what the review found"

// subject is the commit's, and the draft's title.
func subject(o state.Offer) safetext.Title {
	title := cmp.Or(safetext.NewTitle(o.Patch.Title), safetext.NewTitle(untitled))
	if patch.KindOf(o.Command) == patch.Changelog {
		title = safetext.NewTitle("Update the changelog")
	}
	if title = title.With(patch.Signature); o.SkipCI {
		return title.With(" [skip ci]")
	}
	return title
}

// doubt says nothing of an endorsement, which an edited plan could claim.
func doubt(proposed report.Patch) string {
	switch proposed.Judgement {
	case report.Disputed:
		return "**A second model disputes this patch.** " + proposed.Objection
	case report.Unjudged:
		return "A second model could not judge this patch."
	default:
		return ""
	}
}

func (o Offer) writes() (writes []audit.Write) {
	for _, comment := range o.Inline {
		writes = append(writes, inlineAction.entry(lineName(comment.InlineComment), comment.Body))
	}
	if o.ID != "" {
		writes = append(writes, offerAction.entry(o.ID, o.Comment))
	}
	return append(writes, labelWrites(o.Labels)...)
}

func (p *Publisher) offer(ctx context.Context, offer Offer) error {
	if !p.Grant.Allows(trust.Patches) {
		return fmt.Errorf("this run may not %s", offerAction.name)
	}
	// The label is a warning, so it comes first.
	err := p.label(ctx, offer.Labels, nil)
	if len(offer.Inline) > 0 {
		err = errors.Join(err, p.postSuggestions(ctx, offer.Inline))
	}
	if offer.ID == "" {
		return err
	}
	earlier, listErr := offersOf(ctx, p.Forge, p.Number, offer.ID)
	// A copy that was edited applies nothing, so it does not stand in the way of one that can.
	_, sealed := p.Key.OpenOffer(p.Number, offer.Comment.String())
	if listErr != nil || slices.ContainsFunc(earlier, func(c forge.Comment) bool {
		_, valid := p.Key.OpenOffer(p.Number, c.Body)
		return valid || !sealed
	}) {
		return errors.Join(err, listErr)
	}
	return errors.Join(err, p.write(offerAction, offer.ID, offer.Comment, func() error {
		_, err := p.writer.CreateComment(ctx, p.Number, offer.Comment)
		return err
	}))
}

func offersOf(ctx context.Context, reader forge.Reader, number int, id string) ([]forge.Comment, error) {
	return reader.OwnComments(ctx, number, safetext.Marker(offerMarker, []byte(id)).String())
}
