package safetext

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestTerminal(t *testing.T) {
	for _, test := range []struct{ in, text, line string }{
		{"naïve 漢字 ⚠\ufe0f a::b", "naïve 漢字 ⚠\ufe0f a::b", "naïve 漢字 ⚠\ufe0f a::b"},
		{"a\r\n\tb", "a\n\tb", `a<U+000D>\n\tb`},
		{"\x1b[0m\xff", "<U+001B>[0m<0xFF>", "<U+001B>[0m<0xFF>"},
		{"a\u202e\u3164\ufe0f\U000e0100", "a<U+202E><U+3164><U+FE0F><U+E0100>", "a<U+202E><U+3164><U+FE0F><U+E0100>"},
		{"a\n ::error::b ##[c]", "a\n \\::error::b ##\\[c]", `a\n ::error::b ##\[c]`},
	} {
		if got := Terminal(test.in); got != test.text {
			t.Errorf("Terminal(%q) = %q, want %q", test.in, got, test.text)
		}
		if got := TerminalLine(test.in); got != test.line {
			t.Errorf("TerminalLine(%q) = %q, want %q", test.in, got, test.line)
		}
	}
}

func TestJSONIsSafeAndKeepsValues(t *testing.T) {
	for _, text := range append([]string{"\x7f", `\##[`, `\<!--`}, hostile...) {
		text = strings.ToValidUTF8(text, "?")
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(text); err != nil {
			t.Fatal(err)
		}
		safe := JSON(encoded.String())
		if found := logFault(safe); found != "" || strings.Contains(safe, "<!--") {
			t.Errorf("%q is unsafe: %s", safe, found)
		}
		var got string
		if err := json.Unmarshal([]byte(safe), &got); err != nil || got != text {
			t.Errorf("%q came back as %q (%v)", text, got, err)
		}
	}
}
