package syntax

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

type sample struct{ text, want string }

// samples reads sections of a source file, a line "==", and its outline as [describe] gives it.
func samples(t *testing.T) map[string]sample {
	archive, err := txtar.ParseFile("testdata/outlines.txtar")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]sample{}
	for _, file := range archive.Files {
		text, want, _ := strings.Cut(string(file.Data), "\n==\n")
		all[file.Name] = sample{text + "\n", want}
	}
	return all
}

func describe(o *Outline) string {
	var out strings.Builder
	for _, i := range o.Imports {
		fmt.Fprintf(&out, "import %d %q %q %q\n", i.Line, i.Path, i.Name, i.Alias)
	}
	for _, d := range o.Definitions {
		fmt.Fprintf(&out, "%s %s %d-%d %d-%d %q", d.Kind, d.Qualified(), d.Span.Line, d.Span.EndLine, d.Header.Line, d.Header.EndLine, d.Signature)
		if d.Value.Exists() {
			fmt.Fprintf(&out, " = %s", d.Value.Text())
		}
		_, isChanged := o.ChangedAt(d)
		for i, isSet := range []bool{d.Declared, d.Conditional, d.Doubtful, isChanged} {
			if isSet {
				out.WriteString([]string{" declared", " conditional", " doubtful", " changed"}[i])
			}
		}
		out.WriteString("\n")
	}
	for _, at := range o.Comments {
		fmt.Fprintf(&out, "comment %d-%d\n", at.Line, at.EndLine)
	}
	for _, at := range o.Errors {
		fmt.Fprintf(&out, "error %d\n", at.Line)
	}
	out.WriteString("uses")
	for name := range o.Identifiers() {
		if !name.Defines {
			fmt.Fprintf(&out, " %s%s:%d", map[bool]string{true: "."}[name.Member], name.Name, name.Line)
		}
	}
	return out.String() + "\n"
}

func TestOutlines(t *testing.T) {
	p := newParser(t)
	for name, sample := range samples(t) {
		for _, text := range []string{sample.text, "\uFEFF" + strings.ReplaceAll(sample.text, "\n", "\r\n")} {
			outline, err := p.Outline(t.Context(), LanguageOf(name), text)
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(outline); got != sample.want {
				t.Errorf("%s:\n%s\nwant:\n%s", name, got, sample.want)
			}
		}
	}
}

func TestEnclosing(t *testing.T) {
	outline, err := newParser(t).Outline(t.Context(), Python, "class A:\n  @d\n  def m(self):\n    pass\n  def n(self): pass\nprint()\n")
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[int][]string{1: {"A"}, 2: {"A", "A.m"}, 4: {"A", "A.m"}, 5: {"A", "A.n"}, 6: nil} {
		var got []string
		for _, d := range outline.Enclosing(line) {
			got = append(got, d.Qualified())
		}
		if !slices.Equal(got, want) {
			t.Errorf("line %d: got %v, want %v", line, got, want)
		}
	}
}

func TestAnEmptyFileIsSound(t *testing.T) {
	p := newParser(t)
	for language := Go; language.known(); language++ {
		if outline, err := p.Outline(t.Context(), language, ""); err != nil || describe(outline) != "uses\n" {
			t.Errorf("%v: %v, %v", language, outline, err)
		}
	}
}
