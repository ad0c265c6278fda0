package warrant

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const typedClaims = `{"claims": [
  {"id": "a", "text": "Café", "kind": "fact", "load_bearing": true,
   "checkers": [{"type": "C3", "program": "path:a"}]}
]}
`

func TestClaimsAsEditorsSaveThem(t *testing.T) {
	want := []Claim{{ID: "a", Text: "Café", Kind: Fact, LoadBearing: true, Checkers: []Checker{NewChecker("C3", "path:a")}}}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(typedClaims)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(typedClaims)
	for name, content := range map[string]string{
		"plain": typedClaims, "BOM": "\uFEFF" + typedClaims, "CRLF": strings.ReplaceAll(typedClaims, "\n", "\r\n"),
		"UTF-16LE": little, "UTF-16BE": big, "our own": string(MarshalClaims(want)),
		"unknown keys": strings.Replace(typedClaims, `"id"`, `"$schema": 1, "why": {"id": 2}, "id"`, 1),
	} {
		if got, err := ParseClaims(content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", name, got, err)
		}
	}
}

func TestAWrongClaimsFileNamesTheCauseAndPlace(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{typedClaims, " \n", "the file is empty"},
		{typedClaims, "[]", "line 1: want an object in { }, not a list"},
		{typedClaims, "{}", `line 1: the key "claims" is missing`},
		{typedClaims, "{\x00\"\x00", "line 1, column 2: not valid JSON: the file is in another encoding; save it as UTF-8"},
		{`{"claims"`, "```json\n{\"claims\"", "line 1, column 1: not valid JSON: remove the Markdown code fence"},
		{"é", "\xe9", "line 2, column 27: not valid JSON: the file is in another encoding; save it as UTF-8"},
		{"}]}\n]", "}]},\n]", "line 3, column 54: not valid JSON: remove the comma after the last item"},
		{`a"}]`, `a",}]`, "line 3, column 51: not valid JSON: remove the comma after the last item"},
		{"\n]}", "\n]", "line 5, column 1: not valid JSON: the file ends too soon; a bracket or a quote is not closed"},
		{"\n]}", "\n]}}", "line 4, column 3: not valid JSON: there is more after the closing }"},
		{`"a"`, `'a'`, `line 2, column 10: not valid JSON: text goes in straight double quotes (")`},
		{`true,`, `true, // why`, "line 2, column 69: not valid JSON: JSON has no comments"},
		{`true`, `True`, "line 2, column 63: not valid JSON: write true, false and null in lower case"},
		{`path:a`, `regex:a::\s`, `line 3, column 53: not valid JSON: double the backslash, as in "\\s"`},
		{`true`, `"true"`, "line 2: claims[0].load_bearing: want true or false, not text in quotes"},
		{`"a"`, `1`, "line 2: claims[0].id: want text in quotes, not a number"},
		{`"type"`, `"watch": "a", "type"`, "line 3: claims[0].checkers[0].watch: want a list in [ ], not text in quotes"},
		{`"type"`, `"timeout_s": "9", "type"`, "line 3: claims[0].checkers[0].timeout_s: want a number, not text in quotes"},
		{`"checkers"`, `"Checkers"`, `line 3: claims[0].Checkers: write the key as "checkers"`},
		{`"load_bearing"`, `"loadBearing"`, `line 2: claims[0].loadBearing: write the key as "load_bearing"`},
		{`"text"`, `"words"`, `line 2: claims[0]: the key "text" is missing`},
		{`"fact"`, `"Fact"`, `claims[0] ("a"): bad kind "Fact"; write it as "fact"`},
		{`"C3"`, `"C2"`, `claims[0] ("a"): bad checker type "C2"; use one of C1, C3, C4, C5`},
		{"\n]}", `,{"id": "a", "text": "", "kind": "fact", "load_bearing": false}]}`, `claims[1]: duplicate claim id "a"; claims[0] has it too`},
	} {
		if _, err := ParseClaims(strings.Replace(typedClaims, c.old, c.new, 1)); err == nil || err.Error() != c.want {
			t.Errorf("%q gives\n%v; want\n%s", c.new, err, c.want)
		}
	}
}

func TestReadSetFiles(t *testing.T) {
	const entry = `{"id": "rs-0", "uri": "a", "hash": "h"}`
	file := func(entries string) string {
		return `{"entries": [` + entries + `], "produced_by": {"runner": "manual", "captured_at": "now"}}`
	}
	want := ReadSet{[]Entry{{ID: "rs-0", URI: "a", Hash: "h", Scope: Project}}, ProducedBy{Runner: "manual", CapturedAt: "now"}, Float(1)}
	for _, content := range []string{file(entry), string(want.Marshal())} {
		if got, err := ParseReadSet(content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", content, got, err)
		}
	}
	for entries, want := range map[string]string{
		entry + "," + entry: "duplicate entry id",
		strings.Replace(entry, "}", `, "scope": "Project"}`, 1): `write it as "project"`,
	} {
		if _, err := ParseReadSet(file(entries)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", entries, err)
		}
	}
}
