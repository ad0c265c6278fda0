// Package lookup reads and searches the two pinned commits of a change, and nothing
// else: no file system, no other ref, and no symlink's target. What it returns was
// written by others, and is not masked.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"assay/internal/diff"
	"assay/internal/filekind"
	"assay/internal/git"
	"assay/internal/syntax"
)

const (
	maxGlobBytes  = 500
	maxGlobGroups = 4
)

// ErrBinary is what Read says of a file that holds no text.
var ErrBinary = errors.New("it is a binary file")

// Side is one of the two commits.
type Side int

// Head is the code with the change, and Base the code without it.
const (
	Head Side = iota
	Base
)

// Options says what a Repo can see.
type Options struct {
	Head, Base *git.Tree
	Parser     *syntax.Parser
	// Hidden paths do not exist for the Repo. Nil hides none.
	Hidden func(path string) bool
	// Changed are the change's paths. A search that cannot cover everything keeps what is nearest them.
	Changed []string
}

// Repo is safe for concurrent use. It does no work until it is asked.
type Repo struct {
	sides   [2]side
	parser  *syntax.Parser
	hidden  func(path string) bool
	changed []string
	partial atomic.Bool
}

type side struct {
	tree *git.Tree

	mu     sync.Mutex
	listed bool
	files  []git.File
	hidden []string
}

// New returns a Repo. The caller still owns the trees' store and the parser.
func New(options Options) *Repo {
	r := &Repo{parser: options.Parser, hidden: options.Hidden, changed: options.Changed}
	r.sides[Head].tree, r.sides[Base].tree = options.Head, options.Base
	if r.hidden == nil {
		r.hidden = func(string) bool { return false }
	}
	return r
}

// Partial reports whether any Scan so far could not cover every file.
func (r *Repo) Partial() bool { return r.partial.Load() }

// Read returns a file's text, passed through [diff.Clean]. The error is [fs.ErrNotExist]
// for whatever is not a regular, visible file of that commit.
func (r *Repo) Read(ctx context.Context, at Side, path string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if !fs.ValidPath(path) || r.hidden(path) {
		return "", fs.ErrNotExist
	}
	content, err := r.sides[at].tree.ReadRegular(path, syntax.MaxBytes)
	if err != nil {
		return "", err
	}
	if filekind.IsBinary(path, content) {
		return "", ErrBinary
	}
	return diff.Clean(content), nil
}

// Outline parses a file. The error is [syntax.ErrUnsupported] for a language with no grammar.
func (r *Repo) Outline(ctx context.Context, at Side, path string) (*syntax.Outline, error) {
	text, err := r.Read(ctx, at, path)
	if err != nil {
		return nil, err
	}
	return r.Parse(ctx, path, text)
}

// Parse outlines text that the caller already has.
func (r *Repo) Parse(ctx context.Context, path, text string) (*syntax.Outline, error) {
	return r.parser.Outline(ctx, syntax.LanguageOf(path), text)
}

// List returns the paths that match a glob, in order. An empty glob matches all, one
// with no slash matches at any depth, and a folder stands for all that it holds.
func (r *Repo) List(ctx context.Context, at Side, glob string) ([]string, error) {
	files, err := r.matching(ctx, at, glob)
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths, err
}

// Unsearched returns the hidden paths, in order, so that a caller can tell what a search
// may have missed. They are not to be shown.
func (r *Repo) Unsearched(ctx context.Context, at Side) ([]string, error) {
	if _, err := r.matching(ctx, at, ""); err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(r.sides[at].hidden)), nil
}

// matching returns a list that the caller may change.
func (r *Repo) matching(ctx context.Context, at Side, glob string) ([]git.File, error) {
	matches, err := compileGlob(glob)
	if err != nil {
		return nil, err
	}
	s := &r.sides[at]
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.listed {
		files, err := s.tree.Files(ctx)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if r.hidden(file.Path) {
				s.hidden = append(s.hidden, file.Path)
			} else {
				s.files = append(s.files, file)
			}
		}
		s.listed = true
	}
	var kept []git.File
	for _, file := range s.files {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if matches(file.Path) {
			kept = append(kept, file)
		}
	}
	return kept, nil
}

func compileGlob(glob string) (func(path string) bool, error) {
	pattern := strings.TrimSuffix(glob, "/")
	switch {
	case pattern == "" || pattern == ".":
		return func(string) bool { return true }, nil
	case len(glob) > maxGlobBytes || strings.Count(glob, "{") > maxGlobGroups:
		return nil, fmt.Errorf("the glob is over %d bytes or %d {groups}; shorten it", maxGlobBytes, maxGlobGroups)
	case !doublestar.ValidatePattern(pattern):
		return nil, errors.New("the glob has a bracket or brace that is not closed")
	case !strings.Contains(pattern, "/"):
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	inside := pattern + "/**/*"
	return func(path string) bool {
		return path == glob || doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(inside, path)
	}, nil
}
