package forgetest

import (
	"testing"

	"assay/internal/git/gittest"
)

// Run holds an adapter to the contract. newWorld makes a world whose first commit holds files.
func Run(t *testing.T, newWorld func(t *testing.T, files gittest.Files) World) {
	t.Fatal("the suite is not written yet")
}
