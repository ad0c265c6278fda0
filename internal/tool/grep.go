package tool

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"assay/internal/lookup"
	"assay/internal/secret"
)

const (
	maxPatternBytes = 256
	defaultMatches  = 50
	maxMatches      = 500
	maxContextLines = 5
	// spareMatches are asked for so that those inside secrets do not show as a cut.
	spareMatches = 2000
)

type grepArguments struct {
	Pattern, Glob, Ref string
	MaxCount           int `json:"max_count"`
	ContextLines       int `json:"context_lines"`
}

const refProperty = `"ref":{"type":"string","enum":["head","base"]}`

func grepRepo() entry {
	return define("grep_repo", "Search lines with an RE2 pattern. ref is head (default) or base, before the change.",
		`"pattern":{"type":"string"},"glob":{"type":"string","description":"such as *.go or src/**"},`+
			`"max_count":{"type":"integer","maximum":500},"context_lines":{"type":"integer","maximum":5},`+refProperty,
		[]string{"pattern"}, (*Box).grep)
}

func (b *Box) grep(ctx context.Context, a grepArguments) (string, error) {
	side, err := parseRef(a.Ref)
	if err = cmp.Or(err, checkInside("glob", a.Glob), checkRange("the pattern's length", len(a.Pattern), maxPatternBytes),
		checkRange("max_count", a.MaxCount, maxMatches), checkRange("context_lines", a.ContextLines, maxContextLines)); err != nil {
		return "", err
	}
	most := cmp.Or(a.MaxCount, defaultMatches)
	matches, cut, err := b.options.Repo.Grep(ctx, lookup.Query{Side: side, Pattern: a.Pattern, Glob: a.Glob, Max: most + spareMatches})
	if err != nil {
		return "", err
	}
	pattern, err := regexp.Compile(a.Pattern)
	if err != nil {
		return "", err
	}

	files, out := sources{box: b, side: side}, hits{pattern: pattern, context: a.ContextLines}
	for _, match := range matches {
		file := files.at(ctx, match.Path)
		if match.Line > len(file.lines) || !matchesInTheOpen(pattern, file.line(match.Line)) {
			continue
		}
		if most--; most < 0 || !out.addMatch(file, match.Line) {
			cut = true
			break
		}
	}
	return out.end(cut || files.missed, "No line matches.", "narrow the pattern or the glob"), nil
}

// matchesInTheOpen reports whether a masked line has a match clear of every placeholder.
// The real line then matches whatever the secret is, so the answer tells nothing of it.
func matchesInTheOpen(pattern *regexp.Regexp, line string) bool {
	if !strings.Contains(line, secret.Placeholder) {
		return pattern.MatchString(line)
	}
	// A word's boundary depends on the character beside it.
	margin := 0
	if strings.Contains(strings.ToLower(pattern.String()), `\b`) {
		margin = 1
	}
	for _, at := range pattern.FindAllStringIndex(line, -1) {
		reach := len(secret.Placeholder) - 1 + margin
		if !strings.Contains(line[max(at[0]-reach, 0):min(at[1]+reach, len(line))], secret.Placeholder) {
			return true
		}
	}
	return false
}

// hits lays matches out as grep does, and shows no line twice.
type hits struct {
	page
	pattern *regexp.Regexp
	context int
	path    string
	shown   int
}

func (h *hits) addMatch(file source, number int) bool {
	if h.path != file.path {
		h.path, h.shown = file.path, 0
	}
	for n := max(number-h.context, h.shown+1); n <= min(number+h.context, len(file.lines)); n++ {
		mark := "-"
		if matchesInTheOpen(h.pattern, file.line(n)) {
			mark = ":"
		}
		if h.shown = n; !h.addSource(fmt.Sprint(file.label, mark, n, mark, " "), file.line(n)) {
			return false
		}
	}
	return true
}
