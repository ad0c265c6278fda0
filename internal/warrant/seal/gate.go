package seal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/warrant"
)

// passGates reports weak claims, and refuses them at a gate that is set to fail.
func (r *Repo) passGates(ctx context.Context, request Request, w *warrant.Warrant) error {
	var reasons []string
	judge := func(name string, gate Gate, weak []string) {
		if gate == GateFail && weak != nil {
			reasons = append(reasons, fmt.Sprintf("--%s-gate=fail refused seal: %d claim(s) to strengthen (%s); no sidecar written",
				name, len(weak), strings.Join(weak, ", ")))
		}
	}
	if request.BindingGate.on() {
		diagnoses, err := r.Diagnose(ctx, w)
		if err != nil {
			return err
		}
		judge("binding", request.BindingGate, r.weakBindings(diagnoses, request.BindingGate))
	}
	if request.StrengthGate.on() {
		judge("strength", request.StrengthGate, r.weakCheckers(w.Claims, request.StrengthGate))
	}
	if reasons != nil {
		return &RefusedError{reasons}
	}
	return nil
}

func (r *Repo) weakBindings(diagnoses []Diagnosis, gate Gate) (weak []string) {
	flagged := 0
	for _, d := range diagnoses {
		if len(d.Flags) == 0 {
			continue
		}
		var line strings.Builder
		fmt.Fprintf(&line, "weak binding: claim '%s' flags=%s watch=%s", d.ClaimID, d.JoinFlags(","), cmp.Or(strings.Join(d.Watch, ","), "-"))
		for _, mention := range d.Mentions {
			fmt.Fprintf(&line, " unwatched[%s]=%s", mention.Token, strings.Join(mention.Files, ","))
		}
		r.Warn("%s", line.String())
		if flagged++; slices.ContainsFunc(d.Flags, func(flag Flag) bool { return flag != SingleFile }) {
			weak = append(weak, d.ClaimID)
		}
	}
	r.Warn("--binding-gate=%s: %d claim(s) flagged, %d high-risk", gate, flagged, len(weak))
	return weak
}

func (r *Repo) weakCheckers(claims []warrant.Claim, gate Gate) (weak []string) {
	count := map[Risk]int{}
	for _, claim := range claims {
		b := r.backing(claim, nil)
		if count[b.Risk]++; b.Risk == High {
			weak = append(weak, claim.ID)
			r.Warn("weak checker: claim '%s' (kind=%s, backed only by %s)", claim.ID, claim.Kind, b.Strength)
		}
		for _, note := range b.Adequacy {
			r.Warn("%s: %s", claim.ID, note)
		}
	}
	r.Warn("--strength-gate=%s: claim-risk: %d high, %d medium, %d low", gate, count[High], count[Medium], count[Low])
	return weak
}

// JoinFlags lists the flags, or says "none".
func (d Diagnosis) JoinFlags(separator string) string {
	names := make([]string, len(d.Flags))
	for i, flag := range d.Flags {
		names[i] = string(flag)
	}
	return cmp.Or(strings.Join(names, separator), "none")
}
