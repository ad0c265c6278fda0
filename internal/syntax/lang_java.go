package syntax

var javaRules = rules{name: "Java", visit: visitJava, writable: []Kind{Constant, Field}}

func visitJava(o *outliner, n Node, in scope) {
	switch n.Kind() {
	case "import_declaration":
		if path := n.First(); n.Child("asterisk").Exists() {
			o.addImport(n, path.Text(), "*", "")
		} else {
			o.addImport(n, path.Field("scope").Text(), path.Field("name").or(path).Text(), "")
		}
		return
	case "class_declaration", "interface_declaration", "enum_declaration", "annotation_type_declaration", "record_declaration":
		d := o.define(Type, n, n.Field("name"), n.Field("body"), in)
		in = o.inside(d, in)
		for _, component := range n.Field("parameters").Parts() {
			o.define(Field, component, component.Field("name"), Node{}, in)
		}
	case "method_declaration", "constructor_declaration", "annotation_type_element_declaration":
		o.defineBlock(Function, n, in).Declared = !n.Field("body").Exists()
		return
	case "enum_constant":
		d := o.defineBlock(Constant, n, in)
		if arguments := n.Field("arguments").Parts(); len(arguments) == 1 {
			d.Value = arguments[0]
		}
		return
	case "field_declaration", "constant_declaration":
		kind := Field
		if modifiers := n.Child("modifiers"); n.Is("constant_declaration") || modifiers.Child("static").Exists() && modifiers.Child("final").Exists() {
			kind = Constant
		}
		for _, declarator := range n.Fields("declarator") {
			d := o.define(kind, n, declarator.Field("name"), Node{}, in)
			d.Value = declarator.Field("value")
			o.visit(d.Value, o.inside(d, in))
		}
		return
	case "class_body":
		in.isMember = true
	case "block", "lambda_expression", "compact_constructor_declaration":
		in = o.insideAnonymous(in)
	case "assignment_expression", "update_expression":
		o.addWrite(n.First(), in)
	}
	o.visitChildren(n, in)
}
