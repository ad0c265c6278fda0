package warrant

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"assay/internal/check"
)

func mustRead(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func sample(t *testing.T) (string, *Warrant) {
	t.Helper()
	content := mustRead(t, "testdata/v0.1.sidecar")
	w, err := Parse(content)
	if err != nil {
		t.Fatal(err)
	}
	return content, w
}

// The sample's bytes and id were made by Python's json and hashlib. It must always open.
func TestVersion01OpensAndIsWrittenBackUnchanged(t *testing.T) {
	content, w := sample(t)
	if got := string(w.Marshal()); got != content {
		t.Errorf("written back as\n%s", got)
	}
	want := []check.Spec{
		{Type: "C1", Program: "rs-1", Expect: "exit:0", Timeout: 30 * time.Second},
		{Type: "C5", Program: "shell:true", Expect: "eq:", Timeout: 1500 * time.Millisecond},
	}
	for i := range want {
		want[i].Supports = []check.Support{{ID: "rs-1", URI: "app.py", Selector: "L3-9", Hash: "sha256:bb", Version: "c0ffee"}}
	}
	if got := w.Claims[0].Specs(w); !reflect.DeepEqual(got, want) {
		t.Errorf("specs = %+v", got)
	}
	if a := w.Claims[0].Anchor; a.LineStart.Int() != 3 || a.LineEnd.Int() != 4 || w.Path() != "docs/é.md.warrant" {
		t.Errorf("anchor = %+v, path = %s", a, w.Path())
	}
}

func TestDoriansOwnFiles(t *testing.T) {
	data := os.Getenv("CI_SHARED_DATA")
	if data == "" {
		t.Skip("CI_SHARED_DATA does not name a folder of real sidecars")
	}
	sidecars, _ := filepath.Glob(filepath.Join(data, "warrants", "*.warrant"))
	claims, _ := filepath.Glob(filepath.Join(data, "warrants", "*.claims.json"))
	if len(sidecars) < 2 || len(claims) < 5 {
		t.Fatalf("found %v and %v", sidecars, claims)
	}
	for _, name := range sidecars {
		content := mustRead(t, name)
		if w, err := Parse(content); err != nil || string(w.Marshal()) != content {
			t.Errorf("%s is not written back unchanged: %v", name, err)
		}
	}
	for _, name := range claims {
		if got, err := ParseClaims(mustRead(t, name)); err != nil || len(got) == 0 {
			t.Errorf("%s: %d claims, %v", name, len(got), err)
		}
	}
}

func TestTheCanonicalVector(t *testing.T) {
	type pair struct {
		a Number
		b string
	}
	s := newSchema(pair{}, text("b", func(p *pair) *string { return &p.b }), number("a", func(p *pair) *Number { return &p.a }))
	var p pair
	if err := decode(`{"b":"\u00e9<\u2028\u001F","a":3e1}`, s, &p, false); err != nil {
		t.Fatal(err)
	}
	e := encoder{canonical: true}
	s.write(&e, &p)
	if got := fmt.Sprintf("%x", sha256.Sum256(e.out)); got != "484a6b63f0d20a64b48a4d492dfa8866040cd29794fa66658f9729f1decc7ac4" {
		t.Errorf("%q hashes to %s", e.out, got)
	}
}

func TestNumbersAreSpeltAsInPython(t *testing.T) {
	for spelt, want := range map[string]string{
		"30": "30", "30.0": "30.0", "3E1": "30.0", "-0": "0", "-0.0": "-0.0", "0.10": "0.1", "0.0001": "0.0001", "0.00001": "1e-05",
		"1e15": "1000000000000000.0", "1e16": "1e+16", "1.5e300": "1.5e+300", "1e-999": "0.0", "5e-324": "5e-324",
		"123456789012345678901234567890": "123456789012345678901234567890",
	} {
		if got, err := parseNumber(spelt); err != nil || got.String() != want {
			t.Errorf("%s is spelt %s, %v; want %s", spelt, got, err, want)
		}
	}
}

func TestATimeoutStaysInBounds(t *testing.T) {
	for spelt, want := range map[string]time.Duration{"-5": 0, "1e300": check.MaxTimeout, strings.Repeat("9", 400): check.MaxTimeout} {
		timeout, _ := parseNumber(spelt)
		if got := (Claim{Checkers: []Checker{{Timeout: timeout}}}).Specs(&Warrant{})[0].Timeout; got != want {
			t.Errorf("%.10s gives %v", spelt, got)
		}
	}
}

func TestTimesAreSpeltAsInPython(t *testing.T) {
	at := time.Date(2026, 6, 27, 10, 7, 31, 160_200_999, time.FixedZone("", 2*60*60))
	got := CaptureTime(at) + " " + CaptureTime(at.Truncate(time.Second)) + " " + SealTime(at)
	if got != "2026-06-27T08:07:31.160200+00:00 2026-06-27T08:07:31+00:00 2026-06-27T08:07:31Z" {
		t.Error(got)
	}
}

func TestWhatTheIDDoesNotCover(t *testing.T) {
	content, w := sample(t)
	for name, edit := range map[string][2]string{
		"layout":          {"\n", "\r\n\t"},
		"a BOM":           {"{\n  \"spec", "\uFEFF{\"spec"},
		"the version":     {`"0.1"`, `"9"`},
		"an unknown key":  {`"kind":`, `"Note": [{"a": 1}], "kind":`},
		"a default":       {`"expect": "exit:0",`, ""},
		"a null default":  {`"anchor": null,`, ""},
		"an empty anchor": {`"anchor": null`, `"anchor": {}`},
		"an escape":       {`"kind"`, `"\u006bind"`},
		"a fraction":      {"1.5", "15e-1"},
	} {
		edited := strings.ReplaceAll(content, edit[0], edit[1])
		if got, err := Parse(edited); edited == content || err != nil || !reflect.DeepEqual(got, w) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCorruptSidecars(t *testing.T) {
	content, _ := sample(t)
	for _, c := range []struct{ old, new, want string }{
		{`"load_bearing": true`, `"load_bearing": false`, "edited after sealing"},
		{`"timeout_s": 30`, `"timeout_s": 30.0`, "edited after sealing"},
		{`"supersedes": ""`, `"supersedes": null`, "edited after sealing"},
		{`"load_bearing": true`, `"load_bearing": false, "load_bearing": true`, "warrant.claims[0].load_bearing: the key is given twice"},
		{`"sealed_at"`, `"sealed"`, `warrant: the key "sealed_at" is missing`},
		{`"exit:0"`, `"\ud800"`, "surrogate"},
		{`"exit:0"`, "\"\xff\"", "another encoding"},
		{`1.5`, `1e999`, "too large"},
		{`1.5`, strings.Repeat("1", maxDigits+1), "too long"},
		{`"kind"`, `"x": ` + strings.Repeat("[", 20_000), "max depth"},
		{`"kind"`, strings.Repeat(" ", MaxBytes) + `"kind"`, "over the limit of 32 MiB"},
		{`"warrant": {`, "<<<<<<< HEAD\n", "line 3, column 3: not valid JSON: a merge conflict"},
		{"\"0.1\",\n  \"warrant\"", `"0.2", "seal"`, `it is in format "0.2"`},
	} {
		if _, err := Parse(strings.Replace(content, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50s gives %v; want %s", c.new, err, c.want)
		}
	}
}

func TestAnyTextSurvivesSealing(t *testing.T) {
	_, w := sample(t)
	rapid.Check(t, func(t *rapid.T) {
		w.Claims[0].Text = rapid.String().Draw(t, "text")
		w.Claims[0].Checkers[0].Timeout = Float(rapid.Float64().Draw(t, "timeout"))
		w.ID = w.ComputeID()
		if got, err := Parse(string(w.Marshal())); err != nil || !reflect.DeepEqual(got, w) {
			t.Fatalf("read back as %+v, %v", got, err)
		}
	})
}

func TestNoEditChangesAWarrantUnnoticed(t *testing.T) {
	content, w := sample(t)
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(content)).Draw(t, "from")
		to := min(len(content), from+rapid.IntRange(0, 30).Draw(t, "length"))
		edited := content[:from] + rapid.StringMatching(`[]{}[",:\\ 01a]{0,3}|null`).Draw(t, "text") + content[to:]
		if got, err := Parse(edited); err == nil && !reflect.DeepEqual(got, w) {
			t.Fatalf("read as %+v", got)
		}
	})
}
