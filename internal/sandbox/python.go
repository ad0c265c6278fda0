package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const maxSettingsBytes = 1 << 20

// findVirtualEnv puts the active environment first on PATH, or else the repository's .venv.
func (t *toolchains) findVirtualEnv(active string) {
	if active == "" && t.repository != nil {
		active = filepath.Join(t.repository[0], ".venv")
	}
	if len(glob(active, "pyvenv.cfg")) > 0 && t.addPrefix(active) {
		t.virtualEnv, t.path = active, glob(active, "bin", "Scripts")
	}
}

// basePython returns the installation that a virtual environment was made from.
func basePython(prefix string) string {
	for line := range strings.Lines(readSettings(filepath.Join(prefix, "pyvenv.cfg"))) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			return filepath.Dir(strings.TrimSpace(value))
		}
	}
	return ""
}

// findEditableInstalls notes where `pip install -e` pointed Python at the original
// repository. Left alone, a test would import code other than the copy's.
func (t *toolchains) findEditableInstalls() {
	// A setuptools finder maps each package to its folder: MAPPING = {'name': '/path/name'}.
	mapped := regexp.MustCompile(`'[^.']+': '([^']+)'`)
	for _, prefix := range t.prefixes {
		for _, site := range glob(prefix, "lib/python3*/*-packages", "Lib/site-packages", "versions/*/lib/python3*/site-packages") {
			for _, file := range glob(site, "*.pth") {
				for line := range strings.Lines(readSettings(file)) {
					t.addEditable(strings.TrimSpace(line))
				}
			}
			for _, file := range glob(site, "__editable__*_finder.py") {
				for _, match := range mapped.FindAllStringSubmatch(readSettings(file), -1) {
					t.addEditable(filepath.Dir(match[1]))
				}
			}
		}
	}
}

func (t *toolchains) addEditable(folder string) {
	if inner, found := t.inRepository(folder); found && !slices.Contains(t.editable, inner) {
		t.editable = append(t.editable, inner)
	}
}

// readSettings gives nothing for a file that is not small and ordinary.
func readSettings(name string) string {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsBytes {
		return ""
	}
	content, _ := os.ReadFile(name) // Nothing is shown on account of a file that cannot be read.
	return string(content)
}
