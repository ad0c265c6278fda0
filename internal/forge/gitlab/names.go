package gitlab

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

// maxPathBytes is far more than any project's path, with GitLab's twenty levels of groups.
const maxPathBytes = 4096

var (
	projectPattern = lazy.Regexp(`^[\w.][\w.+-]*(?:/[\w.][\w.+-]*)+$`)
	// A group may be called merge_requests, so the form with "/-/" is tried first. No group is called "-".
	pathPatterns = sync.OnceValue(func() []*regexp.Regexp {
		const tail = `/merge_requests/(\d+)(?:\.diff|\.patch|/.*)?$`
		return []*regexp.Regexp{regexp.MustCompile(`^/?(.+?)/-` + tail), regexp.MustCompile(`^/?([^/]+/.+?)` + tail)}
	})
)

func checkProject(name string) error {
	if len(name) > maxPathBytes || !projectPattern().MatchString(name) ||
		slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return !rest.IsSegment(part) }) {
		return errors.New("the project must be named like group/name or group/subgroup/name")
	}
	return nil
}

// ParsePath reads the escaped path of a merge request below the instance's base, from any of its tabs.
func ParsePath(path string) (repo string, number int, ok bool) {
	if len(path) > maxPathBytes {
		return "", 0, false
	}
	for _, pattern := range pathPatterns() {
		if match := pattern.FindStringSubmatch(path); match != nil {
			if number, ok := rest.ParseNumber(match[2]); ok && checkProject(match[1]) == nil {
				return match[1], number, true
			}
			break
		}
	}
	return "", 0, false
}
