package ledger

import (
	"errors"
	"fmt"

	"assay/internal/budget"
	"assay/internal/config"
)

// These words are posted in public, so they tell no amount.
var (
	errPaused = &budget.Refusal{
		Reason: "spending is paused on this server",
		Remedy: "A maintainer can ask again once the server's operator has resumed it.",
	}
	errNoPrice = &budget.Refusal{
		Reason: "this server has a ceiling in money, and no price for the model",
		Remedy: "The server's operator can set ASSAY_PRICES.",
	}
	adjectives = map[config.Period]string{config.Hour: "hourly", config.Day: "daily", config.Month: "monthly", config.Life: "lifetime"}
	measures   = map[config.Unit]string{config.Tokens: "tokens", config.USD: "cost", config.Runs: "runs"}
)

func nameOf(c config.SharedCeiling) string {
	return fmt.Sprintf("this %s's %s ceiling on %s", c.Scope, adjectives[c.Period], measures[c.Unit])
}

func reached(c config.SharedCeiling, oversize bool) *budget.Refusal {
	remedy := fmt.Sprintf("A maintainer can ask again in the next %s (UTC), or the server's operator can raise the ceiling.", c.Period)
	if c.Period == config.Life {
		remedy = "The server's operator can raise the ceiling."
	}
	return &budget.Refusal{Reason: nameOf(c) + " was reached", Remedy: remedy, Oversize: oversize}
}

// crowdedError is a refusal that waiting may lift.
type crowdedError struct{ *budget.Refusal }

func (c crowdedError) Unwrap() error { return c.Refusal }

func crowdedUnder(c config.SharedCeiling) error {
	return crowdedError{&budget.Refusal{
		Reason: "work under way holds what is left of " + nameOf(c),
		Remedy: "A maintainer can ask again in a few minutes.",
	}}
}

func isCrowded(err error) bool {
	_, is := errors.AsType[crowdedError](err)
	return is
}
