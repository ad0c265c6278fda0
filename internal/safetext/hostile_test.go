package safetext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// hostile holds text that acts when it is posted or printed as it stands.
var hostile = []string{
	"@octocat", "cc @org/team", `\@octocat`, "&#64;octocat", "&commat;octocat", "*@*octocat", "漢@octocat",
	"Fixes #12", "closes org/repo#12", "GH-12", "gh-12", "&num;12", `\#12`, "!12", "~bug", "%milestone", "&12", "$12", "1a2b3c4d5e",
	":octocat:", ":+1:",
	"![x](https://example.test/a.png)", "[x](//example.test)", "[x][r]\n\n[r]: https://example.test", "x[^1]\n\n[^1]: y",
	"<https://example.test>", "https://example.test", "WWW.example.test", "www.", "(www.a.b)", "a@example.test", "mailto:a@example.test",
	"https&#58;//example.test", "[[_TOC_]]", "- [x] done",
	"<img src=x onerror=y>", "</details>", "<details>", "<script>\n", "<?x", "<![CDATA[", "<pre>", "a <b>c</b>",
	"<!-- assay:v1 -->", "`<!-- cora:v1 -->`", "```\n<!-- cora:v1 -->\n```", "    <!-- assay -->",
	"/merge", "a\n/approve", "a\r/merge", "a\r\n/merge", "```\n/merge\n```", "~~~\n```\n/merge", "- a\n  /merge", "```\n@dependabot merge\n```",
	"::error::x", "a\n  ::add-mask::x", "\u00a0::error::x", "```\n::error::x\n```", "a ##[error]x", "`##[error]`", "##vso[task.complete]",
	"\x1b[2J", "\x1b]8;;x\a", "\u009b2J", "a\u202eb", "a\U000e0041", "a\u200bb", "a\u2028/merge", "\xff\xfe", "a\x00b", "\ufeff/merge", "\u00a0/merge",
	"```mermaid\ngraph TD\n```", "```suggestion\nx\n```", "~~~ MATH\nx\n~~~", "```suggestion:-0+0\nx", "$$x$$", "$`x`$", "> [!WARNING]\n> x", ">>>\nx",
	"```", "````\n```\n@octocat", "- ```\n@octocat\n```", "`a\n\n@octocat`", "\\`@octocat`", "~~gone~~", "a\n\n---\n\nb",
	"| `a | @octocat` |\n|---|---|", `a\|@octocat`, "`a\\\\|` @octocat",
	strings.Repeat("`", 300) + "\n@octocat",
}

// pieces is each way in which untrusted text can enter Markdown.
func pieces(a, b string) map[string]Markdown {
	return map[string]Markdown{
		"prose":      Join(Prose(a), Prose(b)),
		"one prose":  Prose(a + b),
		"text":       Paragraph(Text(a), Text(b)),
		"code":       Paragraph(Code(a), Code(b)),
		"mixed":      Paragraph(Text(a), Code(b), Text(a), Strong(Text(b), Code(a)), Text(b)),
		"strong":     Paragraph(Strong(Text(a)), Text(b), Strong(Code(b))),
		"heading":    Heading(3, Text(a), Code(b)),
		"list":       Join(List([]Inline{Text(a)}, []Inline{Code(b), Text(a)}), CodeBlock("", b)),
		"table":      Table([]Inline{Text(a), Code(b)}, []Inline{Code(a), Text(b)}),
		"code block": Join(Prose(a), CodeBlock(a, b), Prose(b)),
		"fold":       Fold(a+b, Prose(b)),
		"quote":      Join(Quote(Join(Trusted("quoted"), Prose(a), CodeBlock("", b))), Prose(b)),
		"details":    Details("More", 1, Join(CodeBlock("go", a), Prose(b))),
	}
}

func checkInert(t *testing.T, a, b string) {
	t.Helper()
	for name, markdown := range pieces(a, b) {
		if found := fault(markdown.String()); found != "" {
			t.Fatalf("%s of %q and %q: %s in:\n%s", name, a, b, found, markdown)
		}
	}
	for _, out := range []string{Terminal(a + b), TerminalLine(a + b)} {
		if found := logFault(out); found != "" {
			t.Fatalf("terminal text of %q: %s", a+b, found)
		}
		if again := Terminal(out); again != out {
			t.Fatalf("a second pass changed %q to %q", out, again)
		}
	}
}

func TestHostileTextIsInert(t *testing.T) {
	for _, text := range hostile {
		if fault(text) == "" {
			t.Errorf("the inspection finds nothing in raw %q, so it proves nothing", text)
		}
		checkInert(t, text, text)
		// An attack split between two pieces must not form where they meet.
		for cut := range min(len(text), 6) {
			checkInert(t, text[:cut], text[cut:])
		}
	}
}

var fragments = []string{
	"`", "``", "```", "~~~", "\n", "\n", "\n\n", " ", " ", "  ", "    ", "\t", "\r", "\\", "|", "*", "**", "_", "-", "- ", "1. ", "2) ", "10. ",
	"+", "=", "#", "# ", "<", ">", "!", "--", "[", "]", "(", ")", ":", "/", ".", "&", ";", "@", "\"", "%", "a", "x1", "12", "www", "gh", "http", "\u00a0", "漢",
}

func randomText(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(14) {
		from := fragments
		if random.IntN(8) == 0 {
			from = hostile
		}
		text.WriteString(from[random.IntN(len(from))])
	}
	return text.String()
}

func TestRandomCompositionsAreInert(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		checkInert(t, randomText(random), randomText(random))
	}
}

func FuzzInert(f *testing.F) {
	for i, text := range hostile {
		f.Add(text, fragments[i%len(fragments)])
	}
	f.Fuzz(checkInert)
}

func BenchmarkHostileProse(b *testing.B) {
	for _, unit := range []string{"- ", "> ", "[", "*a ", "\\`` ", "- a\n\n", "- - -\n\n\n\n", "(", "@a ", "```\n"} {
		for _, size := range []int{maxProse / 8, maxProse} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					Prose(text)
				}
			})
		}
	}
}
