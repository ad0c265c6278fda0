package git

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	unified "github.com/rogpeppe/go-internal/diff"

	"assay/internal/diff"
)

// FuzzOutput tries two texts as a file's sides, as names in git's output, and as that output itself.
func FuzzOutput(f *testing.F) {
	f.Add("a\nb\r\n\x00c\n++ 1\n", "a\n@@ -1 +1 @@\n\\ No newline\n\xff\r")
	f.Add("@@ -1,2 +1 @@ f\n a\n-b\n\\ No newline\nrest", ":100644 100755 a b R90\x00old\x00new\x00:000000 120000 0 c A\x00link\x00")
	f.Add("\xfftOc\x00\x00\x00\x02", "a\x001\x00line\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		if a != b {
			hunks, rest, err := diff.ParseHunks(strings.SplitN(string(unified.Diff("a", []byte(a), "b", []byte(b))), "\n", 4)[3])
			got, misfit := apply(diff.SplitLines(diff.Clean(a)), hunks)
			if err != nil || rest != "" || misfit != nil || !slices.Equal(got, diff.SplitLines(diff.Clean(b))) {
				t.Fatalf("the hunks from %q to %q give %q, %v, %v", a, b, got, err, misfit)
			}
		}
		if hunks, rest, err := diff.ParseHunks(a); !strings.HasSuffix(a, rest) || err != nil && hunks != nil {
			t.Fatalf("%q gives %+v, %q, %v", a, hunks, rest, err)
		}

		if list, err := parseRaw(b); err == nil && slices.ContainsFunc(list, func(c changed) bool { return c.Kind == "" || strings.Contains(c.Path, "\x00") }) {
			t.Fatalf("%q gives %+v", b, list)
		}
		_, _ = readMatches(strings.NewReader(b), func(name string, _ int, line []byte) bool {
			if strings.Contains(name, "\x00") || slices.Contains(line, '\n') {
				t.Fatalf("%q gives %q in %q", b, line, name)
			}
			return true
		})
		index := a[:min(len(a), 8)] + strings.Repeat("\x00", 255*4) + b
		if listed, rest, err := splitByIndex([]byte(index), []ID{ID(strings.Repeat("0", 40))}); err == nil && len(listed)+len(rest) != 1 {
			t.Fatalf("listed %v, rest %v", listed, rest)
		}

		wantNamesKept(t, a, b)
	})
}

func wantNamesKept(t *testing.T, a, b string) {
	t.Helper()
	if a == "" || b == "" || strings.Contains(a+b, "\x00") || len(a+b) > maxPathBytes {
		return
	}
	list, err := parseRaw(fmt.Sprintf(":100644 100644 1 2 R90\x00%s\x00%s\x00:100644 000000 3 0 D\x00%[1]s\x00", a, b))
	if err != nil || len(list) != 2 || list[0].OldPath != a || list[0].Path != b || list[1].Path != a {
		t.Fatalf("the names %q and %q give %+v, %v", a, b, list, err)
	}
}
