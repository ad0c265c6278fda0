package seal

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"

	"assay/internal/check"
	"assay/internal/warrant"
)

// ErrNoCommit stops what would record the commit that is checked out.
var ErrNoCommit = errors.New("cannot resolve HEAD; make a first commit")

// Capture records files that are named as PATH or PATH:L3-9.
func (r *Repo) Capture(specs []string) (warrant.ReadSet, error) {
	if r.Head == "" {
		return warrant.ReadSet{}, ErrNoCommit
	}
	set := r.newReadSet("manual")
	for _, spec := range specs {
		name, selector, err := r.splitSpec(spec)
		if err != nil {
			return warrant.ReadSet{}, err
		}
		uri, err := r.URI(name)
		if err != nil {
			return warrant.ReadSet{}, err
		}
		entry, err := r.entry(uri, selector)
		if err != nil {
			return warrant.ReadSet{}, err
		}
		entry.ID = entryID(len(set.Entries))
		set.Entries = append(set.Entries, entry)
	}
	return set, nil
}

// splitSpec takes a colon for part of the name only when such a file exists.
func (r *Repo) splitSpec(spec string) (name, selector string, err error) {
	colon := strings.LastIndexByte(spec, ':')
	if colon < 0 {
		return spec, "", nil
	}
	name, selector = spec[:colon], spec[colon+1:]
	_, _, err = check.ParseSelector(selector)
	if err == nil {
		return name, selector, nil
	}
	if uri, err := r.URI(spec); err == nil {
		if _, err := fs.Stat(r.Files, uri); err == nil {
			return spec, "", nil
		}
	}
	return "", "", fmt.Errorf("%s: %w", name, err)
}

func (r *Repo) newReadSet(runner string) warrant.ReadSet {
	return warrant.ReadSet{
		ProducedBy: warrant.ProducedBy{Runner: runner, CapturedAt: warrant.CaptureTime(r.Now)},
		Coverage:   warrant.Float(1),
	}
}

func entryID(n int) string { return fmt.Sprint("rs-", n) }

// entry records a file of the repository, and leaves the id to be filled in.
func (r *Repo) entry(uri, selector string) (warrant.Entry, error) {
	hash, err := hashOf(r.Files, uri, selector)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("missing file: %s", uri)
	case err != nil:
		err = fmt.Errorf("cannot capture %s: %w", uri, err)
	}
	return warrant.Entry{URI: uri, Selector: selector, Hash: hash, Version: r.Head, Scope: warrant.Project}, err
}

func hashOf(files fs.FS, name, selector string) (string, error) {
	file, err := open(files, name, math.MaxInt64)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return check.Hash(file, selector)
}

// extend adds whole files that the read-set lacks, under ids that it does not use.
func (r *Repo) extend(entries []warrant.Entry, uris []string) ([]warrant.Entry, error) {
	usedIDs, usedURIs := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		usedIDs[entry.ID], usedURIs[entry.URI] = true, true
	}
	next := 0
	for _, uri := range uris {
		if usedURIs[uri] {
			continue
		}
		entry, err := r.entry(uri, "")
		if err != nil {
			return nil, err
		}
		for usedIDs[entryID(next)] {
			next++
		}
		entry.ID = entryID(next)
		usedIDs[entry.ID], usedURIs[uri] = true, true
		entries = append(entries, entry)
	}
	return entries, nil
}
