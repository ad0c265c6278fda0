package review

import (
	"errors"
	"slices"

	"assay/internal/budget"
	"assay/internal/config"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/report"
)

// Another model's findings join the first's and remove none, so the stricter verdict stands.

// queueSecondOpinion comes last, so that it takes no room from a first reading.
func (rd *reading) queueSecondOpinion() {
	if rd.job.Second == nil {
		return
	}
	for _, g := range slices.Clone(rd.queue) {
		g.reader, g.again = rd.job.Second, true
		rd.queue = append(rd.queue, g)
	}
	rd.report.Note(rd.job.Settings.Depth.Second + " gave a second opinion, and the stricter verdict stands")
}

// escalate has the stronger model read a group, if the host asked for that after such an
// outcome, and reports whether it will.
func (rd *reading) escalate(o outcome) bool {
	if rd.job.Stronger == nil || o.group.reader != nil || errors.Is(o.err, budget.ErrCeiling) {
		return false
	}
	depth := rd.job.Settings.Depth
	at := slices.IndexFunc(depth.EscalateOn, o.meets)
	if at < 0 {
		return false
	}
	o.group.reader, o.group.again = rd.job.Stronger, o.err == nil
	rd.queue = append(rd.queue, o.group)
	rd.report.Note(depth.Stronger + " read a part again (on " + string(depth.EscalateOn[at]) + "), and the stricter verdict stands")
	return true
}

func (o outcome) meets(trigger config.Trigger) bool {
	switch trigger {
	case config.OnFailure:
		return o.err != nil
	case config.OnCap:
		return o.stats.Capped
	case config.OnNoTools:
		return o.err == nil && o.hadTools && o.stats.ToolCalls == 0
	case config.OnBlocker:
		return slices.ContainsFunc(o.answer.Findings, func(c evidence.Claim) bool { return c.Severity == report.Blocker })
	default:
		return false
	}
}

func (rd *reading) readerOf(g group) *model.Client {
	if g.reader != nil {
		return g.reader
	}
	return rd.job.Model
}
