package warrantcmd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"assay/internal/warrant"
)

func TestSealing(t *testing.T) {
	runScripts(t, "testdata/seal", scriptCommands{"outline": outline})
}

// outline SIDECAR [VARIABLE] prints a line for each entry and claim, and saves the id.
func outline(ts *testscript.TestScript, _ bool, args []string) {
	w, err := warrant.Parse(ts.ReadFile(args[0]))
	ts.Check(err)
	if len(args) > 1 {
		ts.Setenv(args[1], w.ID)
		ts.Setenv(args[1]+"_SHORT", w.ID[:23])
	}
	out := ts.Stdout()
	for _, entry := range w.ReadSet {
		fmt.Fprintln(out, strings.TrimSpace(entry.ID+" "+entry.URI+" "+entry.Selector))
	}
	for _, claim := range w.Claims {
		fmt.Fprint(out, claim.ID, " ", claim.Supports)
		for _, checker := range claim.Checkers {
			fmt.Fprint(out, " ", checker.Watch)
		}
		fmt.Fprintln(out)
	}
}
