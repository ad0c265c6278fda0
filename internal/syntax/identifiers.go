package syntax

import (
	"iter"
	"sort"
	"strings"
	"unicode"
)

// Identifier is one occurrence of a name in code, and so never in a comment or a string.
type Identifier struct {
	Name string
	Line int
	// Defines means that it is the name of one of the outline's definitions.
	Defines bool
	// Member means that it follows ".", "->" or "::".
	Member bool
}

// Identifiers yields the file's names in order. It parses nothing again.
func (o *Outline) Identifiers() iter.Seq[Identifier] {
	return func(yield func(Identifier) bool) {
		defines := make(map[int]bool, len(o.Definitions))
		for _, d := range o.Definitions {
			defines[d.nameAt] = true
		}
		for start, end := range o.words() {
			before := strings.TrimRightFunc(o.tree.text[:start], unicode.IsSpace)
			isMember := strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..") ||
				strings.HasSuffix(before, "::") || o.Language == C && strings.HasSuffix(before, "->")
			isMember = isMember && !o.endsComment(len(before))
			if !yield(Identifier{o.tree.text[start:end], o.tree.span(start, end).Line, defines[start], isMember}) {
				return
			}
		}
	}
}

func (o *Outline) endsComment(at int) bool {
	i := sort.Search(len(o.Comments), func(i int) bool { return o.Comments[i].End >= at })
	return i < len(o.Comments) && o.Comments[i].Start < at
}

// words yields the range of each name.
func (o *Outline) words() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for n := range (Node{tree: o.tree}).all() {
			switch isLeaf := n.raw().next == n.index+1; {
			case !isLeaf || n.start() == n.end():
			case n.Is("preproc_arg"):
				if !macroWords(n, yield) {
					return
				}
			case strings.Contains(n.Kind(), "identifier") || n.Is("constant", "instance_variable", "class_variable", "global_variable"):
				if !yield(n.start(), n.end()) {
					return
				}
			}
		}
	}
}

// macroWords reads a C macro's body, which the grammar leaves as text.
func macroWords(body Node, yield func(int, int) bool) bool {
	text := body.Text()
	for at := 0; at < len(text); {
		start := at
		switch {
		case text[at] == '"' || text[at] == '\'':
			at = endOfQuote(text, at)
		case isWordByte(text, at):
			for isWordByte(text, at) {
				at++
			}
			if !unicode.IsDigit(rune(text[start])) && !yield(body.start()+start, body.start()+at) {
				return false
			}
		default:
			at++
		}
	}
	return true
}

// Root is the whole file's syntax.
func (o *Outline) Root() Node { return Node{tree: o.tree} }
