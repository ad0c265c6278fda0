package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxGlobs     = 1000
	maxGlobBytes = 500
	maxGlobBrace = 4
)

// Globs is a set of paths, as doublestar patterns for the whole path.
type Globs []string

// Match reports whether path is in the set.
func (g Globs) Match(path string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) })
}

// globs reads patterns as .gitignore does: one with no inner slash matches at any
// depth, and a folder stands for all that it holds.
func (f field) globs() (Globs, error) {
	typed, err := f.list()
	if err != nil {
		return nil, err
	}
	if len(typed) > maxGlobs {
		return nil, fmt.Errorf("over %d patterns", maxGlobs)
	}
	var globs Globs
	for _, pattern := range typed {
		switch {
		case strings.Contains(pattern, `\`):
			return nil, fmt.Errorf("%.60q holds a backslash; separate folders with /", pattern)
		case strings.HasPrefix(pattern, "!"):
			return nil, fmt.Errorf("%.60q starts with !, but patterns cannot be negated; list only what should match", pattern)
		case strings.Trim(pattern, "./") == "":
			return nil, fmt.Errorf(`%.60q names no file; "**" means every file`, pattern)
		case strings.Contains(pattern, ", ") || strings.Contains(pattern, "\n"):
			return nil, fmt.Errorf(`%.60q looks like several patterns; write a list, such as ["a", "b"]`, pattern)
		case len(pattern) > maxGlobBytes || strings.Count(pattern, "{") > maxGlobBrace:
			return nil, fmt.Errorf("%.60q is over %d bytes or %d {groups}; split it", pattern, maxGlobBytes, maxGlobBrace)
		case !doublestar.ValidatePattern(pattern):
			return nil, fmt.Errorf("%.60q has a bracket or brace that is not closed", pattern)
		}
		pattern = strings.TrimSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		globs = append(globs, pattern, pattern+"/**/*")
	}
	return globs, nil
}
