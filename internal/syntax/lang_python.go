package syntax

import (
	"slices"
	"strings"
)

var pythonRules = rules{
	name: "Python", visit: visitPython, writable: []Kind{Function, Method, Variable},
	branches: []string{"if_statement", "try_statement", "for_statement", "while_statement", "with_statement", "match_statement"},
}

// pythonMutators are the methods that change a list, set or dict in place.
var pythonMutators = []string{
	"append", "extend", "insert", "remove", "pop", "popitem", "clear", "sort", "reverse", "add", "discard", "update",
	"setdefault", "difference_update", "intersection_update", "symmetric_difference_update",
}

// pythonFrame gathers a function's writes, since only its whole body shows which names are its own.
type pythonFrame struct {
	globals, locals map[string]bool
	writes          []write
}

func visitPython(o *outliner, n Node, in scope) {
	o.checkPython(n)
	switch n.Kind() {
	case "module":
		o.docstring(n)
	case "decorated_definition":
		o.visitWrapped(n, in)
		return
	case "function_definition":
		o.pythonFunction(n, in)
		return
	case "class_definition":
		o.docstring(n.Field("body"))
		o.rebindGlobal(n.Field("name"), in)
		o.defineBlock(Type, n, in)
		return
	case "import_statement", "import_from_statement", "future_import_statement":
		o.pythonImport(n, in)
		return
	case "assignment":
		o.pythonAssignment(n, in)
		return
	case "type_alias_statement":
		target := n.Field("left").First()
		if target.Is("generic_type") {
			target = target.First()
		}
		o.pythonTarget(n, target, Node{}, in)
	case "global_statement":
		o.pythonGlobal(n, in)
	case "augmented_assignment", "for_statement", "named_expression", "delete_statement", "as_pattern_target":
		o.pythonTarget(Node{}, n.First().or(n), Node{}, in)
	case "case_pattern":
		o.pythonCaptures(n, in)
		return
	case "call":
		if callee := n.Field("function"); callee.Is("attribute") && slices.Contains(pythonMutators, callee.Field("attribute").Text()) {
			o.pythonWrite(callee, in)
		}
	}
	o.visitChildren(n, in)
}

// docstring records a body's first statement as a comment, if it is a plain string.
func (o *outliner) docstring(body Node) {
	statement := body.First()
	if !statement.Is("expression_statement") || statement.Child(",").Exists() {
		return
	}
	pieces := statement.First().Unwrapped().listed()
	if len(pieces) == 1 && pieces[0].Is("concatenated_string") {
		pieces = pieces[0].Parts()
	}
	for _, piece := range pieces {
		if !piece.Is("string") || strings.ContainsAny(piece.First().Text(), "bBfFtT") {
			return
		}
	}
	for _, piece := range pieces {
		o.Comments = append(o.Comments, piece.Span())
	}
}

func (o *outliner) pythonFunction(n Node, in scope) {
	o.docstring(n.Field("body"))
	o.rebindGlobal(n.Field("name"), in)
	outer, frame := in.frame, &pythonFrame{globals: map[string]bool{}, locals: map[string]bool{}}
	for _, parameter := range n.Field("parameters").Parts() {
		for parameter.First().Exists() {
			parameter = parameter.First()
		}
		frame.locals[parameter.Text()] = true
	}
	in.frame = frame
	o.defineBlock(Function, n, in)
	for _, w := range frame.writes {
		switch root, _, _ := strings.Cut(w.target, "."); {
		case frame.globals[root] || !frame.locals[root] && outer == nil:
			o.writes = append(o.writes, w)
		case !frame.locals[root]:
			outer.writes = append(outer.writes, w)
		}
	}
}

func (o *outliner) pythonGlobal(n Node, in scope) {
	for _, name := range n.Parts() {
		if in.isLocal {
			in.frame.globals[name.Text()] = true
		} else if in.isMember {
			o.writes = append(o.writes, write{target: name.Text(), at: n.Span(), deferred: true})
		}
	}
}

// rebindGlobal notes a def or class inside a function, which may have declared its name global.
func (o *outliner) rebindGlobal(name Node, in scope) {
	if in.isLocal {
		o.pythonWrite(name, in)
	}
}

func (o *outliner) pythonImport(n Node, in scope) {
	module := n.Field("module_name").Text()
	if n.Is("future_import_statement") {
		module = "__future__"
	}
	if n.Child("wildcard_import").Exists() {
		o.addImport(n, module, "*", "")
		o.writes = append(o.writes, write{target: "*", at: n.Span()})
	}
	for _, item := range n.Fields("name") {
		name, alias := item.Field("name").or(item), item.Field("alias")
		if module == "" {
			o.addImport(item, name.Text(), "", alias.Text())
		} else {
			o.addImport(item, module, name.Text(), alias.Text())
		}
		o.pythonWrite(alias.or(name.First()), in)
	}
}

// pythonAssignment handles each link of "a = b = 1".
func (o *outliner) pythonAssignment(whole Node, in scope) {
	var targets []Node
	value := whole
	for ; value.Is("assignment"); value = value.Field("right") {
		targets = append(targets, value.Field("left"))
	}
	for _, target := range targets {
		if !value.Exists() && target.Is("identifier") && !in.isLocal {
			o.define(Variable, whole, target, Node{}, in).Declared = true
		} else {
			o.pythonTarget(whole, target, value, in)
		}
		o.visit(target, in)
	}
	o.visit(value, in)
}

// pythonTarget records what is bound. It is a definition only if there is an assignment to show.
func (o *outliner) pythonTarget(assignment, target, value Node, in scope) {
	switch target.Kind() {
	case "pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "expression_list", "tuple", "list", "list_splat", "parenthesized_expression":
		if !target.Is("tuple_pattern") || target.Child(",").Exists() {
			value = Node{}
		}
		for _, part := range target.Parts() {
			o.pythonTarget(assignment, part, value, in)
		}
	case "identifier":
		if assignment.Exists() && !in.isLocal {
			o.define(Variable, assignment, target, Node{}, in).Value = value
		} else {
			o.pythonWrite(target, in)
		}
	default:
		if assignment.Exists() && target.Is("attribute") && target.First().Text() == "self" {
			o.defineField(assignment, target.Field("attribute"), in)
		}
		o.pythonWrite(target, in)
	}
}

// pythonCaptures takes each bare name in a case's pattern as bound.
func (o *outliner) pythonCaptures(pattern Node, in scope) {
	for i, part := range pattern.Parts() {
		switch {
		case i == 0 && pattern.Is("class_pattern", "keyword_pattern"), part.Is("dotted_name") && len(part.Parts()) > 1:
		case part.Is("identifier"):
			o.pythonWrite(part, in)
		default:
			o.pythonCaptures(part, in)
		}
	}
}

func (o *outliner) pythonWrite(target Node, in scope) {
	path, isWhole := o.pathOf(target)
	isBinding := isWhole && !strings.Contains(path, ".")
	// The grammar takes "type(self).x = 1" for a type alias, and so drops the first word.
	if slices.Contains([]string{"type(self)", "(self)", "self.__class__"}, target.Field("object").Text()) {
		path, isBinding = "cls."+target.Field("attribute").Text(), false
	}
	w := write{target: path, scope: in.name, at: target.Span(), deferred: in.isDeferred}
	root, rest, _ := strings.Cut(path, ".")
	switch {
	case path == "":
	case in.class != nil && rest != "" && (root == "cls" || root == "self" && (!isWhole || strings.Contains(rest, "."))):
		// "self.x = 1" leaves the class alone, but "self.x[0] = 1" may not.
		w.target, w.scope = o.join(o.className(in), rest), ""
		o.writes = append(o.writes, w)
	case in.isLocal:
		in.frame.locals[path] = in.frame.locals[path] || isBinding
		w.scope = ""
		in.frame.writes = append(in.frame.writes, w)
	default:
		if isBinding {
			w.target, w.scope = o.join(in.name, path), ""
		}
		o.writes = append(o.writes, w)
	}
}
