package safetext

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func filled(f Frame, body Markdown) string {
	return f.Fill(slices.Repeat([]Markdown{body}, len(f.Parts()))).String()
}

func whole(description, body string) string {
	return filled(ReadLayout(description).Whole(Markdown{}), Prose(body))
}

func section(part, body string) string {
	return "<!-- assay:describe " + part + " -->\n\n" + body + "\n\n<!-- assay:describe end -->"
}

func TestWholeKeepsTheAuthorsText(t *testing.T) {
	marks := strings.Repeat("a [ < * _ ` ", maxOpeners/5)
	old, fresh := section("all", "old"), section("all", "new")
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, test := range map[string]struct{ in, want string }{
		"empty":                {"", fresh},
		"first run":            {"\ufeff Fixes #1 @a \xff\r\n", "\ufeff Fixes #1 @a \xff\r\n\n" + fresh},
		"generic type":         {"a List<String>", "a List<String>\n\n" + fresh},
		"text on both sides":   {"a\n\n" + old + "\n\nb\n", "a\n\n" + fresh + "\n\nb\n"},
		"edited in a browser":  {crlf("a\n\n" + old + "\nb"), "a\r\n\r\n" + fresh + "\n\r\nb"},
		"typed after the end":  {old + "b", fresh + "\n\nb"},
		"two sections":         {"a\n\n" + old + "\nb\n" + old + "\nc", "a\n\n" + fresh + "\n\nb\n\nc"},
		"end marker deleted":   {"<!-- assay:describe all -->\nmine\n\n" + old, "<!-- assay:describe all -->\nmine\n\n" + fresh},
		"quoted":               {"~~~\n" + old + "\n~~~", "~~~\n" + old + "\n~~~\n\n" + fresh},
		"fence opened above":   {"```\na\n" + old, fresh + "\n\n```\na\n"},
		"GitLab's quote":       {">>>\na", fresh + "\n\n>>>\na"},
		"GitLab's maths":       {"$$\na", fresh + "\n\n$$\na"},
		"tags in code":         {"`<a>` <b>x</b>\n```\n<a>\n```\n<!-- <a>\n<a> -->", "`<a>` <b>x</b>\n```\n<a>\n```\n<!-- <a>\n<a> -->\n\n" + fresh},
		"a declaration":        {"a <!X<select>", fresh + "\n\na <!X<select>"},
		"a tag only to GitHub": {"</pre>\n<a href=\"", fresh + "\n\n</pre>\n<a href=\""},
		"a tag after a table":  {"| a |\n|-|\n<a href=x>", fresh + "\n\n| a |\n|-|\n<a href=x>"},
		"front matter":         {"---\na", fresh + "\n\n---\na"},
		"costly to parse":      {marks, marks + "\n\n" + fresh},
		"too costly to parse":  {marks + "[", fresh + "\n\n" + marks + "["},
		"a fence after a CR":   {"a\r```", fresh + "\n\na\r```"},
		"too deep to be worth": {strings.Repeat(">", 300) + "a", fresh + "\n\n" + strings.Repeat(">", 300) + "a"},
	} {
		got := whole(test.in, "new")
		if got != test.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, test.want)
		}
		if again := whole(got, "new"); again != got {
			t.Errorf("%s: a rerun gave %q", name, again)
		}
	}
}

func TestMarkedFillsOnlyMarkersThatStandFree(t *testing.T) {
	marked := func(description, body string) string { return filled(ReadLayout(description).Marked(), Prose(body)) }
	got := marked(marked("Kind: pr_agent:type\r\n<details>\n\n<!-- pr_agent:diagram -->\n\n</details>", "old"), "new")
	if want := "Kind: \n\n" + section("type", "new") + "\n\r\n<details>\n\n" + section("diagram", "new") + "\n\n</details>"; got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	for _, in := range []string{
		"```\npr_agent:type\n```", "`a pr_agent:type`", "[a](https://example.test/pr_agent:type)", "<!-- pr_agent:type -->", "<!--\npr_agent:type\n-->",
		"<div title='\npr_agent:type\n'>", "<a href=x>\n\npr_agent:type\n\n</a>", "<pre lang=mermaid>\npr_agent:type\n</pre>", "pr_agent:types",
		"pr_agent:type pr_agent:summary", "| pr_agent:type |",
	} {
		if got := marked(in, "new"); got != in {
			t.Errorf("%q became %q", in, got)
		}
	}
	if got, want := marked("```\n"+section("type", "old"), "new"), "```\npr_agent:type"; got != want {
		t.Errorf("a place that is no longer safe became %q", got)
	}
	if got := len(ReadLayout(strings.Repeat("pr_agent:type\n", 500)).Marked().Parts()); got != maxPlaces {
		t.Errorf("%d places", got)
	}
}

var authored = []string{
	"\n", "\n", "\n\n", "\r\n", " ", "    ", "text", "- ", "> ", "```", "~~~~", "`", "<!--", "-->", "<pre>", "</pre>", "<script>", "<?", "<![CDATA[", "<!X",
	"<div>", "<div ", "<img src='//example.test/?", `<a href="`, "<a href=x>", "</a>", "'>", "<details>", "<select>", "<svg>", "<table>", "<textarea>",
	"[a](", "![", "](x)", "[r]: ", "| a |\n|-|\n", "\\", "\npr_agent:summary\n", " pr_agent:type", "\n<!-- assay:describe end -->",
}

func randomDescription(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(9) {
		text.WriteString(pick(random, authored))
	}
	return text.String()
}

// browserView is a page as a browser builds it.
func browserView(t *testing.T, source string) (view string, root *html.Node) {
	root, err := html.Parse(strings.NewReader(toHTML(strings.ReplaceAll(source, "\r\n", "\n"))))
	var out bytes.Buffer
	if err != nil || html.Render(&out, root) != nil {
		t.Fatalf("%q: %v", source, err)
	}
	return out.String(), root
}

func TestNoAuthorsTextChangesHowASectionIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 1000 {
		checkLayout(t, randomDescription(random))
	}
}

func checkLayout(t *testing.T, author string) {
	body := Join(Paragraph(Code("canary @a '\"> <b>")), CodeBlock("", "<img src=x>\n@b"), Flowchart([]Arrow{{"a", "b", ""}}, false))
	alone, _ := browserView(t, body.source)
	alone = strings.TrimSuffix(strings.TrimPrefix(alone, "<html><head></head><body>"), "</body></html>")
	layout := ReadLayout(author)
	for _, frame := range []Frame{layout.Whole(Markdown{}), layout.Marked()} {
		out := filled(frame, body)
		view, root := browserView(t, out)
		if strings.Count(view, alone) != len(frame.Parts()) {
			t.Fatalf("after %q, a section reads differently:\n%s", author, view)
		}
		for node := range root.Descendants() {
			if strings.HasPrefix(node.Data, "canary") && !harmlessPath().MatchString(ancestry(node)) {
				t.Fatalf("after %q, a section is inside %s", author, ancestry(node))
			}
		}
	}

	out := filled(layout.Whole(Markdown{}), body)
	if again := filled(ReadLayout(out).Whole(Markdown{}), body); again != out {
		t.Fatalf("a rerun changed %q to %q", out, again)
	}
	if layout.Described() {
		return // Its sections are replaced, and the text between them is joined.
	}
	if kept := strings.Replace(out, section("all", body.source), "", 1); !strings.Contains(kept, author) || len(kept) > len(author)+2 {
		t.Fatalf("%q became %q", author, kept)
	}
	for _, described := range []string{out, filled(layout.Marked(), body)} {
		if got, want := ReadLayout(described).Marked().AuthorsText(), layout.Marked().AuthorsText(); got != want {
			t.Fatalf("the author's text of %q went from %q to %q", author, want, got)
		}
	}
}

func BenchmarkHostileLayout(b *testing.B) {
	for _, unit := range []string{"[a](", strings.Repeat("[a](", 900) + "\n\n", "- a\n", "<div>\n\n", "a | b\n-|-\n", "<b>\n\n", strings.Repeat("- ", 90) + "a\n"} {
		text := strings.Repeat(unit, 60_000/len(unit)) + strings.Repeat("\n\npr_agent:type\n\n"+section("type", "a"), 50)
		b.Run(unit[:4], func(b *testing.B) {
			for b.Loop() {
				ReadLayout(text).Marked()
			}
		})
	}
}
