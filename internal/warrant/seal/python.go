package seal

import (
	"path"
	"slices"
	"strings"
)

// These only choose what to watch and what to advise, so a lexical reading is enough:
// no verdict rests on them.
var (
	pythonNoise = lazyPattern(`#[^\n]*|(?s:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\\\n`)
	definition  = lazyPattern(`(?m)^([ \t]*)(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)`)
	importLine  = lazyPattern(`(?m)(?:^|[;:])[ \t]*(?:from[ \t]*(\.*)[ \t]*([\w.]*)[ \t]+)?import\b[ \t]*(\([^)]*\)|[^\n;]+)`)
	assertion   = lazyPattern(`(?m)(?:^|[;:])[ \t]*assert\b[ \t]*([^\n;,]*)`)
	constant    = lazyPattern(`^\(?(?:True|[1-9]\d*|"")\)?\s*$`)
	helperCall  = lazyPattern(`\.assert|\braises\(`)
)

// pythonCode drops comments, empties strings and joins continued lines.
func pythonCode(source string) string {
	return pythonNoise().ReplaceAllStringFunc(strings.ReplaceAll(source, "\r\n", "\n"), func(noise string) string {
		if noise[0] == '#' || noise[0] == '\\' {
			return " "
		}
		return `""`
	})
}

func pythonDefinitions(source string) map[string]bool {
	names := map[string]bool{}
	for _, match := range definition().FindAllStringSubmatch(pythonCode(source), -1) {
		names[match[2]] = true
	}
	return names
}

func (g *importGraph) addPythonModule(file string) {
	parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/")
	for i := range parts {
		name := strings.Join(parts[i:], "/")
		g.modules[name] = append(g.modules[name], file)
	}
}

// pythonModule lists the files that a dotted name may mean, wherever the import path starts.
func (g *importGraph) pythonModule(name string) []string {
	return g.modules[strings.ReplaceAll(name, ".", "/")]
}

// pythonImports lists the tracked files that a file imports. A name that could mean several is left out.
func (g *importGraph) pythonImports(file string) (files []string) {
	for _, match := range importLine().FindAllStringSubmatch(pythonCode(g.repo.source(file)), -1) {
		dots, from := len(match[1]), match[2]
		modules := []string{from}
		for item := range strings.SplitSeq(strings.Trim(match[3], "()"), ",") {
			if name := strings.Fields(item); len(name) > 0 {
				modules = append(modules, strings.TrimPrefix(from+"."+name[0], "."))
			}
		}
		for _, module := range modules {
			if found := g.resolvePython(file, dots, module); len(found) == 1 {
				files = append(files, found...)
			}
		}
	}
	return sortedSet(files)
}

func (g *importGraph) resolvePython(importer string, dots int, module string) []string {
	if dots == 0 {
		if top, _, _ := strings.Cut(module, "."); listed(pythonStandard, top) {
			return nil
		}
		return g.pythonModule(module)
	}
	stem := path.Join(importer, strings.Repeat("../", dots), strings.ReplaceAll(module, ".", "/"))
	candidates := []string{path.Join(stem, "__init__.py")}
	if module != "" {
		candidates = append(candidates, stem+".py")
	}
	return slices.DeleteFunc(candidates, func(file string) bool { return !g.tracked[file] })
}

// pytestFlaw says why a test may pass whatever the code does, or nothing.
func pytestFlaw(source string, names []string) string {
	body := pythonCode(source)
	for _, name := range names {
		if body = pythonBlock(body, name); body == "" {
			return ""
		}
	}
	asserts := assertion().FindAllStringSubmatch(body, -1)
	switch {
	case slices.ContainsFunc(asserts, func(match []string) bool { return !constant().MatchString(match[1]) }), helperCall().MatchString(body):
		return ""
	case asserts != nil:
		return "asserts only a constant"
	default:
		return "has no assertions"
	}
}

// pythonBlock returns what follows the name of its last outermost definition, as far as it is indented.
func pythonBlock(code, name string) string {
	start, indent := 0, len(code)
	for _, at := range definition().FindAllStringSubmatchIndex(code, -1) {
		if code[at[4]:at[5]] == name && at[3]-at[2] <= indent {
			start, indent = at[5], at[3]-at[2]
		}
	}
	if start == 0 {
		return ""
	}
	end := start
	for line := range strings.Lines(code[start:]) {
		text := strings.TrimLeft(line, " \t")
		if end > start && len(line)-len(text) <= indent && text != "" && text[0] != '\n' && text[0] != ')' {
			break
		}
		end += len(line)
	}
	return code[start:end]
}
