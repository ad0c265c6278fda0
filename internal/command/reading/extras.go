package reading

import (
	"assay/internal/command"
	"assay/internal/model"
)

// extras are what each call gets besides its diff. The zero value is the diff alone.
type extras struct {
	contextBytes int
	turns        int
}

func quick(job command.Job) bool { return !job.Deep && !job.Degraded }

// afford shares out what the ceiling leaves once every group's diff is paid for, so
// that no file goes unread for the sake of another's context or tools.
func (rd *reading[A]) afford() extras {
	all := len(rd.files) + rd.readEarlier
	if rd.job.Code == nil || len(rd.queue) == 0 || quick(rd.job) && all > quickContextFiles {
		return extras{}
	}
	var likely, largest int64
	var usd float64
	for _, g := range rd.queue {
		request, _ := rd.layout.request(g, surroundings{})
		quote := rd.job.Model.Quote(request)
		likely, largest = likely+quote.EstimatedTokens, max(largest, quote.ReservedTokens)
		if quote.ReservedUSD != nil {
			usd = max(usd, *quote.ReservedUSD/float64(quote.ReservedTokens))
		}
	}
	ceiling := left(rd.job)
	if ceiling.USD > 0 && usd > 0 {
		ceiling.Tokens = min(ceiling.Tokens, int64(ceiling.USD/usd))
	}

	// Half as much again allows for the answers, and for a poor estimate.
	calls := int64(len(rd.queue))
	spare := max(ceiling.Tokens-likely*3/2-largest, 0) / calls
	// A push gets its files' share of the context, so that it costs in step with its size.
	share := max(contextBytes*len(rd.files)/all, pushContextBytes)
	e := extras{contextBytes: min(int(spare), share)}
	if rd.job.Tools != nil {
		turn := 2 * (likely/calls + model.EstimateTokens(e.contextBytes))
		e.turns = int(min(1+spare/turn, int64(rd.job.Settings.Depth.MaxTurns)))
	}
	return e
}

// equip gives a request the tools, if the run can pay for a turn with them.
func (rd *reading[A]) equip(request model.Request) model.Request {
	if rd.extras.turns > 1 {
		request.Toolbox, request.MaxTurns = rd.job.Tools, rd.extras.turns
		request.MaxTime, request.Window = rd.job.Settings.Depth.MaxTime, rd.layout.window
	}
	return request
}

// shed gives up context and tools for the rest of the run, and tries the group again.
// It reports false if the group had neither.
func (rd *reading[A]) shed(g group) bool {
	if !g.enriched {
		return false
	}
	rd.extras, g.enriched = extras{}, false
	rd.report.Note("context and tools were left out of some calls, to keep room for the diff")
	rd.requeue([]group{g})
	return true
}
