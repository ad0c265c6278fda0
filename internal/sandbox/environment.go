package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// passedOn are the host's variables that a command gets. None holds a credential.
var passedOn = []string{"LANG", "LC_ALL", "LD_LIBRARY_PATH", "GOROOT", "PYENV_VERSION", "SYSTEMROOT"}

// environment is built from nothing.
func (w *Workspace) environment(searchPath []string) (env []string) {
	options, tools := w.sandbox.options, w.sandbox.tools()
	home := w.path(homeDir)
	if options.Kind == Off {
		home = cmp.Or(tools.home, home)
	}
	settings := [][2]string{
		{"PATH", joinList(searchPath)},
		{"HOME", home},
		{"TMPDIR", w.path(tempDir)},
		{"TMP", w.path(tempDir)},
		// Git gives up on a settings file that it can see and cannot read.
		{"GIT_CONFIG_NOSYSTEM", "1"},

		{"VIRTUAL_ENV", tools.virtualEnv},
		{"PYTHONDONTWRITEBYTECODE", "1"},
		{"PYTHONUSERBASE", tools.pythonUserBase},
		{"PYTHONPATH", joinList(tools.importPath(w.path(copyDir)))},

		{"GOCACHE", w.path(cacheDir)},
		{"GOMODCACHE", tools.goModules},
		{"GOPROXY", "off"},
		{"GOTOOLCHAIN", "local"},
	}
	for _, name := range passedOn {
		settings = append(settings, [2]string{name, options.Env[name]})
	}
	for _, setting := range settings {
		if setting[1] != "" {
			env = append(env, setting[0]+"="+setting[1])
		}
	}
	return env
}

func joinList(paths []string) string { return strings.Join(paths, string(os.PathListSeparator)) }

// lookPath returns the first of the programs that is in one of the folders.
func lookPath(folders []string, programs ...string) (string, bool) {
	for _, program := range programs {
		candidates := []string{program}
		if !filepath.IsAbs(program) {
			candidates = nil
			for _, folder := range folders {
				candidates = append(candidates, filepath.Join(folder, program))
			}
		}
		for _, candidate := range candidates {
			if found, err := exec.LookPath(candidate); err == nil {
				return found, true
			}
		}
	}
	return "", false
}
