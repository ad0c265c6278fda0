package reading

import (
	"context"
	"strings"

	"assay/internal/budget"
	"assay/internal/report"
)

// reserve tells the host what the planned calls could cost, and lets it stop them.
func (rd *reading[A]) reserve(ctx context.Context) error {
	if rd.job.BeforeSpend == nil {
		return nil
	}
	return rd.job.BeforeSpend(ctx, rd.worstCase())
}

// worstCase is what the planned calls could cost, retries aside. Only the ceiling bounds
// a deep reading.
func (rd *reading[A]) worstCase() budget.Ceiling {
	ceiling := left(rd.job)
	var worst budget.Ceiling
	widest := surroundings{text: strings.Repeat("x", rd.extras.contextBytes)}
	for _, g := range rd.queue {
		request, _ := rd.layout.request(g, widest)
		quote := rd.job.Model.Quote(request)
		if worst.Tokens += quote.ReservedTokens; quote.ReservedUSD != nil {
			worst.USD += *quote.ReservedUSD
		}
	}
	if rd.job.Deep && rd.task.Context && worst.Tokens > 0 {
		worst = budget.Ceiling{Tokens: ceiling.Tokens, USD: max(ceiling.USD, worst.USD*float64(ceiling.Tokens)/float64(worst.Tokens))}
	}
	if worst.Tokens = min(worst.Tokens, ceiling.Tokens); ceiling.USD > 0 {
		worst.USD = min(worst.USD, ceiling.USD)
	}
	return worst
}

// preview records the calls that run would begin with, and makes none.
func (rd *reading[A]) preview(ctx context.Context) {
	settings := rd.job.Settings
	if rd.report.Preview == nil {
		rd.report.Preview = &report.Preview{Model: settings.Model.Name, System: rd.layout.system, CeilingTokens: settings.Ceiling.Tokens}
	}
	preview := rd.report.Preview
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
	rd.cover(rd.files, report.Unread, report.DryRunReason)
}
