package recheck

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"assay/internal/warrant"
)

// subject is one sidecar, followed through the change. A version that is absent is nil.
type subject struct {
	// ruling is the version whose claims are run.
	ruling *Sidecar
	// before and after are set only if the change touched the sidecar.
	before, after *Sidecar
	// ignored is set if after is no part of the change or of the base.
	ignored bool
	// tipOnly is set if ruling is the tip's beside a trusted head's. Only its newer claims count.
	tipOnly    bool
	newer      map[string]bool
	candidates []*candidate
	// cut is set if one of its candidates found no room.
	cut bool
}

// named is the version that the subject goes by.
func (s *subject) named() *Sidecar {
	for _, sidecar := range []*Sidecar{s.ruling, s.after, s.before} {
		if sidecar.warrant() != nil {
			return sidecar
		}
	}
	return cmp.Or(s.ruling, s.after, s.before)
}

// subjects reads the ruling side whole, and of the others only what the change touched.
func (r *run) subjects(ctx context.Context, changes []Change) []*subject {
	head, base := newShelf(r.head.Files, r.Paths, r.Limits), newShelf(nil, nil, r.Limits)
	if r.Base != nil {
		base = newShelf(r.Base.Files, r.Base.Paths, r.Limits)
	}
	r.base = base
	rules := base
	if r.Trust == TrustHead {
		rules = head
	} else if r.Tip != nil {
		rules = newShelf(r.Tip.Files, r.Tip.Paths, r.Limits)
	}
	ruling := rules.distinct(ctx)
	inForce := make(map[string]bool, len(ruling))
	for _, sidecar := range ruling {
		if sidecar.Warrant != nil {
			inForce[sidecar.Warrant.ID] = true
		}
	}

	var subjects []*subject
	add := func(s *subject, name string) {
		s.ruling = ruling[name]
		delete(ruling, name)
		if w := s.after.warrant(); s.ruling.warrant() == nil && w != nil && inForce[w.ID] {
			s.after = nil // A copy of a warrant adds nothing to it.
		}
		if s.named() != nil {
			subjects = append(subjects, s)
		}
	}
	arrived := map[string]bool{}
	for _, change := range changes {
		if !base.has(change.From) && !head.has(change.To) || arrived[change.To] {
			continue
		}
		s := &subject{before: base.get(ctx, change.From), after: head.get(ctx, change.To)}
		arrived[change.To] = s.after != nil
		if r.Trust == TrustHead || s.before == nil {
			add(s, change.To)
		} else {
			add(s, change.From)
		}
	}
	for _, name := range head.names {
		if r.Trust != TrustHead && !arrived[name] && !base.has(name) && !rules.has(name) {
			add(&subject{after: head.get(ctx, name), ignored: true}, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ruling)) {
		add(&subject{}, name)
	}
	return append(subjects, r.tipSubjects(ctx, head, inForce)...)
}

// alteration is what the change did to one claim.
type alteration struct {
	kind   Alteration
	fields []string
	// claim is the head's version, or the base's if it was deleted.
	claim *warrant.Claim
}

// alterations compares the two sides of a sidecar, and leaves out unchanged claims.
func (r *run) alterations(s *subject) map[string]alteration {
	before, after := s.before.warrant(), s.after.warrant()
	// An unreadable side has an entry of its own, and shows nothing about single claims.
	if r.Base == nil || before == nil && after == nil || s.after != nil && after == nil {
		return nil
	}
	r.noteSidecar(s)
	// Away from the place that it was sealed for, a sidecar can pass for a fixture.
	if before != nil && after != nil && (s.before.Path != s.after.Path || before.Path() != after.Path()) {
		return compare(before, after, "location")
	}
	return compare(before, after)
}

// compare takes either warrant to be nil. The shared fields differ in every claim that both have.
func compare(before, after *warrant.Warrant, shared ...string) map[string]alteration {
	altered := map[string]alteration{}
	if before != nil {
		for i, claim := range before.Claims {
			altered[claim.ID] = alteration{kind: Deleted, claim: &before.Claims[i]}
		}
	}
	if after == nil {
		return altered
	}
	oldEntries, newEntries := entries(before), entries(after)
	for i := range after.Claims {
		claim := &after.Claims[i]
		if old, existed := altered[claim.ID]; !existed {
			altered[claim.ID] = alteration{kind: Added, claim: claim}
		} else if fields := append(differences(old.claim, claim, oldEntries, newEntries), shared...); fields != nil {
			altered[claim.ID] = alteration{Edited, fields, claim}
		} else {
			delete(altered, claim.ID)
		}
	}
	return altered
}

func (r *run) noteSidecar(s *subject) {
	before, after := s.before.warrant(), s.after.warrant()
	switch {
	case before == nil:
		return
	case after == nil:
		r.note(SidecarAltered, s.before.Path, "this change deletes the sidecar")
		return
	case s.before.Path != s.after.Path:
		r.note(SidecarAltered, s.before.Path, "this change moves the sidecar to %s", s.after.Path)
	}
	if was, now := before.FoldPolicy.RevokeOn, after.FoldPolicy.RevokeOn; was != now {
		r.note(SidecarAltered, s.before.Path, "this change sets revoke_on to %.40q; it was %.40q", now, was)
	}
}

// entries indexes a read-set. Of two entries with one id the first counts, as it does for a checker.
func entries(w *warrant.Warrant) map[string]warrant.Entry {
	if w == nil {
		return nil
	}
	byID := make(map[string]warrant.Entry, len(w.ReadSet))
	for _, entry := range slices.Backward(w.ReadSet) {
		byID[entry.ID] = entry
	}
	return byID
}

// differences names the fields that differ. It passes over what any resealing shifts:
// an anchor's line numbers, and a read-set entry's id and commit.
func differences(a, b *warrant.Claim, aEntries, bEntries map[string]warrant.Entry) (fields []string) {
	sameProgram := func(x, y warrant.Checker) bool {
		return x.Type == y.Type && x.Program == y.Program && x.Expect == y.Expect && x.Timeout.Float() == y.Timeout.Float()
	}
	sameEntry := func(aID, bID string) bool {
		x, y := aEntries[aID], bEntries[bID]
		return x.URI == y.URI && x.Selector == y.Selector && x.Hash == y.Hash
	}
	for _, field := range []struct {
		name string
		same bool
	}{
		{"text", a.Text == b.Text},
		{"kind", a.Kind == b.Kind},
		{"anchor", quote(a) == quote(b)},
		{"load_bearing", a.LoadBearing == b.LoadBearing},
		{"supports", slices.EqualFunc(a.Supports, b.Supports, sameEntry)},
		{"checkers", slices.EqualFunc(a.Checkers, b.Checkers, sameProgram)},
		{"watch", slices.Equal(watches(a), watches(b))},
	} {
		if !field.same {
			fields = append(fields, field.name)
		}
	}
	return fields
}

func quote(claim *warrant.Claim) string {
	if claim.Anchor == nil {
		return ""
	}
	return claim.Anchor.Quote
}

func watches(claim *warrant.Claim) (all []string) {
	for _, checker := range claim.Checkers {
		all = append(all, checker.Watch...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
