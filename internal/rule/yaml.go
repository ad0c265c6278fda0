package rule

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"go.yaml.in/yaml/v4"

	"assay/internal/lazy"
)

// Limits on a workflow as written, and with its aliases expanded.
const (
	maxWorkflowBytes = 1 << 20
	maxExpandedBytes = 4 << 20
)

var errExpands = fmt.Errorf("its aliases expand to more than %d MiB or refer to themselves; write them out", maxExpandedBytes>>20)

// quotedName matches an anchor in the parser's error, if it is long enough to be a credential.
var quotedName = lazy.Regexp(`'[^' ]{8,}'`)

// parseYAML returns the root of a document whose aliases are safe to follow. It
// is nil for an empty one.
func parseYAML(text string) (root *yaml.Node, err error) {
	if len(text) > maxWorkflowBytes {
		return nil, fmt.Errorf("it is larger than %d MiB; split it", maxWorkflowBytes>>20)
	}
	defer func() {
		if recover() != nil {
			root, err = nil, errors.New("the YAML parser failed on it; simplify it")
		}
	}()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("it is not valid YAML (%.200s); correct it", quotedName().ReplaceAllString(err.Error(), "'…'"))
	}
	if room := maxExpandedBytes; !fits(&document, &room, map[*yaml.Node]bool{}) {
		return nil, errExpands
	}
	if hasLongExpression(&document) {
		return nil, errLongExpression
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	return document.Content[0], nil
}

// fits takes a node's expanded size from room, and stops when that runs out.
func fits(n *yaml.Node, room *int, open map[*yaml.Node]bool) bool {
	const nodeBytes = 8
	n = resolve(n)
	if *room -= nodeBytes + len(n.Value); *room < 0 || open[n] {
		return false
	}
	if n.Anchor != "" {
		open[n] = true
		defer delete(open, n)
	}
	for _, child := range n.Content {
		if !fits(child, room, open) {
			return false
		}
	}
	return true
}

func resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Alias != nil {
		return n.Alias
	}
	return n
}

// entries yields a mapping's keys, in lower case, and values. Its own come
// before those that it merges in.
func entries(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for queue := []*yaml.Node{n}; len(queue) > 0; queue = queue[1:] {
			mapping := queue[0]
			if mapping == nil || mapping.Kind != yaml.MappingNode {
				continue
			}
			for i := 0; i+1 < len(mapping.Content); i += 2 {
				key, value := resolve(mapping.Content[i]).Value, resolve(mapping.Content[i+1])
				if key == "<<" {
					queue = append(queue, items(value)...)
				} else if !yield(strings.ToLower(key), value) {
					return
				}
			}
		}
	}
}

// values returns what a mapping holds under any of some keys. A repeated key
// gives every value, since runners differ in which they use.
func values(n *yaml.Node, keys ...string) []*yaml.Node {
	var found []*yaml.Node
	for key, value := range entries(n) {
		for _, wanted := range keys {
			if key == wanted {
				found = append(found, value)
			}
		}
	}
	return found
}

// under returns the values at the end of a path of keys.
func under(n *yaml.Node, outer string, inner ...string) []*yaml.Node {
	var found []*yaml.Node
	for _, value := range values(n, outer) {
		found = append(found, values(value, inner...)...)
	}
	return found
}

// items returns a sequence's members, or else the node alone.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	members := make([]*yaml.Node, len(n.Content))
	for i, member := range n.Content {
		members[i] = resolve(member)
	}
	return members
}
