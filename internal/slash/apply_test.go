package slash

import (
	"strings"
	"testing"
)

func TestParseApply(t *testing.T) {
	id := strings.Repeat("ab", 20)
	for body, want := range map[string]string{
		"/apply " + id: id, " /Assay  APPLY `" + strings.ToUpper(id) + "` \r\nThanks": id,
		"/apply": "", "/apply " + id[:12]: "", "/apply " + id + "0": "", "/apply " + id + " if CI passes": "", "/apply " + id + " " + id: "",
	} {
		if got, ok := ParseApply(body); !ok || got != want {
			t.Errorf("%q: %q, %v", body, got, ok)
		}
		if order, ok := ParseOrder(body, offered); ok {
			t.Errorf("%q is also %+v", body, order)
		}
	}
	for _, before := range []string{"> /apply ", "```\n/apply ", "    /apply ", "Do not\n/apply ", "/applying "} {
		if _, ok := ParseApply(before + id); ok {
			t.Errorf("%q approves", before)
		}
	}
}
