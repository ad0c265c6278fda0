// Package recheck finds the sealed claims that a change touches, and says whether they
// still hold. It reads only the snapshots that it is handed.
package recheck

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"assay/internal/check"
)

// Input is a change, and the rules for rechecking it.
type Input struct {
	// Head is the code to check. Its Renamed holds earlier renames only, if any are known.
	Head *check.Snapshot
	// Paths lists every file of the head. Sidecars are found in it.
	Paths []string
	// Links lists those of Paths that are symlinks.
	Links []string
	// Base is the merge base. Under TrustHead it may be nil, and then no alteration is shown.
	Base *Commit
	// Tip is the base branch today, if it has moved on. Under TrustBase the claims come
	// from it, and under TrustHead its newer ones do, so that an old branch escapes none.
	Tip *Commit
	// Changes is every path that differs between Base and Head, ignored or not.
	Changes []Change
	// SinceSeal, which may be nil, lists the changes since the commit at which a warrant
	// was sealed, or at least the moves of the lost files. It is never asked concurrently.
	SinceSeal func(ctx context.Context, commit string, lost []string) ([]Change, error)
	// All makes every claim a candidate.
	All bool

	Checkers check.Set
	Trust    Trust
	// Earlier is what this machine remembers, by warrant id. The change must not supply it.
	Earlier map[string]Memory
	// Accepted maps a name to the maintainer who accepted it for this head. A name is a
	// claim's id, or ARTIFACT#ID. One that fits two acceptable claims accepts neither.
	Accepted map[string]string
	Limits   Limits
}

// Commit is a commit's files, and the list of them. Only its sidecars need be listed.
type Commit struct {
	Files fs.FS
	Paths []string
}

// Change is a changed path. From is empty for an addition and To for a deletion; they
// are equal for an edit.
type Change struct{ From, To string }

// Trust says which side of a change supplies the claims.
type Trust int

// The zero Trust takes nothing from the change.
const (
	TrustBase Trust = iota
	TrustHead
)

// Memory is what earlier runs showed of one warrant.
type Memory struct {
	// Sealed is set if it was sealed here, so that its claims are known to have been run.
	Sealed bool `json:"sealed,omitempty"`
	// Rechecked is set once it has had a candidate.
	Rechecked bool `json:"rechecked,omitempty"`
	// Claims holds those that were last Broken or Errored.
	Claims map[string]State `json:"claims,omitempty"`
}

// Limits bound a run. What lies past one is Errored. A zero field has its default.
type Limits struct {
	Time time.Duration
	// Sidecars and Bytes bound what is read from each side of the change.
	Sidecars int
	Bytes    int64
	// Claims bounds the candidates, whether or not they are run.
	Claims int
}

func (l Limits) orDefault() Limits {
	return Limits{
		Time: cmp.Or(l.Time, time.Hour), Sidecars: cmp.Or(l.Sidecars, 20_000),
		Bytes: cmp.Or(l.Bytes, 128<<20), Claims: cmp.Or(l.Claims, 100_000),
	}
}

// run is one call of [Run].
type run struct {
	Input
	// head is Input.Head with every known rename.
	head  check.Snapshot
	base  *shelf
	notes []Note
	// listed counts the candidates, and dropped those that found no room.
	listed, dropped int
	// trials counts the files that were tried in the place of a lost one.
	trials int
}

// Run rechecks a change. It fails only if ctx ends or a side is missing: whatever else
// goes wrong is an Errored entry of the result.
func Run(ctx context.Context, in Input) (Result, error) {
	if in.Head == nil || in.Trust != TrustHead && in.Base == nil {
		return Result{}, errors.New("rechecking needs the head, and the base too unless the head is trusted")
	}
	in.Limits = in.Limits.orDefault()
	bounded, cancel := context.WithTimeout(ctx, in.Limits.Time)
	defer cancel()
	r := &run{Input: in, head: *in.Head}
	r.head.Renamed = Follow(r.earlierRenames(), in.Changes)

	w := r.newWatcher()
	subjects := r.subjects(bounded, slices.Concat(in.Changes, w.editedThroughLinks(bounded)))
	r.traceMoves(bounded, w, subjects)
	w.addFormerNames()
	candidates := r.candidates(bounded, w, subjects)
	r.checkArtifacts(bounded, subjects)
	r.check(bounded, candidates)
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	r.accept(candidates)

	result := Result{Trust: in.Trust, Recalls: r.recalls(subjects)}
	result.Folds, result.Exit = r.fold(subjects)
	result.Claims = slices.Grow(result.Claims, len(candidates))
	for _, c := range candidates {
		result.Claims = append(result.Claims, c.Claim)
		if c.Corrupt {
			result.Exit = ExitRevoked
		}
	}
	slices.SortFunc(r.notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Text, b.Text))
	})
	result.Notes = slices.Compact(r.notes)
	return result, nil
}
