package recheck

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"assay/internal/warrant"
)

// maxSealCommits bounds how many commits one run compares with the head to find moved files.
const maxSealCommits = 16

// Follow adds the renames among changes to a map from old paths to today's.
func Follow(earlier map[string]string, changes []Change) map[string]string {
	step := map[string]string{}
	for _, change := range changes {
		if change.From != "" && change.To != "" && change.From != change.To {
			step[change.From] = change.To
		}
	}
	renamed := make(map[string]string, len(earlier)+len(step))
	for old, now := range earlier {
		if next, moved := step[now]; moved {
			now = next
		}
		if old != now {
			renamed[old] = now
		}
	}
	maps.Copy(renamed, step)
	return renamed
}

// earlierRenames leaves out those that were undone or made on another branch, which the
// base shows by still having the old name. Following one could hide a deletion.
func (r *run) earlierRenames() map[string]string {
	renamed := maps.Clone(r.Head.Renamed)
	if r.Base != nil {
		maps.DeleteFunc(renamed, func(old, _ string) bool {
			_, err := fs.Stat(r.Base.Files, old)
			return !errors.Is(err, fs.ErrNotExist)
		})
	}
	return renamed
}

// traceMoves asks git's history where lost files went, since a CI job remembers no rename.
func (r *run) traceMoves(ctx context.Context, w *watcher, subjects []*subject) {
	if r.SinceSeal == nil {
		return
	}
	lostSince := map[string][]string{}
	for _, s := range subjects {
		ruling := s.ruling.warrant()
		if ruling == nil || ruling.Artifact.GitRef == "" {
			continue
		}
		bindings := newBindings(ruling)
		for i := range ruling.Claims {
			for _, b := range bindings.of(&ruling.Claims[i]) {
				if w.lost(ctx, b) {
					lostSince[ruling.Artifact.GitRef] = append(lostSince[ruling.Artifact.GitRef], b.name)
				}
			}
		}
	}
	commits := slices.Sorted(maps.Keys(lostSince))
	for _, commit := range commits[:min(len(commits), maxSealCommits)] {
		// Where this fails the files stay lost, and each of their claims says so.
		changes, _ := r.SinceSeal(ctx, commit)
		moves := Follow(nil, changes)
		for _, name := range lostSince[commit] {
			if now, moved := moves[name]; moved {
				r.head.Renamed[name] = now
			}
		}
	}
}

// noteBindings says which of a candidate's paths are out of date, unless the change mends them.
func (r *run) noteBindings(ctx context.Context, s *subject, w *watcher, bound []binding, how alteration) {
	if r.Trust != TrustHead && (how.kind == Deleted || slices.Contains(how.fields, "watch")) {
		return
	}
	artifact := s.ruling.Warrant.Artifact.URI
	for _, b := range bound {
		if w.lost(ctx, b) {
			r.note(NeedsRebind, artifact, "it watches %s, which is gone; seal it again", b.name)
		} else if w.absent(ctx, b) {
			r.note(NeedsRebind, artifact, "it watches %s, which is now %s; rebind it, by sealing it again with the new path", b.name, r.head.Renamed[b.name])
		}
	}
}

// artifactPath is where a sidecar's artifact is today.
func (r *run) artifactPath(sidecar *Sidecar) string {
	return r.head.Locate(sidecar.Path[:len(sidecar.Path)-len(warrant.Suffix)])
}
