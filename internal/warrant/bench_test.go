package warrant

import (
	"fmt"
	"strings"
	"testing"
)

func manyClaims(count int) string {
	w := Warrant{Artifact: Artifact{URI: "docs/notes.md"}, FoldPolicy: DefaultFoldPolicy()}
	for i := range count {
		file := fmt.Sprintf("src/service/module_%d.py", i)
		checker := NewChecker("C3", "regex:"+file+`::LOGIN_TIMEOUT\s*=\s*30\b`)
		checker.Watch = []string{file}
		w.ReadSet = append(w.ReadSet, Entry{
			ID: fmt.Sprint("rs-", i), URI: file, Hash: "sha256:" + strings.Repeat("a", 64), Version: strings.Repeat("b", 40), Scope: Project,
		})
		w.Claims = append(w.Claims, Claim{
			ID: fmt.Sprint("login-timeout-", i), Text: "A login request gives up after 30 seconds.",
			Kind: Quantity, LoadBearing: true, Checkers: []Checker{checker},
		})
	}
	w.ID = w.ComputeID()
	return string(w.Marshal())
}

// Each claim has a file, and so a read-set entry, of its own.
func BenchmarkParse10000Claims(b *testing.B) {
	for _, sidecars := range []int{1, 1000} {
		b.Run(fmt.Sprint(sidecars, "-sidecars"), func(b *testing.B) {
			content := manyClaims(10_000 / sidecars)
			b.SetBytes(int64(len(content) * sidecars))
			b.ReportAllocs()
			for b.Loop() {
				for range sidecars {
					if _, err := Parse(content); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
