package suggest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"assay/internal/report"
)

func TestReindent(t *testing.T) {
	for name, c := range map[string]struct{ present, quote, with, want string }{
		"exact":                     {"\ta()", "\ta()", "\tb()\n\tc()", "\tb()\n\tc()"},
		"both lost the margin":      {"\ta()", "a()", "b()\nc()", "\tb()\n\tc()"},
		"only first lines lost it":  {"\tif a {\n\t}", "if a {\n\t}", "if b {\n\t\tc()\n\t}", "\tif b {\n\t\tc()\n\t}"},
		"only the quote lost it":    {"\ta()", "a()", "\tb()\n\tc()", "\tb()\n\tc()"},
		"only the edit lost it":     {"    a()", "    a()", "b()\nc()", "    b()\n    c()"},
		"every line lost it":        {"    if a:\n        b()", "if a:\n    b()", "if a:\n    b()\n\n    c()", "    if a:\n        b()\n\n        c()"},
		"a block from the margin":   {"    a()", "a()", "if x:\n    a()", "    if x:\n        a()"},
		"a block from the edge":     {"    a()", "a()", "if x:\n        a()", "    if x:\n        a()"},
		"a deliberate dedent":       {"    a()", "    a()", "a()", "a()"},
		"a deliberate indent":       {"a()", "a()", "    a()", "    a()"},
		"a dedent by one level":     {"        a()", "        a()", "    b()", "    b()"},
		"CRLF and a final newline":  {"a\nb", "a\r\nb\r\n", "c\r\nd\r\n", "c\nd"},
		"blank lines round a quote": {"a", "\na\n\n", "\nb\n\n", "b"},
		"a deletion":                {"\ta()", "a()", "\n", ""},
	} {
		if got, whole := reindent(c.present, c.quote, c.with); !whole || got != c.want {
			t.Errorf("%s: got %q, %t; want %q", name, got, whole, c.want)
		}
	}
	for _, quote := range []string{"a(1", "    a(1)", "a( 1 )", "a(1)\nb"} {
		if got, whole := reindent("\ta(1)", quote, "x"); whole {
			t.Errorf("%q was taken for the whole line, and gave %q", quote, got)
		}
	}
}

func TestAnEditRebuildsBothSides(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		lines := make([]string, 1+random.IntN(5))
		for i := range lines {
			lines[i] = []string{"a", "b", " "}[random.IntN(3)]
		}
		return strings.Join(lines, "\n")
	}
	for range 2000 {
		s := report.Suggestion{Present: text(), Replacement: text()}
		e := EditOf(s)
		side := func(middle []string) string { return strings.Join(slices.Concat(e.Before, middle, e.After), "\n") }
		if side(e.Removed) != s.Present || side(e.Added) != s.Replacement {
			t.Fatalf("%q to %q gave %q", s.Present, s.Replacement, e)
		}
	}
}
