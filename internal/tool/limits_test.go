package tool

import (
	"strings"
	"testing"

	"assay/internal/git/gittest"
)

func TestALongDefinitionAndManyUsesAreCut(t *testing.T) {
	function := func(name string, lines int) string {
		return "func " + name + "() {\n" + strings.Repeat("//\n", lines-2) + "}\n"
	}
	source := gittest.Files{"p.go": "package p\n" + function("Fits", maxDefinitionLines) + function("Over", maxDefinitionLines+1)}
	for _, name := range []string{"a.go", "b.go", "c.go", "d.go"} {
		source[name] = "package p\nfunc _() {\n" + strings.Repeat("Fits(Over)\n", maxReferences/4) + "}\n"
	}
	source["e.go"] = "package p\nvar _ = Over\n"
	w := newWorld(t, source)
	for _, tool := range []string{"find_symbol", "find_references"} {
		for name, isCut := range map[string]bool{"Fits": false, "Over": true} {
			if got := w.call(tool + ` {"name":"` + name + `"}`); strings.Contains(got, "(cut") != isCut || strings.Count(got, "\n") < maxDefinitionLines {
				t.Errorf("%s of %s ends %q", tool, name, got[max(len(got)-100, 0):])
			}
		}
	}
}
