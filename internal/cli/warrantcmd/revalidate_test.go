package warrantcmd_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestRechecking(t *testing.T) {
	runScripts(t, "testdata/recheck", scriptCommands{"expand": expand})
}

// expand FILE... puts the script's variables into files.
func expand(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(os.Expand(ts.ReadFile(name), ts.Getenv)), 0o644))
	}
}
