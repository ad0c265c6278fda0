package render

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"assay/internal/report"
)

func TestColourAddsOnlyEscapes(t *testing.T) {
	coloured, plain := written(t, Text, richReport(), Options{Colour: true}), written(t, Text, richReport(), Options{})
	if coloured == plain || ownColour.ReplaceAllString(coloured, "") != plain {
		t.Errorf("coloured:\n%s\nplain:\n%s", coloured, plain)
	}
}

func TestCaretsSitUnderTheSpan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	filler := func() string {
		chars := []string{"a", " ", "\t", "漢", "😀", "e\u0301", "\u202e", "\x1b", "\xff", "::"}
		var text strings.Builder
		for range random.IntN(1 << random.IntN(9)) {
			text.WriteString(chars[random.IntN(len(chars))])
		}
		return text.String()
	}
	for range 500 {
		before, width := filler(), 50+random.IntN(80)
		column := len([]rune(before)) + 1
		f := report.Finding{Path: "p", Line: 1, EndLine: 1, Column: column, EndColumn: column + 3, Excerpt: lines(1, before+"X字Z"+filler())}
		out := strings.Split(written(t, Text, only(f), Options{Width: width}), "\n")
		code, marks := out[3], out[4]
		lead, _, found := strings.Cut(code, "X字Z")
		if !found || marks != "   |"+strings.Repeat(" ", columns.StringWidth(lead)-4)+"^^^^" || columns.StringWidth(code) > width {
			t.Fatalf("at width %d:\n%s\n%s", width, code, marks)
		}
	}
}

func TestPositionsOutOfRangeStillShowTheFinding(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	n := func() int { return random.IntN(9) - 2 }
	for range 500 {
		r := only(report.Finding{
			Title: "shown", Path: "p", Line: n(), EndLine: n(), Column: n() * 40, EndColumn: n() * 40,
			Replacement: new("é\xff"), Excerpt: lines(n(), "", " \t", strings.Repeat("é", 150), "é"),
		})
		for _, format := range Formats() {
			if out := written(t, format, r, Options{Width: n()}); !strings.Contains(out, "shown") {
				t.Fatalf("%s of %+v:\n%s", format, r.Findings, out)
			}
		}
	}
}

func TestTheHeadlineCountsRefutedBlockers(t *testing.T) {
	r := concluded(report.Report{Refuted: []report.Closed{{Finding: report.Finding{Severity: report.Blocker, Title: "t"}}}})
	for _, format := range []Format{Text, Markdown} {
		if out := written(t, format, r, Options{}); !strings.Contains(out, "o findings; 1 blocker refuted by a second look") {
			t.Error(out)
		}
	}
}

func TestALongSpanShowsItsEnds(t *testing.T) {
	f := report.Finding{Path: "p", Line: 1, EndLine: 30, Excerpt: lines(1, strings.Fields(strings.Repeat("x ", 30))...)}
	if out := written(t, Text, only(f), Options{}); !strings.Contains(out, " 4 | | x\n … | |\n27 | | x\n") {
		t.Error(out)
	}
}

func TestProseWrapsToTheWidth(t *testing.T) {
	f := report.Finding{Title: strings.Repeat("title ", 30), Body: strings.Repeat("漢字", 60), Fix: strings.Repeat("fix ", 40)}
	for line := range strings.Lines(written(t, Text, only(f), Options{Width: 60})) {
		if columns.StringWidth(line) > 60 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestHundredsOfFilesAreCountedNotListed(t *testing.T) {
	var r report.Report
	for i := range 3000 {
		r.Coverage = append(r.Coverage, report.Coverage{Path: fmt.Sprint("f", i), Status: report.Unread, Reason: fmt.Sprint("reason ", i%100)})
	}
	out := written(t, Text, concluded(r), Options{})
	if strings.Count(out, "\n") > 70 || !strings.Contains(out, "2,760 more files for other reasons (--format json") || !strings.HasSuffix(out, "3,000 files unread)\n") {
		t.Error(out)
	}
}
