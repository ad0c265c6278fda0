package doctor

import (
	"context"
	"errors"
	"fmt"

	"assay/internal/budget"
	"assay/internal/model"
)

// The bounds of the one call.
const (
	answerTokens = 64
	callTokens   = 2000
)

func (v *visit) model(ctx context.Context) []Finding {
	settings := v.settings
	switch m := settings.Model; {
	case settings.RulesOnly:
		return []Finding{note("Not called, because only the rules are asked for.", "")}
	case m.Name == "":
		return []Finding{note("No model is set, so a review here runs the rules alone.", "To add one, set ASSAY_MODEL and its key.")}
	case m.MissingKey != "":
		return []Finding{problem(m.Name+" has no key.", "Set "+m.MissingKey+".")}
	case v.unsettled:
		return []Finding{note("Not called, because the settings are wrong.", "")}
	}

	settings.Model.Retries, settings.Model.Fallbacks = 0, nil
	settings.Ceiling = settings.Ceiling.Lower(budget.Ceiling{Tokens: callTokens})
	client := v.Runner.ModelClient(settings)
	call, err := client.Begin(ctx, model.Request{System: "This is a test of the connection.", Prompt: "Answer with the word ok.", MaxOutputTokens: answerTokens})
	if err == nil {
		err = call.Finish(ctx, func(string) error { return nil })
	}

	usage := client.Usage()
	answered := fmt.Sprintf("%s answered one call of %d tokens", settings.Model.Name, usage.InputTokens+usage.OutputTokens)
	switch {
	case err == nil:
		return []Finding{ok(answered + ".")}
	case len(usage.Models) > 0: // A model that thinks can use up so small a limit.
		return []Finding{note(fmt.Sprintf("%s, so its address and key work, but it gave no whole answer within %d tokens.", answered, answerTokens), "")}
	case errors.Is(err, budget.ErrCeiling):
		return []Finding{problem("The ceiling has no room for even a tiny call.", "Raise max_tokens_per_run or max_cost_per_run.")}
	default:
		return []Finding{problem(err.Error(), "Check ASSAY_MODEL, ASSAY_MODEL_URL and the key; `assay config` shows where each came from.")}
	}
}
