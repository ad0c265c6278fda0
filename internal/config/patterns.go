package config

import (
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"assay/internal/lazy"
)

const (
	maxRegexes = 200
	// maxRegexSteps bounds what repetition can make of a short expression.
	maxRegexSteps = 2000
)

// patterns are regular expressions, and the list that they were made from.
type patterns struct {
	typed    []string
	compiled []*regexp.Regexp
}

func (p patterns) match(text string) bool {
	return slices.ContainsFunc(p.compiled, func(r *regexp.Regexp) bool { return r.MatchString(text) })
}

// patternList compiles the expression that each entry stands for, and leaves out any that is wrong.
func patternList(most int, entries func(field) ([]string, error), expression func(string) (string, error)) kind[patterns] {
	read := func(f field) (list patterns, _ error) {
		typed, err := entries(f)
		if err != nil {
			return list, err
		}
		if len(typed) > most {
			return list, fmt.Errorf("over %d patterns", most)
		}
		var wrong leftOut
		for _, entry := range typed {
			if len(entry) > maxGlobBytes {
				return list, fmt.Errorf("%.60q is over %d bytes; split it", entry, maxGlobBytes)
			}
			text, err := expression(entry)
			var tree *syntax.Regexp
			if err == nil {
				tree, err = syntax.Parse(text, syntax.Perl)
			}
			if err != nil {
				wrong = append(wrong, fmt.Sprintf("%.60q is left out (%.200s)", entry, strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
				continue
			}
			if steps(tree) > maxRegexSteps {
				return list, fmt.Errorf("%.60q repeats too much; shorten it", entry)
			}
			list.typed, list.compiled = append(list.typed, entry), append(list.compiled, regexp.MustCompile(text))
		}
		return list, wrong.orNil()
	}
	return kind[patterns]{read, func(p patterns) any { return listValue(p.typed) }}
}

func steps(tree *syntax.Regexp) int {
	n := 1
	if tree.Op == syntax.OpLiteral {
		n = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		n += steps(sub)
	}
	return n * max(1, tree.Min, tree.Max)
}

// regexList reads expressions that match anywhere, or from the start if anchor is "^".
func regexList(anchor string) kind[patterns] {
	return patternList(maxRegexes, field.list, func(entry string) (string, error) {
		// Alone first, so that a stray bracket cannot close the group around it.
		_, err := syntax.Parse(entry, syntax.Perl)
		return anchor + "(?:" + entry + ")", err
	})
}

// titleList narrows the rule that PR-Agent's users copy from its defaults, which would skip "Automate the release".
var titleList = patternList(maxRegexes, field.list, func(entry string) (string, error) {
	if entry == "^Auto" {
		entry += `\b`
	}
	return entry, nil
})

var wildcardList = patternList(maxGlobs, field.words, func(entry string) (string, error) { return wildcard(entry), nil })

var wildcardPart = lazy.Regexp(`(?s)\*+|\[!?\]?[^\]]*\]|.`)

// wildcard translates a pattern of Python's fnmatch, whose * crosses folders. As in
// PR-Agent, a leading **/ may stand for none.
func wildcard(pattern string) string {
	start := `(?s)\A`
	if rest, anyFolder := strings.CutPrefix(pattern, "**/"); anyFolder {
		start, pattern = start+"(?:.*/)?", rest
	}
	return start + wildcardPart().ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part[0] == '*':
			return ".*"
		case part == "?":
			return "."
		case part[0] == '[' && len(part) > 2:
			set, negated := strings.CutPrefix(part[1:len(part)-1], "!")
			if set = regexp.QuoteMeta(set); negated {
				set = "^" + set
			}
			return "[" + set + "]"
		default:
			return regexp.QuoteMeta(part)
		}
	}) + `\z`
}

// generators give the ends of the paths that each kind of tool writes.
var generators = map[string]string{
	"protobuf":        `(\.pb\.(go|cc|h|swift|rb|php)|_pb2\.py)$`,
	"openapi":         `(^|/)(__generated__|openapi_client|openapi_server)/`,
	"swagger":         `(^|/)swagger\.(json|yaml)$`,
	"graphql":         `\.(graphql\.[jt]s|generated\.ts)$`,
	"grpc_python":     `_grpc\.py$`,
	"grpc_java":       `Grpc\.java$`,
	"grpc_csharp":     `Grpc\.cs$`,
	"grpc_typescript": `_grpc\.[jt]s$`,
	"go_gen":          `(_gen|generated)\.go$`,
}

var generatorList = patternList(maxRegexes, field.words, func(entry string) (string, error) {
	name, err := OneOf(entry, slices.Sorted(maps.Keys(generators))...)
	return generators[name], err
})

// Ignored is the files that are listed as skipped, and never opened.
type Ignored struct {
	typed                         []string
	globs                         Globs
	wildcards, regexes, generated patterns
}

// Match reports whether path is one of them.
func (i Ignored) Match(path string) bool {
	return i.globs.Match(path) || i.wildcards.match(path) || i.regexes.match(path) || i.generated.match(path)
}

// ownIgnore replaces the wildcards that lie under it, which are PR-Agent's way to say the same.
var ownIgnore = access{
	get: func(o *options) any { return listValue(o.ignore.typed) },
	set: func(o *options, f field) error {
		globs, err := f.globs()
		if err == nil {
			o.ignore.globs, o.ignore.wildcards = globs, patterns{}
			o.ignore.typed, err = f.list()
		}
		return err
	},
}
