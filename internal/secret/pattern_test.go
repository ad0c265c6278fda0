package secret

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"testing"

	"github.com/zricethezav/gitleaks/v8/detect"
)

// sample writes a random text that re matches, in printable ASCII where it can.
func sample(out *strings.Builder, re *syntax.Regexp, r *rand.Rand) {
	switch re.Op {
	case syntax.OpLiteral:
		out.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteByte(alphanumerics[r.IntN(len(alphanumerics))])
	case syntax.OpCharClass:
		var choices []rune
		for i := 0; i < len(re.Rune); i += 2 {
			for c := max(re.Rune[i], ' '); c <= min(re.Rune[i+1], '~'); c++ {
				choices = append(choices, c)
			}
		}
		if len(choices) == 0 {
			choices = re.Rune[:1]
		}
		out.WriteRune(choices[r.IntN(len(choices))])
	case syntax.OpAlternate:
		sample(out, re.Sub[r.IntN(len(re.Sub))], r)
	case syntax.OpRepeat:
		for range re.Min {
			sample(out, re.Sub[0], r)
		}
	case syntax.OpPlus:
		for range 12 {
			sample(out, re.Sub[0], r)
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			sample(out, sub, r)
		}
	default:
	}
}

// The rules are gitleaks's but the search is not, so the two are compared on
// texts made from each rule's own expression.
func TestSearchFindsWhatGitleaksFinds(t *testing.T) {
	detector, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	rules, err := loadCatalogue()
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 2))
	compared := map[string]bool{}
	for _, p := range rules.Rules {
		if p.content == nil {
			continue
		}
		re, err := syntax.Parse(p.Regex, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			var text strings.Builder
			text.WriteString(p.Keywords[0] + " ")
			sample(&text, re, r)
			got, err := NewScanner(NewMasker()).Redact(t.Context(), text.String())
			if err != nil {
				t.Fatal(err)
			}
			for _, found := range detector.DetectString(text.String()) {
				if len(found.Secret) < shortest || isCode(found.Secret) {
					continue
				}
				compared[found.RuleID] = true
				if strings.Contains(got, found.Secret) {
					t.Errorf("%s: %q is left in %q", found.RuleID, found.Secret, got)
				}
			}
		}
	}
	if len(compared) < 200 {
		t.Errorf("only %d rules were compared", len(compared))
	}
	t.Logf("%d of %d rules compared", len(compared), len(rules.Rules))
}
