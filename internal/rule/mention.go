package rule

import (
	"slices"
	"strings"

	"assay/internal/syntax"
)

// maxMentions is how many mentions of one name a file may hold before it is taken to bind it.
const maxMentions = 1000

// role is what a mention does with a name.
type role int

const (
	// binds is whatever is not known to be harmless: a definition, a local, a parameter, a pattern.
	binds role = iota
	reads
	imports
	// labels is a key, a field's name or an assigned member, which says nothing of a plain name.
	labels
)

// mention is one occurrence of a name in code.
type mention struct {
	role role
	line int
	// owner is the source of what stands before the dot, if anything does.
	owner string
	// guarded means that the Python around it expects a name to be missing.
	guarded bool
}

// source is a parsed file at the head.
type source struct {
	path string
	*syntax.Outline
	mentions map[string][]mention
	// pkg is its package in Go and Java.
	pkg string
}

// The kinds of node, and the roles in a node, across all eight grammars.
var (
	memberKinds = []string{
		"selector_expression", "qualified_type", "attribute", "member_expression", "nested_type_identifier", "field_access", "method_invocation",
		"method_reference", "scoped_identifier", "scoped_type_identifier", "field_expression", "scope_resolution", "call",
	}
	importKinds  = []string{"import_statement", "import_from_statement", "import_declaration", "use_declaration"}
	readingKinds = []string{
		"argument_list", "arguments", "binary_expression", "binary_operator", "boolean_operator", "comparison_operator", "binary", "unary",
		"unary_expression", "not_operator", "return_statement", "parenthesized_expression", "conditional_expression", "ternary_expression",
		"decorator", "type", "array", "array_expression", "initializer_list", "literal_element", "interpolation", "template_substitution",
		"spread_element", "await", "await_expression", "raise_statement", "jsx_expression", "subscript", "type_query", "superclass",
		"body_statement", "then", "else", "block_body", "element_reference", "exceptions", "generic_type", "array_declarator",
	}
	readingRoles = []string{
		"function", "constructor", "method", "macro", "object", "operand", "receiver", "argument", "scope", "path",
		"right", "value", "condition", "body", "index", "type",
	}
)

func newSource(path string, o *syntax.Outline) *source {
	s := &source{path: path, Outline: o, mentions: map[string][]mention{}}
	s.pkg = o.Root().Child("package_clause", "package_declaration").First().Text()
	return s
}

// of finds a name's mentions, and so none in a comment or a string.
func (s *source) of(name string) []mention {
	if _, known := s.mentions[name]; !known {
		s.mentions[name] = nil
		s.collect(name, s.Root(), nil)
	}
	return s.mentions[name]
}

func (s *source) collect(name string, n syntax.Node, above []syntax.Node) {
	switch text := n.Text(); {
	case len(s.mentions[name]) > maxMentions || !strings.Contains(text, name):
	case len(s.mentions[name]) == maxMentions:
		s.mentions[name] = append(s.mentions[name], mention{role: binds})
	case n.Is("simple_symbol", "hash_key_symbol") && strings.TrimPrefix(text, ":") == name:
		s.mentions[name] = append(s.mentions[name], mention{role: labels})
	case text == name && (strings.Contains(n.Kind(), "identifier") || n.Is("constant")):
		s.mentions[name] = append(s.mentions[name], s.classify(n, above))
	default:
		above = append(above, n)
		for child := range n.Children() {
			s.collect(name, child, above)
		}
	}
}

func (s *source) classify(n syntax.Node, above []syntax.Node) mention {
	m := mention{line: n.Span().Line}
	parent, outer := above[len(above)-1], above[max(0, len(above)-2)]
	m.guarded = s.Language == syntax.Python && slices.ContainsFunc(above, isGuard)
	switch {
	case slices.ContainsFunc(above, func(a syntax.Node) bool {
		return a.Is(importKinds...) || a.Is("export_statement") && a.Field("source").Exists()
	}):
		m.role = imports
	case parent.Is(memberKinds...) && parent.First() != n:
		m.role, m.owner = reads, parent.First().Text()
		if outer.Field("left") == parent && strings.HasPrefix(outer.Kind(), "assignment") {
			m.role = labels
		}
	case n.Is("field_identifier", "property_identifier"), parent.Is("token_tree"),
		parent.Is("keyword_argument") && parent.First() == n, outer.Is("keyed_element") && outer.First() == parent:
		m.role = labels
	case isRead(n, parent, outer):
		m.role = reads
	}
	return m
}

func isGuard(n syntax.Node) bool {
	if !n.Is("with_statement", "if_statement") {
		return n.Is("try_statement")
	}
	header, _, _ := strings.Cut(n.Text(), "\n")
	return slices.ContainsFunc([]string{"hasattr", "raises", "assertRaises", "suppress"}, func(word string) bool { return strings.Contains(header, word) })
}

func isRead(n, parent, outer syntax.Node) bool {
	switch {
	case parent.Is("expression_list"):
		return outer.Is("return_statement") || outer.Field("right") == parent || outer.Field("value") == parent
	case parent.Is(memberKinds...), parent.Is("jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element"), n.Is("shorthand_property_identifier"):
		return true
	case parent.Field("name") == n && !parent.Is("generic_type", "struct_expression"), parent.Field("declarator") == n,
		parent.Is("type_parameter", "type_parameters", "enhanced_for_statement") && parent.Field("type") != n && parent.Field("value") != n:
		return false
	}
	return n.Is("type_identifier") || parent.Is(readingKinds...) || slices.ContainsFunc(readingRoles, func(role string) bool { return parent.Field(role) == n })
}

// has reports whether the file mentions a name in one of some roles.
func (s *source) has(name string, roles ...role) bool {
	return slices.ContainsFunc(s.of(name), func(m mention) bool { return slices.Contains(roles, m.role) })
}

// importsAll reports whether the file takes in names that it does not spell out.
func (s *source) importsAll() bool {
	return slices.ContainsFunc(s.Imports, func(i syntax.Import) bool {
		if s.Language == syntax.Rust && i.Path == "super" && strings.Contains(s.Text, " use super::*") {
			return false // An inner module takes in the file's own names.
		}
		return i.Name == "*" || i.Alias == "."
	})
}
