//go:build cgo

package syntax

import (
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"assay/internal/syntax/alloc"
)

var grammars = [...]func() unsafe.Pointer{
	Go: golang.Language, Python: python.Language, JavaScript: javascript.Language,
	TypeScript: typescript.LanguageTypescript, TSX: typescript.LanguageTSX,
	Java: java.Language, Rust: rust.Language, Ruby: ruby.Language, C: c.Language,
}

// chunkBytes keeps reads short: the binding copies all that each read returns.
const chunkBytes = 4096

// parseHere runs tree-sitter, and so only the child calls it. refuse does not return.
func parseHere(file content, refuse func(refusal)) ([]string, []node) {
	alloc.Limit(maxAllocated, func() { refuse(tooMuchMemory) })
	grammar := sitter.NewLanguage(grammars[file.language]())
	parser := sitter.NewParser()
	defer parser.Close()
	if parser.SetLanguage(grammar) != nil {
		refuse(notBuiltIn)
	}
	text := []byte(file.text)
	parsed := parser.ParseWithOptions(func(at int, _ sitter.Point) []byte {
		return text[min(at, len(text)):min(at+chunkBytes, len(text))]
	}, nil, nil)
	defer parsed.Close()
	if parsed.RootNode().DescendantCount() > maxNodes {
		refuse(tooManyNodes)
	}
	return flatten(parsed, grammar, refuse)
}

// flatten lists a tree's nodes, each before its children.
func flatten(parsed *sitter.Tree, grammar *sitter.Language, refuse func(refusal)) (names []string, nodes []node) {
	kinds, fields, isNamed := map[uint16]uint16{}, map[uint16]uint16{}, map[uint16]bool{}
	intern := func(seen map[uint16]uint16, id uint16, name func(uint16) string) uint16 {
		if _, found := seen[id]; !found {
			seen[id] = uint16(len(names))
			names = append(names, name(id))
		}
		return seen[id]
	}
	cursor := parsed.Walk()
	defer cursor.Close()
	isBroken := parsed.RootNode().HasError()
	for depth := uint16(0); ; {
		at := cursor.Node()
		kind := at.KindId()
		if _, found := kinds[kind]; !found {
			isNamed[kind] = at.IsNamed()
		}
		next := node{
			kind: intern(kinds, kind, grammar.NodeKindForId), field: intern(fields, cursor.FieldId(), grammar.FieldNameForId),
			depth: depth, start: uint32(at.StartByte()), end: uint32(at.EndByte()),
		}
		if isNamed[kind] {
			next.flags |= named
		}
		if isBroken && (at.HasError() || at.IsError()) {
			next.flags |= broken
		}
		nodes = append(nodes, next)

		if cursor.GotoFirstChild() {
			if depth++; depth > MaxDepth {
				refuse(tooDeep)
			}
			continue
		}
		for !cursor.GotoNextSibling() {
			if depth--; !cursor.GotoParent() {
				return names, nodes
			}
		}
	}
}
