package seal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/warrant"
)

// Gate says what a weak claim does to a seal.
type Gate string

// Only GateFail refuses.
const (
	GateOff  Gate = "off"
	GateWarn Gate = "warn"
	GateFail Gate = "fail"
)

func (g Gate) on() bool { return g == GateWarn || g == GateFail }

// Request is what to seal.
type Request struct {
	// Artifact is a path from the top of the repository.
	Artifact string
	Claims   []warrant.Claim
	// Supersede is the id of the warrant that this one replaces.
	Supersede                 string
	AllowRestricted, NoQuotes bool
	BindingGate, StrengthGate Gate
}

// Result is a warrant whose every checker has just passed.
type Result struct {
	Warrant *warrant.Warrant
	// Kept is set when Warrant is the sidecar that is already there.
	Kept bool
	// Restricted lists the read-set's files that needed AllowRestricted.
	Restricted []string
}

// RefusedError says why no warrant was made, one line a reason.
type RefusedError struct{ Reasons []string }

func (e *RefusedError) Error() string { return strings.Join(e.Reasons, "; ") }

func refused(format string, args ...any) error {
	return &RefusedError{[]string{fmt.Sprintf(format, args...)}}
}

// Seal seals claims on a read-set that was captured earlier.
func (r *Repo) Seal(ctx context.Context, request Request, set warrant.ReadSet) (Result, error) {
	return r.seal(ctx, request, draft(request, set), nil)
}

// Verify seals claims on the files that they name or mention.
func (r *Repo) Verify(ctx context.Context, request Request) (Result, error) {
	named, err := r.namedFiles(request.Claims)
	if err != nil {
		return Result{}, err
	}
	wider, err := r.widen(ctx, request.Claims)
	if err != nil {
		return Result{}, err
	}
	set := r.newReadSet("manual")
	if set.Entries, err = r.extend(nil, slices.Concat(named, wider.captured())); err != nil {
		return Result{}, err
	}
	return r.seal(ctx, request, draft(request, set), wider)
}

// Rebind widens a warrant's watches to today's repository, in a warrant that supersedes
// it. With nothing to add, it runs no checker and keeps the old one.
func (r *Repo) Rebind(ctx context.Context, old *warrant.Warrant, allowRestricted bool) (Result, error) {
	wider, err := r.widen(ctx, old.Claims)
	if err != nil {
		return Result{}, err
	}
	if !wider.addsTo(old.Claims) {
		return Result{Warrant: old, Kept: true}, nil
	}
	request := Request{Artifact: old.Artifact.URI, Claims: old.Claims, Supersede: old.ID, AllowRestricted: allowRestricted}
	set := warrant.ReadSet{ProducedBy: old.ProducedBy}
	if set.Entries, err = r.extend(slices.Clone(old.ReadSet), wider.captured()); err != nil {
		return Result{}, err
	}
	w := draft(request, set)
	w.FoldPolicy = old.FoldPolicy
	return r.seal(ctx, request, w, wider)
}

func draft(request Request, set warrant.ReadSet) *warrant.Warrant {
	w := &warrant.Warrant{
		Artifact: warrant.Artifact{URI: request.Artifact}, ProducedBy: set.ProducedBy, ReadSet: set.Entries,
		FoldPolicy: warrant.DefaultFoldPolicy(), Supersedes: request.Supersede,
	}
	for _, claim := range request.Claims {
		if claim = claim.Clone(); request.NoQuotes && claim.Anchor != nil {
			claim.Anchor.Quote = ""
		}
		w.Claims = append(w.Claims, claim)
	}
	return w
}

// seal refuses for the cheap reasons first, so that no test runs in vain.
func (r *Repo) seal(ctx context.Context, request Request, w *warrant.Warrant, wider widening) (Result, error) {
	restricted, err := r.lintScope(w.ReadSet, request.AllowRestricted)
	if err != nil {
		return Result{}, err
	}
	if err := r.stamp(w); err != nil {
		return Result{}, err
	}
	if err := r.bind(w, wider); err != nil {
		return Result{}, err
	}
	if err := r.runCheckers(ctx, w); err != nil {
		return Result{}, err
	}
	if err := r.passGates(ctx, request, w); err != nil {
		return Result{}, err
	}
	// A corrupt sidecar is replaced, which is how one is repaired.
	if old, _ := r.Load(request.Artifact); old != nil && r.stillStands(ctx, old, w) {
		return Result{Warrant: old, Kept: true, Restricted: restricted}, nil
	}
	w.ID = w.ComputeID()
	return Result{Warrant: w, Restricted: restricted}, nil
}

// stamp fills in the artifact, the time and the warrants that this one derives from.
func (r *Repo) stamp(w *warrant.Warrant) error {
	hash, err := hashOf(r.Files, w.Artifact.URI, "")
	switch {
	case isAbsent(err):
		return refused("artifact missing: %s", w.Artifact.URI)
	case err != nil:
		return refused("cannot read %s: %v", w.Artifact.URI, err)
	case r.Head == "":
		return refused("%v", ErrNoCommit)
	}
	w.Artifact.ContentHash, w.Artifact.GitRef, w.SealedAt = hash, r.Head, warrant.SealTime(r.Now)

	// Deriving from its own earlier sidecar would give a new id at every seal.
	seen := map[string]bool{w.Artifact.URI: true}
	for _, entry := range w.ReadSet {
		if entry.Scope != warrant.Project {
			continue
		}
		uri, err := check.CleanPath(entry.URI)
		if err != nil {
			return fmt.Errorf("read-set entry %.80q: %w", entry.ID, err)
		}
		if seen[uri] {
			continue
		}
		seen[uri] = true
		upstream, err := r.Load(uri)
		if err != nil {
			return err
		}
		if upstream != nil && !slices.Contains(w.DerivesFrom, upstream.ID) {
			w.DerivesFrom = append(w.DerivesFrom, upstream.ID)
		}
	}
	return nil
}

// runCheckers names every claim that does not hold, so that one run shows all there is to fix.
func (r *Repo) runCheckers(ctx context.Context, w *warrant.Warrant) error {
	var reasons []string
	entries := indexEntries(w.ReadSet)
	for _, claim := range w.Claims {
		for _, spec := range claim.Specs(&warrant.Warrant{ReadSet: entries.supports(claim)}) {
			result := r.Checkers.Run(ctx, r.Snapshot, spec)
			if err := ctx.Err(); err != nil {
				return err
			}
			if result.Status != check.Pass {
				reasons = append(reasons, describeRefusal(claim, result))
				break
			}
		}
	}
	if reasons != nil {
		return &RefusedError{reasons}
	}
	return nil
}

func describeRefusal(claim warrant.Claim, result check.Result) string {
	label, where := "ERRORED_AT_SEAL", ""
	if result.Status == check.Fail {
		label = "FAILED_AT_SEAL"
	}
	if at := result.Place; at.Line > 0 {
		where = fmt.Sprintf(" (%s:%d)", at.Path, at.Line)
	} else if at.Path != "" {
		where = " (" + at.Path + ")"
	}
	return fmt.Sprintf("%s: %s: %s%s", label, claim.ID, result.Detail, where)
}

// stillStands reports whether the old sidecar says all that the new one would. Times
// and commits may differ, and its lineage stays unless another is asked for.
func (r *Repo) stillStands(ctx context.Context, old, fresh *warrant.Warrant) bool {
	if len(old.ReadSet) != len(fresh.ReadSet) {
		return false
	}
	same := *fresh
	same.SealedAt, same.ProducedBy.CapturedAt, same.Artifact.GitRef = old.SealedAt, old.ProducedBy.CapturedAt, old.Artifact.GitRef
	if same.Supersedes == "" {
		same.Supersedes = old.Supersedes
	}
	spans := spanEntries(fresh.Claims)
	same.ReadSet = slices.Clone(fresh.ReadSet)
	for i, entry := range old.ReadSet {
		// A span's checker reads its original from that commit, so there the commit matters.
		if !spans[entry.ID] || r.committed(ctx, entry) || !r.committed(ctx, fresh.ReadSet[i]) {
			same.ReadSet[i].Version = entry.Version
		}
	}
	return same.ComputeID() == old.ID
}

func spanEntries(claims []warrant.Claim) map[string]bool {
	ids := map[string]bool{}
	for _, claim := range claims {
		for _, checker := range claim.Checkers {
			if checker.Type == "C1" {
				ids[checker.Program] = true
			}
		}
	}
	return ids
}

// committed reports whether an entry's commit holds what the entry recorded.
func (r *Repo) committed(ctx context.Context, entry warrant.Entry) bool {
	files, err := r.At(ctx, entry.Version)
	if err != nil {
		return false
	}
	hash, err := hashOf(files, entry.URI, entry.Selector)
	return err == nil && hash == entry.Hash
}
