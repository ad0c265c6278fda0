package syntax

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"testing"
)

func encoded(t *testing.T, names []string, nodes []node) *bytes.Buffer {
	var answer bytes.Buffer
	if err := writeTree(bufio.NewWriter(&answer), names, nodes); err != nil {
		t.Fatal(err)
	}
	return &answer
}

func TestAnAnswerMustBeATree(t *testing.T) {
	var tooDeep []node
	for depth := range uint16(MaxDepth + 2) {
		tooDeep = append(tooDeep, node{depth: depth})
	}
	for name, nodes := range map[string][]node{
		"no root":             {},
		"two roots":           {{}, {}},
		"a level skipped":     {{}, {depth: 2}},
		"too deep":            tooDeep,
		"unknown kind":        {{kind: 1}},
		"unknown field":       {{field: 1}},
		"past the text":       {{}, {depth: 1, end: 11}},
		"backwards":           {{}, {depth: 1, start: 2, end: 1}},
		"before its parent":   {{}, {depth: 1, start: 2, end: 4}, {depth: 2, start: 1, end: 3}},
		"siblings overlapped": {{}, {depth: 1, end: 4}, {depth: 1, start: 3, end: 5}},
	} {
		if err := readTree(encoded(t, []string{"a"}, nodes), &tree{text: "0123456789"}); !errors.Is(err, errMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, header := range []answerHeader{{Nodes: maxNodes + 1}, {Nodes: 1, NameBytes: maxNameBytes + 1}} {
		answer, _ := binary.Append(nil, order, header)
		if err := readTree(bytes.NewReader(answer), &tree{}); !errors.Is(err, errMalformed) {
			t.Errorf("%+v: %v", header, err)
		}
	}
}

// A child that has been taken over may give any tree at all.
func TestNoAnswerUpsetsTheParent(t *testing.T) {
	p, random, accepted := newParser(t), rand.New(rand.NewPCG(1, 2)), 0
	for name, sample := range samples(t) {
		honest, err := p.Outline(t.Context(), LanguageOf(name), sample.text)
		if err != nil {
			t.Fatal(err)
		}
		names := honest.tree.names
		for range 400 {
			nodes := append([]node(nil), honest.tree.nodes...)
			for range 1 + random.IntN(40) {
				switch n := &nodes[random.IntN(len(nodes))]; random.IntN(40) {
				case 0:
					n.end = n.start
				case 1:
					n.depth += uint16(random.IntN(3) - 1)
				case 2, 3, 4, 5:
					n.flags = uint16(random.IntN(4))
				case 6, 7, 8, 9, 10:
					n.field = uint16(random.IntN(len(names)))
				default:
					n.kind = uint16(random.IntN(len(names)))
				}
			}
			o := newOutliner(honest.Language, honest.Text)
			if readTree(encoded(t, names, nodes), o.tree) != nil {
				continue
			}
			if outline, err := o.finish(); err == nil && describe(outline) != "" && len(outline.Code()) <= len(outline.Text) {
				accepted++
			}
		}
	}
	if accepted < 1000 {
		t.Errorf("only %d answers were well formed", accepted)
	}
}
