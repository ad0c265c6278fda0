package warrant

import (
	"path"
	"strings"
	"unicode/utf8"
)

// Watches reports whether a change to the named file calls for the checker.
func (c Checker) Watches(name string) bool {
	for _, watch := range c.Watch {
		if MatchWatch(watch, name) {
			return true
		}
	}
	return false
}

// MatchWatch reports whether a watch is the named file, a folder above it, or a
// pattern that it matches.
func MatchWatch(watch, name string) bool {
	if watch == "" {
		return false
	}
	watch = path.Clean(watch)
	if rest, ok := strings.CutPrefix(name, watch); ok && (rest == "" || rest[0] == '/') || watch == "." {
		return true
	}
	return IsGlob(watch) && Glob(watch, name)
}

// IsGlob reports whether a watch may be a pattern.
func IsGlob(watch string) bool { return strings.ContainsAny(watch, "*?[") }

// Glob matches as Python's fnmatch does: * and ? match / too, [!x] negates, and a
// backslash or an unclosed [ is itself. It takes at most len(pattern)*len(name) steps.
func Glob(pattern, name string) bool {
	// No [ after the last ] opens a set, which saves searching for its end each time.
	lastClose := strings.LastIndexByte(pattern, ']')
	p, n, afterStar, starEnd := 0, 0, -1, 0
	for n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			afterStar, starEnd = p, n
			continue
		}
		r, size := utf8.DecodeRuneInString(name[n:])
		if width := matchOne(pattern[p:], r, p < lastClose); width > 0 {
			p, n = p+width, n+size
			continue
		}
		if afterStar < 0 {
			return false
		}
		_, size = utf8.DecodeRuneInString(name[starEnd:])
		starEnd += size
		p, n = afterStar, starEnd
	}
	return strings.TrimLeft(pattern[p:], "*") == ""
}

// matchOne returns how much of the pattern matches r, or 0.
func matchOne(pattern string, r rune, mayBeSet bool) int {
	first, size := utf8.DecodeRuneInString(pattern)
	if first == '[' && mayBeSet {
		// A ] that comes first is a member.
		members, negated := strings.CutPrefix(pattern[1:], "!")
		if end := 1 + strings.IndexByte(members[1:], ']'); end > 0 {
			if inSet(members[:end], r) == negated {
				return 0
			}
			return len(pattern) - len(members) + end + 1
		}
	}
	if first == r || first == '?' {
		return size
	}
	return 0
}

func inSet(members string, r rune) bool {
	for members != "" {
		low, size := utf8.DecodeRuneInString(members)
		high := low
		if members = members[size:]; len(members) > 1 && members[0] == '-' {
			high, size = utf8.DecodeRuneInString(members[1:])
			members = members[1+size:]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
