package review

import (
	"assay/internal/budget"
	"assay/internal/report"
)

// worstCase is what the planned calls could cost at their first attempts.
func (rd *reading) worstCase() budget.Ceiling {
	var worst budget.Ceiling
	for _, g := range rd.queue {
		request, _ := rd.layout.request(g)
		quote := rd.job.Model.Quote(request)
		if worst.Tokens += quote.ReservedTokens; quote.ReservedUSD != nil {
			worst.USD += *quote.ReservedUSD
		}
	}
	ceiling := rd.job.Settings.Ceiling
	if worst.Tokens = min(worst.Tokens, ceiling.Tokens); ceiling.USD > 0 {
		worst.USD = min(worst.USD, ceiling.USD)
	}
	return worst
}

// preview records the calls that run would begin with, and makes none.
func (rd *reading) preview() {
	settings := rd.job.Settings
	preview := &report.Preview{Model: settings.Model.Name, System: rd.layout.system, CeilingTokens: settings.Ceiling.Tokens}
	if settings.Ceiling.USD > 0 {
		preview.CeilingUSD = &settings.Ceiling.USD
	}
	rd.layout.everywhere.record(rd.report)
	for _, g := range rd.queue {
		request, local := rd.layout.request(g)
		local.record(rd.report)
		quote := rd.job.Model.Quote(request)
		call := report.PlannedCall{
			Prompt:          request.Prompt,
			EstimatedTokens: quote.EstimatedTokens, ReservedTokens: quote.ReservedTokens,
			EstimatedUSD: quote.EstimatedUSD, ReservedUSD: quote.ReservedUSD,
		}
		for _, file := range g.files() {
			call.Paths = append(call.Paths, file.Path)
		}
		preview.Calls = append(preview.Calls, call)
	}
	rd.report.Preview = preview
	cover(rd.report, rd.files, report.Unread, report.DryRunReason)
}
