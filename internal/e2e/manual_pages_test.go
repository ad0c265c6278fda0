package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// manualPage is what a page holds that can be checked.
type manualPage struct {
	name           string
	blocks         []manualBlock
	spans, anchors []string
	// tabled are those of the links that stand in a table.
	links, tabled []string
}

type manualBlock struct{ language, text string }

func (b manualBlock) isShell() bool {
	return slices.Contains([]string{"sh", "bash", "shell", "console"}, b.language)
}

func readManual(t *testing.T) (pages []manualPage) {
	t.Helper()
	names, err := fs.Glob(os.DirFS(projectRoot), "docs/*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	for _, name := range append(names, "README.md", "CONTRIBUTING.md", "SECURITY.md") {
		pages = append(pages, parseManualPage(name, []byte(projectFile(t, name))))
	}
	return pages
}

var notInAnAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func parseManualPage(name string, source []byte) manualPage {
	p := manualPage{name: name}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It gives no error.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, manualBlock{string(n.Language(source)), string(n.Lines().Value(source))})
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, manualBlock{"text", string(n.Lines().Value(source))})
		case *ast.CodeSpan:
			var span strings.Builder
			for part := n.FirstChild(); part != nil; part = part.NextSibling() {
				span.Write(part.(*ast.Text).Value(source))
			}
			p.spans = append(p.spans, span.String())
		case *ast.Heading:
			title := notInAnAnchor.ReplaceAllString(strings.ToLower(string(n.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Link:
			if p.links = append(p.links, string(n.Destination)); n.Parent().Kind().String() == "TableCell" {
				p.tabled = append(p.tabled, string(n.Destination))
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

func inProject(name string) bool {
	_, err := fs.Stat(os.DirFS(projectRoot), path.Clean(name))
	return err == nil
}

func TestTheManualsLinksResolve(t *testing.T) {
	t.Parallel()
	pages, anchors := readManual(t), map[string][]string{}
	for _, p := range pages {
		anchors[p.name] = p.anchors
	}
	for _, p := range pages {
		for _, link := range p.links {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
			}
			if !strings.HasPrefix(link, "https://") && (!inProject(target) || anchor != "" && !slices.Contains(anchors[target], anchor)) {
				t.Errorf("%s: the link %s leads nowhere", p.name, link)
			}
		}
	}
}

func TestTheManualsPagesAreAllInTheReadmesTable(t *testing.T) {
	t.Parallel()
	readme := parseManualPage("README.md", []byte(projectFile(t, "README.md")))
	for _, p := range readManual(t) {
		if p.name != readme.name && !slices.Contains(readme.tabled, p.name) {
			t.Errorf("the table has no link to %s", p.name)
		}
	}
}

var (
	assayInText = regexp.MustCompile(`(?m)^ *(?:- |run: )*(?:\w+=\S* )*(?:assay|go run \./cmd/assay) (.*)`)
	namedTest   = regexp.MustCompile(`^(Test|Benchmark|Fuzz)[A-Z]\w{3,}$`)
)

func TestTheManualNamesOnlyRealCommandsFlagsAndTests(t *testing.T) {
	t.Parallel()
	help, tests, checked := helpPages{}, testSources(t, "internal"), 0
	for _, p := range readManual(t) {
		var texts []string
		for _, span := range p.spans {
			texts = append(texts, strings.Join(strings.Fields(span), " "))
			checkNamedFiles(t, p.name, span)
			if namedTest.MatchString(span) && !strings.Contains(tests, "\nfunc "+span+"(") {
				t.Errorf("%s: there is no %s", p.name, span)
			}
		}
		for _, block := range p.blocks {
			if !block.isShell() {
				texts = append(texts, block.text)
			}
		}
		for _, found := range assayInText.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
			checked++
			if word := help.unknownWord(t, strings.Fields(found[1])); word != "" {
				t.Errorf("%s: `%s` has no %s", p.name, found[0], word)
			}
		}
	}
	if checked == 0 {
		t.Error("found no commands")
	}
}

// helpPages holds what --help prints, by command.
type helpPages map[string]string

func (h helpPages) of(t *testing.T, command []string) string {
	t.Helper()
	key := strings.Join(command, " ")
	if h[key] == "" {
		cmd := exec.CommandContext(t.Context(), binary, append(slices.Clone(command), "--help")...)
		cmd.Env = []string{}
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", cmd, err)
		}
		h[key] = string(output)
	}
	return h[key]
}

var (
	commandWord = regexp.MustCompile(`^[a-z][a-z_-]*$`)
	flagWord    = regexp.MustCompile(`^\[?(--?[a-zA-Z][\w-]*)`)
)

// unknownWord returns the first command or flag that the help does not list.
func (h helpPages) unknownWord(t *testing.T, words []string) string {
	t.Helper()
	if len(words) > 0 && strings.HasPrefix(words[0], "--pr_url=") {
		return "" // PR-Agent's form has no help.
	}
	var command []string
	for _, word := range words {
		_, list, hasCommands := strings.Cut(h.of(t, command), "Available Commands:")
		if !hasCommands || !commandWord.MatchString(word) {
			break
		}
		if list, _, _ = strings.Cut(list, "\n\n"); !strings.Contains(list, "\n  "+word+" ") {
			return word
		}
		command = append(command, word)
	}
	for _, word := range words {
		if flag := flagWord.FindStringSubmatch(word); flag != nil && !regexp.MustCompile(`(?m)^ +(-\w, )?`+flag[1]+`[ ,]`).MatchString(h.of(t, command)) {
			return flag[1]
		}
	}
	return ""
}

var (
	projectPath  = regexp.MustCompile(`(?:^|\s)(\.ci/[\w.-]+|\./(?:cmd|internal)/[\w/]+)`)
	testSelector = regexp.MustCompile(` -(run|bench|fuzz) '?([^' ]+)`)
	testVariable = regexp.MustCompile(`\b((?:CI|BENCH)_[A-Z_]+)=`)
)

// checkNamedFiles checks what can be of a command that is not run: its scripts and packages, and their tests and variables.
func checkNamedFiles(t *testing.T, page, command string) {
	t.Helper()
	dir := "."
	for _, found := range projectPath.FindAllStringSubmatch(command, -1) {
		if dir = path.Clean(found[1]); !inProject(dir) {
			t.Errorf("%s: there is no %s", page, dir)
			return
		}
	}
	for _, found := range testVariable.FindAllStringSubmatch(command, -1) {
		if !strings.Contains(testSources(t, "internal"), `"`+found[1]+`"`) {
			t.Errorf("%s: no test reads %s", page, found[1])
		}
	}
	for _, found := range testSelector.FindAllStringSubmatch(command, -1) {
		kind := map[string]string{"run": "Test", "bench": "Benchmark", "fuzz": "Fuzz"}[found[1]]
		pattern, _, _ := strings.Cut(found[2], "/")
		names := regexp.MustCompile(`\nfunc (`+kind+`\w+)\(`).FindAllStringSubmatch(testSources(t, dir), -1)
		if pattern != "^$" && !slices.ContainsFunc(names, func(name []string) bool { return regexp.MustCompile(pattern).MatchString(name[1]) }) {
			t.Errorf("%s: -%s %s selects nothing in %s", page, found[1], pattern, dir)
		}
	}
}

var testFile = regexp.MustCompile(`_test\.go$|test/[^/]+\.go$`)

// testSources joins the tests and the fakes under a folder.
func testSources(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	err := fs.WalkDir(os.DirFS(projectRoot), dir, func(name string, _ fs.DirEntry, err error) error {
		if err == nil && testFile.MatchString(name) {
			all.WriteString(projectFile(t, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}
