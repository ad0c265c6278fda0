package safetext

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

var (
	forgeMarkdown = goldmark.New(
		goldmark.WithExtensions(extension.Table),
		goldmark.WithRendererOptions(htmlrenderer.WithUnsafe()),
	)
	lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	// GitLab's blocks, which goldmark does not know.
	frontMatter  = regexp.MustCompile(`\A\x{FEFF}?\s*(---|\+\+\+|;;;)`)
	gitlabFences = []*regexp.Regexp{regexp.MustCompile(`(?m)^ *>>>+ *$`), regexp.MustCompile(`(?m)^ *\$\$ *$`)}

	nesting = regexp.MustCompile(`(?m)^[-+*>0-9.) \t]{60}`)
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
	// No text can hold its own digest, so the author cannot supply the probe.
	probe := fmt.Sprintf("%x", sha256.Sum256([]byte(before)))
	var page bytes.Buffer
	if forgeMarkdown.Convert([]byte(before+"\n\n`"+probe+"`\n"), &page) != nil {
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
	return last.Data == probe && harmlessPath.MatchString(ancestry(last))
}

// harmlessPath is the elements that may stand around the probe, innermost first.
var harmlessPath = regexp.MustCompile(`^code p (?:details |div )*body html  $`)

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
	return nesting.MatchString(text)
}

func openOnGitLab(text string) bool {
	if opening := frontMatter.FindStringSubmatch(text); opening != nil && !strings.Contains(text[len(opening[0]):], "\n"+opening[1]) {
		return true
	}
	for _, fence := range gitlabFences {
		if len(fence.FindAllStringIndex(text, -1))%2 == 1 {
			return true
		}
	}
	return false
}
