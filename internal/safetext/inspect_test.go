package safetext

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfmast "github.com/yuin/goldmark/extension/ast"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

var gfm = goldmark.New(
	goldmark.WithExtensions(extension.GFM, extension.Footnote),
	goldmark.WithRendererOptions(htmlrenderer.WithUnsafe()),
)

func toHTML(source string) string {
	var out bytes.Buffer
	if err := gfm.Convert([]byte(source+"\n"), &out); err != nil {
		panic(err)
	}
	return out.String()
}

var (
	rawFault       = regexp.MustCompile(`(?m)\r|^/|^@|^[\s\pZ]*::|##\[|##vso\[|<!--`)
	ownHTML        = regexp.MustCompile(`^(<details>\n<summary>([^<>\n]|<code>[^<>\n]*</code>)*</summary>|</details>)\n$`)
	codeElement    = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	activeLanguage = regexp.MustCompile(`(?i)^(mermaid|math|suggestion|geojson|topojson|stl|plantuml|glql)|[^a-z]`)
	tag            = regexp.MustCompile(`<[^>]*>`)
	// What GitHub or GitLab would act on in a text node.
	textFault = regexp.MustCompile(`[@$]|[#!~%&^]\w|(?i:gh-\d|www\.)|://|:[\w+-]+:|\b[0-9a-f]{7,40}\b|\[|(^|[\s\pZ])/\w`)
)

// logFault names what a terminal or a CI runner would act on.
func logFault(out string) string {
	if !utf8.ValidString(out) {
		return "invalid UTF-8"
	}
	for _, r := range out {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) {
			return fmt.Sprintf("hidden character %U", r)
		}
	}
	for line := range strings.Lines(out) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || strings.Contains(line, "##vso[") {
			return "workflow command in " + line
		}
	}
	return ""
}

// fault reads Markdown as a forge would, and names the first thing that would act.
func fault(source string) string {
	if found := logFault(source); found != "" {
		return found
	}
	if found := rawFault.FindString(source); found != "" {
		return fmt.Sprintf("raw %q", found)
	}
	if found := treeFault([]byte(source + "\n")); found != "" {
		return found
	}
	page := toHTML(source)
	if strings.Count(page, "<details>") != strings.Count(page, "</details>") {
		return "unpaired details"
	}
	for _, node := range tag.Split(codeElement.ReplaceAllString(page, "<code>"), -1) {
		if found := textFault.FindString(html.UnescapeString(node)); found != "" {
			return fmt.Sprintf("rendered text %q", found)
		}
	}
	if !strings.HasSuffix(toHTML(source+"\n\nafter"), "<p>after</p>\n") {
		return "a block is left open"
	}
	return ""
}

func treeFault(source []byte) (found string) {
	_ = ast.Walk(gfm.Parser().Parse(text.NewReader(source)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Document, *ast.Paragraph, *ast.TextBlock, *ast.Text, *ast.String, *ast.CodeSpan, *ast.CodeBlock, *ast.Emphasis,
			*ast.List, *ast.ListItem, *ast.Heading, *gfmast.Table, *gfmast.TableHeader, *gfmast.TableRow, *gfmast.TableCell:
		case *ast.FencedCodeBlock:
			if language := string(node.Language(source)); activeLanguage.MatchString(language) {
				found = "a block of " + language
			}
		case *ast.Blockquote:
			if !bytes.HasPrefix(source, []byte("> quoted\n")) || node.PreviousSibling() != nil || node.Parent().Kind() != ast.KindDocument {
				found = "a quotation"
			}
		case *ast.HTMLBlock:
			if !ownHTML.Match(node.Lines().Value(source)) {
				found = "an HTML block"
			}
		default:
			found = "a node of kind " + node.Kind().String()
		}
		return ast.WalkContinue, nil
	})
	return found
}
