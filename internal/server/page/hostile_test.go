package page

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"assay/internal/budget"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
	"assay/internal/slash"
)

// showEverywhere puts text in every field that others write, and gives the pages that show them.
func (h *harness) showEverywhere(text string) (paths []string) {
	job := command(text, 1, text)
	job.ID, job.Event.Name = text, text
	finding := report.Finding{ID: text, Source: report.FromRule, Rule: text, Severity: report.Blocker, Path: text, Line: 1, Title: text, Body: text}
	result := reviewed(text, report.Report{
		Findings: []report.Finding{finding}, Dropped: []report.Dropped{{Title: text, Path: text, Reason: text}},
		Resolved: []report.Closed{{Finding: finding, Standing: report.Dismissed, Reason: text}},
	})
	about, decision := &result.About, &result.Decision
	about.Author, about.Head, about.Commands, about.Usage.Models = text, text, []slash.Name{slash.Name(text)}, []string{text}
	decision.Reason, decision.Remedy, decision.VouchedBy, decision.OverriddenBy = text, text, text, text

	h.spend(budget.Spender{Repo: text, Author: text, PullRequest: 1}, 1000)
	h.giveUp(job, text)
	return []string{root, root + "runs?repo=" + url.QueryEscape(text), h.record(job, result, errors.New(text))}
}

var (
	elements = strings.Fields(`html head meta title link body header nav main section div span a p h1 h2 h3 strong code bdi time dl dt dd ul li
		table thead tbody tr th td figure figcaption svg line rect text details summary form label input button`)
	attributes = strings.Fields(`lang charset name content rel href class id role aria-label aria-labelledby aria-current aria-hidden scope datetime
		x y x1 x2 y1 y2 rx width height action for value placeholder autocapitalize spellcheck`)
)

// isInert allows only markup that can neither run nor fetch, and no hidden character.
func (d document) isInert() {
	d.Helper()
	if safetext.Reveal(d.source) != d.source {
		d.Error("the page holds a hidden character")
	}
	for node := range d.root.Descendants() {
		if node.Type == html.ElementNode && !slices.Contains(elements, node.Data) {
			d.Errorf("the page holds a <%s>", node.Data)
		}
		for _, a := range node.Attr {
			leaves := (a.Key == "href" || a.Key == "action") && !strings.HasPrefix(a.Val, root) && !strings.HasPrefix(a.Val, "#")
			if leaves || !slices.Contains(attributes, a.Key) {
				d.Errorf("a <%s> has %s=%q", node.Data, a.Key, a.Val)
			}
		}
	}
}

func TestOthersTextStaysText(t *testing.T) {
	const markup = `javascript:"' onfocus=x></title><img src=x><script>{{.}}&amp;`
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		h := newHarness(t, db, "")
		for _, path := range h.showEverywhere(markup + "\u202e\u200b\x1b") {
			h.get(path).says(markup + "<U+202E><U+200B><U+001B>").isInert()
		}
	})
}
