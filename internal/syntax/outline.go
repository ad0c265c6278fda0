package syntax

import (
	"slices"
	"sort"
	"strings"
	"unicode"
)

// Outline is what one file holds, in terms common to every language.
type Outline struct {
	Language Language
	// Text is the file as valid UTF-8, without a byte-order mark and with CRLF made LF.
	Text string
	// Definitions come each before those inside it. Local variables are left out.
	Definitions []*Definition
	// Comments are in order, and include Python's docstrings and C's "#if 0" blocks.
	Comments []Span
	// CommentsSureUntil is the offset past which a syntax error may have confused comments with code.
	CommentsSureUntil int
	Imports           []Import
	// Errors are the syntax errors, in order. Syntax newer than the grammar counts, as do many C macros.
	Errors []Span

	tree *tree
	// opaque holds text in which definitions may hide, in order and without overlaps.
	opaque []Span
	writes []write
	// nameBytes counts the text that had to be built, as qualified names are.
	nameBytes int
}

// Kind is what a definition defines.
type Kind string

// The kinds. Type covers classes, structs, interfaces, traits, enums and aliases.
// Python has no Constant: what its modules and classes assign is a Variable.
const (
	Function Kind = "function"
	Method   Kind = "method"
	Type     Kind = "type"
	Module   Kind = "module"
	Constant Kind = "constant"
	Variable Kind = "variable"
	Field    Kind = "field"
	Macro    Kind = "macro"
)

// Definition is one name that a file defines.
type Definition struct {
	// Scope is the dotted name of what it belongs to, such as a method's type.
	Name, Scope string
	Kind        Kind
	// Parent is the definition that it is written inside, if any.
	Parent *Definition
	// Span includes decorators. Header stops before the body, and Signature is its source.
	Span, Header Span
	Signature    string
	// Value is what a constant, variable, field or macro is given, if it is written out.
	Value Node
	// Call is set for whatever has parameters.
	Call *Call
	// Declared means that it only announces the name, as a C prototype does.
	Declared bool
	// Conditional means that it lies in a branch or loop of its own scope.
	Conditional bool
	// Doubtful means that a syntax error may have made it up, or misplaced it.
	Doubtful bool

	// nameAt is the name's offset.
	nameAt int
}

// Call is the parts of a function's header.
type Call struct {
	Async bool
	// Clause is Java's "throws" or Rust's "where".
	TypeParameters, Parameters, Clause Node
	// Result has several nodes only in C.
	Result []Node
}

// Import is a module, or one name in it, that a file brings in.
type Import struct {
	// Name is empty for a whole module, and "*" for all of its names.
	Path, Name, Alias string
	Line              int
}

// write is a statement that changes a dotted name, or something inside what it names.
type write struct {
	// The target may be in the scope, or in any scope around it.
	target, scope string
	at            Span
	// deferred means that it is in a function, and so may run at any time.
	deferred bool
}

// Qualified is the definition's dotted name, such as "Server.Close".
func (d *Definition) Qualified() string { return dotted(d.Scope, d.Name) }

func dotted(scope, name string) string {
	if scope == "" || name == "" {
		return scope + name
	}
	return scope + "." + name
}

// within says whether a dotted name is outer, or lies inside it.
func within(name, outer string) bool {
	rest, found := strings.CutPrefix(name, outer)
	return found && (rest == "" || rest[0] == '.')
}

// Find lists the definitions whose qualified name is this one, or ends with it.
func (o *Outline) Find(name string) (found []*Definition) {
	for _, d := range o.Definitions {
		if strings.HasSuffix(name, d.Name) && strings.HasSuffix("."+d.Qualified(), "."+name) {
			found = append(found, d)
		}
	}
	return found
}

// Enclosing lists the definitions that span a line, outermost first.
func (o *Outline) Enclosing(line int) (around []*Definition) {
	for _, d := range o.Definitions {
		if d.Span.Line <= line && line <= d.Span.EndLine {
			around = append(around, d)
		}
	}
	return around
}

// ChangedAt finds a statement in the file that may change a definition after
// it is made. It goes by names: it sees no alias, and may take a local variable for the name.
func (o *Outline) ChangedAt(d *Definition) (Span, bool) {
	if !slices.Contains(languages[o.Language].writable, d.Kind) {
		return Span{}, false
	}
	name := d.Qualified()
	for _, w := range o.writes {
		if !w.deferred && !d.Conditional && w.at.Start < d.Span.Start {
			continue
		}
		// Setting a function's attribute leaves the function as it was.
		if w.reaches(name, d.Call == nil) {
			return w.at, true
		}
	}
	return Span{}, false
}

func (w write) reaches(name string, orInside bool) bool {
	for scope, rest, more := "", name, true; more; {
		if w.target == "*" && scope == w.scope || within(rest, w.target) || orInside && within(w.target, rest) {
			return true
		}
		if _, rest, more = strings.Cut(rest, "."); more {
			scope = name[:len(name)-len(rest)-1]
			more = within(w.scope, scope)
		}
	}
	return false
}

// MayHide finds a plain name where the outline cannot see a definition of it: in text
// spoilt by a syntax error, or given to a macro.
func (o *Outline) MayHide(name string) (Span, bool) {
	for _, span := range o.opaque {
		for at := span.Start; name != ""; at += len(name) {
			found := strings.Index(o.tree.text[at:span.End], name)
			if found < 0 {
				break
			}
			at += found
			if end := at + len(name); !isWordByte(o.tree.text, at-1) && !isWordByte(o.tree.text, end) {
				return o.tree.span(at, end), true
			}
		}
	}
	return Span{}, false
}

func isWordByte(text string, at int) bool {
	return at >= 0 && at < len(text) && text[at] <= unicode.MaxASCII && isWord(rune(text[at]))
}

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (o *Outline) isOpaque(at int) bool {
	i := sort.Search(len(o.opaque), func(i int) bool { return o.opaque[i].End > at })
	return i < len(o.opaque) && o.opaque[i].Start <= at
}

// Code is the text with a space for each character of a comment. Lines and columns stay
// as they were; offsets in bytes may not.
func (o *Outline) Code() string {
	var code strings.Builder
	code.Grow(len(o.Text))
	done := 0
	for _, comment := range o.Comments {
		code.WriteString(o.Text[done:comment.Start])
		for _, r := range o.Text[comment.Start:comment.End] {
			if r != '\n' {
				r = ' '
			}
			code.WriteRune(r)
		}
		done = comment.End
	}
	code.WriteString(o.Text[done:])
	return code.String()
}
