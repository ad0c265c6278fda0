package source

import (
	"slices"
	"strings"

	"assay/internal/syntax"
)

// sameShape says whether two Python expressions differ only in how they are written:
// in spacing, comments, spare brackets and commas, quotes, or a number's base.
func sameShape(a, b syntax.Node) bool { return slices.Equal(shape(nil, a), shape(nil, b)) }

func shape(out []string, n syntax.Node) []string {
	n = n.Unwrapped()
	if n.Is("integer", "float", "string", "concatenated_string") {
		if value, isLiteral := evaluate(n); isLiteral {
			return append(out, "\x00"+value.class, value.key)
		}
	}
	switch n.Kind() {
	case "string":
		prefix := strings.ToLower(strings.TrimRight(n.First().Text(), `"'`))
		return append(out, "\x00"+prefix, stringBody(n))
	case "tuple", "expression_list":
		if parts := n.Parts(); len(parts) == 1 && !n.Child(",").Exists() {
			return shape(out, parts[0])
		}
		return shapeTuple(out, n.Parts())
	case "subscript":
		// "a[1, 2]" is "a[(1, 2)]".
		out = shape(append(out, "\x00subscript"), n.Field("value"))
		if n.Child(",").Exists() {
			return shapeTuple(out, n.Fields("subscript"))
		}
		return shape(out, n.Field("subscript"))
	}
	if !n.First().Exists() && !n.Child("(", "[", "{", ":").Exists() {
		return append(out, strings.Join(strings.Fields(n.Text()), " "))
	}
	out = append(out, "\x00"+n.Kind())
	for child := range n.Children() {
		if !child.IsComment() && !child.Is(",") {
			out = shape(out, child)
		}
	}
	return append(out, "\x00")
}

func shapeTuple(out []string, items []syntax.Node) []string {
	out = append(out, "\x00tuple")
	for _, item := range items {
		out = shape(out, item)
	}
	return append(out, "\x00")
}
