package patch

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/safetext"
)

func FuzzEdit(f *testing.F) {
	for _, name := range []string{"f", "./a//b/../c.go", "../f", "a/.GitHub./x", "AGENTS.md", "a\u200c/b:c"} {
		f.Add(name, "one\ntwo\nthree", "two\n", "2\n\n")
	}
	f.Add("f", "\ufeffone\r\ntwo\r\n"+hostSecret+"\r\n", "e\nt", "```\n")
	f.Add("f", "a\rb\n", "b", "")
	f.Add("f", "a\r", "a", "b\n") // The diff shows no line's ending, and takes a last carriage return for one.
	f.Add("f", "a\n"+hostSecret+"\r", "a\n", "b\n")
	f.Add("f", "a\n"+hostSecret+"\r\r", "a\n", "b\n")
	f.Add("f", "one\n"+hostSecret[:4]+"\n"+hostSecret[4:]+"\n", "-\n", "-")
	f.Fuzz(func(t *testing.T, name, text, old, with string) {
		c, err := guardOf(map[string]string{path.Clean(name): text}).Check(t.Context(), Fix, editing(edit(name, old, with)))
		if err != nil {
			return
		}
		file := c.Files[0]
		if again, err := CleanPath(file.Path); err != nil || again != file.Path || !fs.ValidPath(file.Path) || safetext.Reveal(file.Path) != file.Path {
			t.Fatalf("%q became the path %q", name, file.Path)
		}
		if slices.ContainsFunc(append([]string{".git/config"}, offLimitPaths...), func(protected string) bool { return strings.EqualFold(protected, file.Path) }) {
			t.Fatalf("%q may be patched", name)
		}

		plain := func(raw string) string { return strings.ReplaceAll(strings.TrimPrefix(raw, "\ufeff"), "\r\n", "\n") }
		// A lone carriage return may come to stand before a line's end.
		withoutCR := strings.NewReplacer("\r", "").Replace
		if want := strings.Replace(plain(text), old, with, 1); strings.Count(plain(text), old) != 1 || withoutCR(plain(file.Content)) != withoutCR(want) {
			t.Fatalf("%q for %q in %q gives %q", with, old, text, file.Content)
		}
		// Each line that the file gains is one that the approver saw.
		shown := safetext.CodeBlock("diff", c.Diff).String()
		for _, line := range diff.SplitLines(plain(file.Content)) {
			if !slices.Contains(diff.SplitLines(plain(text)), line) && !strings.Contains(shown, "\n +"+strings.TrimSuffix(line, "\r")+"\n") {
				t.Fatalf("%q is not shown in\n%s", line, shown)
			}
		}
		if strings.Contains(c.Diff, hostSecret) {
			t.Fatalf("a credential is in\n%s", c.Diff)
		}
		if suggestions, _ := c.Split(added(text), 1); len(suggestions) > 0 {
			if got := committed(text, suggestions[0]); got != file.Content {
				t.Fatalf("the suggestion makes %q, and the patch %q", got, file.Content)
			}
		}
	})
}
