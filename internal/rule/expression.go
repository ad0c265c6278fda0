package rule

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v4"

	"assay/internal/lazy"
)

// maxExpressionBytes is GitHub's limit. It also bounds the parser's recursion.
const maxExpressionBytes = 21_000

var dottedName = lazy.Regexp(`[a-z_][\w-]*(?:\.[\w*-]+)+`)

// indexed matches ['name'], which is the same as .name.
var indexed = lazy.Regexp(`\s*\[\s*'([\w-]+)'\s*\]`)

var errLongExpression = fmt.Errorf("an expression is over %d bytes; shorten it", maxExpressionBytes)

// hasLongExpression looks for one that is too long to parse, and so could hide what it reads.
func hasLongExpression(n *yaml.Node) bool {
	for expression := range expressions(n.Value) {
		if len(expression) > maxExpressionBytes {
			return true
		}
	}
	return slices.ContainsFunc(n.Content, hasLongExpression)
}

// expressions yields each ${{ }} in text, braces included.
func expressions(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			start := strings.Index(text, "${{")
			if start < 0 {
				return
			}
			text = text[start:]
			end := expressionEnd(text)
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func expressionEnd(text string) int {
	inString := false
	for i := range len(text) {
		if text[i] == '\'' {
			inString = !inString
		} else if !inString && strings.HasPrefix(text[i:], "}}") {
			return i + len("}}")
		}
	}
	return len(text)
}

// parseExpression takes an expression with or without its braces. It returns nil
// for one that is not valid.
func parseExpression(text string) actionlint.ExprNode {
	if len(text) > maxExpressionBytes {
		return nil
	}
	text = strings.TrimPrefix(strings.TrimSpace(strings.ToLower(text)), "${{")
	node, err := actionlint.NewExprParser().Parse(actionlint.NewExprLexer(text + "}}"))
	if err != nil {
		return nil
	}
	return node
}

// sources lists the properties, such as "github.head_ref", whose text can end up
// in an expression's result. "*" stands for any index, and a final "**" for all
// that lies below. For an invalid expression it lists every property named.
func sources(expression string) []string {
	if node := parseExpression(expression); node != nil {
		return appendSources(nil, node, "")
	}
	return dottedName().FindAllString(indexed().ReplaceAllString(strings.ToLower(expression), ".$1"), -1)
}

// appendSources adds node's sources, each followed by the properties taken from it.
func appendSources(found []string, node actionlint.ExprNode, taken string) []string {
	// No property that matters is this deep.
	taken = taken[:min(len(taken), 128)]
	switch n := node.(type) {
	case *actionlint.VariableNode:
		return append(found, n.Name+taken)
	case *actionlint.ObjectDerefNode:
		return appendSources(found, n.Receiver, "."+n.Property+taken)
	case *actionlint.ArrayDerefNode:
		return appendSources(found, n.Receiver, ".*"+taken)
	case *actionlint.IndexAccessNode:
		if name, ok := n.Index.(*actionlint.StringNode); ok {
			return appendSources(found, n.Operand, "."+name.Value+taken)
		}
		return appendSources(found, n.Operand, ".*"+taken)
	case *actionlint.LogicalOpNode:
		// The left of && is the result only when it is empty or false.
		if n.Kind == actionlint.LogicalOpNodeKindOr {
			found = appendSources(found, n.Left, taken)
		}
		return appendSources(found, n.Right, taken)
	case *actionlint.FuncCallNode:
		switch n.Callee {
		case "contains", "startswith", "endswith", "hashfiles":
			return found
		case "tojson":
			if taken == "" {
				taken = ".**"
			}
		}
		for _, argument := range n.Args {
			found = appendSources(found, argument, taken)
		}
	}
	return found
}

// names reports whether source is, is part of, or includes the given property.
func names(source, property string) bool {
	for source != "" && property != "" {
		var have, want string
		have, source, _ = strings.Cut(source, ".")
		want, property, _ = strings.Cut(property, ".")
		if have == "**" {
			return true
		}
		if have != want && have != "*" && want != "*" {
			return false
		}
	}
	return property == ""
}
