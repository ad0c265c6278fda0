package evidence

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/model"
	"assay/internal/report"
)

// FuzzAnswer takes a model's answer about a whole-file diff as far as its findings' lines.
func FuzzAnswer(f *testing.F) {
	const signed = " close(f)\n-\tcheck(user)\n+\tlog(é, user)\n+\n+\tclose(f) \u202e\n }"
	for _, answer := range []string{
		`{"findings": [{"path": "a.go", "quote": "é, user", "replacement": "x", "near_line": "2", "evidence": {"check": "path:a"}}]}`,
		"<think>{</think>```json\n" + `{"findings": [{"path": "b/a.go", "quote": "-check(user)\n+log(", "security": 1}, {"quote": "close"}]}` + "\n```",
		"user)\nlog",
	} {
		f.Add(answer, signed)
	}
	f.Add("a<U+000D>\nb", "a\r\r\nb\r\r\r\n\r\r\nc") // Converted to CRLF more than once.
	f.Fuzz(func(t *testing.T, answer, signed string) {
		var lines []string
		for _, line := range diff.SplitLines(diff.Clean(signed)) {
			if line == "" || !strings.ContainsAny(line[:1], "+- ") {
				line = "+" + line
			}
			lines = append(lines, line)
		}
		file := edit("a.go", lines...)
		index := allSent(&diff.Change{Files: []*diff.File{file}, Description: file.New})

		var decoded, plain struct{ Findings []Claim }
		if model.DecodeJSON(answer, &decoded) == nil && json.Unmarshal([]byte(answer), &plain) == nil && !reflect.DeepEqual(decoded, plain) {
			t.Fatalf("read %+v, which the JSON does not say", decoded)
		}
		for _, claim := range append(decoded.Findings, Claim{Path: "a.go", Quote: answer, Replacement: new("x")}) {
			if found, err := index.Anchor(claim); err == nil && found.Line > 0 {
				wantQuoteAt(t, file, claim, found)
			}
		}
		// What is really there is never dropped.
		if _, err := index.Anchor(Claim{Path: "a.go", Quote: file.New}); err != nil && squeeze(file.New) != "" {
			t.Fatalf("%q: %v", file.New, err)
		}
	})
}

func wantQuoteAt(t *testing.T, file *diff.File, claim Claim, f report.Finding) {
	t.Helper()
	lines := diff.SplitLines(file.New)
	if f.Side == report.Base {
		lines = diff.SplitLines(file.Old)
	}
	if f.EndLine < f.Line || f.EndLine > len(lines) || f.Line == f.EndLine && f.EndColumn < f.Column {
		t.Fatalf("out of place: %+v", f)
	}
	holds := func(text string) bool {
		return strings.Contains(squeeze(text), squeeze(claim.Quote)) || strings.Contains(squeeze(text), squeeze(withoutSigns(claim.Quote)))
	}
	var mixed strings.Builder
	for _, line := range file.Hunks[0].Lines {
		if line.Op == diff.Remove || line.New >= f.Line && line.New <= f.EndLine {
			mixed.WriteString(line.Text + "\n")
		}
	}
	present := strings.Join(lines[f.Line-1:f.EndLine], "\n")
	if !holds(present) && (f.Side == report.Base || !holds(mixed.String())) {
		t.Fatalf("%q is not in %q", claim.Quote, present)
	}
	if f.Replacement != nil && (f.Side == report.Base || strings.Count(present, lineText(claim.Quote)) != 1) {
		t.Fatalf("%q replaces %q, for the quote %q", *f.Replacement, present, claim.Quote)
	}
}
