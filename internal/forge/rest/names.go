package rest

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"assay/internal/lazy"
)

var commitPattern = lazy.Regexp(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// CheckBase refuses an address that paths cannot be put below. Its error does not repeat the address.
func CheckBase(name string, base *url.URL) error {
	if base == nil || base.Scheme != "https" && base.Scheme != "http" || base.Hostname() == "" ||
		base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return fmt.Errorf("%s must look like https://host/path, with no user name, password or query", name)
	}
	return nil
}

// IsSegment is false for a name that would address the collection above it, even when
// escaped: removing the label "." would remove every label.
func IsSegment(name string) bool { return name != "" && name != "." && name != ".." }

// CheckBranch refuses a name that would lead elsewhere in an address, or to a fork's branch.
func CheckBranch(name string) error {
	if strings.Contains(name, ":") || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return !IsSegment(part) }) {
		return fmt.Errorf("%.80q is not a branch's name", name)
	}
	return nil
}

// CheckCommit refuses all but a full id in lower case.
func CheckCommit(id string) error {
	if !commitPattern().MatchString(id) {
		return fmt.Errorf("%.80q is not a full commit id", id)
	}
	return nil
}

// ParseNumber reads the number of a pull request or an issue.
func ParseNumber(text string) (number int, ok bool) {
	parsed, err := strconv.ParseUint(text, 10, 31)
	return int(parsed), err == nil && parsed > 0
}
