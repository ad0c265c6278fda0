package seal

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"assay/internal/warrant"
)

const pyproject = "pyproject.toml"

// ScopeError is a read-set that holds restricted files.
type ScopeError struct{ URIs, Patterns []string }

func (e *ScopeError) Error() string {
	return fmt.Sprintf("restricted read-set entries: %s (matched: %s); --allow-restricted seals them anyway",
		strings.Join(e.URIs, ", "), strings.Join(e.Patterns, ", "))
}

// lintScope returns the restricted files of a read-set, or refuses them.
func (r *Repo) lintScope(entries []warrant.Entry, allow bool) ([]string, error) {
	var settings struct {
		Tool struct {
			Dorian struct{ Scopes struct{ Restricted []string } }
		}
	}
	if err := r.readPyproject(&settings); err != nil {
		return nil, fmt.Errorf("cannot tell which files [tool.dorian.scopes] restricts, as in restricted = [\"secrets/**\"]: %w", err)
	}
	var found ScopeError
	for _, entry := range entries {
		for _, pattern := range settings.Tool.Dorian.Scopes.Restricted {
			if warrant.MatchWatch(pattern, path.Clean(entry.URI)) {
				found.URIs, found.Patterns = append(found.URIs, entry.URI), append(found.Patterns, pattern)
			}
		}
	}
	if found.URIs, found.Patterns = sortedSet(found.URIs), sortedSet(found.Patterns); found.URIs != nil && !allow {
		return nil, &found
	}
	return found.URIs, nil
}

// readPyproject leaves into as it is when there is no such file.
func (r *Repo) readPyproject(into any) error {
	content, err := r.read(pyproject, maxSourceBytes)
	if isAbsent(err) {
		return nil
	}
	if err == nil {
		err = toml.Unmarshal([]byte(strings.TrimPrefix(content, "\uFEFF")), into)
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		// The library goes on to name Go's types.
		problem, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "toml: "), " into ")
		return fmt.Errorf("%s: line %d: %s", pyproject, line, problem)
	} else if err != nil {
		return fmt.Errorf("%s: %w", pyproject, err)
	}
	return nil
}

func sortedSet(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
