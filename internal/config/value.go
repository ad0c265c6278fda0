package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

// Error is a wrong setting. It stops a run before anything is spent.
type Error struct {
	// Where names the setting and its source.
	Where string
	Err   error
}

func (e *Error) Error() string { return e.Where + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Nearest returns the choice that is spelt most like word, and how many edits away it is.
func Nearest[T ~string](word string, choices []T) (nearest T, distance int) {
	word = strings.ToLower(word[:min(len(word), 100)])
	distance = math.MaxInt
	for _, choice := range choices {
		name := strings.ToLower(string(choice))
		d := levenshtein.ComputeDistance(word, name)
		if len(word) > 3 && strings.Contains(name, word) {
			d = min(d, 3)
		}
		// Two letters that changed places are the commonest slip of all.
		if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(name)))) {
			return choice, 1
		}
		if d < distance {
			nearest, distance = choice, d
		}
	}
	return nearest, distance
}

// OneOf returns the choice that text names, in any letter case.
func OneOf[T ~string](text string, choices ...T) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); strings.EqualFold(strings.TrimSpace(text), names[i]) {
			return choice, nil
		}
	}
	nearest, _ := Nearest(text, choices)
	return "", fmt.Errorf("unknown value %.60q; did you mean %q? (one of: %s)", text, nearest, strings.Join(names, ", "))
}

func unknownKey(key string, known []string) error {
	nearest, _ := Nearest(key, known)
	return fmt.Errorf("unknown setting %.60q; did you mean %q?", key, nearest)
}

func parseBool(text string) (bool, error) {
	yes, no := []string{"true", "yes", "on", "1"}, []string{"false", "no", "off", "0"}
	switch text = strings.ToLower(text); {
	case slices.Contains(yes, text):
		return true, nil
	case slices.Contains(no, text):
		return false, nil
	}
	_, err := OneOf(text, "true", "false")
	return false, err
}

func parseCount[T int | int64](text string, least, most T) (T, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil || n < int64(least) || n > int64(most) {
		return 0, fmt.Errorf("%.60q is not a whole number from %d to %d", text, least, most)
	}
	return T(n), nil
}

func parseNumber(text string, most float64) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || !(n >= 0 && n <= most) {
		return 0, fmt.Errorf("%.60q is not a number from 0 to %.0f, written like 0.5", text, most)
	}
	return n, nil
}

func parseDollars(text string) (float64, error) {
	n, err := parseNumber(text, 1e6)
	if err == nil && n == 0 {
		err = errors.New("a ceiling of 0 allows no call; to call no model, set ASSAY_RULES_ONLY=true")
	}
	return n, err
}

func parseDuration(text string) (time.Duration, error) {
	spelt := text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		spelt += "s"
	}
	d, err := time.ParseDuration(spelt)
	if err != nil || d <= 0 || d > 24*time.Hour {
		return 0, fmt.Errorf("%.60q is not a time such as 90s or 5m, of a day at most", text)
	}
	return d, nil
}

// parseURL never repeats the text, which may hold a password.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("want an address that starts with http:// or https://")
	case u.User != nil:
		return nil, errors.New("the address holds a user name or password; give the credential in its own setting")
	}
	return u, nil
}

func parseList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",; \t\r\n", r) })
}
