package warrant

import (
	"path"
	"testing"

	"pgregory.net/rapid"
)

func TestWatches(t *testing.T) {
	for _, c := range []struct {
		watch, name string
		want        bool
	}{
		{"a.py", "a.py", true}, {"./a.py", "a.py", true}, {"a.py", "b/a.py", false}, {"A.py", "a.py", false}, {"", "a", false},
		{"src", "src/a/b.py", true}, {"src/", "src/a", true}, {"src", "src2/a", false}, {".", "a", true},
		{"*.py", "src/deep/a.py", true}, {"src/*", "src/a/b", true}, {"src/**/b", "src/b", false}, {"a?b", "a/b", true},
		{"?", "é", true}, {"*", "a\nb", true}, {`a\*`, `a\b`, true},
		{"[!a]", "b", true}, {"[!a]", "a", false}, {"[^a]", "b", false}, {"[a-c]", "b", true}, {"[c-a]", "b", false},
		{"[a-]", "-", true}, {"[]]", "]", true}, {"[!]]", "a", true}, {"*[", "a[", true}, {"*[]", "a[]", true}, {"*[!]", "a[!]", true},
		{"app/[id].ts", "app/[id].ts", true}, {"app/[id]", "app/[id]/page.ts", true},
	} {
		if got := (Checker{Watch: []string{"other", c.watch}}).Watches(c.name); got != c.want {
			t.Errorf("%q on %q = %t", c.watch, c.name, got)
		}
	}
}

func TestGlobAgreesWithGoWhereTheirRulesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`([abé*?]|\[ab\]|\[b-é\]){0,6}`).Draw(t, "pattern")
		name := rapid.StringMatching(`[abé]{0,6}`).Draw(t, "name")
		if want, _ := path.Match(pattern, name); Glob(pattern, name) != want {
			t.Fatalf("want %t", want)
		}
	})
}
