package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"assay/internal/diff"
)

var errInSubmodule = errors.New("it lies in a submodule, which is not read")

// FS returns the commit's files, which are streamed. Symlinks are followed only within
// the commit, and [fs.ErrNotExist] means that it is known not to hold a path.
// A submodule is an empty folder. Stat fetches no file until its Size is asked for.
func (t *Tree) FS(ctx context.Context) fs.FS { return treeFS{treeLinks{ctx, t}} }

type treeFS struct{ links treeLinks }

func (f treeFS) Stat(name string) (fs.FileInfo, error)  { return f.stat(name, true) }
func (f treeFS) Lstat(name string) (fs.FileInfo, error) { return f.stat(name, false) }

func (f treeFS) stat(name string, last bool) (fs.FileInfo, error) {
	info, err := f.find(name, last)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return info, nil
}

func (f treeFS) find(name string, last bool) (entryInfo, error) {
	if f.links.ctx.Err() != nil {
		return entryInfo{}, context.Cause(f.links.ctx)
	}
	resolved, err := follow(f.links, name, last)
	if err != nil {
		return entryInfo{}, err
	}
	info, err := f.links.find(resolved)
	info.name = path.Base(name)
	return info, err
}

func (f treeFS) ReadLink(name string) (target string, err error) {
	resolved, err := follow(f.links, name, false)
	if err == nil {
		target, err = f.links.Readlink(resolved)
	}
	return target, pathError("readlink", name, err)
}

func (f treeFS) Open(name string) (fs.File, error) {
	info, err := f.find(name, true)
	if err != nil {
		return nil, pathError("open", name, err)
	}
	if info.IsDir() {
		entries, err := info.children()
		if err != nil {
			return nil, pathError("open", name, err)
		}
		return &openFolder{info, entries}, nil
	}
	content, err := info.tree.openBlob(info.ctx, info.id)
	if err != nil {
		return nil, pathError("open", name, err)
	}
	return openFile{content, info}, nil
}

// ReadAhead reads the first of some files together, and returns how many it took.
// Whatever goes wrong, opening the file tells.
func (f treeFS) ReadAhead(names []string) int {
	names = names[:min(len(names), prefetchCount)]
	var blobs []string
	for _, name := range names {
		if found, err := f.links.tree.lookup(name); err == nil && isFile(found.mode) {
			blobs = append(blobs, string(found.id))
		}
	}
	_ = f.links.tree.objects.prefetch(blobs)
	return len(names)
}

type openFile struct {
	io.ReadCloser
	info fs.FileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

// treeLinks is a commit as a [linkReader].
type treeLinks struct {
	ctx  context.Context
	tree *Tree
}

func (l treeLinks) find(name string) (entryInfo, error) {
	if name == "." {
		return entryInfo{l, entry{folderMode, l.tree.root}, name}, nil
	}
	found, err := l.tree.lookup(name)
	if errors.Is(err, fs.ErrNotExist) {
		if parent, _ := l.tree.lookup(path.Dir(name)); parent.mode == diff.Submodule {
			err = errInSubmodule
		}
	}
	return entryInfo{l, found, path.Base(name)}, err
}

func (l treeLinks) Lstat(name string) (fs.FileInfo, error) { return l.find(name) }

func (l treeLinks) Readlink(name string) (string, error) {
	info, err := l.find(name)
	if err != nil {
		return "", err
	}
	if info.mode != diff.Symlink {
		return "", fs.ErrInvalid
	}
	return l.tree.read(info.id, maxPathBytes)
}

// entryInfo describes one entry of a commit.
type entryInfo struct {
	treeLinks
	entry
	name string
}

func (i entryInfo) Name() string       { return i.name }
func (i entryInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i entryInfo) ModTime() time.Time { return time.Time{} }
func (i entryInfo) Sys() any           { return nil }

func (i entryInfo) Mode() fs.FileMode {
	switch i.mode {
	case folderMode, diff.Submodule:
		return fs.ModeDir | 0o755
	case diff.Symlink:
		return fs.ModeSymlink | 0o777
	case diff.Executable:
		return 0o755
	default:
		return 0o644
	}
}

// Size is -1 for a file that cannot be had. Opening it tells why.
func (i entryInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	_, err := i.tree.read(i.id, 0)
	if large, ok := errors.AsType[*TooLargeError](err); ok {
		return large.Size
	} else if err != nil {
		return -1
	}
	return 0
}

func (i entryInfo) children() (entries []fs.DirEntry, err error) {
	if i.mode == diff.Submodule {
		return nil, nil
	}
	i.tree.mu.Lock()
	defer i.tree.mu.Unlock()
	folder, err := i.tree.folder(i.id)
	for _, name := range slices.Sorted(maps.Keys(folder)) {
		if !isReservedName(name) && !strings.Contains(name, "/") {
			entries = append(entries, fs.FileInfoToDirEntry(entryInfo{i.treeLinks, folder[name], name}))
		}
	}
	return entries, err
}
