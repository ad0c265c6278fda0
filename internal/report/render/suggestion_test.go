package render

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"assay/internal/forge"
	"assay/internal/report"
)

func TestASuggestionBlockHoldsExactlyTheReplacement(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "\n", "\t", " ", "```", "~~~", "// b", "@c"}
	for range 2000 {
		var code string
		for range random.IntN(8) {
			code += pieces[random.IntN(len(pieces))]
		}
		source := []byte(Suggestion(report.Finding{Title: "T", Body: "- item", Replacement: &code}, forge.OnTheRange).String() + "\n")
		block, ok := goldmark.DefaultParser().Parse(text.NewReader(source)).LastChild().(*ast.FencedCodeBlock)
		if !ok || string(block.Language(source)) != "suggestion" || strings.Contains(string(source), "\n/") ||
			strings.TrimSuffix(string(block.Lines().Value(source)), "\n") != code {
			t.Fatalf("%q gave:\n%s", code, source)
		}
	}
}
