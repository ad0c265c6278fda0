package review

import (
	"slices"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/config"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/report"
)

// escalation gives the stronger model after an outcome for which the host asked for it.
// Its findings join the first's and remove none, so the stricter verdict stands.
func escalation(job command.Job, r *report.Report) func(reading.Outcome[answer]) *model.Client {
	return func(o reading.Outcome[answer]) *model.Client {
		depth := job.Settings.Depth
		at := slices.IndexFunc(depth.EscalateOn, func(trigger config.Trigger) bool { return meets(o, trigger) })
		if job.Stronger == nil || at < 0 {
			return nil
		}
		r.Note(depth.Stronger + " read a part again (on " + string(depth.EscalateOn[at]) + "), and the stricter verdict stands")
		return job.Stronger
	}
}

func meets(o reading.Outcome[answer], trigger config.Trigger) bool {
	switch trigger {
	case config.OnFailure:
		return o.Err != nil
	case config.OnCap:
		return o.Stats.Capped
	case config.OnNoTools:
		return o.Err == nil && o.HadTools && o.Stats.ToolCalls == 0
	case config.OnBlocker:
		return slices.ContainsFunc(o.Answer.Findings, func(c evidence.Claim) bool { return c.Severity == report.Blocker })
	default:
		return false
	}
}
