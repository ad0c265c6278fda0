package syntax

import (
	"slices"
	"strings"
)

var cRules = rules{
	name: "C", visit: visitC, writable: []Kind{Variable, Macro},
	branches: []string{"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else"},
}

func visitC(o *outliner, n Node, in scope) {
	switch n.Kind() {
	case "preproc_include":
		o.addImport(n, n.Field("path").unquoted(), "", "")
	case "preproc_def", "preproc_function_def":
		o.cMacro(n, in)
	case "function_definition", "declaration", "type_definition", "field_declaration":
		if !in.isLocal {
			o.cDeclaration(n, in)
			return
		}
	case "struct_specifier", "union_specifier", "enum_specifier":
		if body := n.Field("body"); body.Exists() && n.Field("name").Exists() {
			o.cMembers(n, o.define(Type, n, n.Field("name"), body, in), in)
			return
		}
	case "enumerator":
		o.doubtIfBroken(n)
		o.define(Constant, n, n.Field("name"), Node{}, in).Value = n.Field("value")
	case "ERROR", "expression_statement", "macro_type_specifier", "compound_statement":
		// Outside a function each of these is a macro's doing.
		if !in.isLocal {
			o.opaque = append(o.opaque, n.Span())
			in = o.insideAnonymous(in)
		}
	case "assignment_expression", "update_expression":
		o.addWrite(n.First(), in)
	case "pointer_expression":
		if n.Child("&").Exists() {
			o.addWrite(n.First(), in)
		}
	}
	o.visitChildren(n, in)
}

func (o *outliner) doubtIfBroken(n Node) {
	if n.isBroken() {
		o.opaque = append(o.opaque, n.Span())
	}
}

func (o *outliner) cMacro(n Node, in scope) {
	// The node takes in its line's end, and any blank lines after it.
	end := n.start() + len(strings.TrimRight(n.Text(), " \t\n"))
	d := o.define(Macro, n, n.Field("name"), Node{}, scope{isConditional: in.isConditional})
	if _, isDirective := o.macros[d.nameAt]; isDirective && !n.find(Node.isBroken).Exists() {
		delete(o.macros, d.nameAt)
	} else {
		d.Doubtful = true
	}
	d.Span = o.tree.span(n.start(), end)
	d.Header, d.Signature = d.Span, o.Text[n.start():end]
	if parameters := n.Field("parameters"); parameters.Exists() {
		d.Call = &Call{Parameters: parameters}
	} else {
		d.Value = n.Field("value")
	}
}

// cMembers visits a type's body. An enum's names belong to the scope around it.
func (o *outliner) cMembers(specifier Node, d *Definition, in scope) {
	if !specifier.Is("enum_specifier") {
		in = o.inside(d, in)
	}
	o.visit(specifier.Field("body"), in)
}

// cDeclarator is a declarator taken apart, as in "**name(int)".
type cDeclarator struct {
	name, parameters, value Node
	// pointers are the stars and their qualifiers, outermost first.
	pointers []Node
}

func readDeclarator(n Node) (d cDeclarator) {
	d.value = n.Field("value")
	for strings.HasSuffix(n.Kind(), "declarator") {
		switch n.Kind() {
		case "function_declarator":
			d.parameters = n.Field("parameters")
		case "pointer_declarator":
			// A star nearer the name makes it a pointer to a function.
			d.parameters = Node{}
			for child := range n.Children() {
				if child.Is("*", "type_qualifier") {
					d.pointers = append(d.pointers, child)
				}
			}
		}
		n = n.Field("declarator").or(n.First())
	}
	d.name = n
	return d
}

func (o *outliner) cDeclaration(n Node, in scope) {
	of, body := n.Field("type"), n.Field("body")
	var specifiers []Node
	isExtern := false
	for child := range n.Children() {
		isExtern = isExtern || child.Text() == "extern"
		if child == of || child.Is("type_qualifier") {
			specifiers = append(specifiers, child)
		}
		// A missing token, such as the semicolon after a macro, puts the whole in doubt.
		if o.doubtIfBroken(child); child.start() == child.end() {
			o.doubtIfBroken(n)
		}
	}
	var last *Definition
	for _, declarator := range n.Fields("declarator") {
		parts := readDeclarator(declarator)
		kind := cKind(n, parts, specifiers)
		last = o.define(kind, n, parts.name, body, in)
		last.Value, last.Declared = parts.value, !body.Exists() && (kind == Function || isExtern && !parts.value.Exists())
		if kind == Function {
			o.nameBytes += len(specifiers)
			last.Call = &Call{Parameters: parts.parameters, Result: slices.Concat(specifiers, parts.pointers)}
		}
		// "static DEFINE(name);" and C++'s "class Name { }" each read as a type and a name.
		if declarator.Is("parenthesized_declarator") || body.Exists() && kind != Function {
			o.opaque = append(o.opaque, n.Span())
		}
		if o.visit(parts.value, o.insideAnonymous(in)); o.nameBytes > maxBuiltBytes {
			return
		}
	}
	if last != nil && of.Field("body").Exists() && !of.Field("name").Exists() {
		o.cMembers(of, last, in)
	} else {
		in.name, in.isMember = cScopeOfType(of, in)
		o.visit(of, in)
	}
	if last != nil {
		inner := o.inside(last, in)
		inner.isLocal, inner.isDeferred = true, true
		o.visit(body, inner)
	}
}

// cScopeOfType knows that a tag, or an enum's names, belong to the file even when written in a struct.
func cScopeOfType(of Node, in scope) (name string, isMember bool) {
	if of.Field("name").Exists() {
		return "", false
	}
	return in.name, in.isMember
}

func cKind(declaration Node, d cDeclarator, specifiers []Node) Kind {
	// What is constant is the pointer nearest the name, if there is one.
	own := specifiers
	if len(d.pointers) > 0 {
		own = d.pointers[len(d.pointers)-1:]
	}
	switch {
	case declaration.Is("type_definition"):
		return Type
	case declaration.Is("field_declaration"):
		return Field
	case d.parameters.Exists():
		return Function
	case slices.ContainsFunc(own[:min(len(own), 4)], func(n Node) bool { return n.Text() == "const" }):
		return Constant
	default:
		return Variable
	}
}
