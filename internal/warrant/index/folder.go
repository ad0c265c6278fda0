package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// maxFileBytes bounds each file that is read.
const maxFileBytes = 64 << 20

// folder is the index's folder. Nothing in it or above it is reached through a symlink.
type folder struct{ *os.Root }

func openFolder(top string, create bool) (folder, error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return folder{}, err
	}
	defer root.Close()
	for _, name := range []string{parent, Dir} {
		if create {
			if err := root.Mkdir(name, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
				return folder{}, err
			}
		}
		if info, err := root.Lstat(name); err != nil {
			return folder{}, err
		} else if !info.IsDir() {
			return folder{}, fmt.Errorf("%s is a link or a file, and the index needs a folder there; remove it", name)
		}
	}
	inner, err := root.OpenRoot(Dir)
	return folder{inner}, err
}

// size refuses anything but an ordinary file.
func (f folder) size(name string) (int64, error) {
	info, err := f.Lstat(name)
	if err != nil {
		return 0, err
	} else if !info.Mode().IsRegular() {
		return 0, damaged(name, errors.New("it is not an ordinary file"))
	}
	return info.Size(), nil
}

func (f folder) read(name string) ([]byte, error) {
	if size, err := f.size(name); err != nil {
		return nil, err
	} else if size > maxFileBytes {
		return nil, damaged(name, fmt.Errorf("it is over the limit of %d MiB", maxFileBytes>>20))
	}
	return f.ReadFile(name)
}

// lock waits for other writers, and hides the folder from git.
func (f folder) lock() (unlock func(), err error) {
	if _, err := f.size("lock"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if unlock, err = lockedfile.MutexAt(filepath.Join(f.Name(), "lock")).Lock(); err != nil {
		return nil, err
	}
	if _, err = f.size(".gitignore"); errors.Is(err, fs.ErrNotExist) {
		err = f.replace(".gitignore", []byte("*\n"))
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// replace writes a file whole or not at all. The caller holds the lock.
func (f folder) replace(name string, content []byte) error {
	draft := name + ".new"
	if err := f.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := f.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return f.Rename(draft, name)
}

func damaged(name string, err error) error {
	return fmt.Errorf("cannot use %s/%s: %w; delete the folder to start afresh", Dir, name, err)
}

func otherVersion(name string, found int) error {
	return damaged(name, fmt.Errorf("it is in format %d, and this release knows %d", found, version))
}
