package safetext

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// maxProse is the most bytes of prose that are kept.
	maxProse = 32 << 10
	// maxListDepth bounds nesting, and with it the parser's work on each line.
	maxListDepth = 3
	// maxListNumber is the highest number that Markdown reads as a list's.
	maxListNumber = 999_999_999
)

// proseParser knows only the blocks that may survive. To it, HTML, quotes,
// tables and link definitions are paragraphs of text.
var proseParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(shallowLists{parser.NewListParser()}, 1),
	util.Prioritized(parser.NewListItemParser(), 2),
	util.Prioritized(parser.NewCodeBlockParser(), 3),
	util.Prioritized(parser.NewATXHeadingParser(), 4),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 5),
	util.Prioritized(parser.NewParagraphParser(), 6),
))

// shallowLists opens no list deeper than maxListDepth.
type shallowLists struct{ parser.BlockParser }

func (p shallowLists) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindListItem {
			depth++
		}
	}
	if depth >= maxListDepth {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// Prose is untrusted Markdown, such as a model's answer. Paragraphs, code spans,
// code blocks and lists survive, a heading becomes bold text, and everything
// else is shown as it was typed.
func Prose(untrusted string) Markdown {
	w := proseWriter{source: []byte(Reveal(Clip(untrusted, maxProse)) + "\n")}
	w.blocks(proseParser.Parse(text.NewReader(w.source)))
	return Markdown{w.out.String()}
}

// proseWriter writes new Markdown from the parsed text; no markup is copied.
type proseWriter struct {
	source []byte
	out    strings.Builder
	// items are the list items around the current block, outermost first.
	items []listItem
	// inList is set while the last thing written was an item's first paragraph.
	inList bool
}

type listItem struct {
	marker string
	state  itemState
}

type itemState int

const (
	unwritten itemState = iota
	written
	// ended items were cut short by a code block; their text goes on at the margin.
	ended
)

func (w *proseWriter) blocks(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.List:
			w.list(node)
		case *ast.FencedCodeBlock:
			w.code(string(node.Language(w.source)), node)
		case *ast.CodeBlock:
			w.code("", node)
		case *ast.Heading:
			w.paragraph([]Inline{Strong(parseLine(w.text(node)))})
		default:
			var lines []Inline
			for line := range strings.Lines(w.text(node)) {
				lines = append(lines, parseLine(line))
			}
			w.paragraph(lines)
		}
	}
}

func (w *proseWriter) text(node ast.Node) string {
	return string(node.Lines().Value(w.source))
}

func (w *proseWriter) list(list *ast.List) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "- "
		if list.IsOrdered() {
			marker = strconv.Itoa(min(number, maxListNumber)) + ". "
			number++
		}
		w.items = append(w.items, listItem{marker: marker})
		w.blocks(item)
		w.items = w.items[:len(w.items)-1]
	}
}

// code writes a block outside any list, where every parser agrees on its end.
func (w *proseWriter) code(language string, node ast.Node) {
	for i := range w.items {
		w.items[i].state = ended
	}
	w.write(CodeBlock(language, w.text(node)).source, "\n\n")
	w.inList = false
}

func (w *proseWriter) paragraph(lines []Inline) {
	var markup []string
	for _, line := range lines {
		if m := line.markup(); m != "" {
			markup = append(markup, m)
		}
	}
	if len(markup) == 0 {
		return
	}

	var lead, marker string
	for i, item := range w.items {
		switch item.state {
		case unwritten:
			marker += item.marker
			w.items[i].state = written
		case written:
			lead += strings.Repeat(" ", len(item.marker))
		case ended:
		}
	}
	gap := "\n\n"
	if marker != "" && w.inList {
		gap = "\n"
	}
	margin := "\n" + strings.Repeat(" ", len(lead)+len(marker))
	w.write(lead+marker+strings.Join(markup, margin), gap)
	w.inList = marker != ""
}

func (w *proseWriter) write(block, gap string) {
	if w.out.Len() > 0 {
		w.out.WriteString(gap)
	}
	w.out.WriteString(block)
}
