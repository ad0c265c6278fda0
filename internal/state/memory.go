package state

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"io"

	"assay/internal/report"
)

// These keep a state within MaxLength, and bound what is inflated.
const (
	mostPackedBytes   = 10_400
	mostInflatedBytes = 256 << 10
)

// Digest is the start of a keyed hash. Without the key, nobody can search for a collision.
type Digest uint64

// Memory is what earlier reviews learnt, so that the next pays only for what is new.
type Memory struct {
	Read []Reading `json:"read,omitempty"`
	// Whole stands for the last change of which nothing was left to read, however little of it Read lists.
	Whole Digest `json:"whole,omitempty"`
	// Summary is the first review's account of the change, and Guidance what the readings used.
	Summary  string   `json:"summary,omitempty"`
	Guidance []string `json:"guidance,omitempty"`
	// Statements are the description's claims, whose checks run again on every head.
	Statements []report.Statement `json:"statements,omitempty"`
	// Tickets are the linked issues, as they were last judged.
	Tickets []report.Ticket `json:"tickets,omitempty"`
	// Findings are a model's.
	Findings []Finding `json:"findings,omitempty"`
}

// Reading is the diffs that a model read under one shape: settings, guidance and description.
type Reading struct {
	Shape Digest `json:"shape"`
	// Diffs holds eight bytes for each file.
	Diffs []byte `json:"diffs"`
}

// Standing says whether a finding counts.
type Standing string

// The standings. Only an open finding counts.
const (
	Open      Standing = ""
	Dismissed Standing = "dismissed"
	Fixed     Standing = "fixed"
	Refuted   Standing = "refuted"
)

// Finding is a finding as it was last seen.
type Finding struct {
	report.Finding
	// Origin is its file's name at the base.
	Origin string `json:"origin,omitempty"`
	// Code stands for its lines, and Diff for its file's diff when a model last judged it.
	Code Digest `json:"code,omitempty"`
	Diff Digest `json:"diff,omitempty"`
	// Flip stands for the turn in its evidence after which a model still did not call it fixed.
	Flip     Digest   `json:"flip,omitempty"`
	Standing Standing `json:"standing,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

var errTooLarge = errors.New("the review's memory does not fit in a comment")

// Fits reports whether a comment has room for the memory.
func (m Memory) Fits() bool {
	_, err := m.pack()
	return err == nil
}

// pack gives nothing for an empty memory.
func (m Memory) pack() ([]byte, error) {
	encoded, err := json.Marshal(m)
	if err != nil || string(encoded) == "{}" {
		return nil, err
	}
	if len(encoded) > mostInflatedBytes {
		return nil, errTooLarge
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // The level is valid.
	_, err = w.Write(encoded)
	if err = errors.Join(err, w.Close()); err == nil && packed.Len() > mostPackedBytes {
		err = errTooLarge
	}
	return packed.Bytes(), err
}

func unpack(packed []byte) (m Memory, err error) {
	err = json.NewDecoder(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), mostInflatedBytes)).Decode(&m)
	return m, err
}
