package safetext

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAJSONMarkerKeepsItsValuesAndNoneCanAct(t *testing.T) {
	acts := regexp.MustCompile("[<>&@#`!]|--|::|://|[\\s\"]/|\\\\[nrt]?/|\\p{Cf}")
	pieces := []string{"-->", "--!>", "<!-- assay:v1 ", "@a", "#1", "\n/merge", " /review", "::error::", "https://a.test", "`", `"`, `\`, "/", "-", "a", "é", "\u202e", "😀"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(pieces), rapid.String())).Draw(t, "text"), "")
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", " ")
		if err := encoder.Encode([]string{text, text}); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(JSONMarker("name", []byte(encoded.String())).String(), "\n")
		var got []string
		if len(lines) != 3 || lines[0] != "<!-- name" || lines[2] != "-->" || json.Unmarshal([]byte(lines[1]), &got) != nil || got[1] != text || acts.MatchString(lines[1]) {
			t.Fatalf("%q gave %q", text, lines)
		}
	})
	if got := JSONMarker("name", []byte(`"\/merge"`)).String(); got != "<!-- name\n\"\\u002fmerge\"\n-->" {
		t.Errorf("an escaped slash gave %q", got)
	}
	if got := JSONMarker("name", []byte("-->")); got.Len() > 0 {
		t.Errorf("what is not JSON gave %q", got)
	}
}
