package seal

import (
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"assay/internal/warrant"
)

// maxImports bounds the files that one test adds to a watch, beyond those it imports itself.
const maxImports = 500

var goModule = lazyPattern(`(?m)^\s*module\s+"?([^\s"]+)`)

// importGraph says which tracked files a file needs. It reads each at most once.
type importGraph struct {
	repo    *Repo
	tracked map[string]bool
	// modules lists Python files by each dotted name that their path ends in.
	modules map[string][]string
	// packages lists Go files by folder, and goModules gives a module's folder.
	packages  map[string][]string
	goModules map[string]string
	needs     map[string][]string
	tests     map[string]reach
}

func (r *Repo) imports() *importGraph {
	if r.graph != nil {
		return r.graph
	}
	g := &importGraph{
		repo: r, tracked: map[string]bool{}, modules: map[string][]string{}, packages: map[string][]string{},
		goModules: map[string]string{}, needs: map[string][]string{}, tests: map[string]reach{},
	}
	for _, name := range r.Tracked {
		g.tracked[name] = true
		switch folder := path.Dir(name); {
		case path.Ext(name) == ".py":
			g.addPythonModule(name)
		case path.Ext(name) == ".go":
			g.packages[folder] = append(g.packages[folder], name)
		case path.Base(name) == "go.mod":
			if match := goModule().FindStringSubmatch(r.source(name)); match != nil {
				g.goModules[match[1]] = folder
			}
		}
	}
	r.graph = g
	return g
}

// testReach lists the files that a claim's tests run.
func (r *Repo) testReach(claim warrant.Claim) (all reach) {
	for _, checker := range claim.Checkers {
		form, _ := formOf(checker)
		if form != pytestForm && form != goTestForm {
			continue
		}
		for _, name := range r.programPaths(checker) {
			test := r.imports().reachOf(form, path.Clean(name))
			all = reach{sortedSet(all.near, test.near), sortedSet(all.far, test.far)}
		}
	}
	return all
}

func (g *importGraph) reachOf(form, test string) reach {
	if known, ok := g.tests[form+test]; ok {
		return known
	}
	var near, start []string
	if form == pytestForm {
		near = slices.DeleteFunc(g.pythonImports(test), func(file string) bool { return file == test })
		start = slices.Concat(near, g.above(test, "conftest.py"))
	} else {
		start = g.goTestFiles(test)
	}
	far, cut := g.follow(start, len(near)+maxImports)
	if cut {
		g.repo.Warn("%s needs over %d files, and only the nearest are watched; add a watch such as src/ to cover the rest", test, maxImports)
	}
	g.tests[form+test] = reach{near, far}
	return g.tests[form+test]
}

// follow lists the files and all that they need, nearest first.
func (g *importGraph) follow(start []string, limit int) (files []string, cut bool) {
	seen := map[string]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if file := queue[0]; !seen[file] {
			if len(files) == limit {
				return files, true
			}
			seen[file], files = true, append(files, file)
			queue = append(queue, g.needed(file)...)
		}
	}
	return files, false
}

func (g *importGraph) needed(file string) []string {
	needs, known := g.needs[file]
	if known {
		return needs
	}
	switch path.Ext(file) {
	case ".py":
		needs = slices.Concat(g.pythonImports(file), g.above(file, "__init__.py"))
	case ".go":
		needs = g.goImports(file)
	}
	g.needs[file] = needs
	return needs
}

// above lists the tracked files of one name in a file's folder, and in each above it.
func (g *importGraph) above(file, name string) (files []string) {
	for folder := file; path.Dir(folder) != folder; {
		if folder = path.Dir(folder); g.tracked[path.Join(folder, name)] {
			files = append(files, path.Join(folder, name))
		}
	}
	return files
}

// goTestFiles lists what `go test` compiles first, and the module's file.
func (g *importGraph) goTestFiles(folder string) []string {
	modules := g.above(path.Join(folder, "go.mod"), "go.mod")
	return slices.Concat(g.packages[folder], modules[:min(1, len(modules))])
}

func (g *importGraph) goImports(name string) (files []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, g.repo.source(name), parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // The parser has accepted it.
		for module := imported; path.Dir(module) != module; module = path.Dir(module) {
			if folder, ok := g.goModules[module]; ok {
				files = append(files, g.packages[path.Join(folder, strings.TrimPrefix(imported, module))]...)
				break
			}
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") })
}
