package git

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"assay/internal/diff"
	"assay/internal/filekind"
)

const (
	maxFileBytes = 16 << 20
	// maxChangeBytes bounds the memory that a change's text takes, counting
	// lineBytes for each line, so that a file of bare newlines cannot multiply it.
	maxChangeBytes = 512 << 20
	lineBytes      = 48
)

func tooLarge(err *TooLargeError) string {
	return err.Error() + " for one file; remove it, or add it to `ignore` in the base's .assay.toml"
}

// load fills in each file's content and hunks.
func (s *Store) load(ctx context.Context, list []changed, ignored func(string) bool) ([]*diff.File, error) {
	files := make([]*diff.File, len(list))
	var wanted []changed
	for i, file := range list {
		files[i] = file.File
		if file.isIgnored(ignored) {
			file.Content, file.Problem = diff.Ignored, ""
		} else if file.Problem == "" {
			wanted = append(wanted, file)
		}
	}

	var edited []changed
	room := maxChangeBytes
	for i, file := range wanted {
		if i%bulkFiles == 0 && room >= 0 {
			if err := s.prefetchFiles(ctx, wanted[i:min(i+bulkFiles, len(wanted))]); err != nil {
				return nil, errors.Join(context.Cause(ctx), err)
			}
		}
		compare, err := s.open(file, file.wasIgnored(ignored), &room)
		if large, ok := errors.AsType[*TooLargeError](err); ok {
			file.Problem = tooLarge(large)
		} else if errors.Is(err, errMissingObject) || errors.Is(err, errNoRoom) {
			file.Problem = err.Error()
		} else if err != nil {
			return nil, errors.Join(context.Cause(ctx), err)
		}
		if compare {
			edited = append(edited, file)
		}
	}
	return files, s.compare(ctx, edited)
}

func blobsOf(files []changed) (ids []string) {
	for _, file := range files {
		if file.OldMode != diff.Absent && file.OldMode != diff.Submodule && !file.oldSkipped {
			ids = append(ids, string(file.oldID))
		}
		if file.Mode != diff.Absent && file.Mode != diff.Submodule {
			ids = append(ids, string(file.newID))
		}
	}
	return ids
}

var errNoRoom = fmt.Errorf("the change holds over %s of text; review it in parts", byteSize(maxChangeBytes))

// open reads both sides of a file. It reports whether git must still compare them.
func (s *Store) open(file changed, wasIgnored bool, room *int) (compare bool, err error) {
	if *room < 0 {
		return false, errNoRoom
	}
	after, err := s.side(file.Mode, file.newID)
	if err != nil {
		return false, err
	}
	var before string
	if !file.oldSkipped {
		before, err = s.side(file.OldMode, file.oldID)
	}
	// An oversized file may always be removed, or replaced by one that can be read.
	_, wasOversized := errors.AsType[*TooLargeError](err)
	if err != nil && !wasOversized {
		return false, err
	}
	wasOpaque := wasOversized || file.oldSkipped || isFile(file.OldMode) && filekind.IsBinary(file.OldPath, before)
	if isBinary(file.File, after, wasOpaque) {
		file.Content = diff.Binary
		return false, nil
	}
	// What no review could read under its old name is new under this one.
	isNew := wasOpaque || wasIgnored
	if isNew {
		before = ""
	}

	if *room -= len(before) + len(after) + lineBytes*(strings.Count(before, "\n")+strings.Count(after, "\n")); *room < 0 {
		return false, errNoRoom
	}
	file.Content, file.Old, file.New = diff.Text, diff.Clean(before), diff.Clean(after)
	file.HadNUL = strings.Contains(after, "\x00")
	if isNew || !isFile(file.OldMode) || !isFile(file.Mode) {
		file.Hunks = diff.Rewrite(file.Old, file.New)
		return false, nil
	}
	return file.oldID != file.newID, nil
}

// isBinary keeps a change from turning a text file into one that is skipped.
func isBinary(file *diff.File, after string, wasOpaque bool) bool {
	if file.Kind == diff.Deleted {
		return wasOpaque
	}
	wasText := isFile(file.OldMode) && !wasOpaque && !filekind.HasBinaryName(file.OldPath)
	return isFile(file.Mode) && !wasText && filekind.IsBinary(file.Path, after)
}

func isFile(mode diff.Mode) bool {
	return mode == diff.Regular || mode == diff.Executable
}

func (s *Store) side(mode diff.Mode, id ID) (string, error) {
	switch mode {
	case diff.Absent:
		return "", nil
	case diff.Submodule:
		return "Subproject commit " + string(id) + "\n", nil
	default:
		return s.objects.read(string(id), maxFileBytes)
	}
}

// compare asks git for the hunks of every edited file at once. It compares two
// trees made for the purpose, in which the files are named 0, 1, 2 and so on: no
// path needs quoting, no attribute can match, and no other blob is opened.
func (s *Store) compare(ctx context.Context, edited []changed) error {
	if len(edited) == 0 {
		return nil
	}
	trees, err := s.numberedTrees(ctx, edited)
	if err != nil {
		return err
	}
	patch, err := s.git.run(ctx, append([]string{"diff-tree", "--patch", "--text", "--unified=3", "--no-prefix"}, trees...)...)
	if err != nil {
		return err
	}

	for range edited {
		_, patch, _ = strings.Cut(patch, "\n+++ ")
		var name string
		name, patch, _ = strings.Cut(patch, "\n")
		i, err := strconv.Atoi(name)
		if err != nil || i < 0 || i >= len(edited) {
			return fmt.Errorf("cannot parse git's patch at %.80q", name)
		}
		if edited[i].Hunks, patch, err = diff.ParseHunks(patch); err != nil {
			return fmt.Errorf("cannot parse git's patch for %q: %w", edited[i].Path, err)
		}
	}
	return nil
}
