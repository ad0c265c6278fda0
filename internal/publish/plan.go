package publish

import (
	"strconv"
	"strings"

	"assay/internal/command"
	"assay/internal/command/assess"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

// automerge is the label that a blocker removes.
const automerge = "automerge"

// summaryRoom leaves space in a comment for its marker and its state.
const summaryRoom = forge.MaxBodyLength - state.MaxLength - 100

// Plan is a run's writes, as data. A field that is zero is no write.
type Plan struct {
	RemoveAutomerge bool
	Inline          []Inline
	RequestChanges  bool
	// Resolve holds the ids of the findings whose threads are to be resolved.
	Resolve []string
	// Memory replaces the one that the summary carries.
	Memory *state.Memory
	// Summary replaces the text of the one sticky comment. Answer is a new comment.
	Summary, Answer safetext.Markdown
	Check           forge.CheckResult
	CheckText       safetext.Markdown
	// Labels are a review's, and Posts those of the other commands.
	Labels command.Labelling
	Posts  []Post
	// Offers are patches that wait for approval.
	Offers []Offer
}

// Planner makes plans. It keeps within the grant, which the publisher checks again.
type Planner struct {
	Style    config.Publishing
	Decision trust.Decision
	Commands config.Commands
	Traits   forge.Traits
}

var conclusions = map[report.Verdict]forge.Conclusion{report.Pass: forge.Success, report.Minor: forge.Neutral}

// Review plans the writes for a concluded report. change is nil if it could not be read.
func (p Planner) Review(r *report.Report, change *diff.Change) Plan {
	grant, text := p.Decision.Grant, render.Summary(r, summaryRoom)
	plan := Plan{CheckText: text, Check: forge.CheckResult{
		Conclusion: forge.Failure, Title: "Verdict: " + string(r.Verdict), Outcome: p.Style.Outcomes.Verdict + string(r.Verdict),
	}}
	if conclusion, passes := conclusions[r.Verdict]; passes {
		plan.Check.Conclusion = conclusion
	} else if r.Verdict != report.Changes {
		plan.Check.Outcome = p.Style.Outcomes.Failed + string(r.Verdict)
	}
	if p.Decision.OverriddenBy != "" {
		plan.Check = p.Override().Check
	}

	if grant.Allows(trust.Summary) {
		plan.Summary = text
	}
	if grant.Allows(trust.Summary) && p.Commands.LegacyMarkers {
		opening, closing := render.LegacyReview(r, false)
		plan.Summary = safetext.Join(opening, render.Summary(r, summaryRoom-render.LegacyRoom), closing)
	}
	if grant.Allows(trust.Label) {
		plan.Labels = assess.Labels(r, p.Commands.Review)
	}
	if grant.Allows(trust.Inline) && change != nil {
		// The cap comes before earlier comments are left out, or each rerun would post the next batch.
		plan.Inline = inlineComments(r.Findings, change)
		plan.Inline = plan.Inline[:min(len(plan.Inline), p.Style.MaxInline)]
		plan.RequestChanges = p.wantsChanges(r) && p.Traits.RequestsChanges
	}
	plan.RemoveAutomerge = grant.Allows(trust.RemoveAutomerge) && r.HasFinding(report.Blocker)
	return plan
}

func (p Planner) wantsChanges(r *report.Report) bool {
	return p.Style.RequestChanges && p.Decision.Grant.Allows(trust.Inline) && r.Verdict == report.Changes && p.Decision.OverriddenBy == ""
}

// Substitutes says what a review's plan does in place of what the forge cannot. closed holds the findings that have just been closed.
func (p Planner) Substitutes(r *report.Report, closed []string) (notes []string) {
	if p.wantsChanges(r) && !p.Traits.RequestsChanges {
		notes = append(notes, "Assay cannot request changes on "+p.Traits.Name+", so the verdict is in the check and this comment")
	}
	if len(closed) > 0 && p.Decision.Grant.Allows(trust.Resolve) && !p.Traits.Resolves {
		notes = append(notes, "Assay cannot resolve threads on "+p.Traits.Name+", so closed findings are listed here and their threads stay open")
	}
	return notes
}

// Denial plans a cancelled check, and turns the sticky comment into its explanation.
func (p Planner) Denial() Plan {
	text := p.explained("Thank you for this pull request. Assay has not reviewed it, because ")
	return Plan{Summary: text, CheckText: text, Check: forge.CheckResult{
		Conclusion: forge.Cancelled, Title: "Not reviewed", Outcome: p.Style.Outcomes.Skip + "denied",
	}}
}

// Reply plans an answer to a maintainer's command.
func (p Planner) Reply() Plan {
	return Plan{Answer: p.explained("Assay did not run this command, because ")}
}

// Override plans a check that passes on a maintainer's word.
func (p Planner) Override() Plan {
	by := p.Decision.OverriddenBy
	return Plan{
		Check: forge.CheckResult{Conclusion: forge.Success, Title: "Overridden by " + by, Outcome: OverrideOutcome(p.Style)},
		CheckText: safetext.Join(p.warnings(), safetext.Paragraph(safetext.Code(by), safetext.Text(" applied the override label to "),
			safetext.Code(p.Decision.Grant.Head()), safetext.Text(". This check says nothing about the code, and a new push needs a new override."))),
	}
}

// OverrideOutcome marks a check that a maintainer passed.
func OverrideOutcome(style config.Publishing) string { return style.Outcomes.Skip + "override" }

// HoldsVerdict reports whether a check was concluded by a review that was published whole.
func HoldsVerdict(style config.Publishing, check forge.CheckResult) bool {
	return strings.HasPrefix(check.Outcome, style.Outcomes.Verdict) || check.Outcome == style.Outcomes.Failed+string(report.Incomplete)
}

// Taken reports whether a check has a result that is not to be buried, or soon will.
func Taken(style config.Publishing, check forge.CheckResult) bool {
	return strings.HasPrefix(check.Outcome, reviewing) || HoldsVerdict(style, check) || check.Outcome == OverrideOutcome(style)
}

func (p Planner) explained(opening string) safetext.Markdown {
	return safetext.Join(
		safetext.Paragraph(safetext.Text(opening+p.Decision.Reason+".")),
		safetext.Paragraph(safetext.Text(p.Decision.Remedy)),
		p.warnings(),
	)
}

func (p Planner) warnings() safetext.Markdown {
	var items [][]safetext.Inline
	for _, warning := range p.Decision.Warnings {
		items = append(items, []safetext.Inline{safetext.Text("Warning: " + warning)})
	}
	return safetext.List(items...)
}

// Describe lists a dry run's writes. It gives no conclusion, since no model was asked.
func (p Plan) Describe() (lines []string) {
	for _, post := range p.Posts {
		lines = append(lines, "publish what "+post.target()+" gives")
	}
	p.Posts = nil
	for _, write := range p.writes() {
		if write.Action == checkAction.name {
			write.Target = "by the verdict"
		}
		lines = append(lines, write.Action+": "+write.Target)
	}
	return lines
}

func lineName(c forge.InlineComment) string { return c.Path + ":" + strconv.Itoa(c.Line) }
