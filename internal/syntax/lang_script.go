package syntax

import (
	"slices"
	"strings"
)

// scriptRules serve JavaScript and TypeScript, whose grammar extends it.
func scriptRules(name string) *rules {
	return &rules{
		name: name, visit: visitScript, writable: []Kind{Function, Constant, Variable, Field},
		branches: []string{"if_statement", "switch_statement", "try_statement", "for_statement", "for_in_statement", "while_statement", "do_statement"},
	}
}

// scriptMutators are the methods that change an array in place.
var scriptMutators = []string{"push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill"}

func visitScript(o *outliner, n Node, in scope) {
	switch n.Kind() {
	case "import_statement", "export_statement", "ambient_declaration":
		o.scriptImport(n)
		if n.Field("value").Is("object") {
			o.scriptValue(Constant, n, n.Child("default"), n.Field("value"), in)
		} else {
			o.visitWrapped(n, in)
		}
	case "function_declaration", "generator_function_declaration", "method_definition":
		o.defineBlock(Function, n, in)
	case "function_signature", "method_signature", "abstract_method_signature":
		o.defineBlock(Function, n, in).Declared = true
	case "class_declaration", "abstract_class_declaration", "interface_declaration", "type_alias_declaration", "enum_declaration":
		o.defineBlock(Type, n, in)
	case "internal_module", "module":
		d := o.define(Module, n, n.Field("name"), n.Field("body"), in)
		o.visitChildren(n.Field("body"), o.inside(d, in))
	case "enum_body":
		for _, m := range n.Parts() {
			o.define(Constant, m, m.Field("name").or(m), Node{}, in).Value = m.Field("value")
		}
	case "lexical_declaration", "variable_declaration":
		o.scriptVariables(n, in)
	case "field_definition", "public_field_definition", "property_signature":
		if in.isMember {
			o.scriptValue(Field, n, n.Field("name").or(n.Field("property")), n.Field("value"), in)
		}
	case "assignment_expression":
		o.scriptAssignment(n, in)
	case "function_expression", "generator_function", "arrow_function", "statement_block", "class_static_block", "object", "class":
		o.visitChildren(n, o.scriptAnonymous(n, in))
	default:
		o.scriptEffects(n, in)
		o.visitChildren(n, in)
	}
}

func (o *outliner) scriptAnonymous(n Node, in scope) scope {
	if n.Is("statement_block") {
		in.isConditional = in.isConditional || !in.isLocal
		return in
	}
	in = o.insideAnonymous(in)
	in.isMember = n.Is("object", "class")
	return in
}

// scriptEffects records the writes and imports of a node that defines nothing.
func (o *outliner) scriptEffects(n Node, in scope) {
	switch n.Kind() {
	case "augmented_assignment_expression", "update_expression":
		o.addWrite(n.First(), in)
	case "unary_expression":
		if n.Child("delete").Exists() {
			o.addWrite(n.First(), in)
		}
	case "for_in_statement":
		if !n.Child("let", "const").Exists() {
			eachBound(n.Field("left"), func(name Node) { o.addWrite(name, in) })
		}
	case "required_parameter", "optional_parameter":
		if n.Child("accessibility_modifier", "readonly").Exists() {
			o.defineField(n, n.Field("pattern"), in)
		}
	case "call_expression":
		callee, path := n.Field("function"), n.Field("arguments").First()
		if (callee.Text() == "require" || callee.Is("import")) && path.Is("string") {
			o.addImport(n, path.unquoted(), "", "")
		} else if slices.Contains(scriptMutators, callee.Field("property").Text()) {
			o.addWrite(callee, in)
		}
	}
}

// eachBound calls back with each target of a pattern such as "{a, b: [c]}".
func eachBound(pattern Node, found func(Node)) {
	switch pattern.Kind() {
	case "object_pattern", "array_pattern", "rest_pattern":
		for _, part := range pattern.Parts() {
			eachBound(part, found)
		}
	case "pair_pattern", "assignment_pattern", "object_assignment_pattern":
		eachBound(pattern.Field("left").or(pattern.Field("value")), found)
	default:
		found(pattern)
	}
}

func (o *outliner) scriptVariables(n Node, in scope) {
	kind := Variable
	if n.Child("const").Exists() {
		kind = Constant
	}
	isLocal := in.isLocal || in.isConditional && n.Is("lexical_declaration")
	declarators := n.Parts()
	for _, declarator := range declarators {
		whole, name, value := declarator, declarator.Field("name"), declarator.Field("value")
		if len(declarators) == 1 {
			whole = n
		}
		isImport := value.Field("function").Text() == "require" || value.First().Field("function").Text() == "require"
		switch {
		case name.Is("identifier") && !isImport && (!isLocal || isScriptCode(value)):
			o.scriptValue(kind, whole, name, value, in)
			continue
		case !isLocal && !isImport:
			eachBound(name, func(name Node) { o.define(kind, whole, name, Node{}, in) })
		}
		o.visitChildren(declarator, in)
	}
}

// bareValue strips what does not change a value.
func bareValue(n Node) Node {
	for n = n.Unwrapped(); n.Is("as_expression", "satisfies_expression"); {
		n = n.First().Unwrapped()
	}
	return n
}

func isScriptCode(value Node) bool {
	return bareValue(value).Is("function_expression", "generator_function", "arrow_function", "class")
}

// scriptValue defines a name as what it is given: a function, a class, or data.
func (o *outliner) scriptValue(kind Kind, whole, name, value Node, in scope) {
	value = bareValue(value)
	switch {
	case value.Is("class"):
		o.visitChildren(value, o.inside(o.define(Type, whole, name, value.Field("body"), in), in))
	case isScriptCode(value):
		d := o.define(Function, whole, name, value.Field("body"), in)
		d.Call = callOf(value)
		o.visitChildren(value, o.inside(d, in))
	default:
		d := o.define(kind, whole, name, Node{}, in)
		if d.Value = value; value.Is("object") {
			inner := o.inside(d, in)
			inner.isMember = true
			o.scriptObject(value, inner)
		} else {
			o.visit(value, o.inside(d, in))
		}
	}
}

func (o *outliner) scriptObject(object Node, in scope) {
	for _, m := range object.Parts() {
		switch key := m.Field("key"); {
		case key.Is("property_identifier", "string"):
			o.scriptValue(Field, m, key, m.Field("value"), in)
		case m.Is("shorthand_property_identifier") && in.isMember:
			o.define(Field, m, m, Node{}, in).Value = m
		case m.Is("spread_element") || key.Is("computed_property_name"):
			// Either may replace a member written before it.
			o.writes = append(o.writes, write{target: "*", scope: in.name, at: m.Span()})
			fallthrough
		default:
			o.visit(m, in)
		}
	}
}

// scriptAssignment knows the definitions of CommonJS and of prototypes.
func (o *outliner) scriptAssignment(n Node, in scope) {
	left, value := n.Field("left"), n.Field("right")
	path, isWhole := o.pathOf(left)
	name := left.Field("property")
	owner := strings.TrimSuffix(path, "."+name.Text())
	switch {
	case !isWhole || !name.Exists():
	case path == "module.exports" && value.Is("object"):
		o.scriptObject(value, in)
		return
	case path == "module.exports" && isScriptCode(value):
		o.scriptValue(Variable, n, value.Field("name").or(name), value, in)
		return
	case owner == "exports" || owner == "module.exports":
		if value.Text() != name.Text() {
			o.scriptValue(Variable, n, name, value, in)
		}
		return
	case owner == "this":
		o.defineField(n, name, in)
	case isScriptCode(value):
		in.name, in.isMember = o.join(in.name, strings.TrimSuffix(owner, ".prototype")), true
		o.scriptValue(Field, n, name, value, in)
		return
	}
	eachBound(left, func(target Node) { o.addWrite(target, in) })
	o.visitChildren(n, in)
}

func (o *outliner) scriptImport(n Node) {
	source := n.Field("source").or(n.Child("import_require_clause").Field("source"))
	if !source.Exists() {
		return
	}
	before, path := len(o.Imports), source.unquoted()
	for _, clause := range n.Child("import_clause").or(n).Parts() {
		switch clause.Kind() {
		case "identifier":
			o.addImport(clause, path, "default", clause.Text())
		case "namespace_import", "namespace_export", "import_require_clause":
			o.addImport(clause, path, "", clause.First().Text())
		case "named_imports", "export_clause":
			for _, item := range clause.Parts() {
				o.addImport(item, path, item.Field("name").Text(), item.Field("alias").Text())
			}
		}
	}
	if len(o.Imports) == before {
		o.addImport(n, path, n.Child("*").Text(), "")
	}
}
