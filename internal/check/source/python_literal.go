package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"assay/internal/syntax"
)

// literal is a value that Python's ast.literal_eval gives.
type literal struct {
	class string
	// key is the same for values that Python calls equal, such as 1, 1.0 and True.
	key       string
	isMutable bool
}

func (l literal) equals(other literal) bool { return l.class == other.class && l.key == other.key }

func evaluate(n syntax.Node) (literal, bool) {
	switch n = n.Unwrapped(); n.Kind() {
	case "true":
		return literal{class: "bool", key: number{whole: big.NewInt(1)}.key()}, true
	case "false":
		return literal{class: "bool", key: number{whole: new(big.Int)}.key()}, true
	case "none", "ellipsis":
		return literal{class: n.Kind(), key: n.Kind()}, true
	case "string":
		return evaluateStrings([]syntax.Node{n})
	case "concatenated_string":
		return evaluateStrings(n.Parts())
	case "tuple", "expression_list":
		if parts := n.Parts(); len(parts) == 1 && !n.Child(",").Exists() {
			return evaluate(parts[0])
		}
		return evaluateItems("tuple", n.Parts())
	case "list", "set":
		return evaluateItems(n.Kind(), n.Parts())
	case "dictionary":
		return evaluateDict(n.Parts())
	case "call":
		arguments := n.Field("arguments")
		return container("set", nil), n.Field("function").Text() == "set" && arguments.Is("argument_list") && !arguments.First().Exists()
	default:
		value, isNumber := evaluateNumber(n)
		return literal{class: value.class(), key: value.key()}, isNumber
	}
}

// container hashes its keys, so that nesting does not copy them again at each level.
func container(class string, keys []string) literal {
	sum := sha256.New()
	for _, key := range keys {
		fmt.Fprintf(sum, "%d:%s", len(key), key)
	}
	return literal{class: class, key: class + string(sum.Sum(nil)), isMutable: class != "tuple"}
}

func evaluateItems(class string, items []syntax.Node) (literal, bool) {
	keys, holdsMutable := make([]string, len(items)), false
	for i, item := range items {
		value, isLiteral := evaluate(item)
		if !isLiteral {
			return literal{}, false
		}
		keys[i], holdsMutable = value.key, holdsMutable || value.isMutable
	}
	if class == "set" {
		slices.Sort(keys)
		return container(class, slices.Compact(keys)), !holdsMutable
	}
	value := container(class, keys)
	value.isMutable = value.isMutable || holdsMutable
	return value, true
}

func evaluateDict(pairs []syntax.Node) (literal, bool) {
	entries := map[string]string{}
	for _, pair := range pairs {
		key, isKey := evaluate(pair.Field("key"))
		value, isValue := evaluate(pair.Field("value"))
		if !isKey || !isValue || key.isMutable {
			return literal{}, false
		}
		entries[key.key] = value.key
	}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		keys = append(keys, key, entries[key])
	}
	return container("dict", keys), true
}

// number is an int if whole is set, and otherwise a float or a complex.
type number struct {
	whole     *big.Int
	re, im    float64
	isComplex bool
}

// maxIntegerDigits is Python's own limit.
const maxIntegerDigits = 4300

func (n number) class() string {
	switch {
	case n.whole != nil:
		return "int"
	case n.isComplex:
		return "complex"
	default:
		return "float"
	}
}

func (n number) key() string {
	whole := n.whole
	if whole == nil && n.im == 0 && n.re == math.Trunc(n.re) && !math.IsInf(n.re, 0) {
		whole, _ = big.NewFloat(n.re).Int(nil)
	}
	if whole != nil {
		return "n" + whole.Text(16)
	}
	// Adding zero turns -0 into 0.
	return fmt.Sprintf("f%x,%x", n.re+0, n.im+0)
}

// evaluateNumber reads a number with at most one sign, or a real one plus an imaginary one.
func evaluateNumber(n syntax.Node) (number, bool) {
	if !n.Is("binary_operator") {
		return signedNumber(n)
	}
	left, isLeft := signedNumber(n.Field("left").Unwrapped())
	right, isRight := plainNumber(n.Field("right").Unwrapped())
	operator := n.Field("operator")
	if !isLeft || !isRight || left.isComplex || !right.isComplex || !operator.Is("+", "-") {
		return number{}, false
	}
	if right.re = left.re; left.whole != nil {
		right.re, _ = left.whole.Float64()
	}
	if operator.Is("-") {
		right.im = -right.im
	}
	return right, true
}

func signedNumber(n syntax.Node) (number, bool) {
	if !n.Is("unary_operator") {
		return plainNumber(n)
	}
	value, isNumber := plainNumber(n.Field("argument").Unwrapped())
	if isNumber && n.Child("-").Exists() {
		if value.re, value.im = -value.re, -value.im; value.whole != nil {
			value.whole.Neg(value.whole)
		}
	}
	return value, isNumber && !n.Child("~").Exists()
}

func plainNumber(n syntax.Node) (number, bool) {
	if !n.Is("integer", "float") || len(n.Text()) > maxIntegerDigits {
		return number{}, false
	}
	digits, isImaginary := strings.CutSuffix(strings.ToLower(strings.ReplaceAll(n.Text(), "_", "")), "j")
	if n.Is("integer") && !isImaginary {
		whole, isValid := new(big.Int).SetString(digits, 0)
		return number{whole: whole}, isValid
	}
	value, err := strconv.ParseFloat(digits, 64)
	isValid := err == nil || errors.Is(err, strconv.ErrRange)
	if isImaginary {
		return number{im: value, isComplex: true}, isValid
	}
	return number{re: value}, isValid
}
