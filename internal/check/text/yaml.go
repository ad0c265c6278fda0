package text

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// yamlPatterns tell numbers by YAML 1.2's core schema. The library's own rules mix two
// versions, and round a large integer to a float.
var yamlPatterns = sync.OnceValue(func() (p struct{ decimal, based, float, line *regexp.Regexp }) {
	p.decimal = regexp.MustCompile(`^[-+]?[0-9]+$`)
	p.based = regexp.MustCompile(`^0(o[0-7]+|x[0-9a-fA-F]+)$`)
	p.float = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	p.line = regexp.MustCompile(`line ([0-9]+)`)
	return p
})

type yamlReader struct {
	// anchored holds each anchor's value, as nil while it is being read.
	anchored map[*yaml.Node]*value
	budget
}

func readYAML(text string) (documents []*value, err error) {
	if len(text) > maxSettingsBytes {
		return nil, errTooLarge
	}
	r := yamlReader{anchored: map[*yaml.Node]*value{}}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			line := 0
			if match := yamlPatterns().line.FindStringSubmatch(err.Error()); match != nil {
				line, _ = strconv.Atoi(match[1])
			}
			return nil, invalidAt("YAML", line)
		}
		root, err := r.value(document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, root)
	}
}

func (r *yamlReader) value(node *yaml.Node, depth int) (read *value, err error) {
	if err := r.spend(depth); err != nil {
		return nil, err
	}
	if node.Alias != nil {
		node = node.Alias
	}
	if shared, seen := r.anchored[node]; seen && shared == nil {
		return nil, errors.New("an alias refers to what holds it")
	} else if seen {
		return shared, nil
	}
	if node.Anchor != "" {
		r.anchored[node] = nil
		defer func() { r.anchored[node] = read }()
	}

	switch {
	case node.Kind == yaml.ScalarNode:
		return yamlScalar(node)
	case node.Kind == yaml.MappingNode && node.Tag == "!!map":
		return r.mapping(node, depth)
	case node.Kind == yaml.SequenceNode && node.Tag == "!!seq":
		list := &value{kind: listKind, items: make([]*value, len(node.Content))}
		for i, item := range node.Content {
			if list.items[i], err = r.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		return &value{kind: taggedKind}, nil
	}
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) (*value, error) {
	table := newTable()
	var merged []*value
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, line := node.Content[i], node.Content[i].Line
		if key.Alias != nil {
			key = key.Alias
		}
		member, err := r.value(node.Content[i+1], depth+1)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			// No dotted key can name it, as none is empty.
			table.set("", &value{kind: taggedKind}, line)
		case key.Tag != "!!merge":
			table.set(key.Value, member, line)
		case merged != nil:
			return nil, invalidAt("YAML", line)
		case member.kind == listKind:
			merged = member.items
		default:
			merged = []*value{member}
		}
	}
	return table, r.merge(table, merged, node.Line)
}

// merge adds the keys that a table lacks. An earlier source wins.
func (r *yamlReader) merge(table *value, sources []*value, line int) error {
	for _, source := range sources {
		if source.kind != tableKind {
			return invalidAt("YAML", line)
		}
		if r.values += 1 + len(source.fields); r.values > maxValues {
			return errTooMany
		}
		for key, inherited := range source.fields {
			if _, own := table.fields[key]; !own {
				table.fields[key] = inherited
			}
		}
	}
	return nil
}

func yamlScalar(node *yaml.Node) (*value, error) {
	tagged := node.Style&yaml.TaggedStyle != 0
	if node.Style != 0 && (!tagged || node.Tag == "!!str") {
		return &value{kind: stringKind, text: node.Value}, nil
	}
	read, err := plainScalar(node.Value)
	switch {
	case err != nil:
		return nil, err
	case !tagged:
		read.older = olderScalar(node.Value)
	case node.Tag == "!!float" && read.kind == intKind:
		return newFloat(read.text)
	case node.Tag != map[kind]string{nullKind: "!!null", boolKind: "!!bool", intKind: "!!int", floatKind: "!!float"}[read.kind]:
		return &value{kind: taggedKind}, nil
	}
	return read, nil
}

func plainScalar(text string) (*value, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return &value{kind: nullKind}, nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return &value{kind: boolKind, text: strings.ToLower(text)}, nil
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return newFloat(strings.Replace(text, ".", "", 1))
	}
	switch is := yamlPatterns(); {
	case is.decimal.MatchString(text):
		return newInt(text, 10)
	case is.based.MatchString(text):
		return newInt(text, 0)
	case is.float.MatchString(text):
		return newFloat(text)
	default:
		return &value{kind: stringKind, text: text}, nil
	}
}

// olderScalar reads YAML 1.1's booleans and integers, such as yes, 0644 and 1_000.
func olderScalar(text string) *value {
	switch strings.ToLower(text) {
	case "y", "yes", "on":
		return &value{kind: boolKind, text: "true"}
	case "n", "no", "off":
		return &value{kind: boolKind, text: "false"}
	default:
		number, _ := newInt(text, 0) // Anything else has no older reading.
		return number
	}
}
