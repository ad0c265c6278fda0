package rule

import (
	"context"
	"path"
	"slices"
	"strings"

	"assay/internal/syntax"
)

// moduleReach serves Python, JavaScript, TypeScript and Rust, where a file is a module.
func (t *tracer) moduleReach(ctx context.Context, r *removal) (reach, error) {
	own, module := r.in.path(), moduleName(r.in.path())
	now, err := t.successor(ctx, r)
	if err != nil || r.hasTwin(t.paths, module, now == nil) || now != nil && reexports(now, r.Name) {
		return nowhere, err
	}
	hint := path.Base(module)
	if path.Dir(own) == module {
		hint = "" // It can be imported as "." or "super".
	}
	return reach{
		unsearchedTwin: r.hasTwin(t.unsearched, module, now == nil),

		home: func(name string) bool { return name == own },
		hint: func(name string) (string, bool) {
			if name == own {
				return "", true
			}
			return hint, true
		},
		judge: func(user *source, m mention) (certainty, error) {
			if user.path == own && m.role == reads && m.owner == "" {
				// In JavaScript it may be a global.
				return when(isFree(user, m, r.Name), max(likely, when(family(own) != syntax.JavaScript, sure))), nil
			}
			specs := origins(user, m, r.Name)
			i := slices.IndexFunc(specs, func(spec string) bool { return t.resolves(user, spec, module) })
			if i >= 0 && now == nil && user.Language == syntax.Python && t.mayBeInstalled(specs[i], module) {
				return likely, nil
			}
			return when(i >= 0, sure), nil
		},
	}, nil
}

// mayBeInstalled reports whether Python would look beyond the repository for a deleted
// module, as it does once a vendored or backported copy has gone.
func (t *tracer) mayBeInstalled(spec, module string) bool {
	top, _, _ := strings.Cut(spec, ".")
	root := strings.TrimSuffix(module, strings.ReplaceAll(spec, ".", "/"))
	return top != "" && len(t.under(path.Join(root, top, "__init__.py"))) == 0
}

// moduleName is a file's path without its extension, or its folder if it stands for that.
func moduleName(name string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	indexes := map[syntax.Language][]string{syntax.Python: {"__init__"}, syntax.JavaScript: {"index"}, syntax.Rust: {"mod", "lib"}}
	if slices.Contains(indexes[family(name)], path.Base(stem)) {
		return path.Dir(stem)
	}
	return stem
}

func (t *tracer) under(prefix string) []string { return inFolders(t.paths, prefix) }

func inFolders(sorted []string, prefix string) []string {
	from, _ := slices.BinarySearch(sorted, prefix)
	to, _ := slices.BinarySearch(sorted, prefix+"\xff")
	return sorted[from:to]
}

// hasTwin reports whether another file can be imported as the module, or as the name in it.
func (r *removal) hasTwin(paths []string, module string, isDeleted bool) bool {
	inside := path.Join(module, r.Name)
	return slices.ContainsFunc(inFolders(paths, module+"."), func(name string) bool {
		return name != r.in.path() && (moduleName(name) == module && family(name) == family(r.old.path) || path.Ext(name) == ".pyx")
	}) || isDeleted && len(inFolders(paths, module+"/")) > 0 || len(inFolders(paths, inside+"."))+len(inFolders(paths, inside+"/")) > 0
}

// reexports reports whether a module may offer a name that it does not define.
func reexports(s *source, name string) bool {
	dynamic := map[syntax.Language][]string{
		syntax.Python: {"\ndef __getattr__", "globals()", "sys.modules["}, syntax.JavaScript: {"module.exports", "export ="}, syntax.Rust: {"include!", "paste!"},
	}
	return s.importsAll() || s.has(name, imports) && slices.ContainsFunc(s.Imports, func(i syntax.Import) bool { return boundBy(s.Language, i) == name }) ||
		slices.ContainsFunc(dynamic[family(s.path)], func(text string) bool { return strings.Contains(s.Text, text) })
}

// origins lists the modules, as the file spells them, that a mention takes a name from.
func origins(user *source, m mention, name string) (specs []string) {
	owner := strings.ReplaceAll(m.owner, "::", ".")
	first, rest, _ := strings.Cut(owner, ".")
	if user.Language == syntax.Rust && (first == "crate" || first == "super") {
		return []string{owner}
	}
	for _, i := range user.Imports {
		switch {
		case m.role == imports:
			if i.Name == name && i.Line == m.line {
				specs = append(specs, i.Path)
			}
		case first == "" || boundBy(user.Language, i) != first || user.has(first, binds):
		case family(user.path) == syntax.JavaScript:
			if i.Name == "" && rest == "" {
				specs = append(specs, i.Path)
			}
		case i.Name == "" && i.Alias == "":
			specs = append(specs, owner)
		default:
			specs = append(specs, dotted(dotted(i.Path, i.Name), rest))
		}
	}
	return specs
}

func dotted(outer, inner string) string {
	if outer == "" || inner == "" || strings.HasSuffix(outer, ".") {
		return outer + inner
	}
	return outer + "." + inner
}

// resolves reports whether an import in a file means a module of the repository.
func (t *tracer) resolves(user *source, spec, module string) bool {
	dir := path.Dir(user.path)
	switch family(user.path) {
	case syntax.JavaScript:
		target := path.Join(dir, spec)
		if family(target) != syntax.JavaScript {
			target += ".js"
		}
		return strings.HasPrefix(spec, ".") && moduleName(target) == module
	case syntax.Rust:
		first, rest, _ := strings.Cut(spec, ".")
		rest = strings.ReplaceAll(rest, ".", "/")
		root, _, inCrate := strings.Cut("/"+user.path, "/src/")
		// In an inner module, "super" is the file itself.
		return first == "crate" && inCrate && path.Join(".", root, "src", rest) == module ||
			first == "super" && !strings.Contains(user.Text, "mod test") && path.Join(moduleName(user.path), "..", rest) == module
	default:
		name := strings.TrimLeft(spec, ".")
		target := strings.ReplaceAll(name, ".", "/")
		if dots := len(spec) - len(name); dots > 0 {
			return path.Join(dir, strings.Repeat("../", dots-1), target) == module
		}
		root, found := strings.CutSuffix("/"+module, "/"+target)
		root = path.Join(".", root)
		isRoot := root == "." || root == "src" || root == dir || len(t.under(root+"/pyproject.toml"))+len(t.under(root+"/setup.py")) > 0
		return found && isRoot && len(t.under(path.Join(root, "__init__.py"))) == 0
	}
}
