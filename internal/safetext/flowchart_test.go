package safetext

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestFlowchartReadsWell(t *testing.T) {
	got := Flowchart([]Arrow{{"get_user()", "Vec<T>", "reads"}, {"Vec<T>", "1. end", ""}}, true).String()
	want := "```mermaid\nflowchart TD\n  n1[\"get_user()\"]\n  n2[\"Vec＜T＞\"]\n  n3[\"1． end\"]\n  n1 -->|\"reads\"| n2\n  n2 --> n3\n```"
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestFlowchartIsBounded(t *testing.T) {
	var arrows []Arrow
	for i := range MaxArrows + 1 {
		long := strconv.Itoa(i) + strings.Repeat("x", 5000)
		arrows = append(arrows, Arrow{"a" + long, "b" + long, long})
	}
	if chart := Flowchart(arrows, false); strings.Count(chart.String(), "-->") != MaxArrows || chart.Len() > 7000 {
		t.Errorf("%d arrows in %d characters", strings.Count(chart.String(), "-->"), chart.Len())
	}
}

func TestNoLabelAddsSyntaxToAFlowchart(t *testing.T) {
	labels := slices.Concat(hostile, []string{
		"a\"]\nclick n1 href \"https://example.test\"", `%%{init: {"securityLevel": "loose"}}%%`, "`**md**`", "fa:fa-user", "#60;b#62;",
		"ﬂ°lt¶ß", "direction\u00a0TB", `a"|b`, "n1@{ img: x }", "- a", "1. a", "",
	})
	random := rand.New(rand.NewPCG(7, 8))
	for i := range 600 {
		checkChart(t, Arrow{labels[i%len(labels)], randomText(random), pick(random, labels) + randomText(random)})
	}
}

const quotedLabel = `"[-\w .,'()/+=?[:^ascii:]]+"`

var (
	chartGrammar = regexp.MustCompile("^```mermaid\nflowchart LR\n(  n\\d+\\[" + quotedLabel + "\\]\n)+(  n\\d+ -->(\\|" + quotedLabel + "\\|)? n\\d+\n)+```$")
	chartFault   = regexp.MustCompile(`direction[\s\pZ]+(TB|LR)|[¶°]|(?i:www\.)|"([-+]|\d+[.)]) `)
)

func checkChart(t *testing.T, arrow Arrow) {
	chart := Flowchart([]Arrow{arrow}, false).String()
	page := toHTML(chart + "\n\nafter")
	if !chartGrammar.MatchString(chart) || chartFault.MatchString(chart) || logFault(chart) != "" ||
		strings.Count(page, "<pre>") != 1 || !strings.HasSuffix(page, "</pre>\n<p>after</p>\n") {
		t.Fatalf("%s", chart)
	}
}
