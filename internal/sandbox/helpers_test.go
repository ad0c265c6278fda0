//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// files maps paths to content. Content that starts with "-> " makes a symlink.
type files map[string]string

func write(t *testing.T, dir string, content files) {
	t.Helper()
	for name, text := range content {
		name = filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			check(t, os.Symlink(target, name))
		} else {
			check(t, os.WriteFile(name, []byte(text), 0o755))
		}
	}
}

// host makes a home folder with a canary, a program on PATH, and a repository with a canary.
func host(t *testing.T, path string) Options {
	t.Helper()
	home := t.TempDir()
	write(t, home, files{"canary": "canary", "bin/tool": "#!/bin/sh\necho tool\n", "repo/canary": "canary"})
	return Options{
		Env:        map[string]string{"HOME": home, "PATH": path + ":" + home + "/bin", "GITHUB_TOKEN": "canary"},
		Repository: filepath.Join(home, "repo"),
	}
}

// setup is one way of running, as a test names it.
type setup struct {
	name string
	kind Kind
	// abi stands in for an older kernel's Landlock.
	abi int
}

var setups = []setup{{"bubblewrap", Bubblewrap, 0}, {"landlock", Landlock, 0}, {"oldest landlock", Landlock, leastABI}, {"off", Off, 0}}

func eachSetup(t *testing.T, test func(*testing.T, setup)) {
	t.Parallel()
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func (s setup) workspace(t *testing.T, options Options) *Workspace {
	t.Helper()
	options.Kind = s.kind
	box := New(options)
	w, err := box.Workspace()
	sandboxtest.Need(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	if s.abi != 0 {
		jail, _ := box.jail()
		jail.abi = s.abi
	}
	return w
}

func withFiles(t *testing.T, content files) func(context.Context, string) error {
	return func(_ context.Context, dir string) error {
		write(t, dir, content)
		return nil
	}
}

func script(text string) Command {
	return Command{Programs: []string{"sh"}, Args: []string{"-c", text}}
}

func wantOutput(t *testing.T, w *Workspace, command Command, want string) {
	t.Helper()
	outcome, err := w.Run(t.Context(), command)
	if err != nil || strings.TrimSpace(outcome.Stdout) != want {
		t.Errorf("%q gave %+v, %v; want the output %q", command.Args, outcome, err, want)
	}
}
