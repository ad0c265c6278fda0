package warrant

import "fmt"

// ReadSet is what a run read, as `capture` writes it.
type ReadSet struct {
	Entries    []Entry
	ProducedBy ProducedBy
	// Coverage is the share of a transcript's reads that became entries.
	Coverage Number
}

// Entry is what a file, or some lines of it, held when it was read.
type Entry struct {
	ID, URI string
	// Selector is like "L3-9", or empty for the whole file.
	Selector string
	Hash     string
	// Version is the commit that was checked out, if any.
	Version string
	Scope   Scope

	blankSelector, blankVersion bool
}

// Scope says where an entry's file lies.
type Scope string

// Only a Project entry's URI is a path in the repository.
const (
	Project  Scope = "project"
	External Scope = "external"
	Unknown  Scope = "unknown"
)

// ParseReadSet reads a read-set file.
func ParseReadSet(content string) (ReadSet, error) {
	var set ReadSet
	if err := decode(content, readSetSchema, &set, true); err != nil {
		return ReadSet{}, err
	}
	seen := make(map[string]bool, len(set.Entries))
	for i, entry := range set.Entries {
		if seen[entry.ID] {
			return ReadSet{}, fmt.Errorf("entries[%d]: duplicate entry id %.80q", i, entry.ID)
		}
		seen[entry.ID] = true
		if err := oneOf("scope", entry.Scope, Project, External, Unknown); err != nil {
			return ReadSet{}, fmt.Errorf("entries[%d] (%.80q): %w", i, entry.ID, err)
		}
	}
	return set, nil
}

// Marshal gives the read-set file's bytes.
func (s ReadSet) Marshal() []byte { return encode(readSetSchema, &s) }
