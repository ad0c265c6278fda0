package syntax

var goRules = rules{name: "Go", visit: visitGo, writable: []Kind{Variable}}

func visitGo(o *outliner, n Node, in scope) {
	switch n.Kind() {
	case "import_spec":
		o.addImport(n, n.Field("path").unquoted(), "", n.Field("name").Text())
		return
	case "function_declaration":
		o.defineBlock(Function, n, in)
		return
	case "method_declaration":
		in.name, in.isMember = typeName(n.Field("receiver").First().Field("type")), true
		o.defineBlock(Function, n, in)
		return
	case "type_spec", "type_alias":
		body := n.Field("type")
		d := o.define(Type, n, n.Field("name"), body.Child("field_declaration_list", "{"), in)
		o.goMembers(body, o.inside(d, in))
		return
	case "const_spec":
		o.goValues(Constant, n, in)
	case "var_spec":
		o.goValues(Variable, n, in)
	case "func_literal":
		in = o.insideAnonymous(in)
	case "assignment_statement", "range_clause", "receive_statement":
		if !n.Child(":=").Exists() {
			for _, target := range n.Field("left").Parts() {
				o.addWrite(target, in)
			}
		}
	case "inc_statement", "dec_statement":
		o.addWrite(n.First(), in)
	case "unary_expression":
		if n.Child("&").Exists() {
			o.addWrite(n.First(), in)
		}
	}
	o.visitChildren(n, in)
}

func (o *outliner) goValues(kind Kind, spec Node, in scope) {
	if in.isLocal {
		return
	}
	names, values := spec.Fields("name"), spec.Field("value").Parts()
	for i, name := range names {
		d := o.define(kind, spec, name, Node{}, in)
		if len(names) == len(values) && !usesIota(values[i]) {
			d.Value = values[i]
		}
	}
}

// usesIota finds a value that depends on its position, and not on its text.
func usesIota(value Node) bool {
	for n := range value.all() {
		if n.Is("iota") {
			return true
		}
	}
	return false
}

func (o *outliner) goMembers(body Node, in scope) {
	for _, m := range body.Child("field_declaration_list").or(body).Parts() {
		switch m.Kind() {
		case "method_elem":
			o.defineBlock(Function, m, in).Declared = true
		case "field_declaration":
			names, of := m.Fields("name"), m.Field("type")
			if len(names) == 0 {
				names = typeNameNode(of).listed()
			}
			for i, name := range names {
				if d := o.define(Field, m, name, Node{}, in); i == 0 && of.Is("struct_type") {
					o.goMembers(of, o.inside(d, in))
				}
			}
		}
	}
}

func typeName(n Node) string { return typeNameNode(n).Text() }

// typeNameNode strips a Go or Rust type of pointers, paths and arguments.
func typeNameNode(n Node) Node {
	for {
		switch n.Kind() {
		case "pointer_type", "reference_type", "generic_type", "parenthesized_type":
			n = n.Field("type").or(n.First())
		case "dynamic_type":
			n = n.Field("trait")
		case "qualified_type", "scoped_type_identifier":
			n = n.Field("name")
		default:
			return n
		}
	}
}
