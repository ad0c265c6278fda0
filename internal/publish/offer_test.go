package publish

import (
	"strings"
	"testing"
	"testing/fstest"

	"assay/internal/forge"
	"assay/internal/patch"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/slash"
	"assay/internal/state"
	"assay/internal/trust"
)

func TestAnOfferTrustsNothingInItsReport(t *testing.T) {
	const credential = "the-hosts-own-credential"
	for name, c := range map[string]struct {
		edit func(*report.Report, *Venue, *Planner)
		// want is in the comment, or else in the error.
		want     string
		approves bool
	}{
		"sound":          {func(*report.Report, *Venue, *Planner) {}, "draft pull request", true},
		"with a secret":  {func(r *report.Report, _ *Venue, _ *Planner) { r.Patches[0].Body = credential }, secret.Placeholder, true},
		"skipping CI":    {func(r *report.Report, at *Venue, _ *Planner) { r.Patches[0].Title, at.SkipCI = "x [skip ci]", true }, "by Assay", true},
		"a workflow":     {func(r *report.Report, _ *Venue, _ *Planner) { r.Patches[0].Edits[0].Path = "x/../.github/ci.yml" }, "CI configuration", false},
		"a direct fix":   {func(r *report.Report, _ *Venue, _ *Planner) { r.Command = slash.Changelog }, "only add whole lines", false},
		"from a command": {func(r *report.Report, _ *Venue, _ *Planner) { r.Command = slash.Ask }, "proposes no patch", false},
		"incomplete":     {func(r *report.Report, _ *Venue, _ *Planner) { r.Fail("a call failed") }, "must be complete", false},
		"two":            {func(r *report.Report, _ *Venue, _ *Planner) { r.Patches = append(r.Patches, r.Patches...) }, "one patch", false},
		"no grant":       {func(_ *report.Report, _ *Venue, p *Planner) { p.Decision = trust.Decision{} }, "may only comment", false},
		"no key":         {func(_ *report.Report, at *Venue, _ *Planner) { at.Key = state.Key{} }, "state_key", false},
		"a fork":         {func(_ *report.Report, at *Venue, _ *Planner) { at.PullRequest.SameRepo = false }, "from a fork", false},
		"the default branch": {func(r *report.Report, at *Venue, _ *Planner) {
			r.Command, r.Patches[0].Edits[0] = slash.Changelog, report.Edit{Path: "CHANGELOG.md", Line: 1, New: "- a\n"}
			at.PullRequest.Source.Name = "main"
		}, "default branch", false},
	} {
		r := &report.Report{Patches: []report.Patch{{Title: "Fix", Edits: []report.Edit{{Path: "a.txt", Old: "old", New: "new"}}}}}
		at := Venue{
			PullRequest: forge.PullRequest{Number: 1, SameRepo: true, Source: forge.Branch{Name: "topic"}, DefaultBranch: "main"},
			Guard: patch.Guard{
				Head: fstest.MapFS{"a.txt": {Data: []byte("old\n")}, ".github/ci.yml": {Data: []byte("old\n")}}, Secrets: secret.NewScanner(secret.NewMasker(credential)),
			},
			Key: state.NewKey("secret", "octo/demo"),
		}
		planner := Planner{Decision: trust.Decide(trust.Policy{Off: true}, trust.Facts{Trigger: trust.Terminal, Head: strings.Repeat("a", 40), Open: true})}
		c.edit(r, &at, &planner)

		offer, err := planner.Offer(t.Context(), r, at)
		said := offer.Comment.String()
		if err != nil {
			said = err.Error()
		}
		opened, valid := at.Key.OpenOffer(1, offer.Comment.String())
		if !strings.Contains(said, c.want) || valid != c.approves || strings.Contains(said, "/apply "+offer.ID) != c.approves ||
			strings.Contains(opened.Patch.Body, credential) || strings.Contains(subject(opened).String(), "[skip ci]") {
			t.Errorf("%s: valid is %v for %s", name, valid, said)
		}
	}
}
