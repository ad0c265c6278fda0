package syntax

import (
	"slices"
	"strings"
)

// checkPython finds errors that the grammar lets by: it also reads Python 2, and it
// forgives indentation and the order of parameters.
func (o *outliner) checkPython(n Node) {
	isWrong := false
	switch n.Kind() {
	case "module", "block":
		isWrong = n.Is("block") && !n.First().Exists()
		o.checkIndentation(n)
	case "print_statement":
		isWrong = !n.Child("chevron").Exists()
	case "exec_statement":
		isWrong = true
	case "comparison_operator":
		isWrong = n.Child("<>").Exists()
	case "string_start":
		prefix := strings.ToLower(strings.TrimRight(n.Text(), `"'`))
		isWrong = !slices.Contains([]string{"", "r", "u", "b", "br", "rb", "f", "fr", "rf", "t", "tr", "rt"}, prefix)
	case "integer":
		digits := n.Text()
		isOldOctal := strings.HasPrefix(digits, "0") && strings.Trim(digits, "0_") != "" && strings.Trim(digits, "0123456789_") == ""
		isWrong = isOldOctal || strings.ContainsAny(digits, "lL")
	case "parameters":
		isWrong = !areParametersInOrder(n)
	}
	if isWrong {
		o.Errors = append(o.Errors, n.Span())
	}
}

// checkIndentation wants the statements of a block that start a line to line up.
func (o *outliner) checkIndentation(block Node) {
	want, isKnown := "", block.Is("module")
	for _, statement := range block.Parts() {
		before := o.Text[:statement.start()]
		above := strings.TrimRight(before, " \t\f")
		if above != "" && !strings.HasSuffix(above, "\n") || strings.HasSuffix(above, "\\\n") {
			continue
		}
		indent := before[len(above):]
		indent = indent[strings.LastIndexByte(indent, '\f')+1:]
		if !isKnown {
			want, isKnown = indent, true
		} else if indent != want {
			o.Errors = append(o.Errors, statement.Span())
		}
	}
}

func areParametersInOrder(list Node) bool {
	var hasDefault, hasSlash, hasStar, isOver, wantsName bool
	for i, parameter := range list.Parts() {
		if parameter.Is("typed_parameter") {
			parameter = parameter.First()
		}
		isWrong := isOver
		switch parameter.Kind() {
		case "positional_separator":
			isWrong, hasSlash = isWrong || i == 0 || hasSlash || hasStar, true
		case "keyword_separator", "list_splat_pattern":
			isWrong, hasStar = isWrong || hasStar, true
		case "dictionary_splat_pattern":
			isWrong, isOver = isWrong || wantsName, true
		case "default_parameter", "typed_default_parameter":
			hasDefault = true
		default:
			isWrong = isWrong || !parameter.Is("identifier") || hasDefault && !hasStar
		}
		if wantsName = parameter.Is("keyword_separator"); isWrong {
			return false
		}
	}
	return !wantsName
}
