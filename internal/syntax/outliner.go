package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxBuiltBytes bounds qualified names, which could otherwise grow as the square of the file.
const maxBuiltBytes = 16 << 20

// anonymous stands in a qualified name for a function or object that has no name.
const anonymous = "(anonymous)"

// outliner builds an outline from a checked tree.
type outliner struct {
	*Outline
	rules *rules
	// fields holds the members that an assignment has already defined.
	fields map[member]bool
	// macros holds, by its name's offset, each #define that has not yet been met in the tree.
	macros map[int]write
}

type member struct {
	owner *Definition
	name  string
}

// scope is where a node lies.
type scope struct {
	name string
	// class is the nearest type around it.
	parent, class *Definition
	// isMember means directly in a type, and isLocal anywhere in a function's own body.
	isMember, isLocal bool
	// isDeferred stays set in a type that is written inside a function.
	isDeferred, isConditional bool
	// wrapper is the node around a definition that holds its decorators or keywords.
	wrapper Node
	// frame is the nearest Python function.
	frame *pythonFrame
}

func newOutliner(language Language, text string) *outliner {
	lines := make([]int, 1, strings.Count(text, "\n")+2)
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") {
			lines = append(lines, lines[len(lines)-1]+len(line))
		}
	}
	outline := &Outline{Language: language, Text: text, CommentsSureUntil: len(text), tree: &tree{text: text, lines: lines}}
	return &outliner{Outline: outline, rules: languages[language], fields: map[member]bool{}, macros: map[int]write{}}
}

func (o *outliner) finish() (*Outline, error) {
	root := Node{tree: o.tree}
	o.visit(root, scope{})
	if o.nameBytes > maxBuiltBytes {
		return nil, fmt.Errorf("%w: %d MiB of qualified names", ErrLimit, maxBuiltBytes>>20)
	}
	for n := range root.all() {
		if n.IsComment() && !n.Is("line_continuation") {
			o.Comments = append(o.Comments, n.Span())
		}
	}
	o.findErrors(root)
	o.Comments, o.Errors = o.merged(o.Comments), o.merged(o.Errors)
	if len(o.Errors) > 0 && o.Language != C {
		o.doubtTheRest(root)
	}
	o.doubtUnseenMacros()
	o.opaque = o.merged(o.opaque)
	for _, d := range o.Definitions {
		// A C macro is a matter of lines, whatever surrounds it.
		if o.Language != C || d.Kind != Macro {
			d.Doubtful = o.isOpaque(d.nameAt)
		}
	}
	return o.Outline, nil
}

func (o *outliner) findErrors(n Node) {
	switch {
	case !n.isBroken():
	case n.Is("ERROR"):
		o.Errors = append(o.Errors, n.Span())
	case n.find(Node.isBroken).Exists():
		for child := range n.Children() {
			o.findErrors(child)
		}
	case o.Language == Go && n.Is("const_declaration"):
		// The grammar wrongly wants a semicolon before the ")" of "const ( A = 1 )".
	case o.Language == C && strings.HasPrefix(n.Kind(), "preproc_") && n.end() == len(o.Text):
		// A directive on the last line needs no newline.
	default:
		o.Errors = append(o.Errors, n.Span())
	}
}

// doubtTheRest distrusts the first top-level statement with an error, and all after it:
// an unclosed bracket, string or comment changes the meaning of whatever follows.
func (o *outliner) doubtTheRest(root Node) {
	first := o.Errors[0].Start
	for statement := range root.Children() {
		if statement.end() >= first {
			first = min(first, statement.start())
			break
		}
	}
	o.CommentsSureUntil = first
	o.opaque = append(o.opaque, o.tree.span(first, len(o.Text)))
}

// merged sorts spans, and joins those that overlap.
func (o *outliner) merged(spans []Span) (joined []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && span.Start < joined[last].End {
			joined[last] = o.tree.span(joined[last].Start, max(joined[last].End, span.End))
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}

func (o *outliner) visit(n Node, in scope) {
	if n.isPart() && o.nameBytes <= maxBuiltBytes {
		o.rules.visit(o, n, in)
	}
}

func (o *outliner) visitChildren(n Node, in scope) {
	in.isConditional = in.isConditional || n.Is(o.rules.branches...)
	in.wrapper = Node{}
	for child := range n.Children() {
		o.visit(child, in)
	}
}

// visitWrapped visits the children of a node that is part of the definition inside it.
func (o *outliner) visitWrapped(n Node, in scope) {
	in.wrapper = in.wrapper.or(n)
	for child := range n.Children() {
		o.visit(child, in)
	}
}

// join builds a dotted name, within the budget.
func (o *outliner) join(scope, name string) string {
	if o.nameBytes += len(scope) + len(name); o.nameBytes > maxBuiltBytes {
		return name
	}
	return dotted(scope, name)
}

// define records the definition that a node makes. Its header ends where body starts.
func (o *outliner) define(kind Kind, whole, name, body Node, in scope) *Definition {
	if kind == Function && in.isMember {
		kind = Method
	}
	start, end := whole.start(), whole.end()
	if body.Exists() {
		end = max(start, o.endOfCodeBefore(body))
	}
	d := &Definition{
		Name: strings.Trim(name.Text(), `"':`), Scope: in.name, Kind: kind, Parent: in.parent, Conditional: in.isConditional,
		Span: in.wrapper.or(whole).Span(), Header: o.tree.span(start, end), Signature: o.Text[start:end], nameAt: name.start(),
	}
	if o.nameBytes += len(d.Scope); d.Name != "" && d.Name != "_" || d.Name == "_" && o.Language != Go && o.Language != Rust {
		o.Definitions = append(o.Definitions, d)
	}
	return d
}

// endOfCodeBefore finds the end of the last token ahead of a node.
func (o *outliner) endOfCodeBefore(n Node) int {
	for i := n.index; i > 0; i-- {
		if before := (Node{o.tree, i - 1}); before.end() <= n.start() && !before.IsComment() {
			return before.end()
		}
	}
	return n.start()
}

// inside is the scope of what a definition contains.
func (o *outliner) inside(d *Definition, in scope) scope {
	inner := scope{name: o.join(d.Scope, d.Name), parent: d, class: in.class, isDeferred: in.isDeferred, frame: in.frame}
	switch d.Kind {
	case Function, Method:
		inner.isLocal, inner.isDeferred = true, true
	case Type:
		inner.isMember, inner.class = true, d
	default:
	}
	return inner
}

// insideAnonymous is the scope of a function or block that has no name.
func (o *outliner) insideAnonymous(in scope) scope {
	if !in.isLocal {
		in.name = o.join(in.name, anonymous)
	}
	in.isMember, in.isLocal, in.isDeferred = false, true, true
	return in
}

// defineBlock records a node that has a name and perhaps a body, and visits what it holds.
func (o *outliner) defineBlock(kind Kind, n Node, in scope) *Definition {
	d := o.define(kind, n, n.Field("name"), n.Field("body"), in)
	if kind == Function {
		d.Call = callOf(n)
	}
	o.visitChildren(n, o.inside(d, in))
	return d
}

// callOf reads a function's header, whose parts most grammars name alike.
func callOf(n Node) *Call {
	return &Call{
		Async:          n.Child("async").or(n.Child("function_modifiers").Child("async")).Exists(),
		TypeParameters: n.Field("type_parameters"),
		Parameters:     n.Field("parameters").or(n.Field("parameter")),
		Result:         n.Field("return_type").or(n.Field("result")).or(n.Field("type")).listed(),
		Clause:         n.Child("throws", "where_clause"),
	}
}

// defineField records the first assignment to a member from inside a method.
func (o *outliner) defineField(whole, name Node, in scope) {
	if key := (member{in.class, name.Text()}); in.class != nil && !o.fields[key] {
		o.fields[key] = true
		o.define(Field, whole, name, Node{}, scope{name: o.className(in), parent: in.class}).Declared = true
	}
}

func (o *outliner) className(in scope) string {
	if in.class == nil {
		return ""
	}
	return o.join(in.class.Scope, in.class.Name)
}

func (o *outliner) addImport(n Node, path, name, alias string) {
	o.Imports = append(o.Imports, Import{Path: path, Name: name, Alias: alias, Line: n.Span().Line})
}

// addWrite records that a statement changes what an expression names.
func (o *outliner) addWrite(target Node, in scope) {
	name, _ := o.pathOf(target)
	if rest, found := strings.CutPrefix(name, "this."); found {
		name = o.join(o.className(in), rest)
	}
	if name != "" {
		o.writes = append(o.writes, write{target: name, scope: in.name, at: target.Span(), deferred: in.isDeferred})
	}
}

// pathOf is the dotted name that an expression starts with, and whether that is all
// of it: "a.b[0].c" gives "a.b".
func (o *outliner) pathOf(n Node) (path string, isWhole bool) {
	switch n = n.Unwrapped(); n.Kind() {
	case "identifier", "constant", "this", "shorthand_property_identifier_pattern":
		return n.Text(), true
	case "attribute", "member_expression", "field_access", "selector_expression", "field_expression", "scope_resolution", "scoped_identifier":
		parts := n.Parts()
		if len(parts) == 1 {
			return o.pathOf(parts[0])
		}
		if path, isWhole = o.pathOf(n.First()); isWhole {
			path = o.join(path, parts[len(parts)-1].Text())
		}
		return path, isWhole
	case "subscript", "subscript_expression", "index_expression", "array_access", "element_reference", "non_null_expression", "as_expression":
		path, _ = o.pathOf(n.First())
	}
	return path, false
}
