package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextBytes bounds a file that a checker reads whole. Tables are streamed, and are not bound by it.
const MaxTextBytes = 16 << 20

// Snapshot is the repository as checkers see it.
type Snapshot struct {
	// Files is a commit or a work tree. It follows symlinks only within itself, and gives
	// [fs.ErrNotExist] only for what is known to be absent. Its files may lack ReadAt.
	Files fs.FS
	// At returns an earlier commit's files.
	At func(ctx context.Context, commit string) (fs.FS, error)
	// CopyTo writes a throwaway copy for an executing checker into an empty folder.
	CopyTo func(ctx context.Context, dir string) error
	// Renamed maps an old path to today's, with chains resolved.
	Renamed map[string]string
	// Fuzzy lets a span pass when one much like it is found.
	Fuzzy bool
}

// CleanPath turns a program's path into one for an [fs.FS], and refuses one that
// leaves the repository.
func CleanPath(name string) (string, error) {
	clean := path.Clean(name)
	if name == "" || !fs.ValidPath(clean) || strings.Contains(clean, "\x00") {
		return "", fmt.Errorf("the path %.80q is not inside the repository", name)
	}
	if first, _, _ := strings.Cut(clean, "/"); strings.EqualFold(first, ".git") {
		return "", errors.New("a checker cannot read .git")
	}
	return clean, nil
}

// Locate returns the present name of a path from [CleanPath]. A file that is still,
// or again, at its old name is not followed elsewhere.
func (s *Snapshot) Locate(name string) string {
	if now, moved := s.Renamed[name]; moved {
		if _, err := fs.Stat(s.Files, name); errors.Is(err, fs.ErrNotExist) {
			return now
		}
	}
	return name
}

// Open opens a located file. Where a folder has taken its place, the file is gone.
func (s *Snapshot) Open(name string) (fs.File, error) {
	file, err := s.Files.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder: %w", name, fs.ErrNotExist)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Text reads a located file whole, as [Decoded] gives it.
func (s *Snapshot) Text(name string) (string, error) {
	file, err := s.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadText(Decoded(file))
}

// Decoded obeys and drops a byte-order mark, and makes every line ending LF.
func Decoded(r io.Reader) io.Reader {
	return withLF(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}

// ReadText reads up to [MaxTextBytes], and refuses more.
func ReadText(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxTextBytes+1))
	if len(text) > MaxTextBytes {
		err = fmt.Errorf("it is over the limit of %d MiB", MaxTextBytes>>20)
	}
	if err != nil {
		return "", err
	}
	return string(text), nil
}

// Unreadable is the result for a file that could not be read. Only one that is known
// to be gone fails.
func Unreadable(name string, err error) Result {
	if errors.Is(err, fs.ErrNotExist) {
		return Failed(Place{Path: name}, "file_gone")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return Errored("timeout")
	}
	return Errored("unreadable: %s: %v", name, err)
}

// Interruptible returns a reader that fails once ctx has ended.
func Interruptible(ctx context.Context, r io.Reader) io.Reader { return interruptible{ctx, r} }

type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}
