package recheck

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"assay/internal/warrant"
)

// ErrCorrupt marks a sidecar that was read, and is not a sealed warrant.
var ErrCorrupt = errors.New("corrupt warrant sidecar")

// Sidecar is a file that holds a warrant, or else an error.
type Sidecar struct {
	Path    string
	Warrant *warrant.Warrant
	Err     error
}

// Skipped reports whether no sidecar is sought in a folder of this name.
func Skipped(folder string) bool {
	return folder == ".git" || folder == ".venv" || folder == ".warrant"
}

// IsSidecar reports whether a path is one at which a warrant is sought.
func IsSidecar(name string) bool {
	if !strings.HasSuffix(name, warrant.Suffix) {
		return false
	}
	parts := strings.Split(name, "/")
	return !slices.ContainsFunc(parts[:len(parts)-1], Skipped)
}

// Load reads the sidecars among paths, in order of path. Of several copies of one
// warrant it keeps the one beside its artifact, or else the first.
func Load(ctx context.Context, files fs.FS, paths []string, limits Limits) []Sidecar {
	from := newShelf(files, paths, limits.orDefault())
	kept := from.distinct(ctx)
	sidecars := make([]Sidecar, 0, len(kept))
	for _, name := range from.names {
		if sidecar, ok := kept[name]; ok {
			sidecars = append(sidecars, *sidecar)
		}
	}
	return sidecars
}

// shelf reads one side's sidecars, each at most once and within the limits.
type shelf struct {
	files  fs.FS
	names  []string
	read   map[string]*Sidecar
	limits Limits
	bytes  int64
	buffer bytes.Buffer
}

func newShelf(files fs.FS, paths []string, limits Limits) *shelf {
	s := &shelf{files: files, limits: limits, read: map[string]*Sidecar{}}
	for _, name := range paths {
		if IsSidecar(name) {
			s.names = append(s.names, name)
		}
	}
	slices.Sort(s.names)
	s.names = slices.Compact(s.names)
	return s
}

func (s *shelf) has(name string) bool {
	_, found := slices.BinarySearch(s.names, name)
	return found
}

// get returns nil for a path that this side lacks.
func (s *shelf) get(ctx context.Context, name string) *Sidecar {
	if sidecar, done := s.read[name]; done || !s.has(name) {
		return sidecar
	}
	sidecar := &Sidecar{Path: name}
	sidecar.Warrant, sidecar.Err = s.parse(ctx, name)
	s.read[name] = sidecar
	return sidecar
}

// readsAhead is a file system that is quicker when told what will be opened next.
type readsAhead interface {
	// ReadAhead returns how many of the first names it has dealt with.
	ReadAhead(names []string) int
}

// distinct reads every sidecar, and leaves out spare copies.
func (s *shelf) distinct(ctx context.Context) map[string]*Sidecar {
	kept, pathOf := make(map[string]*Sidecar, len(s.names)), make(map[string]string, len(s.names))
	batched, canBatch := s.files.(readsAhead)
	ahead := 0
	for i, name := range s.names {
		if canBatch && i == ahead && i < s.limits.Sidecars && s.bytes < s.limits.Bytes {
			ahead += batched.ReadAhead(s.names[i:])
		}
		sidecar := s.get(ctx, name)
		if w := sidecar.Warrant; w != nil {
			if first, copied := pathOf[w.ID]; copied && name != w.Path() {
				continue
			} else if copied {
				delete(kept, first)
			}
			pathOf[w.ID] = name
		}
		kept[name] = sidecar
	}
	return kept
}

func (s *shelf) parse(ctx context.Context, name string) (*warrant.Warrant, error) {
	switch {
	case ctx.Err() != nil:
		return nil, errors.New(outOfTime)
	case len(s.read) >= s.limits.Sidecars:
		return nil, fmt.Errorf("%s: a run reads at most %d sidecars", notReached, s.limits.Sidecars)
	case s.bytes >= s.limits.Bytes:
		return nil, s.tooManyBytes()
	}
	content, err := s.content(name)
	if err != nil {
		return nil, fmt.Errorf("unreadable_sidecar: %w", err)
	}
	if s.bytes > s.limits.Bytes {
		return nil, s.tooManyBytes()
	}
	w, err := warrant.Parse(content)
	if err == nil {
		err = distinctIDs(w.Claims)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrCorrupt, name, err)
	}
	return w, nil
}

func (s *shelf) tooManyBytes() error {
	return fmt.Errorf("%s: a run reads at most %d bytes of sidecars", notReached, s.limits.Bytes)
}

func (s *shelf) content(name string) (string, error) {
	file, err := s.files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	s.buffer.Reset()
	size, err := s.buffer.ReadFrom(io.LimitReader(file, warrant.MaxBytes+1))
	s.bytes += size
	return s.buffer.String(), err
}

// distinctIDs refuses a repeated id, behind which an edit could hide.
func distinctIDs(claims []warrant.Claim) error {
	seen := make(map[string]bool, len(claims))
	for _, claim := range claims {
		if seen[claim.ID] {
			return fmt.Errorf("two claims have the id %.80q", claim.ID)
		}
		seen[claim.ID] = true
	}
	return nil
}

// warrant is nil for a sidecar that is absent or unusable.
func (s *Sidecar) warrant() *warrant.Warrant {
	if s == nil {
		return nil
	}
	return s.Warrant
}
