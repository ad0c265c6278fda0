package git

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// None of these is [fs.ErrNotExist]: the file may well exist, but is not to be read.
var (
	errLinkLeaves = errors.New("a symlink leads out of the repository")
	errLinkLoop   = errors.New("its symlinks form a loop")
	errGitFolder  = errors.New("it leads into .git")
	errIsFolder   = errors.New("it is a folder")
)

// linkReader looks at paths that have no symlink before their last part.
type linkReader interface {
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
}

// follow returns the path without symlinks that name stands for. It follows a link
// in the last part only if last is set.
func follow(links linkReader, name string, last bool) (string, error) {
	if !fs.ValidPath(name) {
		return "", fs.ErrInvalid
	}
	at, rest, hops := ".", strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next := path.Join(at, rest[0])
		if rest = rest[1:]; next == ".." {
			return "", errLinkLeaves
		} else if strings.EqualFold(path.Base(next), ".git") {
			return "", errGitFolder
		}
		switch info, err := links.Lstat(next); {
		case err != nil:
			return "", err
		case info.Mode().Type() == fs.ModeSymlink && (last || len(rest) > 0):
			if hops++; hops > maxLinkHops {
				return "", errLinkLoop
			}
			target, err := linkTarget(links, next)
			if err != nil {
				return "", err
			}
			rest = slices.Concat(target, rest)
		case !info.IsDir() && len(rest) > 0:
			return "", fs.ErrNotExist
		default:
			at = next
		}
	}
	return at, nil
}

func linkTarget(links linkReader, name string) ([]string, error) {
	target, err := links.Readlink(name)
	if err == nil && path.IsAbs(target) {
		err = errLinkLeaves
	}
	return strings.Split(target, "/"), err
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// openFolder is a folder whose entries have been listed.
type openFolder struct {
	info    fs.FileInfo
	entries []fs.DirEntry
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFolder) Read([]byte) (int, error)   { return 0, errIsFolder }
func (f *openFolder) Close() error               { return nil }

func (f *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	entries := f.entries[:n:n]
	f.entries = f.entries[n:]
	return entries, nil
}
