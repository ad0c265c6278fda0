// Package sandboxtest finds the real tools that tests of executing checkers need.
package sandboxtest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// ToolsRequired reports whether a missing tool fails a test.
func ToolsRequired() bool { return os.Getenv("CI_REQUIRE_TOOLS") == "1" }

// Need skips the test if a tool is missing, or fails it where tools are required.
func Need(t testing.TB, missing error) {
	t.Helper()
	if missing != nil && ToolsRequired() {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}

// Python returns the first Python on PATH that has pytest.
func Python(t testing.TB) string {
	t.Helper()
	python, err := findPython()
	Need(t, err)
	return python
}

var findPython = sync.OnceValues(func() (string, error) {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		python := filepath.Join(folder, "python3")
		if exec.CommandContext(context.Background(), python, "-I", "-c", "import pytest").Run() == nil {
			return python, nil
		}
	}
	return "", errors.New("no python3 on PATH has pytest")
})

// PythonFirst returns PATH, with the folder of [Python] before the rest.
func PythonFirst(t testing.TB) string {
	t.Helper()
	return filepath.Dir(Python(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
}
