package syntax

import "strings"

var rustRules = rules{name: "Rust", visit: visitRust, writable: []Kind{Variable}}

func visitRust(o *outliner, n Node, in scope) {
	switch n.Kind() {
	case "source_file", "declaration_list", "enum_variant_list":
		o.rustItems(n, in)
	case "use_declaration":
		o.rustUse(n.Field("argument"), "")
	case "extern_crate_declaration":
		o.addImport(n, n.Field("name").Text(), "", n.Field("alias").Text())
	case "function_item", "function_signature_item":
		o.defineBlock(Function, n, in).Declared = n.Is("function_signature_item")
	case "struct_item", "enum_item", "union_item", "trait_item", "type_item", "associated_type":
		o.defineBlock(Type, n, in)
	case "mod_item":
		o.defineBlock(Module, n, in)
	case "macro_definition":
		o.define(Macro, n, n.Field("name"), n.Child("{", "(", "["), in)
	case "field_declaration":
		o.defineBlock(Field, n, in)
	case "const_item", "static_item", "enum_variant":
		kind := Constant
		if n.Child("mutable_specifier").Exists() {
			kind = Variable
		}
		o.defineBlock(kind, n, in).Value = n.Field("value")
	case "impl_item":
		in.name, in.isMember, in.isLocal = o.join(in.name, typeName(n.Field("type"))), true, false
		o.visitChildren(n, in)
	case "macro_invocation":
		if !in.isLocal && (in.parent == nil || in.parent.Kind != Constant) {
			o.opaque = append(o.opaque, n.Child("token_tree").Span())
		}
	case "assignment_expression", "compound_assignment_expr", "reference_expression":
		if !n.Is("reference_expression") || n.Child("mutable_specifier").Exists() {
			o.addWrite(n.Field("left").or(n.Field("value")), in)
		}
		o.visitChildren(n, in)
	default:
		o.visitChildren(n, in)
	}
}

// rustItems gives each item its attributes, which the grammar makes its siblings.
func (o *outliner) rustItems(list Node, in scope) {
	item, attributes := in, Node{}
	for _, n := range list.Parts() {
		if n.Is("attribute_item") {
			attributes = attributes.or(n)
			item.isConditional = item.isConditional || n.First().First().Text() == "cfg"
			continue
		}
		first := len(o.Definitions)
		o.visit(n, item)
		if attributes.Exists() && first < len(o.Definitions) && o.Definitions[first].Span.Start == n.start() {
			o.Definitions[first].Span = o.tree.span(attributes.start(), n.end())
		}
		item, attributes = in, Node{}
	}
}

func (o *outliner) rustUse(n Node, path string) {
	extend := func(more Node) string { return o.join(path, strings.ReplaceAll(more.Text(), "::", ".")) }
	switch n.Kind() {
	case "scoped_use_list":
		o.rustUse(n.Field("list"), extend(n.Field("path")))
	case "use_list":
		for _, item := range n.Parts() {
			o.rustUse(item, path)
		}
	case "use_wildcard":
		o.addImport(n, extend(n.First()), "*", "")
	case "use_as_clause":
		item := n.Field("path")
		o.addImport(n, extend(item.Field("path")), item.Field("name").or(item).Text(), n.Field("alias").Text())
	default:
		o.addImport(n, extend(n.Field("path")), n.Field("name").or(n).Text(), "")
	}
}
