package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"assay/internal/lazy"
)

// MaxFileBytes bounds a settings file.
const MaxFileBytes = 256 << 10

// maxMarks bounds how deeply a file can nest, and its keys, which the parser
// compares each with each.
const maxMarks = 10_000

// table is a TOML table that is still to be checked. Nothing outside this package
// sees its loose types.
type table map[string]any

func parseTOML(content string) (table, error) {
	if len(content) > MaxFileBytes {
		return nil, fmt.Errorf("the file is over the limit of %d KiB", MaxFileBytes>>10)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	if err != nil {
		return nil, err
	}
	if before, _, found := strings.Cut(text, "\uFFFD"); found {
		return nil, fmt.Errorf("line %d is in another encoding; save it as UTF-8", 1+strings.Count(before, "\n"))
	}
	if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "=")+strings.Count(text, ".") > maxMarks {
		return nil, fmt.Errorf("the file has over %d brackets, dots and equals signs; shorten it", maxMarks)
	}
	var top map[string]any
	err = toml.Unmarshal([]byte(strings.ReplaceAll(text, "\r\n", "\n")), &top)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		return nil, fmt.Errorf("line %d, column %d is not valid TOML (`key = \"value\"`): %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return top, err
}

// field is one key of a table, in lower case, and its value.
type field struct {
	key   string
	value any
}

// each visits the table's fields in order of name.
func (t table) each(visit func(field) error) error {
	seen := map[string]bool{}
	for _, spelt := range slices.Sorted(maps.Keys(t)) {
		key := strings.ToLower(spelt)
		if seen[key] {
			return fmt.Errorf("%.60q is set twice, in different letter cases", key)
		}
		seen[key] = true
		if err := visit(field{key: key, value: t[spelt]}); err != nil {
			return err
		}
	}
	return nil
}

// blame puts the field's name before an error about its value.
func (f field) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.key, err)
}

// text returns a value as it would be typed in a variable.
func (f field) text() (string, error) {
	switch value := f.value.(type) {
	case string:
		return strings.TrimSpace(value), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case int64, bool:
		return fmt.Sprint(value), nil
	default:
		return "", errors.New("want a single value, not a list or a table")
	}
}

var brokenList = lazy.Regexp(`\A\s*\[\s*["']`)

// list returns a list of strings. One string is a list of one.
func (f field) list() ([]string, error) {
	items, isList := f.value.([]any)
	if !isList {
		items = []any{f.value}
	}
	list := make([]string, 0, len(items))
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, errors.New(`want a list of strings, such as ["a", "b"]`)
		}
		if !isList && brokenList().MatchString(text) {
			return nil, errors.New(`this looks like a list, but is not valid TOML; write ["a", "b"], with any backslash doubled`)
		}
		if text = strings.TrimSpace(text); text != "" {
			list = append(list, text)
		}
	}
	return list, nil
}

// tables returns the tables of [[key]], or the one of [key].
func (f field) tables() ([]table, error) {
	items, isList := f.value.([]any)
	if !isList {
		items = []any{f.value}
	}
	tables := make([]table, len(items))
	for i, item := range items {
		var ok bool
		if tables[i], ok = item.(map[string]any); !ok {
			return nil, errors.New("want a table of settings, not a value")
		}
	}
	return tables, nil
}

// each visits the fields of the table or tables that f holds.
func (f field) each(visit func(field) error) error {
	tables, err := f.tables()
	for _, t := range tables {
		if err := t.each(visit); err != nil {
			return err
		}
	}
	return err
}

// parsed reads a field's single value with parse.
func parsed[T any](f field, parse func(string) (T, error)) (T, error) {
	text, err := f.text()
	if err != nil {
		var zero T
		return zero, err
	}
	return parse(text)
}

// effective lists the field as it was typed, one row for each value in it.
func (f field) effective(prefix, source string) []Effective {
	tables, err := f.tables()
	if err != nil || len(tables) == 0 {
		value, err := f.joined()
		if err != nil {
			return nil
		}
		return []Effective{{Key: prefix + f.key, Value: value, Source: source}}
	}
	var rows []Effective
	_ = f.each(func(inner field) error { // The caller has already checked the tables.
		rows = append(rows, inner.effective(prefix+f.key+".", source)...)
		return nil
	})
	return rows
}

// joined is like text, and also takes a list of strings.
func (f field) joined() (string, error) {
	if _, isList := f.value.([]any); !isList {
		return f.text()
	}
	list, err := f.list()
	return strings.Join(list, ", "), err
}

// looseValue reads a variable as PR-Agent does: as a TOML value, or else as bare text.
func looseValue(text string) any {
	if strings.ContainsAny(text[:min(len(text), 1)], `["'{`) {
		if top, err := parseTOML("v = " + text); err == nil && len(top) == 1 {
			return top["v"]
		}
	}
	return text
}

// words is like list, and also takes one string such as "a, b" or "[a, b]".
func (f field) words() ([]string, error) {
	list, err := f.list()
	if _, isText := f.value.(string); !isText || len(list) == 0 {
		return list, err
	}
	text := list[0]
	if inner, opened := strings.CutPrefix(text, "["); opened && strings.Index(inner, "]") == len(inner)-1 {
		text = strings.TrimSuffix(inner, "]")
	}
	return parseLabels(text)
}

// split parts a list that holds both values and tables.
func (f field) split() (values field, tables []table) {
	items, isList := f.value.([]any)
	if !isList {
		return f, nil
	}
	var rest []any
	for _, item := range items {
		if t, isTable := item.(map[string]any); isTable {
			tables = append(tables, t)
		} else {
			rest = append(rest, item)
		}
	}
	return field{f.key, rest}, tables
}

func listValue[T ~string](items []T) any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = string(item)
	}
	return list
}

func listOfTables[T any](items []T, write func(T) table) any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = map[string]any(write(item))
	}
	return list
}

// shown is the value on one row. A table is shown by what names it.
func (f field) shown() string {
	values, tables := f.split()
	text, _ := values.joined() // An option gives only values that can be joined.
	for _, t := range tables {
		if name, isLabel := t["name"]; isLabel {
			text += fmt.Sprint(", ", name)
		} else {
			text += fmt.Sprint(", ", t["repo"], ":", t["path"])
		}
	}
	if len(tables) > 0 {
		return strings.TrimPrefix(text, ", ")
	}
	return text
}

func (f field) isFreeText() bool {
	switch f.value.(type) {
	case bool, int64:
		return false
	default:
		return f.shown() != ""
	}
}

// encode writes the field as lines of TOML. A list of tables stays inline, so that other keys may follow it.
func (f field) encode() (string, error) {
	var document any = table{"v": f.value}
	if text, isText := f.value.(string); isText && strings.Contains(text, "\n") {
		document = struct {
			V string `toml:"v,multiline"`
		}{text}
	}
	_, tables := f.split()
	var encoded strings.Builder
	err := toml.NewEncoder(&encoded).SetTablesInline(true).SetArraysMultiline(len(tables) > 0 || len(f.shown()) > 80).Encode(document)
	return f.key + strings.TrimPrefix(encoded.String(), "v"), err
}
