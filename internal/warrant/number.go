package warrant

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
)

// Number is a JSON number that remembers whether it is whole, since 30 and 30.0
// give different ids. Its zero value is null.
type Number struct{ text string }

// Int returns a whole number.
func Int(n int) Number { return Number{strconv.Itoa(n)} }

// Float returns a finite fraction, spelt as Python spells it.
func Float(f float64) Number {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return Number{strconv.FormatFloat(f, 'e', -1, 64)}
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return Number{text}
}

// maxDigits is the longest whole number that Python reads.
const maxDigits = 4300

// parseNumber is given a valid JSON number.
func parseNumber(text string) (Number, error) {
	switch {
	case len(text) > maxDigits:
		return Number{}, errors.New("the number is too long")
	case text == "-0":
		return Int(0), nil
	case !strings.ContainsAny(text, ".eE"):
		return Number{text}, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return Number{}, errors.New("the number is too large")
	}
	return Float(f), nil
}

func (n Number) String() string { return cmp.Or(n.text, "null") }

// Float is 0 for null.
func (n Number) Float() float64 {
	f, _ := strconv.ParseFloat(n.text, 64) // Out of range it is infinite, as wanted.
	return f
}

// Int drops any fraction, and stays within 32 bits.
func (n Number) Int() int { return int(min(max(n.Float(), math.MinInt32), math.MaxInt32)) }
