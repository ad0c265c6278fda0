package recheck

import (
	"cmp"
	"slices"

	"assay/internal/warrant"
)

// Standing is how far a warrant can be relied on.
type Standing int

// The zero Standing is Unknown.
const (
	Unknown Standing = iota
	Revoked
	Degraded
	// Waived would be Trusted, but that a maintainer accepted one of its claims.
	Waived
	Trusted
	// Warranted has not been rechecked since it was sealed.
	Warranted
)

func (s Standing) String() string {
	return [...]string{"UNKNOWN", "REVOKED", "DEGRADED", "ACCEPTED", "TRUSTED", "WARRANTED"}[s]
}

// Fold is a warrant's standing before and after a run.
type Fold struct {
	WarrantID, Artifact string
	From, To            Standing
}

// Exit is one of dorian's exit statuses.
type Exit int

// ExitRevoked also stands for a corrupt sidecar.
const (
	ExitOK       Exit = 0
	ExitDegraded Exit = 3
	ExitRevoked  Exit = 4
	ExitUnknown  Exit = 5
)

// Weight ranks what claims do to a warrant, so that the greatest decides.
type Weight int

// A decisive claim that could not be checked outweighs a minor break.
const (
	noWeight Weight = iota
	waiver
	minorError
	minorBreak
	decisiveError
	decisiveBreak
)

// Exit is the status that the weight gives.
func (w Weight) Exit() Exit {
	return [...]Exit{ExitOK, ExitOK, ExitUnknown, ExitDegraded, ExitUnknown, ExitRevoked}[w]
}

func (w Weight) standing() Standing {
	return [...]Standing{Trusted, Waived, Unknown, Degraded, Unknown, Revoked}[w]
}

func weigh(state State, decisive bool) Weight {
	switch {
	case state == Accepted:
		return waiver
	case state == Broken && decisive:
		return decisiveBreak
	case state == Broken:
		return minorBreak
	case state == Errored && decisive:
		return decisiveError
	case state == Errored:
		return minorError
	default:
		return noWeight
	}
}

func decisive(w *warrant.Warrant, claim *warrant.Claim) bool {
	return claim.LoadBearing || w.FoldPolicy.RevokeOn == warrant.AnyBroken
}

// State is a claim's last known state.
func (m Memory) State(claim *warrant.Claim) State {
	if state, failed := m.Claims[claim.ID]; failed {
		return state
	} else if claim.Backed() {
		return Verified
	}
	return Unbacked
}

// Fold gives a warrant's last known standing.
func (m Memory) Fold(w *warrant.Warrant) (Standing, Weight) {
	worst := noWeight
	for i := range w.Claims {
		worst = max(worst, weigh(m.State(&w.Claims[i]), decisive(w, &w.Claims[i])))
	}
	if worst == noWeight && !m.Rechecked {
		return Warranted, worst
	}
	return worst.standing(), worst
}

func (r *run) fold(subjects []*subject) (folds []Fold, exit Exit) {
	worst := noWeight
	for _, s := range subjects {
		weight, fresh := noWeight, map[string]bool{}
		for _, c := range s.candidates {
			if weight = max(weight, weigh(c.State, c.Decisive)); c.WarrantID != "" && c.State != Retired {
				fresh[c.ID] = true
			}
		}
		if s.cut {
			weight = max(weight, decisiveError)
		}
		if len(fresh) > 0 {
			w := s.named().Warrant
			weight = max(weight, r.weighRemembered(w, fresh))
			from, _ := r.Earlier[w.ID].Fold(w)
			folds = append(folds, Fold{w.ID, w.Artifact.URI, from, weight.standing()})
		}
		worst = max(worst, weight)
	}
	slices.SortStableFunc(folds, func(a, b Fold) int { return cmp.Compare(a.WarrantID, b.WarrantID) })
	return folds, worst.Exit()
}

// weighRemembered weighs the claims that this run did not look at.
func (r *run) weighRemembered(w *warrant.Warrant, fresh map[string]bool) (worst Weight) {
	for i := range w.Claims {
		claim := &w.Claims[i]
		if state, failed := r.Earlier[w.ID].Claims[claim.ID]; failed && !fresh[claim.ID] {
			worst = max(worst, weigh(state, decisive(w, claim)))
			r.note(Remembered, w.Artifact.URI, "%s is still %s from an earlier run; `revalidate --all` checks it again", claim.ID, state)
		}
	}
	return worst
}
