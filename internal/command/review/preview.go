package review

import (
	"context"
	"strings"

	"assay/internal/budget"
	"assay/internal/report"
)

// worstCase is what the planned calls could cost, retries aside. Only the ceiling bounds
// a deep review.
func (rd *reading) worstCase() budget.Ceiling {
	ceiling := rd.job.Settings.Ceiling
	var worst budget.Ceiling
	widest := surroundings{text: strings.Repeat("x", rd.extras.contextBytes)}
	for _, g := range rd.queue {
		request, _ := rd.layout.request(g, widest)
		quote := rd.job.Model.Quote(request)
		if worst.Tokens += quote.ReservedTokens; quote.ReservedUSD != nil {
			worst.USD += *quote.ReservedUSD
		}
	}
	if rd.job.Deep && worst.Tokens > 0 {
		worst = budget.Ceiling{Tokens: ceiling.Tokens, USD: max(ceiling.USD, worst.USD*float64(ceiling.Tokens)/float64(worst.Tokens))}
	}
	if worst.Tokens = min(worst.Tokens, ceiling.Tokens); ceiling.USD > 0 {
		worst.USD = min(worst.USD, ceiling.USD)
	}
	return worst
}

// preview records the calls that run would begin with, and makes none.
func (rd *reading) preview(ctx context.Context) {
	settings := rd.job.Settings
	preview := &report.Preview{Model: settings.Model.Name, System: rd.layout.system, CeilingTokens: settings.Ceiling.Tokens}
	if settings.Ceiling.USD > 0 {
		preview.CeilingUSD = &settings.Ceiling.USD
	}
	rd.layout.everywhere.record(rd.report)
	for _, g := range rd.queue {
		around := rd.surround(ctx, g)
		request, local := rd.layout.request(g, around)
		local.record(rd.report)
		quote := rd.readerOf(g).Quote(rd.equip(request))
		call := report.PlannedCall{
			Prompt: request.Prompt, Context: around.ranges,
			EstimatedTokens: quote.EstimatedTokens, ReservedTokens: quote.ReservedTokens,
			EstimatedUSD: quote.EstimatedUSD, ReservedUSD: quote.ReservedUSD,
		}
		for _, file := range g.files() {
			call.Paths = append(call.Paths, file.Path)
		}
		preview.Calls = append(preview.Calls, call)
	}
	if rd.job.Deep {
		rd.report.Note("these are the first calls of a deep review; turns with tools and a second look at each finding may follow, within the ceiling")
	}
	rd.report.Preview = preview
	cover(rd.report, rd.files, report.Unread, report.DryRunReason)
}
