package seal

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/warrant"
)

// formOf returns a checker's form, as in "C3 symbol", and what follows the form's colon.
func formOf(c warrant.Checker) (form, operand string) {
	if c.Type == "C1" {
		return spanForm, c.Program
	}
	name, operand, _ := strings.Cut(c.Program, ":")
	return c.Type + " " + name, operand
}

const (
	spanForm     = "C1"
	stringForm   = "C3 string"
	pytestForm   = "C4 pytest"
	goTestForm   = "C4 gotest"
	snapshotForm = "C5 snapshot"
	shellForm    = "C5 shell"
)

// programPaths lists what a program names. A malformed one names nothing, and says why when it runs.
func (r *Repo) programPaths(c warrant.Checker) []string {
	// Parsing these needs the entries that are still to be bound.
	switch form, operand := formOf(c); form {
	case spanForm:
		return nil
	case snapshotForm:
		if _, err := check.CleanPath(strings.TrimSpace(operand)); err != nil {
			return nil
		}
		return []string{strings.TrimSpace(operand)}
	}
	_, program, err := r.Checkers.Parse(check.Spec{Type: c.Type, Program: c.Program, Expect: c.Expect})
	if err != nil {
		return nil
	}
	return program.Paths()
}

// namedFiles lists the files of the claims' programs, in the order in which they come.
func (r *Repo) namedFiles(claims []warrant.Claim) (uris []string, err error) {
	const instead = "use `assay warrant capture`, then `assay warrant seal`"
	for _, claim := range claims {
		for _, checker := range claim.Checkers {
			form, _ := formOf(checker)
			switch form {
			case spanForm:
				return nil, fmt.Errorf("%s: a C1 checker names a read-set entry, not a file; %s", claim.ID, instead)
			case shellForm:
				return nil, fmt.Errorf("%s: the files of a shell checker cannot be worked out; give it a watch, and %s", claim.ID, instead)
			}
			for _, name := range r.programPaths(checker) {
				uri, err := r.URI(path.Join(r.Dir, name))
				switch {
				case err != nil:
					return nil, fmt.Errorf("%s: %w", claim.ID, err)
				case !r.isFolder(uri):
					uris = append(uris, uri)
				case form != goTestForm:
					return nil, fmt.Errorf("%s: %s is a directory, which has no hash; name a file in it, or %s", claim.ID, name, instead)
				}
			}
		}
	}
	return uris, nil
}

func (r *Repo) isFolder(name string) bool {
	info, err := fs.Stat(r.Files, name)
	return err == nil && info.IsDir()
}

// readSetIndex finds a warrant's entries without searching.
type readSetIndex struct {
	byID map[string]warrant.Entry
	// wholeFiles gives the id of a file's first entry with no selector.
	wholeFiles map[string]string
}

func indexEntries(entries []warrant.Entry) readSetIndex {
	index := readSetIndex{map[string]warrant.Entry{}, map[string]string{}}
	for _, entry := range slices.Backward(entries) {
		if index.byID[entry.ID] = entry; entry.Selector == "" {
			index.wholeFiles[entry.URI] = entry.ID
		}
	}
	return index
}

func (x readSetIndex) supports(claim warrant.Claim) (entries []warrant.Entry) {
	for _, id := range claim.Supports {
		if entry, ok := x.byID[id]; ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// reads lists the paths that a checker looks at by name.
func (r *Repo) reads(c warrant.Checker, entries readSetIndex) []string {
	if entry, ok := entries.byID[c.Program]; ok && c.Type == "C1" {
		return []string{entry.URI}
	}
	return r.programPaths(c)
}

// bind gives each claim the supports and watches that its checkers imply.
func (r *Repo) bind(w *warrant.Warrant, wider widening) error {
	entries := indexEntries(w.ReadSet)
	for i := range w.Claims {
		claim := &w.Claims[i]
		for _, id := range claim.Supports {
			if _, ok := entries.byID[id]; !ok {
				return refused("%s: unknown read-set entry %.80q", claim.ID, id)
			}
		}
		for j := range claim.Checkers {
			checker := &claim.Checkers[j]
			switch form, operand := formOf(*checker); {
			case form == shellForm && len(checker.Watch) == 0:
				return refused("%s: C5 shell checker requires watch", claim.ID)
			case form == snapshotForm:
				supportWholeFile(claim, path.Clean(strings.TrimSpace(operand)), entries)
			}
			r.warnOfIdleWatches(claim.ID, checker.Watch)
			if len(checker.Watch) == 0 {
				checker.Watch = r.reads(*checker, entries)
			}
			checker.Watch = slices.Concat(checker.Watch, wider.missing(claim.ID, checker.Watch))
		}
	}
	return nil
}

// warnOfIdleWatches catches a mistyped watch, whose claim would never be rechecked.
func (r *Repo) warnOfIdleWatches(claimID string, watches []string) {
	for _, watch := range watches {
		if _, err := fs.Stat(r.Files, path.Clean(watch)); err == nil {
			continue
		}
		if !warrant.IsGlob(watch) || !slices.ContainsFunc(r.Tracked, func(file string) bool { return warrant.MatchWatch(watch, file) }) {
			r.Warn("claim %q watches %q, which matches no file; a watch starts at the top of the repository, and uses /", claimID, watch)
		}
	}
}

func supportWholeFile(claim *warrant.Claim, uri string, entries readSetIndex) {
	supported := slices.ContainsFunc(claim.Supports, func(id string) bool { return entries.byID[id].URI == uri })
	if id, ok := entries.wholeFiles[uri]; ok && !supported {
		claim.Supports = append(claim.Supports, id)
	}
}
