package reading

import (
	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/report"
)

// Meter returns a function that gives what a job's model has spent since this call.
// Commands share a client, so they must run one after another.
func Meter(job command.Job) func() report.Usage {
	if job.Model == nil {
		return func() report.Usage { return report.Usage{} }
	}
	before := job.Model.Usage()
	return func() report.Usage {
		usage := job.Model.Usage()
		if usage.Calls -= before.Calls; usage.Calls == 0 {
			return report.Usage{}
		}
		usage.InputTokens -= before.InputTokens
		usage.OutputTokens -= before.OutputTokens
		usage.CachedTokens -= before.CachedTokens
		if usage.CostUSD != nil && before.CostUSD != nil {
			*usage.CostUSD -= *before.CostUSD
		}
		return usage
	}
}

// left is the ceiling, less what the run has spent.
func left(job command.Job) budget.Ceiling {
	ceiling, usage := job.Settings.Ceiling, job.Model.Usage()
	ceiling.Tokens = max(ceiling.Tokens-usage.InputTokens-usage.OutputTokens, 0)
	if ceiling.USD > 0 && usage.CostUSD != nil {
		if ceiling.USD -= *usage.CostUSD; ceiling.USD <= 0 {
			return budget.Ceiling{}
		}
	}
	return ceiling
}
