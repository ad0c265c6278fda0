// Package warrant holds the formats of sealed claims: a sidecar, a claims file and
// a read-set file. They are dorian's, byte for byte. It touches no file itself.
package warrant

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
)

const (
	// SpecVersion is the version of the sidecar format.
	SpecVersion = "0.1"
	// Suffix turns an artifact's path into its sidecar's.
	Suffix = ".warrant"
	// MaxBytes bounds a sidecar, a claims file and a read-set file.
	MaxBytes = 32 << 20
)

// Warrant is an artifact's claims as they were sealed.
type Warrant struct {
	// ID is a hash of all the rest. It has no key, so it shows a slip, not who wrote it.
	ID          string
	Artifact    Artifact
	ProducedBy  ProducedBy
	ReadSet     []Entry
	Claims      []Claim
	DerivesFrom []string
	FoldPolicy  FoldPolicy
	SealedAt    string
	Supersedes  string

	blankSupersedes bool
}

// Artifact is the file that makes the claims.
type Artifact struct{ URI, ContentHash, GitRef string }

// ProducedBy says how a read-set was captured.
type ProducedBy struct{ Runner, CapturedAt, RunRef, Model, PromptHash string }

// FoldPolicy says which broken claims revoke a warrant.
type FoldPolicy struct{ RevokeOn, DegradeOn string }

// The values of [FoldPolicy.RevokeOn].
const (
	LoadBearingBroken = "load_bearing_broken"
	AnyBroken         = "any_broken"
)

// DefaultFoldPolicy is what a new warrant gets.
func DefaultFoldPolicy() FoldPolicy {
	return FoldPolicy{RevokeOn: LoadBearingBroken, DegradeOn: "any_stale_or_broken"}
}

// CaptureTime spells a time for [ProducedBy.CapturedAt].
func CaptureTime(t time.Time) string {
	if t.Nanosecond() < int(time.Microsecond) {
		return t.UTC().Format("2006-01-02T15:04:05-07:00")
	}
	return t.UTC().Format("2006-01-02T15:04:05.000000-07:00")
}

// SealTime spells a time for [Warrant.SealedAt].
func SealTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// sidecar is the file around a warrant.
type sidecar struct {
	version string
	warrant Warrant
}

// Parse reads a sidecar, and refuses one whose id is not the hash of its content.
// The warrant's strings share content's memory.
func Parse(content string) (*Warrant, error) {
	var file sidecar
	err := decode(content, sidecarSchema, &file, false)
	if err == nil {
		if id := file.warrant.ComputeID(); id != file.warrant.ID {
			err = fmt.Errorf("it was edited after sealing: its id is %.80q, but its content hashes to %q", file.warrant.ID, id)
		}
	}
	if err == nil {
		return &file.warrant, nil
	}
	if cmp.Or(file.version, SpecVersion) != SpecVersion {
		err = fmt.Errorf("%w (it is in format %.20q, and this release knows %q)", err, file.version, SpecVersion)
	}
	return nil, err
}

// ComputeID hashes the warrant's canonical JSON, without its id.
func (w *Warrant) ComputeID() string {
	hash := sha256.New()
	e := encoder{canonical: true, sink: hash, out: make([]byte, 0, 2*flushAt)}
	bodySchema.write(&e, w)
	e.flush()
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// Marshal gives the sidecar's bytes.
func (w *Warrant) Marshal() []byte { return encode(sidecarSchema, &sidecar{SpecVersion, *w}) }

// Path is where the sidecar belongs in the repository.
func (w *Warrant) Path() string { return w.Artifact.URI + Suffix }

// Entry finds a read-set entry by its id.
func (w *Warrant) Entry(id string) (Entry, bool) {
	for _, entry := range w.ReadSet {
		if entry.ID == id {
			return entry, true
		}
	}
	return Entry{}, false
}
