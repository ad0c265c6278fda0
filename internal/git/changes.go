package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/diff"
)

const (
	maxChangedFiles = 50_000
	maxPathBytes    = 4096
)

// changed is a changed path with the ids of its two sides.
type changed struct {
	*diff.File
	oldID, newID ID
	// oldSkipped is set when the old side is taken for a binary, and was not fetched.
	oldSkipped bool
}

func (c changed) wasIgnored(ignored func(string) bool) bool {
	return c.OldPath != "" && ignored(c.OldPath)
}

// isIgnored is false for a file that was moved out of sight, and for a symlink.
func (c changed) isIgnored(ignored func(string) bool) bool {
	return ignored(c.Path) && (c.wasIgnored(ignored) || c.Kind == diff.Added) && c.Mode != diff.Symlink
}

// Files returns every path that differs between two commits. Those for which
// ignored is true are listed and not opened.
func (s *Store) Files(ctx context.Context, base, head ID, ignored func(path string) bool) ([]*diff.File, error) {
	if err := s.checkExtent(ctx, base, head); err != nil {
		return nil, err
	}
	var list []changed
	var err error
	if s.upstream == nil {
		list, err = s.list(ctx, base, head)
	} else {
		list, err = s.listAndFetch(ctx, base, head, ignored)
	}
	if err != nil {
		return nil, err
	}
	return s.load(ctx, list, ignored)
}

func (s *Store) list(ctx context.Context, base, head ID) ([]changed, error) {
	return listChanges(ctx, s.git, base, head, "--find-renames")
}

func listChanges(ctx context.Context, git runner, base, head ID, renames string) ([]changed, error) {
	// Without --ignore-submodules=none, a .gitmodules file could hide a submodule's move.
	output, err := git.run(ctx, "diff-tree", "-r", "-z", "--raw", renames, "--ignore-submodules=none", string(base), string(head))
	if exit, ok := errors.AsType[*exitError](err); ok && strings.Contains(exit.stderr, "unable to read") {
		return nil, fmt.Errorf("cannot compare the commits: %w", errMissingObject)
	}
	if err != nil {
		return nil, err
	}
	return parseRaw(output)
}

// parseRaw reads records of the form ":oldmode newmode oldid newid status", then
// one path, or two for a rename. With -z, git quotes nothing.
func parseRaw(output string) ([]changed, error) {
	var list []changed
	for fields := splitNUL(output); len(fields) > 0; {
		if len(list) == maxChangedFiles {
			return nil, errTooManyFiles
		}
		header, paths := strings.Fields(strings.TrimPrefix(fields[0], ":")), 1
		if len(header) == 5 && header[4][0] == 'R' {
			paths = 2
		}
		if len(header) != 5 || len(fields) <= paths {
			return nil, fmt.Errorf("cannot parse git's list of changes at %.80q", fields[0])
		}

		file := &diff.File{OldPath: fields[1], Path: fields[paths], OldMode: diff.Mode(header[0]), Mode: diff.Mode(header[1])}
		if len(file.Path) > maxPathBytes {
			return nil, longPath(file.Path)
		}
		switch header[4][0] {
		case 'A':
			file.Kind, file.OldPath = diff.Added, ""
		case 'D':
			file.Kind = diff.Deleted
		case 'M', 'T':
			file.Kind = diff.Modified
		case 'R':
			file.Kind = diff.Renamed
		default:
			return nil, fmt.Errorf("git reports an unknown kind of change, %q, for %q", header[4], file.Path)
		}
		list = append(list, changed{File: file, oldID: ID(header[2]), newID: ID(header[3])})
		fields = fields[1+paths:]
	}
	return list, nil
}
