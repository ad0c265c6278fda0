package syntax

import (
	"slices"
	"strings"
)

var rubyRules = rules{
	name: "Ruby", visit: visitRuby, writable: []Kind{Constant},
	branches: []string{
		"if", "unless", "case", "case_match", "while", "until", "for", "begin", "rescue", "block", "do_block", "conditional", "binary",
		"if_modifier", "unless_modifier", "while_modifier", "until_modifier", "rescue_modifier",
	},
}

// rubyMutators change an array, hash or string in place, as do the methods that end in "!".
var rubyMutators = []string{"push", "pop", "shift", "unshift", "append", "prepend", "concat", "insert", "delete", "clear", "replace", "update", "store"}

func visitRuby(o *outliner, n Node, in scope) {
	switch n.Kind() {
	case "class", "module":
		kind := Type
		if n.Is("module") {
			kind = Module
		}
		name, at := o.rubyName(n.Field("name"), in)
		d := o.define(kind, n, name, n.Field("body"), at)
		in = o.inside(d, in)
		in.isMember, in.class = true, d
	case "method", "singleton_method":
		if object := n.Field("object"); object.Exists() && !object.Is("self") && (in.class == nil || in.class.Name != object.Text()) {
			in.name, in.isMember = o.join(in.name, object.Text()), true
		}
		o.defineBlock(Function, n, in)
		return
	case "alias":
		o.define(Function, n, n.Field("name"), Node{}, in)
	case "assignment":
		in = o.rubyAssignment(n, n.Field("left"), n.Field("right"), in)
	case "operator_assignment":
		// "X ||= 1" defines X, though it may keep an earlier value.
		o.rubyAssignment(n, n.Field("left"), Node{}, in)
	case "binary":
		// In a constant's value, "X << 2" is a shift.
		if n.Child("<<").Exists() && (in.parent == nil || in.parent.Kind != Constant) {
			o.addWrite(n.First(), in)
		}
	case "call":
		o.rubyCall(n, in)
	}
	o.visitChildren(n, in)
}

// rubyName splits "A::B" into the name B and the scope in which it is defined.
func (o *outliner) rubyName(n Node, in scope) (Node, scope) {
	if !n.Is("scope_resolution") {
		return n, in
	}
	// Inside A, "A::B" names the same B as it does outside.
	outer, _ := o.pathOf(n.Field("scope"))
	if first, _, _ := strings.Cut(outer, "."); !n.Field("scope").Exists() || within(in.name, first) {
		in.name = ""
	}
	in.name = o.join(in.name, outer)
	return n.Field("name"), in
}

// rubyAssignment returns the scope of the value, which in "A = Struct.new do" holds A's methods.
func (o *outliner) rubyAssignment(whole, target, value Node, in scope) scope {
	switch target.Kind() {
	case "constant", "scope_resolution":
		name, at := o.rubyName(target, in)
		d := o.define(Constant, whole, name, Node{}, at)
		if value.Is("assignment") {
			// In "A = B = 1", B is no member of A.
			return in
		}
		d.Value = value
		return o.inside(d, in)
	case "instance_variable", "class_variable":
		o.defineField(whole, target, in)
	case "left_assignment_list", "rest_assignment", "destructured_left_assignment":
		for _, part := range target.Parts() {
			o.rubyAssignment(whole, part, Node{}, in)
		}
	default:
		o.addWrite(target, in)
	}
	return in
}

func (o *outliner) rubyCall(n Node, in scope) {
	method, arguments := n.Field("method").Text(), n.Field("arguments")
	if receiver := n.Field("receiver"); receiver.Exists() {
		if strings.HasSuffix(method, "!") || slices.Contains(rubyMutators, method) {
			o.addWrite(receiver, in)
		}
		return
	}
	switch method {
	case "require", "require_relative":
		if arguments.First().Is("string") {
			o.addImport(n, arguments.First().unquoted(), "", "")
		}
	case "attr_reader", "attr_writer", "attr_accessor":
		for _, name := range arguments.Parts() {
			if name.Is("simple_symbol") {
				o.define(Field, n, name, Node{}, in)
			}
		}
	case "define_method", "alias_method":
		if arguments.First().Is("simple_symbol") {
			o.define(Function, n, arguments.First(), Node{}, in)
		}
	}
}
