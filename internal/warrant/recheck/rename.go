package recheck

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"assay/internal/check"
	"assay/internal/warrant"
)

// maxSealCommits bounds how many commits one run compares with the head to find moved files.
const maxSealCommits = 16

// maxTrials bounds how often one run tries a changed file in the place of a lost one.
const maxTrials = 1000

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
		// Where this fails the files stay lost, and a note says so.
		changes, _ := r.SinceSeal(ctx, commit, lostSince[commit])
		moves := Follow(nil, changes)
		for _, name := range lostSince[commit] {
			if now, moved := moves[name]; moved {
				r.head.Renamed[name] = now
			}
		}
	}
}

// mayHaveMovedIntoChange reports whether a file that the change edits or deletes may be one
// that a claim has lost: it has the same extension, and the claim did not fail on it in the
// base. A claim that may never have been about this code needs to have passed.
func (r *run) mayHaveMovedIntoChange(ctx context.Context, specs []check.Spec, lost []string, mustPass bool) bool {
	specs = slices.DeleteFunc(slices.Clone(specs), r.executes)
	for _, change := range r.Changes {
		if ctx.Err() != nil {
			return true
		}
		renamed := map[string]string{}
		for _, name := range lost {
			if change.From != "" && path.Ext(name) == path.Ext(change.From) {
				renamed[name] = change.From
			}
		}
		if len(renamed) == 0 {
			continue
		}
		if r.trials++; r.Base == nil || len(specs) == 0 || r.trials > maxTrials {
			return !mustPass
		}
		base := &check.Snapshot{Files: r.Base.Files, At: r.head.At, Renamed: renamed, Fuzzy: r.head.Fuzzy}
		if slices.ContainsFunc(specs, func(spec check.Spec) bool {
			was := r.runSpec(ctx, base, spec)
			return was.Status == check.Pass && (was.Place.Path == change.From || was.Place.Path == "") ||
				was.Status != check.Pass && was.Status != check.Fail && !mustPass
		}) {
			return true
		}
	}
	return false
}

// noteBindings says which of a claim's paths are out of date, unless the change mends them.
// It returns what it said of one that this change makes so.
func (r *run) noteBindings(ctx context.Context, s *subject, w *watcher, bound []binding, how alteration) (caused string) {
	if r.Trust != TrustHead && (how.kind == Deleted || slices.Contains(how.fields, "watch")) {
		return ""
	}
	for _, b := range bound {
		if !w.absent(ctx, b) {
			continue
		}
		said := fmt.Sprintf("it watches %s, which is gone", b.name)
		advice := "seal it again"
		if !w.lost(ctx, b) {
			said = fmt.Sprintf("it watches %s, which is now %s", b.name, r.head.Renamed[b.name])
			advice = "rebind it, by sealing it again with the new path"
		}
		r.note(NeedsRebind, s.ruling.Warrant.Artifact.URI, "%s; %s", said, advice)
		if len(b.matches(ctx, w.left, 1)) > 0 {
			caused = said
		}
	}
	return caused
}

// artifactPath is where a sidecar's artifact is today.
func (r *run) artifactPath(sidecar *Sidecar) string {
	return r.head.Locate(sidecar.Path[:len(sidecar.Path)-len(warrant.Suffix)])
}
