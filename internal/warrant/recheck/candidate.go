package recheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/warrant"
)

// The details of an entry that ran nothing.
const (
	notReached = "not_reached"
	outOfTime  = notReached + ": the run's time was up"
	onlyInHead = "not_on_base: the base has no such claim, and only the base's are run"
)

// candidate is an entry of the result, while it is being worked out.
type candidate struct {
	Claim
	// specs is what is to be run, the cheapest first.
	specs   []check.Spec
	results []check.Result
	// gone is a watched path that went missing through no act of this change.
	gone string
	// newer is set if the base branch got this claim after the change left it.
	newer bool
	// unexecuted is set if all that it lacks is a checker that was not let run.
	unexecuted bool
	// adrift is set if it is Errored because of gone.
	adrift bool
}

func (r *run) candidates(ctx context.Context, w *watcher, subjects []*subject) (all []*candidate) {
	// The claims that can be run come first, so that nothing which a change adds takes their room.
	altered := make([]map[string]alteration, len(subjects))
	for i, s := range subjects {
		if altered[i] = r.alterations(s); s.ruling.warrant() != nil {
			r.addRuling(ctx, s, w, altered[i])
		}
	}
	for i, s := range subjects {
		r.addUnreadable(s)
		r.addUnruled(ctx, s, w, altered[i])
		all = append(all, s.candidates...)
	}
	if i := slices.IndexFunc(subjects, func(s *subject) bool { return s.cut }); i >= 0 {
		name := subjects[i].named().Path
		all = append(all, &candidate{Claim: Claim{
			Sidecar: name, Artifact: strings.TrimSuffix(name, warrant.Suffix), LoadBearing: true, Decisive: true,
			Detail: fmt.Sprintf("%s: a run takes at most %d claims, and there are %d more", notReached, r.Limits.Claims, r.dropped),
		}})
	}
	slices.SortFunc(all, func(a, b *candidate) int {
		return cmp.Or(strings.Compare(a.WarrantID, b.WarrantID), strings.Compare(a.ID, b.ID),
			strings.Compare(a.Sidecar, b.Sidecar), strings.Compare(a.Detail, b.Detail))
	})
	return all
}

// admit reports whether there is room for one more candidate.
func (r *run) admit(s *subject) bool {
	if r.listed >= r.Limits.Claims {
		r.dropped, s.cut = r.dropped+1, true
		return false
	}
	r.listed++
	return true
}

// addUnreadable gives an entry to each version that matters and holds no warrant.
func (r *run) addUnreadable(s *subject) {
	add := func(sidecar *Sidecar, inHead bool, how Alteration) {
		if sidecar == nil || sidecar.Err == nil {
			return
		}
		if !r.admit(s) {
			return
		}
		s.candidates = append(s.candidates, &candidate{Claim: Claim{
			Sidecar: sidecar.Path, Artifact: strings.TrimSuffix(sidecar.Path, warrant.Suffix), LoadBearing: true, Decisive: true,
			Detail: sidecar.Err.Error(), Corrupt: inHead && errors.Is(sidecar.Err, ErrCorrupt), Alteration: how,
		}})
	}
	switch {
	case r.Trust == TrustHead:
		add(s.ruling, !s.tipOnly, Unchanged)
		// Mending a corrupt sidecar hides nothing, but what could not be read might.
		if s.before != nil && !errors.Is(s.before.Err, ErrCorrupt) {
			add(s.before, false, Unchanged)
		}
	case s.before == nil && s.after == nil:
		add(s.ruling, r.Tip == nil, Unchanged)
	case s.after == nil:
		add(s.ruling, false, Deleted)
	default:
		add(s.ruling, false, Edited)
		add(s.after, true, Unchanged)
	}
}

// addRuling selects among the claims that may be run, and takes them out of altered.
func (r *run) addRuling(ctx context.Context, s *subject, w *watcher, altered map[string]alteration) {
	ruling := s.ruling.Warrant
	unproven := r.unproven(ctx, s)
	bindings := newBindings(ruling)
	r.compareWithTip(s, altered)
	for i := range ruling.Claims {
		claim := &ruling.Claims[i]
		how := altered[claim.ID]
		if delete(altered, claim.ID); s.tipOnly && !s.newer[claim.ID] {
			continue
		}
		bound := bindings.of(claim)
		cause, gone := w.cause(ctx, bound), w.gone(ctx, bound)
		called := r.All || cause != nil || how.kind == Edited || how.kind == Deleted || unproven(bound, how)
		if !called && gone == nil && ctx.Err() == nil {
			continue
		}

		newer, stray := r.isNewer(ctx, s, claim.ID), gone != nil && s.ruling.Path != ruling.Path()
		specs := bindings.specs(claim)
		called = called || r.mayHaveMovedIntoChange(ctx, specs, gone, newer || stray) || ctx.Err() != nil
		var unbound string
		if stray && !called {
			r.note(Stray, s.ruling.Path, "it was sealed as %s, and watches files that are not here", ruling.Path())
		} else if !newer {
			unbound = r.noteBindings(ctx, s, w, bound, how)
		}
		if !called || !r.admit(s) {
			continue
		}
		c := s.add(s.ruling, claim, how, cause)
		c.specs, c.newer, c.Unbound = specs, newer, unbound
		if gone != nil && cause == nil && (r.Trust != TrustHead || how.kind == Unchanged) {
			c.gone = gone[0]
		}
		if !claim.Backed() {
			c.State = Unbacked
		}
	}
}

// unproven returns a test for the claims of a sidecar that the change wrote. Anyone can
// compute an id, so only a seal on this machine, of the files as they still are, stands for a run.
func (r *run) unproven(ctx context.Context, s *subject) func([]binding, alteration) bool {
	ruling, before := s.ruling.Warrant, s.before.warrant()
	if r.Trust != TrustHead || s.after == nil || before != nil && before.ID == ruling.ID {
		return func(_ []binding, how alteration) bool { return how.kind == Added }
	} else if !r.Earlier[ruling.ID].Sealed {
		return func([]binding, alteration) bool { return true }
	}
	var drifted []string
	for _, entry := range ruling.ReadSet {
		if entry.Scope != warrant.Project || ctx.Err() != nil {
			continue
		}
		if hash, err := HashFile(r.head.Files, entry.URI, entry.Selector); err != nil || hash != entry.Hash {
			drifted = append(drifted, entry.URI)
		}
	}
	slices.Sort(drifted)
	return func(bound []binding, _ alteration) bool {
		return slices.ContainsFunc(bound, func(b binding) bool { return len(b.matches(ctx, drifted, 1)) > 0 })
	}
}

// addUnruled lists the altered claims that the ruling side lacks. None is run.
func (r *run) addUnruled(ctx context.Context, s *subject, w *watcher, altered map[string]alteration) {
	if len(altered) == 0 {
		return
	}
	bindings := newBindings(s.named().Warrant)
	for _, id := range slices.Sorted(maps.Keys(altered)) {
		how := altered[id]
		if s.ignored && w.cause(ctx, bindings.of(how.claim)) == nil && ctx.Err() == nil || !r.admit(s) {
			continue
		}
		if c := s.add(s.named(), how.claim, how, nil); how.kind == Deleted {
			c.State = Retired
		} else {
			c.Detail = onlyInHead
		}
	}
}

func (s *subject) add(from *Sidecar, claim *warrant.Claim, how alteration, cause []string) *candidate {
	c := &candidate{Claim: Claim{
		WarrantID: from.Warrant.ID, Sidecar: from.Path, Artifact: from.Warrant.Artifact.URI,
		ID: claim.ID, Text: claim.Text, LoadBearing: claim.LoadBearing, Decisive: decisive(from.Warrant, claim),
		Alteration: how.kind, Fields: how.fields, Cause: cause,
	}}
	if how.kind == Edited && how.claim.Text != claim.Text {
		c.NewText = how.claim.Text
	}
	s.candidates = append(s.candidates, c)
	return c
}
