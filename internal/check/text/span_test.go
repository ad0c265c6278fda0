package text

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"assay/internal/check"
	"assay/internal/check/checktest"
)

const sealed = "import os\n  def retry(attempts):\n    return attempts < 3\nend\n"

// spanCase is a span of a file, sealed at one commit and checked against another content.
type spanCase struct {
	in   *check.Snapshot
	spec check.Spec
}

func newSpanCase(then, selector, now string) spanCase {
	hash, _ := check.Hash(strings.NewReader(then), selector)
	in := checktest.Files("a.py", now)
	in.At = func(_ context.Context, commit string) (fs.FS, error) {
		if commit != "c1" {
			return nil, errors.New("no such commit")
		}
		return checktest.Files("a.py", then).Files, nil
	}
	entry := check.Support{ID: "rs-0", URI: "a.py", Selector: selector, Hash: hash, Version: "c1"}
	return spanCase{in, check.Spec{Type: "C1", Program: "rs-0", Supports: []check.Support{entry}}}
}

func TestSpans(t *testing.T) {
	edited := "#\n#\n" + strings.Replace(sealed, "3", "4", 1)
	fuzzy := func(c *spanCase) { c.in.Fuzzy = true }
	renamed := func(c *spanCase) {
		text, _ := c.in.Text("a.py")
		c.in.Files, c.in.Renamed = checktest.Files("b.py", text).Files, map[string]string{"a.py": "b.py"}
	}
	for name, c := range map[string]struct {
		selector, now string
		alter         func(*spanCase)
		want          string
		relocated     bool
	}{
		"unchanged":         {"L2-3", sealed + "more", nil, "PASS@2 ", false},
		"saved with CRLF":   {"L2-3", strings.ReplaceAll(sealed, "\n", "\r\n"), nil, "PASS@2 ", false},
		"renamed":           {"L2-3", sealed, renamed, "PASS@2 ", true},
		"moved":             {"L2-3", "#\n#\n" + sealed, nil, "PASS@4 anchor_moved", true},
		"renamed and moved": {"L2-3", "#\n" + sealed, renamed, "PASS@3 anchor_moved", true},
		"whole, added to":   {"", "#\n" + sealed, nil, "PASS@2 anchor_moved", true},
		"whole, edited":     {"", edited, nil, "FAIL span_changed_or_removed", false},
		"edited":            {"L2-3", edited, nil, "FAIL@2 span_changed_or_removed", false},
		"edited, fuzzy":     {"L2-3", edited, fuzzy, "PASS@4 c2lite", true},
		"rewritten, fuzzy":  {"L2-3", "a\n  def retry(n):\n    return n < 3\n", fuzzy, "FAIL@2 span_changed", false},
		"cut short, fuzzy":  {"L2-3", "a", fuzzy, "FAIL@1 span_changed", false},
		"blank span":        {"L5-5", "1\n2\n3\n4\n5\n", fuzzy, "FAIL@5 span_changed", false},
		"deleted":           {"L2-3", "", func(c *spanCase) { c.in.Files = checktest.Files().Files }, "FAIL file_gone", false},
		"no version":        {"L2-3", edited, func(c *spanCase) { c.spec.Supports[0].Version = "" }, "ERROR original_unreachable", false},
		"no history":        {"L2-3", edited, func(c *spanCase) { c.in.At = nil }, "ERROR original_unreachable", false},
		"lost commit":       {"L2-3", edited, func(c *spanCase) { c.spec.Supports[0].Version = "c2" }, "ERROR original_unreachable", false},
		"uncommitted":       {"L2-3", sealed, func(c *spanCase) { c.spec.Supports[0].Hash = "sha256:0" }, "ERROR capture_inconsistent", false},
		"not supported":     {"L2-3", sealed, func(c *spanCase) { c.spec.Program = "rs-1" }, "ERROR bad_program", false},
		"outside":           {"L2-3", sealed, func(c *spanCase) { c.spec.Supports[0].URI = "../a.py" }, "ERROR bad_program", false},
		"bad selector":      {"L3-2", sealed, nil, "ERROR bad_program", false},
	} {
		span := newSpanCase(sealed, c.selector, c.now)
		if c.alter != nil {
			c.alter(&span)
		}
		got := forms.Run(t.Context(), span.in, span.spec)
		if checktest.Want(t, name, got, c.want); got.Relocated != c.relocated {
			t.Errorf("%s: relocated is %v", name, got.Relocated)
		}
	}
}

func TestAFuzzySearchIsBounded(t *testing.T) {
	for size, want := range map[int]string{maxFuzzyBytes - 1: "context deadline", maxFuzzyBytes: "the span is over"} {
		span := newSpanCase("b"+strings.Repeat("a", size), "", strings.Repeat("a", size))
		span.in.Fuzzy, span.spec.Timeout = true, 500*time.Millisecond
		checktest.Want(t, want, forms.Run(t.Context(), span.in, span.spec), "ERROR c2lite_unfinished: "+want)
	}
}
