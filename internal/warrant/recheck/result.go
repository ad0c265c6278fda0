package recheck

import (
	"fmt"
	"slices"
	"strings"

	"assay/internal/check"
)

// Result is what a run found. Its text comes from the repository, and is not masked.
type Result struct {
	Trust Trust
	// Claims holds the candidates, by warrant id and then claim id.
	Claims []Claim
	// Folds holds each warrant that had a candidate, whether or not its standing changed.
	Folds   []Fold
	Recalls []Recall
	Notes   []Note
	Exit    Exit
}

// Quiet reports whether the change has nothing to do with any warrant.
func (r Result) Quiet() bool {
	return len(r.Claims) == 0 && !slices.ContainsFunc(r.Notes, func(n Note) bool { return n.Kind != Stray })
}

// Count counts the candidates in a state.
func (r Result) Count(state State) (n int) {
	for _, claim := range r.Claims {
		if claim.State == state {
			n++
		}
	}
	return n
}

// OnBaseVersion reports whether a claim's state is that of a version which the change replaces.
func (r Result) OnBaseVersion(c Claim) bool {
	return r.Trust != TrustHead && (c.Alteration == Edited || c.Alteration == Deleted) &&
		c.WarrantID != "" && c.State != Retired && !c.OnlyInHead()
}

// OnlyInHead reports whether a claim was not run because the base lacks it.
func (c Claim) OnlyInHead() bool { return c.Detail == onlyInHead }

// Claim is one candidate. With no WarrantID it stands for a whole sidecar that could not
// be read, or for the claims past the limit, and is taken to be load-bearing.
type Claim struct {
	WarrantID, Sidecar, Artifact string
	ID, Text                     string
	LoadBearing                  bool
	// Decisive is set if a break revokes the warrant: by LoadBearing, or by its fold policy.
	Decisive bool

	State State
	// Relocated is set on a Verified claim whose subject was found somewhere new.
	Relocated bool
	Detail    string
	// Place is what broke the claim or bore it out. With OnBase, it is a place in the base,
	// given because the head has no line to show.
	Place  check.Place
	OnBase bool
	// InData is set if Place is in a table or among settings, whose values are not to be quoted.
	InData bool
	// Unbound says what it watches that this change moves or deletes, without sealing it again.
	Unbound string
	// Inherited is set on a Broken claim that is known to fail on the base too.
	Inherited bool
	// Corrupt is set if the head holds this sidecar, and it is not a sealed warrant.
	Corrupt bool

	Alteration Alteration
	// Fields names what an edit changed, and NewText is the text that the head gives it.
	Fields  []string
	NewText string
	// AcceptAs is the one word by which a maintainer can accept it, or empty if none can.
	AcceptAs, AcceptedBy string
	// Cause lists the changed paths that it watches, up to ten.
	Cause []string
}

// State is what is known of a claim.
type State int

// The zero State is Errored, which is never read as any other.
const (
	Errored State = iota
	Broken
	Verified
	// Unbacked claims have no checker.
	Unbacked
	// Accepted claims were let through by a maintainer, and have not passed.
	Accepted
	// Retired claims were deleted by a trusted head, and are not run.
	Retired
)

var stateNames = [...]string{"ERRORED", "BROKEN", "VERIFIED", "UNBACKED", "ACCEPTED", "RETIRED"}

func (s State) String() string { return stateNames[s] }

// Failing reports whether the state counts against a warrant.
func (s State) Failing() bool { return s == Errored || s == Broken }

// MarshalText gives the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a state's name.
func (s *State) UnmarshalText(name []byte) error {
	i := slices.Index(stateNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("unknown claim state %.20q", name)
	}
	*s = State(i)
	return nil
}

// Alteration is what the change did to a claim itself.
type Alteration int

// The alterations.
const (
	Unchanged Alteration = iota
	Added
	Edited
	Deleted
)

func (a Alteration) String() string {
	return [...]string{"unchanged", "added", "edited", "deleted"}[a]
}

// Altered describes the alteration, as in "edited (checkers, watch)".
func (c Claim) Altered() string {
	if len(c.Fields) == 0 {
		return c.Alteration.String()
	}
	return fmt.Sprintf("%s (%s)", c.Alteration, strings.Join(c.Fields, ", "))
}

// Where spells the place, as in "a/b.go:3-5". It is empty if none is known.
func (c Claim) Where() string {
	switch p := c.Place; {
	case p.Line == 0:
		return p.Path
	case p.EndLine > p.Line:
		return fmt.Sprintf("%s:%d-%d", p.Path, p.Line, p.EndLine)
	default:
		return fmt.Sprintf("%s:%d", p.Path, p.Line)
	}
}

// Note is something to tell that changes no state. Its Text reads on from its Path.
type Note struct {
	Kind       NoteKind
	Path, Text string
}

func (n Note) String() string { return n.Path + ": " + n.Text }

// NoteKind sorts notes, the weightiest first.
type NoteKind int

// The kinds of note.
const (
	// SidecarAltered is a sidecar that was deleted, moved or given another fold policy.
	SidecarAltered NoteKind = iota
	// ArtifactDrifted is an artifact whose text is not what was sealed.
	ArtifactDrifted
	// NeedsRebind is a watched path that has moved or is gone.
	NeedsRebind
	// Remembered is a failure from an earlier run that counts in this one.
	Remembered
	// NotAccepted is an acceptance that had no effect.
	NotAccepted
	// Stray is a sidecar that seems to describe another repository, as a fixture does.
	Stray
)

func (r *run) note(kind NoteKind, path, format string, args ...any) {
	r.notes = append(r.notes, Note{kind, path, fmt.Sprintf(format, args...)})
}
