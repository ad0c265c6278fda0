package safetext

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"

	"assay/internal/lazy"
)

var (
	keepHTML      = goldmark.WithRendererOptions(htmlrenderer.WithUnsafe())
	withTables    = goldmark.New(keepHTML, goldmark.WithExtensions(extension.Table))
	withoutTables = goldmark.New(keepHTML)
	lineEndings   = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	// GitLab's blocks, which goldmark does not know.
	frontMatter  = lazy.Regexp(`\A\x{FEFF}?\s*(---|\+\+\+|;;;)`)
	gitlabFences = []*regexp.Regexp{regexp.MustCompile(`(?m)^ *>>>+ *$`), regexp.MustCompile(`(?m)^ *\$\$ *$`)}

	nesting = lazy.Regexp(`(?m)^[-+*>0-9.) \t]{60}`)
)

// maxOpeners bounds the characters for each of which goldmark may search a whole paragraph.
const maxOpeners = 1000

// settled reports whether Markdown that follows an author's text, after an empty line, is
// read as it would be alone. That takes both a forge's steps, since Markdown's blocks can
// all be closed while a tag, an attribute or an element is still open.
func settled(before string) bool {
	before = lineEndings.Replace(before)
	if costly(before) || openOnGitLab(before) {
		return false
	}
	// A cell closes the elements in it, but parsers differ on which lines are a table's.
	mayHaveCells := strings.Contains(before, "<") && strings.ContainsAny(before, "|:")
	return settledFor(withTables, before) && (!mayHaveCells || settledFor(withoutTables, before))
}

func settledFor(markdown goldmark.Markdown, before string) bool {
	// No text can hold its own digest, so the author cannot supply the probe.
	probe := fmt.Sprintf("%x", sha256.Sum256([]byte(before)))
	source := []byte(before + "\n\n`" + probe + "`\n")
	document := markdown.Parser().Parse(text.NewReader(source))
	var page bytes.Buffer
	if markdown.Renderer().Render(&page, source, document) != nil || declaration().Match(page.Bytes()) || hasStrayTag(document, source) {
		return false
	}
	root, err := html.Parse(&page)
	if err != nil {
		return false
	}
	// An open table pushes the probe out in front of itself, so the probe must come last.
	last := root
	for node := range root.Descendants() {
		if strings.TrimSpace(node.Data) != "" {
			last = node
		}
	}
	return last.Data == probe && harmlessPath().MatchString(ancestry(last))
}

// Parsers differ on where a declaration ends, and on whether a stray tag is text.
var (
	declaration = lazy.Regexp(`<![^-]|<\?`)
	tagStart    = lazy.Regexp(`<[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|$)`)
)

// hasStrayTag reports whether something like a tag was read as neither HTML nor code.
func hasStrayTag(document ast.Node, source []byte) bool {
	rest := bytes.Clone(source)
	blank := func(segments ...text.Segment) {
		for _, segment := range segments {
			clear(rest[segment.Start:segment.Stop])
		}
	}
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			blank(node.Lines().Sliced(0, node.Lines().Len())...)
		case *ast.HTMLBlock:
			if blank(node.Lines().Sliced(0, node.Lines().Len())...); node.HasClosure() {
				blank(node.ClosureLine)
			}
		case *ast.RawHTML:
			blank(node.Segments.Sliced(0, node.Segments.Len())...)
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				blank(node.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return tagStart().Match(rest)
}

// harmlessPath is the elements that may stand around the probe, innermost first.
var harmlessPath = lazy.Regexp(`^code p (?:details |div )*body html  $`)

func ancestry(node *html.Node) string {
	var path strings.Builder
	for parent := range node.Ancestors() {
		path.WriteString(parent.Data + " ")
	}
	return path.String()
}

// costly reports text that would take goldmark quadratic time.
func costly(text string) bool {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		openers := 0
		for _, opener := range []string{"[", "<", "*", "_", "`"} {
			openers += strings.Count(paragraph, opener)
		}
		if openers > maxOpeners {
			return true
		}
	}
	return nesting().MatchString(text)
}

func openOnGitLab(text string) bool {
	if opening := frontMatter().FindStringSubmatch(text); opening != nil && !strings.Contains(text[len(opening[0]):], "\n"+opening[1]) {
		return true
	}
	for _, fence := range gitlabFences {
		if len(fence.FindAllStringIndex(text, -1))%2 == 1 {
			return true
		}
	}
	return false
}
