package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/warrant/recheck"
)

const (
	textBytes = 600
	// mostShown bounds the entries of each kind, and mostListed the report's list of claims.
	mostShown  = 100
	mostListed = 1000
)

// Reporter adds a recheck's result to a report.
type Reporter struct {
	// Change has been masked, and Mask hides credentials in the claims' own text.
	Change *diff.Change
	Mask   func(string) string
	// Head is the commit to name in `/accept-claim`. It is empty where nobody can comment.
	Head string
}

// Report makes a broken load-bearing claim a blocker, and one that could not be
// checked a failed step. Every other claim that did not simply hold is a concern.
func (p Reporter) Report(result recheck.Result, r *report.Report) {
	shown := map[string]int{}
	room := func(kind string) bool { shown[kind]++; return shown[kind] <= mostShown }
	r.Claims = append(r.Claims, p.list(result.Claims)...)
	for _, claim := range result.Claims {
		if claim.State == recheck.Errored && claim.Decisive && room("failure") {
			r.Fail(strings.TrimSpace(fmt.Sprintf("%s could not be checked: %s. %s", p.name(claim), p.text(claim.Detail), p.remedy(claim))))
		}
		if finding, found := rate(claim); found && room(finding.Rule+string(finding.Severity)) {
			r.Findings = append(r.Findings, p.describe(finding, claim))
		}
	}

	if len(result.Claims) > 0 {
		r.Note(fmt.Sprintf("sealed claims that the change touches: %d, of which %d verified, %d broken, %d errored and %d accepted", len(result.Claims),
			result.Count(recheck.Verified), result.Count(recheck.Broken), result.Count(recheck.Errored), result.Count(recheck.Accepted)))
	}
	for _, note := range result.Notes {
		if room("note") {
			r.Note(p.text(note.String()))
		}
	}
	for _, recall := range result.Recalls {
		if room("recall") {
			r.Note(p.text(recall.Artifact) + " derives from a document whose claim broke; read it again")
		}
	}
}

func (p Reporter) text(untrusted string) string { return safetext.Clip(p.Mask(untrusted), textBytes) }

func (p Reporter) name(c recheck.Claim) string {
	if c.WarrantID == "" {
		return "the warrant " + p.text(c.Sidecar)
	}
	return "the claim " + p.text(c.ID) + " of " + p.text(c.Artifact)
}

// list keeps what matters most of too many claims, and one entry for the rest.
func (p Reporter) list(claims []recheck.Claim) (entries []report.Claim) {
	var rest []*recheck.Claim
	for i := range claims {
		rest = append(rest, &claims[i])
	}
	if len(rest) > mostListed {
		slices.SortStableFunc(rest, func(a, b *recheck.Claim) int { return cmp.Compare(rank(a), rank(b)) })
	}
	for ; len(rest) > 0 && len(entries) < mostListed; rest = rest[1:] {
		entries = append(entries, p.entry(*rest[0]))
	}
	if len(rest) > 0 {
		entries = append(entries, p.entry(recheck.Claim{
			Sidecar: rest[0].Sidecar, State: recheck.Errored,
			Detail: fmt.Sprintf("not_listed: a report lists at most %d claims, and there are %d more", mostListed, len(rest)),
		}))
	}
	return entries
}

// rank puts acceptances first, since the audit record is made from the list.
func rank(c *recheck.Claim) int {
	return slices.Index([]bool{
		c.State == recheck.Accepted, c.State == recheck.Broken, c.Alteration == recheck.Edited || c.Alteration == recheck.Deleted,
		c.State == recheck.Errored && c.Decisive, c.State == recheck.Errored, true,
	}, true)
}

func (p Reporter) entry(c recheck.Claim) report.Claim {
	return report.Claim{
		Sidecar: p.text(c.Sidecar), ID: p.text(c.ID), Text: p.text(c.Text), LoadBearing: c.LoadBearing,
		State: c.State.String(), Detail: p.text(c.Detail), Alteration: c.Alteration.String(), AcceptedBy: c.AcceptedBy,
	}
}

// rate begins the finding for a claim, if it calls for one.
func rate(c recheck.Claim) (report.Finding, bool) {
	f := report.Finding{Source: report.FromWarrant, Severity: report.Concern, Side: report.Head}
	altered := c.Alteration == recheck.Edited || c.Alteration == recheck.Deleted
	switch {
	case c.State == recheck.Broken:
		f.Rule, f.Title = "broken-claim", "Broken claim: "
		if c.Decisive {
			f.Severity = report.Blocker
		}
	case c.State == recheck.Accepted:
		f.Rule, f.Title = "accepted-claim", "Claim accepted by "+c.AcceptedBy+", not verified: "
	case altered:
		f.Rule, f.Title = "altered-claim", "Claim "+c.Alteration.String()+": "
	case c.Unbound != "":
		f.Rule, f.Title = "unbound-claim", "Claim left without its file: "
	case c.State == recheck.Errored && !c.Decisive:
		f.Rule, f.Title = "unchecked-claim", "Claim not checked: "
	default:
		return f, false
	}
	return f, true
}

func (p Reporter) describe(f report.Finding, c recheck.Claim) report.Finding {
	f.Title += p.text(c.Text)
	f.Path, f.Body, f.Fix = p.text(c.Sidecar), p.body(c), p.remedy(c)
	if c.State == recheck.Broken {
		p.point(&f, c)
	}
	return f
}

func (p Reporter) body(c recheck.Claim) string {
	body := fmt.Sprintf("This is %s. It is %s", p.name(c), c.State)
	if c.Detail != "" {
		body += " (" + p.text(c.Detail) + ")"
	}
	body += "."
	if c.Inherited {
		body += " It fails on the base too."
	}
	if c.Unbound != "" {
		body += " After this change " + p.text(c.Unbound) + "."
	}
	if c.Alteration != recheck.Unchanged {
		body += " In this change it is " + c.Altered() + "."
	}
	if c.NewText != "" && c.NewText != c.Text {
		body += " It now reads: " + p.text(c.NewText)
	}
	return body
}

func (p Reporter) remedy(c recheck.Claim) string {
	switch {
	case !c.State.Failing() && c.Unbound != "":
		return "Put the new path in the claim, and seal it again with `assay warrant verify`."
	case !c.State.Failing():
		return ""
	case c.AcceptAs != "" && p.Head != "":
		return fmt.Sprintf("If that is intended, a maintainer can comment `/accept-claim %s %s`.", p.text(c.AcceptAs), p.Head)
	case strings.Contains(c.Detail, check.Blocked):
		return "If you trust the change, `--allow-exec` runs its checkers in a sandbox."
	case c.AcceptAs != "" && c.Alteration != recheck.Unchanged:
		return "If the change is your own, `--checker-trust head` checks the claim as it now stands."
	case c.State == recheck.Broken:
		return "Restore what the claim describes, or update the claim and seal it again with `assay warrant verify`."
	default:
		return ""
	}
}

// point quotes only lines that the diff shows, and none of a table or of settings.
func (p Reporter) point(f *report.Finding, c recheck.Claim) {
	const context = 2
	place := c.Place
	if place.Path == "" && len(c.Cause) > 0 {
		place.Path = c.Cause[0]
	}
	if place.Path == "" {
		return
	}
	f.Path, f.Line, f.EndLine = p.Mask(place.Path), place.Line, max(place.EndLine, place.Line)
	if c.OnBase {
		f.Side = report.Base
	}
	for _, file := range p.Change.Files {
		if f.Line == 0 || file.Path != f.Path && (!c.OnBase || file.OldPath != f.Path) {
			continue
		}
		if f.Path = file.Path; !c.InData {
			f.Excerpt = excerpt(file, c.OnBase, f.Line-context, min(f.EndLine+context, f.Line+20))
		}
	}
}

func excerpt(file *diff.File, onBase bool, first, last int) (lines []report.ExcerptLine) {
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			number := line.New
			if onBase {
				number = line.Old
			}
			if number > 0 && first <= number && number <= last {
				lines = append(lines, report.ExcerptLine{Number: number, Text: safetext.Clip(line.Text, textBytes)})
			}
		}
	}
	return lines
}
