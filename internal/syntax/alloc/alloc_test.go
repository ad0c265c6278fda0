//go:build cgo

package alloc

import (
	"strings"
	"testing"

	sitter "github.com/tree-sitter/go-tree-sitter"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
)

func TestOnlyAParseOverTheLimitIsStopped(t *testing.T) {
	for lines, want := range map[int]bool{10: false, 10_000: true} {
		stopped := make(chan bool)
		go func() {
			Limit(1<<20, func() {
				stopped <- true
				select {}
			})
			parser := sitter.NewParser()
			defer parser.Close()
			_ = parser.SetLanguage(sitter.NewLanguage(golang.Language()))
			parser.Parse([]byte(strings.Repeat("var a = 1\n", lines)), nil).Close()
			stopped <- false
		}()
		if got := <-stopped; got != want {
			t.Errorf("%d lines: stopped %v", lines, got)
		}
	}
}
