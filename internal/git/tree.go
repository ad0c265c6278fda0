package git

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"assay/internal/diff"
)

const (
	maxTreeBytes           = 64 << 20
	maxLinkHops            = 8
	folderMode   diff.Mode = "040000"
)

// Tree reads the files of one commit. It loads only the folders that it is asked
// about, so its cost does not grow with the repository.
type Tree struct {
	objects *objectReader
	root    ID

	mu      sync.Mutex
	folders map[ID]map[string]entry
}

type entry struct {
	mode diff.Mode
	id   ID
}

// Tree returns the files of a commit.
func (s *Store) Tree(commit ID) *Tree {
	return &Tree{objects: s.objects, root: commit, folders: map[ID]map[string]entry{}}
}

// ReadFile returns a file's content. The error is [fs.ErrNotExist] only when the
// commit is known not to hold the file. A symlink is followed within the commit,
// since CLAUDE.md is often a link to AGENTS.md; it never reaches the disk.
func (t *Tree) ReadFile(name string, limit int64) (string, error) {
	for range maxLinkHops {
		found, err := t.lookup(name)
		if err != nil {
			return "", err
		}
		if found.mode == folderMode || found.mode == diff.Submodule {
			return "", fs.ErrNotExist
		}
		content, err := t.objects.read(string(found.id), limit)
		if err != nil || found.mode != diff.Symlink {
			return content, err
		}
		if path.IsAbs(content) {
			return "", fs.ErrNotExist
		}
		name = path.Join(path.Dir(name), content)
	}
	return "", errors.New("its symlinks form a loop")
}

func (t *Tree) lookup(name string) (entry, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	found := entry{mode: folderMode, id: t.root}
	for part := range strings.SplitSeq(name, "/") {
		if found.mode != folderMode {
			return entry{}, fs.ErrNotExist
		}
		folder, err := t.folder(found.id)
		if err != nil {
			return entry{}, err
		}
		var ok bool
		if found, ok = folder[part]; !ok {
			return entry{}, fs.ErrNotExist
		}
	}
	return found, nil
}

func (t *Tree) folder(id ID) (map[string]entry, error) {
	if folder, ok := t.folders[id]; ok {
		return folder, nil
	}
	raw, err := t.objects.read(string(id)+"^{tree}", maxTreeBytes)
	if err != nil {
		return nil, err
	}

	// Each entry is "mode name\0" and then the id in binary.
	folder, idBytes := map[string]entry{}, len(id)/2
	for raw != "" {
		header, rest, _ := strings.Cut(raw, "\x00")
		mode, name, ok := strings.Cut(header, " ")
		if !ok || len(rest) < idBytes {
			return nil, fmt.Errorf("tree %s is malformed", id)
		}
		if len(mode) < len(folderMode) {
			mode = "0" + mode
		}
		folder[name] = entry{mode: diff.Mode(mode), id: ID(hex.EncodeToString([]byte(rest[:idBytes])))}
		raw = rest[idBytes:]
	}
	t.folders[id] = folder
	return folder, nil
}

// Folders lists every folder that holds one of paths at any depth, once each and
// parents first. The root is ".".
func Folders(paths []string) []string {
	folders, seen := []string{"."}, map[string]bool{}
	for _, name := range paths {
		for i := range len(name) {
			if name[i] == '/' && !seen[name[:i]] {
				seen[name[:i]] = true
				folders = append(folders, name[:i])
			}
		}
	}
	return folders
}
