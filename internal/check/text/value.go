package text

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// The limits on a settings file. TOML and YAML cost their parsers more than JSON does.
const (
	maxSettingsBytes = 1 << 20
	maxValues        = 500_000
	maxDepth         = 100
	maxDigits        = 4300
)

var (
	errTooLarge  = fmt.Errorf("it is over the limit of %d MiB", maxSettingsBytes>>20)
	errTooDeep   = fmt.Errorf("it nests deeper than the limit of %d", maxDepth)
	errTooMany   = fmt.Errorf("it has over %d values", maxValues)
	errBadNumber = fmt.Errorf("it has a number that is malformed or over %d digits", maxDigits)

	errRepeatedKey = errors.New("a key is set more than once")
	errTagged      = errors.New("a YAML tag gives the value a meaning that only its own reader knows")
)

type kind int

const (
	// dateKind is TOML's, and equals nothing that JSON can spell.
	dateKind kind = iota
	taggedKind
	nullKind
	boolKind
	intKind
	floatKind
	stringKind
	listKind
	tableKind
)

// value is a setting from any format. YAML's aliases share theirs, so nothing is expanded.
type value struct {
	kind kind
	// text is a scalar's one canonical spelling.
	text   string
	items  []*value
	fields map[string]field
	// older is what YAML 1.1 makes of a scalar, where that differs.
	older *value
}

type field struct {
	value    *value
	line     int
	repeated bool
}

func newTable() *value { return &value{kind: tableKind, fields: map[string]field{}} }

func (v *value) set(key string, to *value, line int) {
	_, repeated := v.fields[key]
	v.fields[key] = field{to, line, repeated}
}

// newInt takes a base as [big.Int.SetString] does.
func newInt(text string, base int) (*value, error) {
	if len(text) <= maxDigits {
		if n, ok := new(big.Int).SetString(text, base); ok {
			return &value{kind: intKind, text: n.String()}, nil
		}
	}
	return nil, errBadNumber
}

func newFloat(text string) (*value, error) {
	n, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, errBadNumber
	}
	// Adding zero turns -0 into 0.
	return &value{kind: floatKind, text: strconv.FormatFloat(n+0, 'g', -1, 64)}, nil
}

// budget counts the values of one file.
type budget struct{ values int }

func (b *budget) spend(depth int) error {
	if b.values++; b.values > maxValues {
		return errTooMany
	} else if depth > maxDepth {
		return errTooDeep
	}
	return nil
}

// find follows a dotted key. The line is that of the last part that was found.
func (v *value) find(key string) (found *value, line int, err error) {
	for more := true; more; {
		if v.kind == taggedKind {
			return nil, line, errTagged
		}
		whole, isLiteral := v.fields[key]
		var part string
		if part, key, more = strings.Cut(key, "."); more && isLiteral {
			return nil, whole.line, errors.New("a single key has these dots in its name")
		}
		next, present := v.fields[part]
		if next.repeated {
			return nil, next.line, errRepeatedKey
		} else if !present {
			return nil, line, nil
		}
		v, line = next.value, next.line
	}
	return v, line, nil
}

// equals compares types as well as values. It visits no more than want holds.
func (v *value) equals(want *value) (bool, error) {
	switch {
	case v.kind == taggedKind:
		return false, errTagged
	case v.kind == want.kind && v.text == want.text:
	case v.older != nil && v.older.kind == want.kind && v.older.text == want.text:
		return false, errors.New("only YAML 1.1 reads the value so; write true, false or plain digits")
	default:
		return false, nil
	}
	if len(v.items) != len(want.items) || len(v.fields) != len(want.fields) {
		return false, nil
	}
	for i, item := range want.items {
		if same, err := v.items[i].equals(item); !same {
			return false, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(want.fields)) {
		have, present := v.fields[key]
		if have.repeated {
			return false, errRepeatedKey
		} else if !present {
			return false, nil
		}
		if same, err := have.value.equals(want.fields[key].value); !same {
			return false, err
		}
	}
	return true, nil
}

// isPlain says that a value from JSON repeats no key.
func (v *value) isPlain() bool {
	for _, f := range v.fields {
		if f.repeated || !f.value.isPlain() {
			return false
		}
	}
	return !slices.ContainsFunc(v.items, func(item *value) bool { return !item.isPlain() })
}

// lineCounter gives the lines of offsets that never go back, in one pass.
type lineCounter struct {
	text           string
	offset, passed int
}

func (c *lineCounter) at(offset int) int {
	if offset > c.offset {
		c.passed += strings.Count(c.text[c.offset:offset], "\n")
		c.offset = offset
	}
	return c.passed + 1
}
