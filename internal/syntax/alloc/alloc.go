// Package alloc caps tree-sitter's memory, in the same way on every system.
package alloc

// #include <stddef.h>
// void assay_limit(size_t bytes);
import "C"

import _ "github.com/tree-sitter/go-tree-sitter" // It holds the library whose allocator is set.

var onExceeded func()

// Limit calls exceeded, which must not return, once tree-sitter has asked for that many
// more bytes. It holds for the whole process, in which one goroutine may parse.
func Limit(bytes uint, exceeded func()) {
	onExceeded = exceeded
	C.assay_limit(C.size_t(bytes))
}

//export assay_exceeded
func assay_exceeded() { onExceeded() }
