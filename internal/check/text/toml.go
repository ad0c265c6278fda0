package text

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// maxTOMLKeys bounds the decoder's time, as it compares each key with each.
const maxTOMLKeys = 20_000

// tomlReader builds values from the parser's nodes, since the decoder gives neither
// lines nor large integers.
type tomlReader struct {
	lines lineCounter
	keys  int
	budget
}

func readTOML(text string) ([]*value, error) {
	if len(text) > maxSettingsBytes {
		return nil, errTooLarge
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	r := tomlReader{lines: lineCounter{text: text}}
	root := newTable()
	for table, depth := root, 0; parser.NextExpression(); {
		var err error
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			err = r.assign(table, node, depth)
		} else {
			table, depth, err = r.header(root, node)
		}
		if err != nil {
			return nil, err
		}
	}
	// The decoder alone judges what is valid, keys that are set twice included.
	if err := toml.Unmarshal([]byte(text), &struct{}{}); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return nil, invalidAt("TOML", line)
	}
	return []*value{root}, nil
}

// descend follows a node's dotted key from a table, making tables as it goes.
func (r *tomlReader) descend(at *value, node *unstable.Node, depth int) (*value, int, error) {
	for parts := node.Key(); parts.Next(); {
		if depth++; depth > maxDepth {
			return nil, 0, errTooDeep
		} else if r.keys++; r.keys > maxTOMLKeys {
			return nil, 0, fmt.Errorf("it has over %d keys", maxTOMLKeys)
		}
		if len(at.items) > 0 {
			at = at.items[len(at.items)-1]
		}
		key, line := string(parts.Node().Data), r.lines.at(int(parts.Node().Raw.Offset))
		if at.kind != tableKind {
			return nil, 0, invalidAt("TOML", line)
		} else if _, known := at.fields[key]; !known {
			at.set(key, newTable(), line)
		}
		at = at.fields[key].value
	}
	return at, depth, nil
}

func (r *tomlReader) header(root *value, node *unstable.Node) (*value, int, error) {
	named, depth, err := r.descend(root, node, 0)
	if err != nil || node.Kind != unstable.ArrayTable {
		return named, depth, err
	}
	added := newTable()
	*named = value{kind: listKind, items: append(named.items, added)}
	return added, depth, nil
}

func (r *tomlReader) assign(table *value, node *unstable.Node, depth int) error {
	slot, depth, err := r.descend(table, node, depth)
	if err != nil {
		return err
	}
	assigned, err := r.value(node.Value(), depth)
	if err == nil {
		*slot = *assigned
	}
	return err
}

func (r *tomlReader) value(node *unstable.Node, depth int) (*value, error) {
	if err := r.spend(depth); err != nil {
		return nil, err
	}
	switch text := string(node.Data); node.Kind {
	case unstable.String:
		return &value{kind: stringKind, text: text}, nil
	case unstable.Bool:
		return &value{kind: boolKind, text: text}, nil
	case unstable.Integer:
		return newInt(text, 0)
	case unstable.Float:
		if strings.HasSuffix(text, "nan") {
			text = "nan"
		}
		return newFloat(text)
	case unstable.Array:
		list := &value{kind: listKind}
		for items := node.Children(); items.Next(); {
			item, err := r.value(items.Node(), depth+1)
			if err != nil {
				return nil, err
			}
			list.items = append(list.items, item)
		}
		return list, nil
	case unstable.InlineTable:
		table := newTable()
		for pairs := node.Children(); pairs.Next(); {
			if err := r.assign(table, pairs.Node(), depth); err != nil {
				return nil, err
			}
		}
		return table, nil
	default:
		return &value{kind: dateKind}, nil
	}
}
