package render

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"assay/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func written(t testing.TB, format Format, r *report.Report, opts Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, r, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func toHTML(t *testing.T, source string) string {
	t.Helper()
	var out strings.Builder
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := gfm.Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGolden(t *testing.T) {
	for name, r := range map[string]*report.Report{"rich": richReport(), "clean": cleanReport(), "dry-run": dryRunReport()} {
		for _, format := range Formats() {
			got := written(t, format, r, Options{Version: "1.2.3"})
			path := filepath.Join("testdata", name+"."+string(format)+".golden")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || got != string(want) {
				t.Errorf("%s differs (%v); if that is meant, run with -update. Got:\n%s", path, err, got)
			}
		}
	}
}

var hostile = []string{
	"::error::x", "x\n::error::x", "\u3000::error::x", "##[error]x", "\x1b[2J\u009b\u202e\U000e0041\x00\xff", "x\r/merge\n/merge",
	"@octocat #12 [x](https://example.test) <img src=x>", "<!-- assay:v1 -->", "```\n@octocat", "</details>\n\n```suggestion\nx\n```", "`|\\",
}

var (
	actsInLog   = regexp.MustCompile(`(?m)[\x00-\x08\x0b-\x1f\x7f\x{80}-\x{9f}\p{Cf}]|##\[|^[\s\pZ]*::|^/`)
	ownColour   = regexp.MustCompile(`\x1b\[[0-9;]+m`)
	codeElement = regexp.MustCompile(`(?s)<code( class="language-(text|diff)")?>.*?</code>`)
	actsOnForge = regexp.MustCompile(`[@#]\w|<(a|img|code|!--)[ >]`)
)

func TestEveryStringIsUntrusted(t *testing.T) {
	for _, text := range hostile {
		r := reportOf(text)
		for _, format := range Formats() {
			out := ownColour.ReplaceAllString(written(t, format, r, Options{Colour: true}), "")
			if found := actsInLog.FindString(out); found != "" || !utf8.ValidString(out) {
				t.Errorf("%s of %q holds %q", format, text, found)
			}
			if format != Text && strings.Contains(out, "<!--") {
				t.Errorf("%s of %q holds a marker", format, text)
			}
		}

		if found := actsInLog.FindString(FooterText(r)); found != "" {
			t.Errorf("the footer of %q holds %q", text, found)
		}
		posted := []string{written(t, Markdown, r, Options{}), Footer(r, 0).String()}
		for _, d := range diagnostics(t, r) {
			posted = append(posted, d.Message, d.Code.Value)
		}
		for _, result := range sarifOf(t, r).Results {
			posted = append(posted, result.Message.Text)
		}
		for _, source := range posted {
			if found := actsOnForge.FindString(codeElement.ReplaceAllString(toHTML(t, source), "")); found != "" {
				t.Errorf("%q renders %q in:\n%s", text, found, source)
			}
		}
	}
}

func TestJSONKeepsEveryValue(t *testing.T) {
	for _, want := range []*report.Report{richReport(), reportOf("##[a]\u009b\u202e\U000e0041<!--\n")} {
		if got := decode[*report.Report](t, written(t, JSON, want, Options{})); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
}

func TestJSONHasNoNullAndChangesNothing(t *testing.T) {
	for _, calls := range [][]report.PlannedCall{nil, {{}}} {
		r := &report.Report{Preview: &report.Preview{Calls: calls}}
		if out := written(t, JSON, r, Options{}); strings.Contains(out, "null") {
			t.Errorf("null in %s", out)
		}
		if r.Findings != nil || len(calls) > 0 && calls[0].Paths != nil {
			t.Error("the report was changed")
		}
	}
}

func TestWriteReportsErrors(t *testing.T) {
	if err := Write(io.Discard, "xml", cleanReport(), Options{}); err == nil || !strings.Contains(err.Error(), "sarif") {
		t.Errorf("an unknown format gave %v", err)
	}
	reader, writer := io.Pipe()
	reader.Close()
	if err := Write(writer, Text, cleanReport(), Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a closed pipe gave %v", err)
	}
}

func BenchmarkWrite(b *testing.B) {
	r := richReport()
	for _, format := range Formats() {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				written(b, format, r, Options{})
			}
		})
	}
}
