package trust

import (
	"testing"

	"assay/internal/budget"
	"assay/internal/forge"
)

func TestTheLedgersRefusalStopsOnlyWhatSpends(t *testing.T) {
	refusal := &budget.Refusal{Reason: "paused", Remedy: "Wait."}
	boss := Account{User: forge.User{Login: "boss", Person: true}, Permission: forge.CanWrite}
	review := Facts{
		Trigger: Commanded, Head: "abc", Open: true, SameRepo: true, Author: boss, Requester: boss,
		Earlier: Earlier{Reviewed: true}, Spent: &Spent{Refusal: refusal},
	}
	dismissal, help := review, review
	dismissal.Dismissing, dismissal.Dismissable = true, true
	help.Other, help.Costless = "help", true
	for _, p := range []Policy{{}, {Off: true}} {
		if d := Decide(p, review); d.Outcome != Reply || d.Reason != refusal.Reason || d.Remedy != refusal.Remedy || d.Grant.Allows(Spend) {
			t.Errorf("a review gave %+v", d)
		}
		if d := Decide(p, dismissal); !d.Grant.Allows(Dismiss) || d.Grant.Allows(Spend) {
			t.Errorf("a dismissal gave %+v", d)
		}
		if d := Decide(p, help); d.Outcome != Run {
			t.Errorf("help gave %+v", d)
		}
	}
}
