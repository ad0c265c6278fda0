package data

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// splitOperand splits a program at each ::, into as many parts as its usage shows.
// It returns those after the table.
func splitOperand(operand, usage string) (source, []string, error) {
	parts := strings.Split(operand, "::")
	if len(parts) != 1+strings.Count(usage, "::") || slices.Contains(parts, "") {
		return source{}, nil, fmt.Errorf("want %s", usage)
	}
	from, err := parseSource(parts[0])
	return from, parts[1:], err
}

// splitList returns a comma-separated list's members, trimmed, sorted and distinct.
func splitList(list string) []string {
	var members []string
	for member := range strings.SplitSeq(list, ",") {
		if member = strings.TrimSpace(member); member != "" {
			members = append(members, member)
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}

// comparison is an operator and its bound, such as ">= 100".
type comparison[N int64 | float64] struct {
	operator string
	bound    N
}

func parseComparison[N int64 | float64](text string, parse func(string) (N, error)) (comparison[N], error) {
	for _, operator := range []string{"==", "!=", ">=", "<=", ">", "<"} {
		if number, ok := strings.CutPrefix(strings.TrimSpace(text), operator); ok {
			if bound, err := parse(strings.TrimSpace(number)); err == nil {
				return comparison[N]{operator, bound}, nil
			}
		}
	}
	return comparison[N]{}, fmt.Errorf("bad comparison %.40q: want one of == != >= <= > < and then a number", text)
}

func (c comparison[N]) holds(observed N) bool {
	order := cmp.Compare(observed, c.bound)
	if c.operator == "!=" {
		return order != 0
	}
	return strings.IndexByte(c.operator, "<=>"[order+1]) >= 0
}

func (c comparison[N]) String() string { return fmt.Sprint(c.operator, " ", c.bound) }
