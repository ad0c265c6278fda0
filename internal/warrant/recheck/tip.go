package recheck

import (
	"context"
	"slices"
)

// tipSubjects lists the warrants of the base branch that a trusted head has not caught up with.
func (r *run) tipSubjects(ctx context.Context, head *shelf, inForce map[string]bool) (subjects []*subject) {
	if r.Trust != TrustHead || r.Tip == nil {
		return nil
	}
	tip := newShelf(r.Tip.Files, r.Tip.Paths, r.Limits)
	kept := tip.distinct(ctx)
	for _, name := range tip.names {
		switch sidecar := kept[name]; {
		case sidecar == nil:
		case sidecar.Warrant != nil && !inForce[sidecar.Warrant.ID], sidecar.Err != nil && !head.has(name) && !r.base.has(name):
			s := &subject{ruling: sidecar, tipOnly: true}
			s.newer = newerThan(r.base.get(ctx, name), sidecar)
			unknown := newerThan(head.get(ctx, name), sidecar)
			for id := range s.newer {
				s.newer[id] = unknown[id]
			}
			subjects = append(subjects, s)
		}
	}
	return subjects
}

// compareWithTip makes an edit of each claim that an old branch adds, and the tip has in another form.
func (r *run) compareWithTip(s *subject, altered map[string]alteration) {
	if r.Trust == TrustHead || r.Tip == nil || s.after.warrant() == nil {
		return
	}
	for id, how := range compare(s.ruling.Warrant, s.after.Warrant) {
		if how.kind == Edited && altered[id].kind == Added {
			altered[id] = how
		}
	}
}

// isNewer reports whether the base branch got a claim, in this form, after the change left it.
func (r *run) isNewer(ctx context.Context, s *subject, id string) bool {
	if s.newer == nil && r.Trust != TrustHead && r.Tip != nil {
		s.newer = newerThan(r.base.get(ctx, s.ruling.Path), s.ruling)
	}
	return s.newer[id]
}

// isBehind reports whether the ruling sidecar is the tip's, and not the merge base's.
func (r *run) isBehind(ctx context.Context, s *subject) bool {
	if r.Tip == nil || r.Trust == TrustHead {
		return s.tipOnly
	}
	forked := r.base.get(ctx, s.ruling.Path).warrant()
	return forked == nil || forked.ID != s.ruling.Warrant.ID
}

// newerThan finds the claims of a sidecar that an older one lacks, or checks in another way.
func newerThan(old, now *Sidecar) map[string]bool {
	newer := map[string]bool{}
	for id, how := range compare(old.warrant(), now.warrant()) {
		newer[id] = how.kind == Added || slices.ContainsFunc(how.fields, func(field string) bool {
			return field == "checkers" || field == "supports" || field == "watch"
		})
	}
	return newer
}
