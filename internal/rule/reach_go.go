package rule

import (
	"context"
	gotoken "go/token"
	"path"
	"slices"
	"strings"

	"assay/internal/lookup"
	"assay/internal/syntax"
)

// goModule is a go.mod's folder and import path. The zero value is no module.
type goModule struct{ dir, path string }

func isExported(name string) bool { return gotoken.IsExported(name) }

// isUnbuilt reports whether the go command passes over a file.
func isUnbuilt(s *source) bool {
	return strings.Contains(s.Text, "//go:build ignore") || strings.Contains("/"+s.path, "/_")
}

func (t *tracer) moduleOf(ctx context.Context, dir string) (module goModule, err error) {
	if known, found := t.modules[dir]; found {
		return known, nil
	}
	if _, exists := slices.BinarySearch(t.paths, path.Join(dir, "go.mod")); !exists {
		if dir == "." {
			return goModule{}, nil
		}
		return t.moduleOf(ctx, path.Dir(dir))
	}
	text, err := t.repo.Read(ctx, lookup.Head, path.Join(dir, "go.mod"))
	if err != nil {
		return goModule{}, err
	}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "module" {
			module = goModule{dir, strings.Trim(fields[1], `"`)}
		}
	}
	t.modules[dir] = module
	return module, nil
}

func (t *tracer) goReach(ctx context.Context, r *removal) (reach, error) {
	dir := path.Dir(r.old.path)
	module, err := t.moduleOf(ctx, dir)
	importPath := path.Join(module.path, strings.TrimPrefix(dir+"/", module.dir+"/"))
	beside := func(name string) bool { return path.Dir(name) == dir }
	return reach{
		home: beside,
		hint: func(name string) (string, bool) {
			if beside(name) {
				return "", true
			}
			return importPath + `"`, module.path != "" && isExported(r.Name)
		},
		judge: func(user *source, m mention) (certainty, error) {
			if isUnbuilt(user) || m.owner == "" {
				return when(!isUnbuilt(user) && beside(user.path) && user.pkg == r.old.pkg && isFree(user, m, r.Name), sure), nil
			}
			isImported := slices.ContainsFunc(user.Imports, func(i syntax.Import) bool {
				return i.Path == importPath && (i.Alias == m.owner || i.Alias == "" && r.old.pkg == m.owner)
			})
			if !isImported || user.has(m.owner, binds) {
				return unrelated, nil
			}
			// Another module may be pinned to a version that still has the name.
			theirs, err := t.moduleOf(ctx, path.Dir(user.path))
			return max(likely, when(theirs == module, sure)), err
		},
	}, err
}
