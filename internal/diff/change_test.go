package diff

import (
	"strings"
	"testing"
	"unicode/utf8"
)

var cleaned = map[string]string{
	"":              "",
	"a\r\nb\rc\r\n": "a\nb\rc\n",
	"ev\x00il\x00":  "evil",
	"caf\xe9\n":     "caf\uFFFD\n",
	"\x00":          "\n",
	// UTF-16, where git sees a second line in the last byte.
	"h\x00i\x00\r\x00\n\x00": "hi\n\n",
}

func TestClean(t *testing.T) {
	for raw, want := range cleaned {
		if got := Clean(raw); got != want {
			t.Errorf("Clean(%q) = %q, want %q", raw, got, want)
		}
	}
}

func FuzzCleanKeepsLineNumbers(f *testing.F) {
	for raw := range cleaned {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		text := Clean(raw)
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") || len(SplitLines(text)) != len(SplitLines(raw)) {
			t.Fatalf("Clean(%q) = %q", raw, text)
		}
	})
}
