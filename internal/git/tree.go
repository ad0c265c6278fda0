package git

import (
	"context"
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
	store    *Store
	git      runner
	objects  *objectReader
	upstream *upstream
	root     ID

	mu      sync.Mutex
	folders map[ID]map[string]entry
}

type entry struct {
	mode diff.Mode
	id   ID
}

// Tree returns the files of a commit.
func (s *Store) Tree(commit ID) *Tree {
	return &Tree{store: s, git: s.git, objects: s.objects, upstream: s.upstream, root: commit, folders: map[ID]map[string]entry{}}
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
		content, err := t.read(found.id, limit)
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

func (t *Tree) read(blob ID, limit int64) (string, error) {
	content, err := t.objects.read(string(blob), limit)
	if t.upstream == nil || !errors.Is(err, errMissingObject) {
		return content, err
	}
	if err := t.upstream.fetchBlobs(t.upstream.life, []ID{blob}); err != nil {
		return "", err
	}
	return t.objects.read(string(blob), limit)
}

// Prefetch gets files from the server together, so that ReadFile need not ask for
// each. It passes over paths that the commit lacks, and does nothing for a local store.
func (t *Tree) Prefetch(ctx context.Context, paths []string) error {
	for hop := 0; t.upstream != nil && len(paths) > 0 && hop < maxLinkHops; hop++ {
		var blobs []ID
		links := map[string]ID{}
		for _, name := range paths {
			switch found, err := t.lookup(name); {
			case errors.Is(err, fs.ErrNotExist), found.mode == folderMode, found.mode == diff.Submodule:
			case err != nil:
				return err
			case found.mode == diff.Symlink:
				links[name] = found.id
				fallthrough
			default:
				blobs = append(blobs, found.id)
			}
		}
		if err := t.upstream.fetchBlobs(ctx, blobs); err != nil {
			return err
		}
		paths = t.targets(links)
	}
	return nil
}

// targets leaves out a link that cannot be read, of which ReadFile will tell.
func (t *Tree) targets(links map[string]ID) (paths []string) {
	for name, id := range links {
		if target, err := t.objects.read(string(id), maxPathBytes); err == nil && !path.IsAbs(target) {
			paths = append(paths, path.Join(path.Dir(name), target))
		}
	}
	return paths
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
		if _, twice := folder[name]; twice {
			return nil, fmt.Errorf("tree %s is malformed: it holds %.200q twice", id, name)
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
