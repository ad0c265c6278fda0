package syntax

import (
	"iter"
	"slices"
	"sort"
	"strings"
)

// tree holds nodes in the order of the text, each before its children.
type tree struct {
	text  string
	names []string
	nodes []node
	// lines holds the offset at which each line starts.
	lines []int
}

type node struct {
	// kind and field index the tree's names.
	kind, field, depth, flags uint16
	start, end                uint32
	// next is the first node that is not a descendant.
	next uint32
}

const (
	named = 1 << iota
	// broken marks a syntax error, and each node around one.
	broken
)

// Span is a range of [Outline.Text]: in bytes, and in lines counted from 1 with both ends included.
type Span struct{ Start, End, Line, EndLine int }

func (t *tree) span(start, end int) Span {
	return Span{start, end, sort.SearchInts(t.lines, start+1), sort.SearchInts(t.lines, max(end, start+1))}
}

// Node is a piece of syntax, in its grammar's own terms. The zero Node is absent, and
// has no kind, text or children. No tree is deeper than [MaxDepth].
type Node struct {
	tree  *tree
	index uint32
}

// Exists says whether the node is present.
func (n Node) Exists() bool { return n.tree != nil }

func (n Node) raw() node {
	if !n.Exists() {
		return node{}
	}
	return n.tree.nodes[n.index]
}

// Kind is the grammar's name for the node. For punctuation and keywords that is their text.
func (n Node) Kind() string {
	if !n.Exists() {
		return ""
	}
	return n.tree.names[n.raw().kind]
}

// Is says whether the node is of one of these kinds.
func (n Node) Is(kinds ...string) bool { return slices.Contains(kinds, n.Kind()) }

// Text is the node's source.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	return n.tree.text[n.start():n.end()]
}

// Span is where the node lies.
func (n Node) Span() Span {
	if !n.Exists() {
		return Span{}
	}
	return n.tree.span(n.start(), n.end())
}

// IsComment is also true of a backslash that joins two lines.
func (n Node) IsComment() bool {
	return n.Is("comment", "line_comment", "block_comment", "html_comment", "hash_bang_line", "uninterpreted", "line_continuation")
}

// Children yields every child, punctuation and comments included.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.index+1, n.raw().next; i < end && yield(Node{n.tree, i}); {
			i = n.tree.nodes[i].next
		}
	}
}

// Parts lists the children that are not punctuation, keywords or comments.
func (n Node) Parts() (parts []Node) {
	for child := range n.Children() {
		if child.isPart() {
			parts = append(parts, child)
		}
	}
	return parts
}

// First is the first of the parts.
func (n Node) First() Node { return n.find(Node.isPart) }

// Field is the first child in one of the grammar's roles, such as "name".
func (n Node) Field(role string) Node {
	return n.find(func(child Node) bool { return child.role() == role && !child.IsComment() })
}

// Fields lists the parts in one of the grammar's roles.
func (n Node) Fields(role string) []Node {
	return slices.DeleteFunc(n.Parts(), func(part Node) bool { return part.role() != role })
}

// Child is the first child of one of these kinds.
func (n Node) Child(kinds ...string) Node {
	return n.find(func(child Node) bool { return child.Is(kinds...) })
}

// Unwrapped is the expression inside any parentheses.
func (n Node) Unwrapped() Node {
	for n.Is("parenthesized_expression", "parenthesized_statements") && len(n.Parts()) == 1 {
		n = n.First()
	}
	return n
}

func (n Node) find(matches func(Node) bool) Node {
	for child := range n.Children() {
		if matches(child) {
			return child
		}
	}
	return Node{}
}

// all yields the node and its descendants.
func (n Node) all() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.index, n.raw().next; i < end && yield(Node{n.tree, i}); {
			i++
		}
	}
}

func (n Node) role() string   { return n.tree.names[n.raw().field] }
func (n Node) start() int     { return int(n.raw().start) }
func (n Node) end() int       { return int(n.raw().end) }
func (n Node) isPart() bool   { return n.raw().flags&named != 0 && !n.IsComment() }
func (n Node) isBroken() bool { return n.raw().flags&broken != 0 }

func (n Node) or(other Node) Node {
	if n.Exists() {
		return n
	}
	return other
}

// unquoted is the text of a string that names something, such as an import's path.
func (n Node) unquoted() string { return strings.Trim(n.Text(), "\"'`<>") }

// listed is the node alone, or nothing if it is absent.
func (n Node) listed() []Node {
	if !n.Exists() {
		return nil
	}
	return []Node{n}
}
