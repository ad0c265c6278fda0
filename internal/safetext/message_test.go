package safetext

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// messageFault matches what a forge or a CI service acts on in a commit's message.
var messageFault = regexp.MustCompile(`(?i:[#!]\d|\bg[hl]-\d|://\S*/(issues|pull|work_items)/\w|\[issue:\d|` +
	`\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|\*NO_CI\*|skip-checks:|co-authored-by:)|\b(?i:closes|fixes|implements):? +[A-Z][A-Z0-9_]+-\d`)

var actsInMessage = []string{
	"Fixes #1", "`closes owner/repo#1`", "resolves GH-1", "Implements #1, #2 and #3", "closes !4", "Closes GL-5", "Fixes: PROJ-12",
	"Fixes https://example.test/o/r/issues/1", "`closes https://example.test/g/p/-/work_items/1`", "closes [issue:1]", "```\nFixes #1\n```",
	"`[skip ci]`", "[CI SKIP]", "[no ci]", "`[skip actions]`", "***NO_CI***", "skip-checks: true", "Co-authored-by: A <a@example.test>",
}

func TestNothingInADescriptionOrATitleActsInACommitMessage(t *testing.T) {
	frame := ReadLayout("").Whole(Markdown{})
	for _, text := range actsInMessage {
		if !messageFault.MatchString(text) {
			t.Errorf("the inspection finds nothing in raw %q", text)
		}
		written := []string{NewTitle(text).String()}
		for cut := 0; cut < len(text); cut += 3 {
			bodies := pieces(text[:cut], text[cut:])
			bodies["chart"] = Flowchart([]Arrow{{text, text[:cut], text}}, false)
			bodies["number"] = Paragraph(Text("Fixes "), Number(1, false))
			for _, body := range bodies {
				written = append(written, frame.Fill([]Markdown{body}).String())
			}
		}
		for _, out := range written {
			if found := messageFault.FindString(out); found != "" {
				t.Fatalf("%q left %q in:\n%s", text, found, out)
			}
		}
	}
}

func TestBreaksLeaveOrdinaryTextAndMarkupAlone(t *testing.T) {
	const ordinary = "Read UTF-8 in C#, docs/issues/1.md, a high-5 and [no-op] if x != 1"
	if got := forMessage(ordinary); got != ordinary {
		t.Errorf("got %q", got)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		for name, body := range pieces(randomText(random)+pick(random, actsInMessage), randomText(random)) {
			if found := fault(forMessage(body.source)); found != "" {
				t.Fatalf("%s: %s in:\n%s", name, found, forMessage(body.source))
			}
		}
	}
}

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

func TestTitles(t *testing.T) {
	for in, want := range map[string]string{
		"fix(api): Read `UTF-8` names":    "fix(api): Read `UTF-8` names",
		" Add\r\na\u202e  cache\t":        "Add a cache",
		"Draft: [WIP] (draft) wip: Add x": "Add x",
		"fixup! /merge":                   "merge",
		"Draft the notes":                 "Draft the notes",
		"Wipe the cache":                  "Wipe the cache",
		"Thank @octocat, fix #1":          "Thank ＠octocat, fix # 1",
		"Add :gitea:tada: at 12:30":       "Add : gitea: tada: at 12:30",
		"Undo 0a2527c (b49ebab)":          "Undo `0a2527c` (`b49ebab`)",
		"WIP":                             "",
	} {
		if got := NewTitle(in).String(); got != want {
			t.Errorf("NewTitle(%q) = %q, want %q", in, got, want)
		}
	}
	for _, test := range []struct {
		got  Title
		want string
	}{
		{NewTitle("Add x").With(" [skip ci]"), "Add x [skip ci]"},
		{NewTitle("").With(" [skip ci]"), ""},
		{NewTitle("Add x").Replacing("Draft: old"), "Draft: Add x"},
		{NewTitle("Add x").Replacing("[WIP] old"), "[WIP] Add x"},
		{NewTitle("Add x").Replacing("Wipe"), "Add x"},
		{NewTitle("").Replacing("WIP: old"), ""},
	} {
		if test.got.String() != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestRandomTitlesAreInert(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		checkTitle(t, pick(random, []string{"", "\u200b", "WIP ", "Draft:"})+strings.Repeat(randomText(random)+pick(random, actsInMessage), 1+random.IntN(9)))
	}
}

var titleFault = regexp.MustCompile(`(?i)[\n\t@]|://|www\.|<!--|(?-i::[\w+-]+:)|(^|[ (\[])(?-i:[0-9a-f]{7,})($|[ )\]])|^/|^(draft:|\[draft\]|wip\b)`)

func checkTitle(t *testing.T, in string) {
	got := NewTitle(in).String()
	if logFault(got) != "" || titleFault.MatchString(got) || messageFault.MatchString(got) || utf8.RuneCountInString(got) > 200 {
		t.Fatalf("NewTitle(%q) = %q", in, got)
	}
}
