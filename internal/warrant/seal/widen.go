package seal

import (
	"context"
	"slices"

	"assay/internal/warrant"
)

// widening holds, by claim id, the files that matter to a claim though no checker names them.
type widening map[string]reach

// reach is sorted. The near files join the read-set, as in dorian, and the far ones are only watched.
type reach struct{ near, far []string }

func (r *Repo) widen(ctx context.Context, claims []warrant.Claim) (widening, error) {
	s, err := r.survey(ctx, claims, true)
	if err != nil {
		return nil, err
	}
	wider := widening{}
	for _, claim := range claims {
		tests := r.testReach(claim)
		wider[claim.ID] = reach{sortedSet(s.definers(claim), tests.near), tests.far}
		for _, token := range s.tokens[claim.ID] {
			r.warnIfAmbiguous(claim, "symbol", token, s.symbols[token])
			r.warnIfAmbiguous(claim, "config key", token, s.keys[token])
		}
	}
	return wider, nil
}

func (r *Repo) warnIfAmbiguous(claim warrant.Claim, what, token string, definers []string) {
	if !claim.LoadBearing || len(definers) < 2 {
		return
	}
	for _, checker := range claim.Checkers {
		named := r.programPaths(checker)
		if slices.ContainsFunc(definers, func(file string) bool { return checker.Watches(file) || covers(named, file) }) {
			return
		}
	}
	r.Warn("load-bearing claim %q mentions ambiguous %s %q, which %d files define; add the right one to a checker's watch",
		claim.ID, what, token, len(definers))
}

func covers(watches []string, file string) bool { return warrant.Checker{Watch: watches}.Watches(file) }

func (w widening) captured() []string {
	var lists [][]string
	for _, files := range w {
		lists = append(lists, files.near)
	}
	return sortedSet(lists...)
}

// missing lists what a checker of the claim has yet to watch.
func (w widening) missing(claimID string, watches []string) (files []string) {
	seen := map[string]bool{}
	for _, watch := range watches {
		seen[watch] = true
	}
	for _, file := range slices.Concat(w[claimID].near, w[claimID].far) {
		if !seen[file] {
			seen[file], files = true, append(files, file)
		}
	}
	return files
}

func (w widening) addsTo(claims []warrant.Claim) bool {
	for _, claim := range claims {
		for _, checker := range claim.Checkers {
			if w.missing(claim.ID, checker.Watch) != nil {
				return true
			}
		}
	}
	return false
}
