package review

import "assay/internal/report"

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
	cover(rd.report, rd.files, report.Unread, "a dry run calls no model")
}
