// Package checktest runs checkers over files in memory, for tests.
package checktest

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"assay/internal/check"
)

// Files makes a snapshot from names, each followed by its content.
func Files(pairs ...string) *check.Snapshot {
	files := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return &check.Snapshot{Files: files}
}

// Secret is a value that no result may show.
const Secret = "s3cr3t"

// Want checks that a result, written like "FAIL@3 code: detail" for line 3, starts as wanted.
func Want(t *testing.T, what string, got check.Result, want string) {
	t.Helper()
	text := got.Status.String()
	if got.Place.Line > 0 && strings.Contains(want, "@") {
		text += fmt.Sprint("@", got.Place.Line)
	}
	if text += " " + got.Detail; !strings.HasPrefix(text+" ", want) || strings.Contains(text, Secret) {
		t.Errorf("%.150s\n got %s\nwant %s", what, text, want)
	}
}

// UTF16 encodes text as Windows does, with a byte-order mark.
func UTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}
