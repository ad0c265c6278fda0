package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// An effect is something that only a few packages may do.
type effect struct {
	name string
	// uses holds import paths, with all below them, and single names such as os.Getenv.
	uses   []string
	owners []string
}

var effects = []effect{
	{"the network", []string{"net", "crypto/tls"}, []string{"origin", "model/wire", "model/anthropic", "forge/rest", "forge/all", "forge/github", "forge/gitea", "forge/gitlab", "tool/mcp", "server", "server/page"}},
	{"processes", []string{"os/exec", "plugin", "os.StartProcess"}, []string{"git", "sandbox", "syntax", "check/data"}},
	{"system calls", []string{"syscall", "golang.org/x/sys", "unsafe", "C"}, []string{"cli", "git", "sandbox", "syntax", "syntax/alloc", "check/data", "confine"}},
	{"the environment", []string{"os.Getenv", "os.LookupEnv", "os.Environ", "os.ExpandEnv", "os.Setenv"}, []string{"cli", "git", "sandbox"}},
	{"files", []string{"os", "io/ioutil"}, []string{
		"cmd/assay", "cli", "cli/warrantcmd", "action", "audit", "config", "git", "sandbox", "syntax", "warrant/index", "check/data", "confine", "outside", "server/store", "setup",
	}},
	{"a model's server", []string{"assay/internal/model/openai", "assay/internal/model/responses", "assay/internal/model/anthropic"}, []string{"model/all", "model/openai"}},
	{"the choice of a model's server", []string{"assay/internal/model/all"}, []string{"run", "config"}},
	{"a database's server", []string{"github.com/jackc/pgx"}, []string{"server/store"}},
	{"GitHub's API", []string{"github.com/google/go-github"}, []string{"forge/github"}},
	{"Gitea's API", []string{"code.gitea.io/sdk"}, []string{"forge/gitea"}},
	{"GitLab's API", []string{"gitlab.com/gitlab-org/api/client-go"}, []string{"forge/gitlab"}},
	{"the choice of a forge", []string{"assay/internal/forge/github", "assay/internal/forge/gitea", "assay/internal/forge/gitlab"}, []string{"forge/all"}},
	{"a forge's writes", []string{"forge.Writer", ".Writer()"}, []string{"publish", "forge/github", "forge/gitea", "forge/gitlab"}},
	{"test fakes", []string{
		"testing", "assay/internal/browsertest", "assay/internal/sandbox/sandboxtest", "assay/internal/model/modeltest", "assay/internal/git/gittest",
		"assay/internal/command/commandtest", "assay/internal/server/store/storetest", "assay/internal/forge/forgetest",
		"assay/internal/forge/github/githubtest", "assay/internal/forge/gitea/giteatest", "assay/internal/forge/gitlab/gitlabtest",
	}, nil},
}

// harmless are the imports below an effect's that only handle text.
var harmless = []string{"net/url", "net/netip", "net/mail"}

func TestEffectsStayInThePackagesThatOwnThem(t *testing.T) {
	const root = "../.."
	files := 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		owner := strings.TrimPrefix(strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), root+"/"), "internal/")
		isFake := strings.HasSuffix(owner, "test") || strings.Contains(owner, "testdata")
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || isFake {
			return err
		}
		files++
		for _, use := range usesOf(t, path) {
			for _, e := range effects {
				if e.covers(use) && !slices.Contains(e.owners, owner) {
					t.Errorf("%s uses %s, but %s belongs in %v", path, use, e.name, e.owners)
				}
			}
		}
		return nil
	})
	if err != nil || files < 50 {
		t.Fatalf("read %d source files: %v", files, err)
	}
}

func (e effect) covers(use string) bool {
	return !slices.Contains(harmless, use) &&
		slices.ContainsFunc(e.uses, func(prefix string) bool { return use == prefix || strings.HasPrefix(use, prefix+"/") })
}

// usesOf lists a file's imports, the names that it takes from them, and any call
// through which a forge hands out its writer.
func usesOf(t *testing.T, path string) (uses []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string]string{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := filepath.Base(imported)
		if uses = append(uses, imported); spec.Name == nil {
			packages[name] = name
		} else if packages[spec.Name.Name] = name; spec.Name.Name == "." {
			t.Errorf("%s imports %s with a dot, which hides its use from this test", path, imported)
		}
	}
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if name, ok := selector.X.(*ast.Ident); ok && packages[name.Name] != "" {
			uses = append(uses, packages[name.Name]+"."+selector.Sel.Name)
		} else {
			uses = append(uses, "."+selector.Sel.Name+"()")
		}
	}
	return uses
}

func TestTheWayThroughNamesNoForge(t *testing.T) {
	forges, names := regexp.MustCompile(`(?i)git_?(hub|lab|ea)|forgejo`), 0
	for _, root := range []string{"../run", "../trust", "../command", "../publish"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				if name, ok := node.(*ast.Ident); ok {
					if names++; forges.MatchString(name.Name) {
						t.Errorf("%s names %s; ask the forge's interface or its traits", path, name.Name)
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if names < 1000 {
		t.Errorf("only %d names were read", names)
	}
}
