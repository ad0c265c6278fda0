package draft

import (
	"strings"
	"testing"
)

func TestNamed(t *testing.T) {
	paths := []string{"docs/guide.md", "docs/api.md", "src/a.go", "src/main.go", "cmd/main.go", "Makefile", "bin/run"}
	for document, want := range map[string]string{
		"See `src/a.go:12`, then src/a.go again and the Makefile.": "src/a.go Makefile",
		"[API](api.md#top) and [code](../src/main.go)":             "docs/api.md src/main.go",
		`**a.go** or .\cmd\main.go`:                                "src/a.go cmd/main.go",
		"main.go is ambiguous; run is a word; .env is untracked":   "",
		"docs/guide.md is this file":                               "",
	} {
		if got := strings.Join(named("docs/guide.md", document, paths), " "); got != want {
			t.Errorf("%s: got %q, want %q", document, got, want)
		}
	}
}
