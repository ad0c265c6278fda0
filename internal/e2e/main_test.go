package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "assay/internal/cli" // So that a change to the program voids these tests' cached results.
	"assay/internal/forge/gitea/giteatest"
)

// binary is the program under test. It is built afresh, unless CI_PROGRAM gives its absolute path.
var binary string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == measureArgument {
		os.Exit(measureChild(os.Args[2:]))
	}
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "assay-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	if binary = os.Getenv("CI_PROGRAM"); binary == "" {
		binary = filepath.Join(dir, "assay")
		if output, err := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "assay/cmd/assay").CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "build: %v\n%s", err, output)
			return 1
		}
	}
	defer giteatest.Stop()
	return m.Run()
}
