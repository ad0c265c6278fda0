package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/diff"
)

// The bounds on a throwaway copy.
const (
	maxCopyBytes = 2 << 30
	maxCopyFiles = 500_000
)

// maxTreeListBytes leaves room to list maxCopyFiles files with long paths.
const maxTreeListBytes = 128 << 20

// listed is a file, symlink or submodule of a commit.
type listed struct {
	entry
	name string
}

func (t *Tree) list(ctx context.Context) (files []listed, err error) {
	// With -t, folders nested without end reach the limit even if they hold no file.
	output, err := t.git.printing(maxTreeListBytes).run(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", "--end-of-options", string(t.root))
	if err != nil {
		return nil, err
	}
	for _, record := range splitNUL(output) {
		header, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		if len(fields) != 3 || !isPlainPath(name) {
			return nil, fmt.Errorf("the commit's tree is malformed at %.200q; make the commit again with ordinary git commands", name)
		}
		if mode := diff.Mode(fields[0]); mode != folderMode {
			files = append(files, listed{entry{mode, ID(fields[2])}, name})
		}
	}
	return files, nil
}

func isPlainPath(name string) bool {
	return !slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), isReservedName)
}

// Paths lists every file, symlink and submodule of the commit. It fetches nothing.
func (t *Tree) Paths(ctx context.Context) ([]string, error) {
	paths, _, err := t.PathsAndLinks(ctx)
	return paths, err
}

// PathsAndLinks is like Paths, and also says which of them are symlinks.
func (t *Tree) PathsAndLinks(ctx context.Context) (paths, links []string, err error) {
	files, err := t.list(ctx)
	paths = make([]string, len(files))
	for i, file := range files {
		if paths[i] = file.name; file.mode == diff.Symlink {
			links = append(links, file.name)
		}
	}
	return paths, links, err
}

// CopyTo writes the commit's files into an empty folder as git stores them, with no
// filter, hook or .git, up to 2 GiB and 500,000 files. A submodule is an empty folder.
func (t *Tree) CopyTo(ctx context.Context, dir string) error {
	files, err := t.list(ctx)
	if err != nil {
		return err
	}
	to, err := newCopy(ctx, dir, len(files))
	if err != nil {
		return err
	}
	defer to.root.Close()

	if t.upstream != nil {
		if err := t.upstream.fetchBlobs(ctx, splitIDs(strings.Join(blobsListed(files), " "))); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(files, prefetchCount) {
		if err := t.objects.prefetch(blobsListed(batch)); err != nil {
			return err
		}
		for _, file := range batch {
			err := to.add(file.name, entryInfo{entry: file.entry}.Mode(),
				func() (io.ReadCloser, error) { return t.openBlob(ctx, file.id) },
				func() (string, error) { return t.read(file.id, maxPathBytes) })
			if err != nil {
				return err
			}
		}
	}
	return to.finish()
}

func blobsListed(files []listed) (ids []string) {
	for _, file := range files {
		if file.mode != diff.Submodule {
			ids = append(ids, string(file.id))
		}
	}
	return ids
}

// CopyWorkTo is like [Tree.CopyTo] for the files of [Local.WorkPaths], as they are on disk.
func (l *Local) CopyWorkTo(ctx context.Context, dir string) error {
	tracked, untracked, err := l.WorkPaths(ctx)
	if err != nil {
		return err
	}
	from, err := l.openWorkTree()
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := newCopy(ctx, dir, len(tracked)+len(untracked))
	if err != nil {
		return err
	}
	defer to.root.Close()

	for _, name := range slices.Concat(tracked, untracked) {
		info, err := lstatWithoutLinks(from, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = to.add(name, info.Mode(),
				func() (io.ReadCloser, error) { return from.Open(name) },
				func() (string, error) { return from.Readlink(name) })
		}
		if err != nil {
			return err
		}
	}
	return to.finish()
}

// lstatWithoutLinks takes a file for gone, as git does, if a link has replaced its folder.
func lstatWithoutLinks(root *os.Root, name string) (fs.FileInfo, error) {
	for _, folder := range Folders([]string{name})[1:] {
		if info, err := root.Lstat(folder); err != nil {
			return nil, err
		} else if !info.IsDir() {
			return nil, fs.ErrNotExist
		}
	}
	return root.Lstat(name)
}

// copier fills a folder. It makes symlinks last, so that no file is written through one.
type copier struct {
	ctx   context.Context
	root  *os.Root
	room  int64
	links [][2]string
}

func newCopy(ctx context.Context, dir string, files int) (*copier, error) {
	if files > maxCopyFiles {
		return nil, fmt.Errorf("the repository has over %d files, too many to copy", maxCopyFiles)
	}
	root, err := os.OpenRoot(dir)
	return &copier{ctx: ctx, root: root, room: maxCopyBytes}, err
}

func (c *copier) add(name string, mode fs.FileMode, open func() (io.ReadCloser, error), readLink func() (string, error)) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if !isPlainPath(name) {
		return fmt.Errorf("cannot copy %.200q: it is not a path that git would check out", name)
	}
	err := c.root.MkdirAll(path.Dir(name), 0o755)
	switch {
	case err != nil:
	case mode.IsDir():
		err = c.root.MkdirAll(name, 0o755)
	case mode.IsRegular():
		err = c.write(name, mode.Perm()|0o600, open)
	case mode.Type() == fs.ModeSymlink:
		var target string
		target, err = readLink()
		c.links = append(c.links, [2]string{target, name})
	default:
		err = errSpecialFile
	}
	return pathError("copy", name, err)
}

func (c *copier) write(name string, mode fs.FileMode, open func() (io.ReadCloser, error)) error {
	from, err := open()
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := c.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	written, err := io.Copy(to, io.LimitReader(from, c.room+1))
	if c.room -= written; c.room < 0 {
		err = fmt.Errorf("the repository's files pass %s, too much to copy", byteSize(maxCopyBytes))
	}
	return errors.Join(err, to.Close())
}

func (c *copier) finish() error {
	for _, link := range c.links {
		if err := c.root.Symlink(link[0], link[1]); err != nil {
			return err
		}
	}
	return nil
}
