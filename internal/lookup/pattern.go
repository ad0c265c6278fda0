package lookup

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

const (
	maxPatternBytes = 1000
	// maxPatternSteps bounds the work for each byte searched, which repeats such as x{1000} multiply.
	maxPatternSteps = 3000
)

// compile returns a query as a regular expression that runs in linear time, and texts
// of which each line that it matches holds one, whatever their case.
func (q Query) compile() (*regexp.Regexp, []string, error) {
	pattern := q.Pattern
	switch {
	case pattern == "":
		return nil, nil, errors.New("the pattern is empty")
	case len(pattern) > maxPatternBytes:
		return nil, nil, fmt.Errorf("the pattern is over %d bytes; shorten it", maxPatternBytes)
	case strings.ContainsAny(pattern, "\x00\r\n"):
		return nil, nil, errors.New("the pattern spans lines; search for one of them")
	case q.Literal:
		pattern = regexp.QuoteMeta(pattern)
	}
	if q.IgnoreCase {
		pattern = "(?i)" + pattern
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, nil, fmt.Errorf("the pattern is not in RE2 syntax: %w", err)
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxPatternSteps {
		return nil, nil, errors.New("the pattern repeats too much; simplify it")
	}
	if q.Word {
		pattern = `(?:^|\W)(?:` + parsed.String() + `)(?:\W|$)`
	}
	matcher, err := regexp.Compile(pattern)
	return matcher, required(parsed), err
}

// required returns texts of which every match holds one. At worst that is the empty text.
func required(re *syntax.Regexp) []string {
	best := []string{""}
	switch re.Op {
	case syntax.OpLiteral:
		// Git folds the case of ASCII alone.
		pieces := strings.FieldsFunc(string(re.Rune), func(r rune) bool {
			return r > unicode.MaxASCII || unicode.IsControl(r)
		})
		if len(pieces) > 0 {
			best[0] = slices.MaxFunc(pieces, byLength)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range re.Sub {
			if texts := required(part); len(slices.MinFunc(texts, byLength)) > len(slices.MinFunc(best, byLength)) {
				best = texts
			}
		}
	case syntax.OpAlternate:
		best = nil
		for _, choice := range re.Sub {
			best = append(best, required(choice)...)
		}
	default:
	}
	return best
}

func byLength(a, b string) int { return len(a) - len(b) }
