package safetext

import (
	"html"
	"strings"
	"testing"
)

func TestProseStillReadsWell(t *testing.T) {
	for _, test := range []struct{ in, want string }{
		{"It's slow (about 50% of 1.5 s), e.g. here: why?\n\nRead and/or write!", "It's slow (about 50% of 1.5 s), e.g. here: why?\n\nRead and/or write!"},
		{"Call `f(a, b)`: it's ``a`b``.", "Call `f(a, b)`: it's ``a`b``."},
		{"Ask @octocat (see #12), then file.Close().", "Ask `@octocat` (see `#12`), then `file.Close()`."},
		{"请看@octocat的代码。", "请看`@octocat`的代码。"},
		{"* one\n* two\n  + deep\n\n3) c\n4) d", "- one\n- two\n  - deep\n3. c\n4. d"},
		{"1. one\n   ```go\n   // x\n   ```\n2. two", "1. one\n\n ```go\n // x\n ```\n\n2. two"},
		{"## Why\r\nBecause.\r\n", "**Why**\n\nBecause."},
		{"2 * 3 > 5", `2 \* 3 \> 5`},
		{"```mermaid\na\n```", " ```text\n a\n ```"},
		{" \n\n", ""},
	} {
		if got := Prose(test.in).String(); got != test.want {
			t.Errorf("Prose(%q)\n got %q\nwant %q", test.in, got, test.want)
		}
	}
}

func TestCodeRendersExactly(t *testing.T) {
	shown := func(m Markdown) string {
		return html.UnescapeString(tag.ReplaceAllString(codeElement.FindString(toHTML(m.String())), ""))
	}
	for _, code := range []string{"a", "// b", "`", "``a`", " a ", "@Override", "a|b", `a\`, "<b>&amp;", "~~~", "````"} {
		if got := shown(Paragraph(Code(code))); got != code {
			t.Errorf("span %q reads %q", code, got)
		}
		if got := shown(Table([]Inline{Code(code)})); got != code {
			t.Errorf("cell %q reads %q", code, got)
		}
		block := code + "\n\n  " + code + "\n"
		if got := shown(CodeBlock("go", block)); got != block {
			t.Errorf("block %q reads %q", block, got)
		}
	}
}

// goldmark has no limit on a delimiter, so the tree cannot show this.
func TestDelimitersStayWithinWhatGitHubCounts(t *testing.T) {
	run := strings.Repeat("`", 300)
	for name, markdown := range pieces("a"+run, "b"+run) {
		if strings.Contains(markdown.String(), run[:80]) {
			t.Errorf("%s holds a run of 80 backticks", name)
		}
	}
}

func TestOversizeInputIsCutAndSaysSo(t *testing.T) {
	for _, c := range []struct {
		limit int
		show  func(string) Markdown
	}{
		{maxInline, func(text string) Markdown { return Paragraph(Text(text)) }},
		{maxInline, func(text string) Markdown { return Paragraph(Code(text)) }},
		{maxProse, Prose},
		{maxCodeBlock, func(text string) Markdown { return CodeBlock("", text) }},
	} {
		fits := strings.Repeat("é", c.limit/2)
		if got := c.show(fits).String(); !strings.Contains(got, fits) || strings.Contains(got, "bytes cut)") {
			t.Errorf("at %d: got %d bytes, ending %q", c.limit, len(got), got[len(got)-40:])
		}
		if got := c.show("a" + fits).String(); len(got) > c.limit+60 || !strings.Contains(got, "(2 bytes cut)") || strings.Contains(got, "<0x") {
			t.Errorf("past %d: got %d bytes, ending %q", c.limit, len(got), got[len(got)-40:])
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	if got := strings.Count(toHTML(Prose(strings.Repeat("- ", 500)+"a").String()), "<ul>"); got != maxListDepth {
		t.Errorf("lists nest %d deep, want %d", got, maxListDepth)
	}
}

func TestTrustedKeepsOnlyClosedMarkup(t *testing.T) {
	const marker = "<!-- assay:v1 -->"
	if got := Trusted(marker).String(); got != marker {
		t.Errorf("a marker became %q", got)
	}
	for _, broken := range []Markdown{Trusted("```"), Trusted("~~~"), Trusted("<!-- open"), Trusted("a\n/review"), Trusted("a\rb")} {
		if found := fault(Join(broken, CodeBlock("", "@octocat")).String()); found != "" {
			t.Errorf("%q: %s", broken, found)
		}
	}
}

func TestVerbatim(t *testing.T) {
	for code, want := range map[string]bool{
		"": true, "\tx := a[0] // b\n\t@c": true,
		"/merge": false, "a\n/merge": false, "a\rb": false, "```": false, "<!-- assay -->": false, "a\u202e": false, " ::error::": false,
	} {
		if Verbatim(code) != want {
			t.Errorf("Verbatim(%q) is not %v", code, want)
		}
	}
}

func TestNumberStandsAlone(t *testing.T) {
	for want, line := range map[string]Markdown{
		"Opened !12.":     Paragraph(Text("Opened "), Number(12, true), Text(".")),
		"Opened #12.":     Paragraph(Text("Opened "), Number(12, false), Text(".")),
		"org/repo #12 3":  Paragraph(Text("org/repo"), Number(12, false), Text("3")),
		"(#12) and `#13`": Paragraph(Text("("), Number(12, false), Text(") and #13")),
	} {
		if line.String() != want {
			t.Errorf("got %q, want %q", line, want)
		}
	}
}

func TestPostedChangesOnlyTheNamedMarkers(t *testing.T) {
	kept := Join(Marker("assay:keep", []byte("k")), Prose("a @b\n```\n/merge\n```"), Details("More", 1, Prose("c")))
	body := Join(Marker("assay:memory", []byte("m")), kept, Marker("assay:state", []byte("s"))).String()
	for _, stored := range []string{body, strings.ReplaceAll(body, "\n", "\r\n")} {
		if got := Posted(stored, "assay:state", "assay:memory"); got != kept {
			t.Errorf("got:\n%s\nwant:\n%s", got, kept)
		}
	}
	for _, edited := range []string{"/merge", "a\r/merge", "```\na", "<!-- assay:state x", "<!-- assay:state a -->/merge", "<!-- assay:<!-- assay:state a -->state b -->"} {
		if got := Posted(edited, "assay:state").String(); !closed(got) ||
			strings.Contains(got, "\r") || strings.Contains("\n"+got, "\n/") || strings.Contains(got, MarkerStart("assay:state")) {
			t.Errorf("%q became %q", edited, got)
		}
	}
}
