package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemPaths are what ordinary programs need. The rest of /etc holds credentials.
var systemPaths = strings.Fields(`
	bin sbin lib lib32 lib64 nix/store
	usr/bin usr/sbin usr/lib usr/lib32 usr/lib64 usr/libexec usr/include usr/share
	usr/local/bin usr/local/lib usr/local/lib64 usr/local/libexec usr/local/include usr/local/share
	etc/alternatives etc/group etc/hosts etc/ld.so.* etc/localtime etc/mime.types etc/nsswitch.conf
	etc/os-release etc/passwd etc/protocols etc/python3* etc/services etc/ssl/certs etc/ssl/openssl.cnf`)

// layouts say how a toolchain's folder is known, and which parts of it are shown. The
// rest may hold an index's password, as pip.conf and .condarc do.
var layouts = []struct{ landmark, parts string }{
	{"lib/python3*", "bin include lib lib64 libexec"},
	{"pyvenv.cfg", "bin include lib lib64 share pyvenv.cfg"},
	{"conda-meta", "bin include lib libexec share ssl *-conda-*"},
	{"shims", "bin libexec plugins *env.d shims version versions"},
	{"pkg/tool", "bin lib misc pkg src go.env VERSION"},
	{"lib/node_modules", "bin include lib"},
}

// toolchains is what a command may use of the host.
type toolchains struct {
	// repository holds the work tree's path as given, and without symlinks.
	repository []string
	home       string
	// hidden are the folders that nothing shown may contain.
	hidden []string
	shown  []mount
	// path is PATH. A relative entry is a folder of the repository.
	path []string
	// editable are the repository's folders from which Python was set up to import.
	editable []string
	prefixes []string

	virtualEnv, pythonUserBase, goModules string
}

// mount shows the host's file or folder From, whose path has no symlink, as At.
type mount struct{ From, At string }

// findToolchains trusts nothing in the repository: a change can commit a .venv whose
// links and settings point anywhere.
func findToolchains(options Options) toolchains {
	env := options.Env
	t := toolchains{home: cmp.Or(env["HOME"], env["USERPROFILE"])}
	t.hidden = []string{realPath(t.home), realPath(os.TempDir())}
	if repository, err := filepath.Abs(options.Repository); err == nil && options.Repository != "" {
		t.repository = []string{repository, realPath(repository)}
		t.hidden = append(t.hidden, t.repository...)
	}
	for _, name := range glob("/", systemPaths...) {
		t.show(name)
	}
	for _, name := range options.ReadOnly {
		t.mount(name)
	}

	t.findVirtualEnv(env["VIRTUAL_ENV"])
	for _, folder := range filepath.SplitList(env["PATH"]) {
		t.addToPath(folder)
	}
	hostPath := slices.DeleteFunc(slices.Clone(t.path), filepath.IsLocal)
	for _, name := range []string{"python", "python3", "go", "node"} {
		if program, found := lookPath(hostPath, name); found {
			t.addPrefix(filepath.Dir(filepath.Dir(realPath(program))))
		}
	}
	for _, name := range []string{"GOROOT", "PYENV_ROOT", "CONDA_PREFIX"} {
		t.addPrefix(env[name])
	}
	if base := filepath.Join(t.home, ".local"); t.addPrefix(base) {
		t.pythonUserBase = base
	}

	goPath, _, _ := strings.Cut(cmp.Or(env["GOPATH"], filepath.Join(t.home, "go")), string(os.PathListSeparator))
	if modules := cmp.Or(env["GOMODCACHE"], filepath.Join(goPath, "pkg", "mod")); len(glob(modules, "cache/download")) > 0 {
		t.goModules = modules
		t.show(modules)
	}
	t.findEditableInstalls()
	return t
}

func (t *toolchains) addToPath(folder string) {
	if !filepath.IsAbs(folder) {
		return
	}
	isToolchain := t.addPrefix(filepath.Dir(filepath.Clean(folder)))
	switch inner, inRepository := t.inRepository(folder); {
	case !inRepository:
		t.show(folder)
	case !isToolchain:
		folder = inner
	}
	t.path = append(t.path, folder)
}

// addPrefix shows the parts of a toolchain, and reports whether prefix is one.
func (t *toolchains) addPrefix(prefix string) bool {
	if slices.Contains(t.prefixes, prefix) {
		return true
	}
	resolved := realPath(prefix)
	if resolved == "" || slices.Contains(t.repository, resolved) {
		return false
	}
	var parts []string
	for _, layout := range layouts {
		if len(glob(prefix, layout.landmark)) > 0 {
			parts = append(parts, glob(prefix, strings.Fields(layout.parts)...)...)
		}
	}
	if len(parts) == 0 {
		return false
	}
	for _, part := range parts {
		if contains(resolved, realPath(part)) {
			t.show(part)
		}
	}
	t.prefixes = append(t.prefixes, prefix)
	if base := basePython(prefix); base != "" {
		t.addPrefix(base)
	}
	return true
}

// show makes a path visible, unless that would uncover a hidden folder.
func (t *toolchains) show(name string) {
	resolved := realPath(name)
	if !slices.ContainsFunc(t.hidden, func(hidden string) bool { return contains(resolved, hidden) }) {
		t.mount(name)
	}
}

func (t *toolchains) mount(name string) {
	if resolved := realPath(name); resolved != "" {
		t.shown = append(t.shown, mount{resolved, resolved}, mount{resolved, filepath.Clean(name)})
	}
}

// mounts leaves out what lies in a folder that is itself shown, so that no mount is
// ever made through a symlink.
func (t toolchains) mounts() (kept []mount) {
	for _, m := range slices.SortedFunc(slices.Values(t.shown), func(a, b mount) int { return strings.Compare(a.At, b.At) }) {
		if !slices.ContainsFunc(kept, func(outer mount) bool { return contains(outer.At, m.At) }) {
			kept = append(kept, m)
		}
	}
	return kept
}

func (t toolchains) searchPath(copied string) []string { return underCopy(copied, t.path) }
func (t toolchains) importPath(copied string) []string { return underCopy(copied, t.editable) }

func underCopy(copied string, paths []string) []string {
	paths = slices.Clone(paths)
	for i, name := range paths {
		if !filepath.IsAbs(name) {
			paths[i] = filepath.Join(copied, name)
		}
	}
	return paths
}

func (t toolchains) inRepository(name string) (inner string, found bool) {
	for _, repository := range t.repository {
		if inner, err := filepath.Rel(repository, name); err == nil && filepath.IsLocal(inner) {
			return inner, true
		}
	}
	return "", false
}

// contains reports whether name is folder, or lies below it.
func contains(folder, name string) bool {
	inner, err := filepath.Rel(folder, name)
	return err == nil && folder != "" && filepath.IsLocal(inner)
}

// realPath is empty for a path that is relative or leads nowhere.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(filepath.Clean(name)); err == nil && filepath.IsAbs(name) {
		return resolved
	}
	return ""
}

func glob(folder string, patterns ...string) (paths []string) {
	if !filepath.IsAbs(folder) {
		return nil
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // Only a malformed pattern fails.
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}
