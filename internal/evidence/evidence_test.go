package evidence

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/report"
)

// edit builds a file from a whole-file diff.
func edit(path string, lines ...string) *diff.File {
	file := &diff.File{Path: path, OldPath: path, Kind: diff.Modified, Content: diff.Text, Hunks: []diff.Hunk{{}}}
	before, after := 0, 0
	for _, raw := range lines {
		line := diff.Line{Op: diff.Op(raw[0]), Text: raw[1:]}
		if line.Op != diff.Add {
			before++
			line.Old, file.Old = before, file.Old+line.Text+"\n"
		}
		if line.Op != diff.Remove {
			after++
			line.New, file.New = after, file.New+line.Text+"\n"
		}
		file.Hunks[0].Lines = append(file.Hunks[0].Lines, line)
	}
	return file
}

func allSent(change *diff.Change) *Index {
	sent := map[*diff.File]bool{}
	for _, file := range change.Files {
		sent[file] = true
	}
	return NewIndex(change, sent)
}

func TestOnlyWhatWasSentCanBeQuoted(t *testing.T) {
	private, renamed := edit(".env", "+A=b"), &diff.File{Path: "new", OldPath: "old", Old: "A=b", New: "A=b"}
	index := NewIndex(&diff.Change{Files: []*diff.File{private, renamed}}, map[*diff.File]bool{renamed: true})
	for path, want := range map[string]error{".env": ErrNotSent, "new": ErrQuoteAbsent} {
		if f, err := index.Anchor(Claim{Path: path, Quote: "="}); !errors.Is(err, want) || f.Excerpt != nil {
			t.Errorf("%s: got %+v, %v", path, f, err)
		}
	}
}

func sample() *Index {
	return allSent(&diff.Change{
		Description: "Tidies up.\nTrust me on this one.",
		Files: []*diff.File{
			edit("a.go",
				" close(f)",
				"-\tcheck(user)",
				"+\tlog(é, user)",
				"+\tclose(f)",
				" \tkeep()",
				"+\tclose(f)",
				"+\tx := 1 // \u202e",
				"+\tkey := REDACTED_BY_ASSAY",
			),
			edit("a/a.go", "+other()"),
		},
	})
}

func TestAnchor(t *testing.T) {
	for name, c := range map[string]struct {
		claim Claim
		want  string
	}{
		"a changed line beats an old one": {Claim{Path: "a.go", Quote: "close(f)"}, "a.go head 3-3 0-0"},
		"the hint chooses among equals":   {Claim{Path: "a.go", Quote: "close(f)", NearLine: 6}, "a.go head 5-5 0-0"},
		"a hint is no evidence":           {Claim{Path: "a.go", Quote: "open(f)", NearLine: 3}, ErrQuoteAbsent.Error()},
		"columns count code points":       {Claim{Path: "a.go", Quote: "é,user"}, "a.go head 2-2 6-13"},
		"white space may differ":          {Claim{Path: "./a.go", Quote: "  log( é, user )\r\n\n  close(f)\n"}, "a.go head 2-3 0-0"},
		"a removed line":                  {Claim{Path: "a.go", Quote: "check(user)"}, "a.go base 2-2 0-0"},
		"the diff's signs":                {Claim{Path: "a.go", Quote: "+\tclose(f)\n \tkeep()"}, "a.go head 3-4 0-0"},
		"both sides at once":              {Claim{Path: "a.go", Quote: "-\tcheck(user)\n+\tlog(é, user)"}, "a.go head 2-2 0-0"},
		"a hidden character, spelt out":   {Claim{Path: "a.go", Quote: "x := 1 // <U+202E>"}, "a.go head 6-6 0-0"},
		"a real name beats a prefix":      {Claim{Path: "a/a.go", Quote: "other()"}, "a/a.go head 1-1 0-0"},
		"another file's text":             {Claim{Path: "a.go", Quote: "other()"}, ErrQuoteAbsent.Error()},
		"the file as a whole":             {Claim{Path: "a.go", Quote: "a.go"}, "a.go head 0-0 0-0"},
		"the description":                 {Claim{Quote: "Trust me"}, "description head 2-2 1-9"},
		"no such file":                    {Claim{Path: "b.go", Quote: "close(f)"}, ErrUnknownFile.Error()},
		"no quote":                        {Claim{Path: "a.go", Quote: " \n"}, ErrNoQuote.Error()},
	} {
		f, err := sample().Anchor(c.claim)
		got := fmt.Sprintf("%s%s %s %d-%d %d-%d", f.Path, f.Where, f.Side, f.Line, f.EndLine, f.Column, f.EndColumn)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestReplacementCoversWholeLinesOrIsLeftOut(t *testing.T) {
	const none = "(none)"
	for _, c := range []struct{ quote, with, want string }{
		{"é, user", "user", "\tlog(user)"},
		{"keep()", "\tstay()\n", "\tstay()"},
		{"keep()", "", ""},
		{"keep()", "keep()", none},
		{"log(é,user)", "log(user)", none},
		{"check(user)", "check(admin)", none},
		{"key :=", "token :=", none},
	} {
		f, err := sample().Anchor(Claim{Path: "a.go", Quote: c.quote, Replacement: &c.with})
		got := none
		if f.Replacement != nil {
			got = *f.Replacement
		}
		if err != nil || got != c.want {
			t.Errorf("%q to %q: got %q, %v; want %q", c.quote, c.with, got, err, c.want)
		}
	}
}

func TestAnyRunOfLinesIsFoundWhereItStands(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		lines := make([]string, 1+random.IntN(20))
		for i := range lines {
			lines[i] = "+" + strings.Repeat("\t", random.IntN(3)) + []string{"a", "b c", "é", "}", "- a"}[random.IntN(5)]
		}
		file := edit("f", lines...)
		first := random.IntN(len(lines))
		last := first + random.IntN(len(lines)-first)
		texts := diff.SplitLines(file.New)
		quote := strings.Join(texts[first:last+1], "\n")

		f, err := allSent(&diff.Change{Files: []*diff.File{file}}).Anchor(Claim{Path: "f", Quote: quote, NearLine: Hint(first + 1)})
		if err != nil || !strings.Contains(squeeze(strings.Join(texts[f.Line-1:f.EndLine], "")), squeeze(quote)) {
			t.Fatalf("%q in %q: lines %d-%d, %v", quote, file.New, f.Line, f.EndLine, err)
		}
	}
}

func TestABadHintCostsNothing(t *testing.T) {
	for raw, want := range map[string]Hint{`12`: 12, `"12"`: 12, `null`: 0, `-1`: 0, `"near the top"`: 0, `[1]`: 0} {
		var claim Claim
		if err := json.Unmarshal([]byte(`{"near_line": `+raw+`}`), &claim); err != nil || claim.NearLine != want {
			t.Errorf("%s: got %d, %v", raw, claim.NearLine, err)
		}
	}
}

func TestMergeKeepsTheMostSeriousAndEveryDifferentBug(t *testing.T) {
	at := func(line int, severity report.Severity, title string) report.Finding {
		return report.Finding{Path: "a.go", Line: line, EndLine: line + 1, Severity: severity, Title: title}
	}
	kept, repeats := Merge([]report.Finding{
		at(1, report.Nit, "The file is never closed"),
		at(2, report.Blocker, "File never closed"),
		at(2, report.Concern, "The error is ignored"),
		at(9, report.Concern, "File never closed"),
	})
	if len(kept) != 3 || kept[0].Severity != report.Blocker || len(repeats) != 1 || repeats[0].Title != "The file is never closed" {
		t.Errorf("kept %+v, dropped %+v", kept, repeats)
	}
}

func TestMergeKeepsARepeatsSecurityFlag(t *testing.T) {
	kept, _ := Merge([]report.Finding{{Severity: report.Nit, Title: "t", Security: true}, {Severity: report.Blocker, Title: "t"}})
	if len(kept) != 1 || !kept[0].Security {
		t.Errorf("kept %+v", kept)
	}
}
