// Package seal checks claims against a work tree, and makes a warrant of them. It
// reads through a snapshot, and leaves writing to its caller.
package seal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"assay/internal/check"
	"assay/internal/warrant"
)

// Repo is a work tree at one moment.
type Repo struct {
	*check.Snapshot
	Checkers check.Set
	// Dir is the top of the work tree, from which programs name their files.
	Dir string
	// Head is the commit that is checked out, or empty before the first.
	Head string
	// Tracked lists the files that git knows, in order.
	Tracked []string
	Now     time.Time
	// URI follows a typed path's symlinks, and refuses one that leaves the repository.
	URI func(name string) (string, error)
	// Warn is told of what was passed over.
	Warn func(format string, args ...any)

	graph *importGraph
}

// CorruptError is a sidecar that cannot be trusted.
type CorruptError struct {
	Path string
	Err  error
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("corrupt warrant sidecar: %s: %v", e.Path, e.Err)
}

// Load reads an artifact's sidecar. It gives nil when there is none.
func (r *Repo) Load(artifact string) (*warrant.Warrant, error) {
	name := artifact + warrant.Suffix
	content, err := r.read(name, warrant.MaxBytes)
	if isAbsent(err) {
		return nil, nil
	}
	var w *warrant.Warrant
	if err == nil {
		w, err = warrant.Parse(content)
	}
	if err != nil {
		return nil, &CorruptError{name, err}
	}
	return w, nil
}

// maxSourceBytes bounds a file that is searched for names and imports.
const maxSourceBytes = 1 << 20

var (
	errTooLarge = errors.New("it is too large")
	errNotAFile = errors.New("it is not a file")
)

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotAFile) }

// open looks first, since opening a pipe would wait.
func open(files fs.FS, name string, limit int64) (fs.File, error) {
	switch info, err := fs.Stat(files, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotAFile
	case info.Size() > limit:
		return nil, fmt.Errorf("%w: the limit is %d MiB", errTooLarge, limit>>20)
	}
	return files.Open(name)
}

func (r *Repo) read(name string, limit int64) (string, error) {
	file, err := open(r.Files, name, limit)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content strings.Builder
	_, err = io.Copy(&content, io.LimitReader(file, limit+1))
	return content.String(), err
}

// source reads a file for searching. One that is gone, large or binary is empty.
func (r *Repo) source(name string) string {
	const sniffed = 8 << 10
	content, err := r.read(name, maxSourceBytes)
	if err != nil && !isAbsent(err) && !errors.Is(err, errTooLarge) {
		r.Warn("%s was not searched: %v", name, err)
	}
	if err != nil || strings.Contains(content[:min(len(content), sniffed)], "\x00") {
		return ""
	}
	return strings.TrimPrefix(content, "\uFEFF")
}
