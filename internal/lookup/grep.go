package lookup

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"assay/internal/diff"
	"assay/internal/filekind"
	"assay/internal/git"
)

const (
	defaultMatches = 100
	maxMatches     = 10_000
	// MaxLineBytes is where the text of a match is cut.
	MaxLineBytes = 400
	// MaxNames is how many names one search may ask for.
	MaxNames     = 500
	maxNameBytes = 200
	// maxScanBytes bounds the matching lines that one search looks through.
	maxScanBytes = 128 << 20
	maxScanTime  = 20 * time.Second
)

// Query is a search for one pattern.
type Query struct {
	Side Side
	// Pattern is in RE2 syntax unless Literal is set, and matches within a line.
	Pattern string
	// Word means that a match must not be part of a longer name.
	Literal, Word, IgnoreCase bool
	// Glob is as for List.
	Glob string
	// Max is 100 when it is not set, and at most 10,000.
	Max int
}

// Match is one line.
type Match struct {
	Path string
	Line int
	// Text is at most MaxLineBytes of the line, around what matched.
	Text string
}

// Grep returns matches in the order of their paths. Cut means that there may be more:
// Max was reached, or the search could not cover every file.
func (r *Repo) Grep(ctx context.Context, query Query) (matches []Match, cut bool, err error) {
	matcher, texts, err := query.compile()
	if err != nil {
		return nil, false, err
	}
	files, err := r.matching(ctx, query.Side, query.Glob)
	if err != nil {
		return nil, false, err
	}
	limit := min(cmp.Or(max(query.Max, 0), defaultMatches), maxMatches)
	search := git.Search{Files: files, Texts: texts, IgnoreCase: true}
	cut, err = r.search(ctx, query.Side, PlaceOf(r.changed...), search, func(path string, number int, line []byte) bool {
		at := matcher.FindIndex(line)
		if at == nil {
			return true
		}
		if len(matches) == limit {
			return false
		}
		matches = append(matches, Match{path, number, excerpt(line, at[0])})
		return true
	})
	return matches, cut, err
}

// Names is a search for many whole names in one pass.
type Names struct {
	Side Side
	// Names are made of letters, digits and underscores.
	Names []string
	// In chooses the files to search. Nil means all.
	In func(path string) bool
	// Near replaces Options.Changed.
	Near []string
}

// Scan calls found once for each of the names in each line, in the order of paths.
// It sees comments and strings too. Cut means that the search could not cover every file.
func (r *Repo) Scan(ctx context.Context, query Names, found func(name string, match Match)) (cut bool, err error) {
	if len(query.Names) > MaxNames {
		return false, fmt.Errorf("a search takes at most %d names", MaxNames)
	}
	index := make(map[string]int, len(query.Names))
	for i, name := range query.Names {
		if !IsName(name) {
			return false, fmt.Errorf("%.80q is not a name; give one word of letters, digits and underscores", name)
		}
		index[name] = i
	}
	if len(index) == 0 {
		return false, nil
	}
	files, err := r.matching(ctx, query.Side, "")
	if err != nil {
		return false, err
	}
	if query.In != nil {
		files = slices.DeleteFunc(files, func(file git.File) bool { return !query.In(file.Path) })
	}
	if query.Near == nil {
		query.Near = r.changed
	}

	lines, lastSeen := 0, make([]int, len(query.Names))
	search := git.Search{Files: files, Texts: query.Names, Words: true}
	cut, err = r.search(ctx, query.Side, PlaceOf(query.Near...), search, func(path string, number int, line []byte) bool {
		lines++
		for start, end := 0, 0; start < len(line); start = end + 1 {
			end = NameEnd(line, start)
			if i, wanted := index[string(line[start:end])]; wanted && lastSeen[i] != lines {
				lastSeen[i] = lines
				found(query.Names[i], Match{path, number, excerpt(line, start)})
			}
		}
		return true
	})
	if cut {
		r.partial.Store(true)
	}
	return cut, err
}

// IsName reports whether Scan can search for text.
func IsName(text string) bool {
	return text != "" && len(text) <= maxNameBytes && NameEnd(text, 0) == len(text)
}

// NameEnd returns where the name that starts at an offset ends.
func NameEnd[T string | []byte](line T, at int) int {
	for at < len(line) && IsNameByte(line[at]) {
		at++
	}
	return at
}

// IsNameByte reports whether b can be part of a name. Whatever is not ASCII can.
func IsNameByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func (r *Repo) search(ctx context.Context, at Side, near Place, search git.Search, found func(string, int, []byte) bool) (cut bool, err error) {
	search.Files = slices.DeleteFunc(search.Files, func(file git.File) bool { return filekind.HasBinaryName(file.Path) })
	near.order(search.Files)
	var scanned int
	var deadline time.Time
	return r.sides[at].tree.Search(ctx, search, func(path string, number int, line []byte) bool {
		if scanned == 0 {
			deadline = time.Now().Add(maxScanTime)
		}
		if scanned += len(path) + len(line); scanned > maxScanBytes || ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		if bytes.IndexByte(line, 0) >= 0 && !filekind.IsCode(path) {
			return true
		}
		return found(path, number, line)
	})
}

// excerpt cuts a long line at spaces, since part of a secret would escape masking.
func excerpt(line []byte, at int) string {
	if len(line) <= MaxLineBytes {
		return diff.Clean(string(line))
	}
	start := max(0, at-MaxLineBytes/4)
	end := min(len(line), start+MaxLineBytes-2*len("…"))
	text := string(line[start:end])
	if start > 0 {
		_, text, _ = strings.Cut(text, " ")
		text = "…" + text
	}
	if end < len(line) {
		text = text[:max(0, strings.LastIndexByte(text, ' '))] + "…"
	}
	return diff.Clean(text)
}
