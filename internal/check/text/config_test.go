package text

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"assay/internal/check/checktest"
)

// The same settings in each format, with each key on the same line.
var settings = map[string]string{
	"f.json": `{"name": "a:b",
"db": {
"port": 30,
"ratio": 30.0,
"big": 123456789012345678901234567890,
"tags": [1, {"on": true}],
"zero": -0.0,
"a.b": 1,
"password": "s3cr3t"}}`,
	"f.toml": `name = 'a:b'
[db]
port = 0x1E
ratio = 3_0.0
big = 123456789012345678901234567890
tags = [1, {on = true}]
zero = -0.0
"a.b" = 1
password = "s3cr3t"`,
	"f.YML": `name: a:b
db:
  port: 0o36
  ratio: 3e1
  big: 123456789012345678901234567890
  tags: [1, {on: True}]
  zero: -0.0
  a.b: 1
  password: s3cr3t`,
}

func TestEachFormatGivesTheSameAnswers(t *testing.T) {
	for name, text := range settings {
		for _, saved := range []string{text, "\uFEFF" + text, checktest.UTF16(strings.ReplaceAll(text, "\n", "\r\n"))} {
			for claim, want := range map[string]string{
				`name:"a:b"`: "PASS@1 ", `db.port:30`: "PASS@3 ", `db.ratio:3.0e1`: "PASS@4 ", `db.zero:0.0`: "PASS@7 ",
				`db.port:30.0`: "FAIL@3 config_value_mismatch: db.port ", `db.ratio:30`: "FAIL@4 ", `db.port:"30"`: "FAIL@3 ",
				`db.big:123456789012345678901234567890`: "PASS@5 ", `db.big:123456789012345678901234567891`: "FAIL@5 ",
				`db.tags:[1,{"on":true}]`: "PASS@6 ", `db.tags:[1,{"on":1}]`: "FAIL@6 ", `db.tags:[1,{"x":true}]`: "FAIL@6 ",
				`db.tags:[1]`: "FAIL@6 ", `db.tags:[1,{}]`: "FAIL@6 ", `db.password:""`: "FAIL@9 ",
				`db.host:null`: "FAIL@2 config_key_missing: db.host ", `db.tags.0:1`: "FAIL@6 config_key_missing",
				`db.a.b:1`: "ERROR config_key_ambiguous",
			} {
				expect(t, checktest.Files(name, saved), "config-value:"+name+":"+claim, want)
			}
		}
	}
}

func TestConfigPrograms(t *testing.T) {
	for _, program := range []string{`f.json:a`, `f.json::a::1`, `f.json:a..b:1`, `f.ini:a:1`, `../f.json:a:1`, `f.json:a:`,
		`f.json:a:text`, `f.json:a:NaN`, `f.json:a:1 2`, `f.json:a:[{"b":1,"b":2}]`} {
		expect(t, checktest.Files(), "config-value:"+program, "ERROR bad_program")
	}
	expect(t, checktest.Files(), "config-value:deleted.toml:a:1", "FAIL file_gone")
}

func repeatf(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestAwkwardSettings(t *testing.T) {
	const unparseable = "ERROR config_unparseable: "
	deep := strings.Repeat("[", 200) + strings.Repeat("]", 200)
	for _, c := range [][4]string{
		{"json", `{"a": 1, "a": 1}`, `a:1`, "ERROR config_key_ambiguous"},
		{"json", `{"a": {"b": 2, "b": 1}}`, `a:{"b":1}`, "ERROR config_key_ambiguous"},
		{"json", `{"//": "x", "//": "y", "a": 1}`, `a:1`, "PASS"},
		{"json", "{\"a\": 1,\n\"b\": s3cr3t}", `a:1`, unparseable + "it is not valid JSON at line 2"},
		{"json", `{"a": 1} {}`, `a:1`, unparseable},
		{"json", ``, `a:1`, unparseable},
		{"json", "{\"a\": \"\xe9\"}", `a:1`, unparseable + "it is in another encoding"},
		{"json", deep, `a:1`, unparseable + "it nests"},
		{"json", "[" + strings.Repeat("[],", maxValues) + "0]", `a:1`, unparseable + "it has over"},
		{"json", strings.Repeat("9", maxDigits+1), `a:1`, unparseable + "it has a number"},

		{"toml", "a = 1\na = 1", `a:1`, unparseable + "it is not valid TOML at line 2"},
		{"toml", "[a]\nb = 1\n[a]", `a.b:1`, unparseable + "it is not valid TOML at line 3"},
		{"toml", "a = {b = 1, b = 1}", `a.b:1`, unparseable},
		{"toml", "a = 1\nb = s3cr3t", `a:1`, unparseable + "it is not valid TOML at line 2"},
		{"toml", "a = 010", `a:8`, unparseable},
		{"toml", "a = 2026-01-31\nb = -nan", `a:"2026-01-31"`, "FAIL"},
		{"toml", "[[a]]\nb = 1\n[[a]]\n[a.c]\nd.e = 2", `a:[{"b":1},{"c":{"d":{"e":2}}}]`, "PASS@1 "},
		{"toml", "a = " + deep, `a:1`, unparseable + "it nests"},
		{"toml", strings.Repeat("a.", 200) + "a = 1", `a:1`, unparseable + "it nests"},
		{"toml", repeatf(maxTOMLKeys+1, "k%d = %d\n"), `a:1`, unparseable + "it has over"},
		{"toml", strings.Repeat("#", maxSettingsBytes+1), `a:1`, unparseable + "it is over"},

		{"yaml", "a: 1\na: 1", `a:1`, "ERROR config_key_ambiguous"},
		{"yaml", "a: 1\nb: *s3cr3t", `a:1`, unparseable},
		{"yaml", "", `a:1`, "FAIL config_key_missing"},
		{"yaml", "a:", `a:null`, "PASS"},
		{"yaml", "a: ['1', !!str 2, !!float 3, !!int '4', 2026-01-31, no]", `a:["1","2",3.0,4,"2026-01-31","no"]`, "PASS"},
		{"yaml", "a: yes", `a:true`, "ERROR config_key_ambiguous: a, line 1: only YAML 1.1"},
		{"yaml", "a: yes", `a:false`, "FAIL"},
		{"yaml", "a: 0644", `a:420`, "ERROR config_key_ambiguous"},
		{"yaml", "a: !Ref b", `a:"b"`, "ERROR config_key_ambiguous: a, line 1: a YAML tag"},
		{"yaml", "a: !include b", `a.c:1`, "ERROR config_key_ambiguous"},
		{"yaml", "a: !Ref b\nc: 1", `c:1`, "PASS@2 "},
		{"yaml", "x: &x {b: 1, c: 1}\ny: &y {b: 2, d: 2}\na:\n  c: 3\n  <<: [*x, *y]", `a:{"b":1,"c":3,"d":2}`, "PASS@3 "},
		{"yaml", "x: &x\n  b: 1\na: *x", `a.b:2`, "FAIL@2 "},
		{"yaml", "b: 1\n---\na: 1\n---\n---\na: 1", `a:1`, "PASS@3 "},
		{"yaml", "a: 2\n---\na: 3", `a:1`, "FAIL@1 "},
		{"yaml", "a: 1\n---\na: 2", `a:1`, "ERROR config_key_ambiguous: a: the documents at lines 1 and 3 disagree"},
		{"yaml", "a: 1\n---\n[", `a:1`, unparseable},
		{"yaml", "a: &a [*a]", `a:1`, unparseable + "an alias"},
		{"yaml", "k0: &k0 [1]\n" + repeatf(80, "k%[1]d: &k%[1]d [*k%[2]d, *k%[2]d]\n"), `k80:[[],[]]`, "FAIL@81 "},
		{"yaml", "k0: &k0 {}\n" + repeatf(1100, "k%[1]d: &k%[1]d {<<: *k%[2]d, v%[1]d: 1}\n"), `a:1`, unparseable + "it has over"},
		{"yaml", "x: &x\n" + repeatf(1000, "  k%d: %d\n") + "<<: [" + strings.Repeat("*x, ", 600) + "]", `a:1`, unparseable + "it has over"},
		{"yaml", deep, `a:1`, unparseable + "it nests"},
		{"yaml", strings.Repeat("#", maxSettingsBytes+1), `a:1`, unparseable + "it is over"},
	} {
		t.Run(fmt.Sprintf("%s %.30q", c[0], c[1]), func(t *testing.T) {
			expect(t, checktest.Files("f."+c[0], c[1]), "config-value:f."+c[0]+":"+c[2], c[3])
		})
	}
}

func TestDamagedSettingsNeitherCrashNorLeak(t *testing.T) {
	const marks = "[]{}\"'=:.,&*!<-#\n 0"
	for name, text := range settings {
		random := rand.New(rand.NewPCG(1, 2))
		for range 2000 {
			damaged := []byte(text)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(damaged))] = marks[random.IntN(len(marks))]
			}
			if _, err := readerFor(name)(string(damaged)); err != nil && strings.Contains(err.Error(), checktest.Secret) {
				t.Fatalf("%q: %v", damaged, err)
			}
		}
	}
}
