package rule

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"assay/internal/diff"
	"assay/internal/lookup"
	"assay/internal/syntax"
)

// Limits on matching one path against .gitignore files. Past them it counts as not ignored.
const (
	maxIgnorePatterns     = 2000
	maxIgnorePatternBytes = 200
	maxIgnoreDepth        = 20
)

// ignorePattern is a line of a .gitignore in the folder dir.
type ignorePattern struct {
	dir, glob           string
	negated, onlyFolder bool
}

var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

func parseIgnores(dir, text string) (patterns []ignorePattern) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if line = strings.TrimRight(line, " \n"); line == "" || line[0] == '#' || len(line) > maxIgnorePatternBytes {
			continue
		}
		p := ignorePattern{dir: dir}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.onlyFolder = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		p.glob = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		patterns = append(patterns, p)
	}
	return patterns
}

// isNowUntracked reports whether a deleted file is one that the head's .gitignore files
// name, and so one that the build is likely to make.
func (t *tracer) isNowUntracked(ctx context.Context, s *subject) (bool, error) {
	parts := strings.Split(s.path(), "/")
	if s.file.Kind != diff.Deleted || len(parts) > maxIgnoreDepth {
		return false, nil
	}
	var patterns []ignorePattern
	dir := ""
	for i, part := range parts {
		if _, exists := slices.BinarySearch(t.paths, dir+".gitignore"); exists {
			text, err := t.repo.Read(ctx, lookup.Head, dir+".gitignore")
			if err != nil {
				return false, err
			}
			patterns = append(patterns, parseIgnores(dir, text)...)
		}
		if len(patterns) > maxIgnorePatterns {
			return false, nil
		}
		ignored := false
		for _, p := range patterns {
			if (!p.onlyFolder || i < len(parts)-1) && doublestar.MatchUnvalidated(p.glob, path.Join(dir[len(p.dir):], part)) {
				ignored = !p.negated
			}
		}
		if ignored {
			return true, nil
		}
		dir += part + "/"
	}
	return false, nil
}

// inertAttributes are Rust's own attributes and derives, which define no new name.
const inertAttributes = "allow warn deny expect cfg doc inline test must_use deprecated repr non_exhaustive default " +
	"Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd"

var rustAttribute = lazyRegexp(`#\[[^\]]*\]`)

// gainsMacro reports whether a Rust file gains a derive or an attribute that may define any name.
func gainsMacro(s *subject) bool {
	if s.oldLanguage() != syntax.Rust {
		return false
	}
	had := map[string]int{}
	for _, word := range macroWords(s.file.Old) {
		had[word]++
	}
	return slices.ContainsFunc(macroWords(s.file.New), func(word string) bool {
		had[word]--
		return had[word] < 0
	})
}

func macroWords(text string) (found []string) {
	for _, attribute := range rustAttribute().FindAllString(text, -1) {
		for at, word := range words(attribute) {
			if isInert := hasWord(inertAttributes, word); isInert && at == len("#[") {
				break
			} else if !isInert && word != "derive" {
				found = append(found, word)
			}
		}
	}
	return found
}
