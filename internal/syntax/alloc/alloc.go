// Package alloc caps tree-sitter's memory, in the same way on every system.
package alloc

// #include <stdlib.h>
import "C"

import (
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// Limit calls exceeded, which must not return, once tree-sitter has asked for that many
// more bytes. It holds for the whole process, in which one goroutine may parse.
func Limit(bytes uint, exceeded func()) {
	spend := func(size uint) C.size_t {
		if size > bytes {
			exceeded()
		}
		bytes -= size
		return C.size_t(size)
	}
	sitter.SetAllocator(
		func(size uint) unsafe.Pointer { return C.malloc(spend(size)) },
		func(count, size uint) unsafe.Pointer { return C.calloc(1, spend(count*size)) },
		func(old unsafe.Pointer, size uint) unsafe.Pointer { return C.realloc(old, spend(size)) },
		nil,
	)
}
