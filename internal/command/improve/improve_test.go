package improve

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/command"
	"assay/internal/command/commandtest"
	"assay/internal/config"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/report/render"
)

type offer struct {
	Path        string          `json:"path"`
	Quote       string          `json:"quote"`
	Replacement string          `json:"replacement"`
	NearLine    int             `json:"near_line,omitempty"`
	Title       string          `json:"title,omitempty"`
	Reason      string          `json:"reason,omitempty"`
	Category    string          `json:"category,omitempty"`
	Score       json.RawMessage `json:"score,omitempty"`
}

func offering(offers ...offer) modeltest.Reply {
	text, _ := json.Marshal(map[string][]offer{"suggestions": append([]offer{}, offers...)})
	return modeltest.Reply{Text: string(text)}
}

func improve(t *testing.T, base, head gittest.Files, reply modeltest.Reply, set func(*config.ImproveOptions)) (*report.Report, command.View) {
	t.Helper()
	job := commandtest.Job(t, base, head, modeltest.New(t, modeltest.InTurn(reply)))
	job.Settings.Commands.Improve.PerCall = 0
	if set != nil {
		set(&job.Settings.Commands.Improve)
	}
	r, err := Command.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return r, command.View{Settings: job.Settings, Change: job.Change, Number: 1, MaySuggest: true, Footer: render.Footer(r, 5000)}
}

func holds(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

var (
	start = gittest.Files{"README": "x\n"}
	token = "ghp_" + "Zk3vQ9xT7mB2nL5wR8cY1dF4hJ6pS0aG3eUo"
)

func numbered(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "line %d.\n", i+1)
	}
	return text.String()
}

func TestEachSuggestionAppliesExactlyOrIsDropped(t *testing.T) {
	longest := strings.Repeat("b, c.", 6000/5)
	cases := []struct {
		path, base, head, quote, with string
		near                          int
		// want is the place and the replacement, or the start of the reason for dropping it.
		want string
	}{
		{path: "part.go", head: "package a\n\nvar n = min(1, 2) // low\n", quote: "min(1, 2)", with: "max(1, 2)", want: "3-3 var n = max(1, 2) // low"},
		{path: "margin.py", head: "def f(a):\n    return a\n", quote: "return a", with: "check(a)\nreturn a", want: "2-2     check(a)\n    return a"},
		{path: "crlf.txt", head: "a\r\nb\r\nc\r\n", quote: "a\r\nb\r\n", with: "x\r\ny\r\n", want: "1-2 x\ny"},
		{path: "unended.txt", head: "a\nb", quote: "b", with: "c\n", want: "2-2 c"},
		{path: "fence.md", head: "```\nrun\n```\n", quote: "```\nrun", with: "```sh\nrun", want: "1-2 ```sh\nrun"},
		{path: "signs.txt", head: "a\nb\n", quote: "+a\n+b", with: "+a\n+c", want: "the replacement does not apply"},
		{path: "delete.txt", head: "a\nb\n", quote: "a", with: "", want: "1-1 "},
		{path: "hinted.txt", head: "a\nb\na\n", quote: "a", with: "c", near: 3, want: "3-3 c"},
		{path: "twice.txt", head: "a\nb\na\n", quote: "a", with: "c", want: "the quote is in several"},
		{path: "same.txt", head: "  a\n", quote: "a", with: "a", want: "the replacement changes nothing"},
		{path: "absent.txt", head: "a\n", quote: "b", with: "c", want: "quote not in the file"},
		{path: "removed.txt", base: "old\n", head: "new\n", quote: "old", with: "c", want: "it quotes no line"},
		{path: "broken.go", head: "package a\n\nfunc f() {}\n", quote: "func f() {}", with: "func f() {", want: "the replacement breaks"},
		{path: "masked.txt", head: "key = " + token + "\n", quote: "key = REDACTED_BY_ASSAY", with: "key = env()", want: "its lines hold a credential"},
		{path: "leak.txt", head: "a\n", quote: "a", with: "ghp_" + "Qw8eR2tY6uI0oP4aS7dF1gH5jK9lZ3xC6vBn", want: "its lines hold a credential"},
		{
			path: "far.txt", base: "far = ghp_" + "Mn4bV7cX1zL5kJ9hG3fD6sA0pO8iU2yT5rEw\n" + numbered(9), head: "far = ghp_" + "Mn4bV7cX1zL5kJ9hG3fD6sA0pO8iU2yT5rEw\n" + numbered(10),
			quote: "ghp_", with: "", want: "its lines hold a credential",
		},
		{path: "hidden.txt", head: "a\n", quote: "a", with: "a\u202e", want: "its lines hold an invisible"},
		{path: "latin.txt", head: "one caf\xe9 and more plain words\n", quote: "one", with: "two", want: "its lines hold an invisible"},
		{path: "longest.txt", head: "a" + longest[1:] + "\n", quote: "a", with: "b", want: "1-1 " + longest},
		{path: "long-new.txt", head: "a\n", quote: "a", with: longest + "b", want: "the edit is too long"},
		{path: "long-old.txt", head: "a" + longest + "\n", quote: "ab", with: "b", want: "the edit is too long"},
	}
	base, head := gittest.Files{}, gittest.Files{}
	var offers []offer
	for _, c := range cases {
		if head[c.path] = c.head; c.base != "" {
			base[c.path] = c.base
		}
		offers = append(offers, offer{Path: c.path, Quote: c.quote, Replacement: c.with, NearLine: c.near})
	}
	r, _ := improve(t, base, head, offering(offers...), nil)

	kept, dropped := map[string]string{}, map[string]string{}
	for _, s := range r.Suggestions {
		kept[s.Path] = fmt.Sprintf("%d-%d %s", s.Line, s.EndLine, s.Replacement)
	}
	for _, d := range r.Dropped {
		dropped[d.Path] = d.Reason
	}
	for _, c := range cases {
		if kept[c.path] != c.want && !strings.HasPrefix(dropped[c.path], c.want) {
			t.Errorf("%s: kept %q, dropped for %q; want %q", c.path, kept[c.path], dropped[c.path], c.want)
		}
	}
	if encoded, _ := json.Marshal(r); strings.Contains(string(encoded), "ghp_") {
		t.Errorf("a credential is in the report: %s", encoded)
	}
}

func onLine(n int, score string) offer {
	return offer{Path: "a.txt", Quote: fmt.Sprintf("line %d.", n), Replacement: "better", Title: fmt.Sprint("Edit ", n), Score: json.RawMessage(score)}
}

func lines(suggestions []report.Suggestion) (numbers []int) {
	for _, s := range suggestions {
		numbers = append(numbers, s.Line)
	}
	return numbers
}

func TestRankingAndOptions(t *testing.T) {
	style := onLine(7, "8")
	style.Category = "Readability"
	reply := offering(onLine(1, ""), onLine(2, "3"), onLine(3, `"9"`), onLine(3, "7"), onLine(4, "0"), onLine(5, `"high"`), onLine(6, "11"), style)
	for name, c := range map[string]struct {
		set  func(*config.ImproveOptions)
		want []int
	}{
		"defaults":    {nil, []int{3, 2, 1, 5, 6}},
		"least score": {func(o *config.ImproveOptions) { o.LeastScore, o.ProblemsOnly = 8, false }, []int{3, 7, 1, 5, 6}},
		"per call":    {func(o *config.ImproveOptions) { o.PerCall = 2 }, []int{3, 2}},
	} {
		r, view := improve(t, start, gittest.Files{"a.txt": numbered(7)}, reply, c.set)
		if got := lines(r.Suggestions); !slices.Equal(got, c.want) || len(r.Dropped) != 8-len(c.want) {
			t.Errorf("%s: got lines %v and dropped %v; want %v", name, got, r.Dropped, c.want)
		}
		if c.set == nil {
			holds(t, Command.Post(r, view).Comment.String(), "Edit 3 | `a.txt:3` | Other | High (9)", "Low (3)", "Edit 1 | `a.txt:1` | Other | Not scored")
		}
	}
}

func TestWhatGoesOnTheDiff(t *testing.T) {
	// The hunk shows lines 17 to 21.
	across := onLine(16, "5")
	across.Quote += "\nline 17."
	r, view := improve(t, gittest.Files{"a.txt": numbered(19)}, gittest.Files{"a.txt": numbered(21)},
		offering(onLine(20, "9"), onLine(1, "8"), onLine(21, "6"), across, onLine(19, "")), nil)
	for name, c := range map[string]struct {
		set           func(*command.View, *config.ImproveOptions)
		inline, folds int
	}{
		"table":       {func(*command.View, *config.ImproveOptions) {}, 0, 5},
		"both":        {func(_ *command.View, o *config.ImproveOptions) { o.InlineFrom = 7 }, 1, 5},
		"committable": {func(_ *command.View, o *config.ImproveOptions) { o.Committable = true }, 3, 2},
		"no grant":    {func(v *command.View, o *config.ImproveOptions) { o.Committable, v.MaySuggest = true, false }, 0, 5},
		"no change":   {func(v *command.View, o *config.ImproveOptions) { o.Committable, v.Change = true, nil }, 0, 5},
		"host's cap": {func(v *command.View, o *config.ImproveOptions) {
			o.Committable, v.Settings.Publishing.MaxInline = true, 1
		}, 1, 4},
	} {
		view := view
		c.set(&view, &view.Settings.Commands.Improve)
		post := Command.Post(r, view)
		comment := post.Comment.String()
		if folds := strings.Count(comment, "```diff"); len(post.Suggestions) != c.inline || folds != c.folds || !post.Persistent {
			t.Errorf("%s: %d on the diff and %d folded; want %d and %d:\n%s", name, len(post.Suggestions), folds, c.inline, c.folds, comment)
		}
		holds(t, comment, "a.txt:20", "a.txt:1`", "a.txt:21", "a.txt:16-17", "a.txt:19")
	}
}

func TestPostTrustsNothingInTheReport(t *testing.T) {
	r, view := improve(t, start, gittest.Files{"a.txt": numbered(3)}, offering(onLine(1, "9")), func(o *config.ImproveOptions) { o.Committable = true })
	good := r.Suggestions[0]
	for _, edit := range []func(*report.Suggestion){
		func(*report.Suggestion) {},
		func(s *report.Suggestion) { s.Path = "b.txt" },
		func(s *report.Suggestion) { s.Line, s.EndLine = 2, 2 },
		func(s *report.Suggestion) { s.Line, s.EndLine, s.Present = -1, 99, "" },
		func(s *report.Suggestion) { s.Line, s.EndLine, s.Present, s.Replacement = 3, 3, "line 3.", "line 3." },
	} {
		bad := good
		edit(&bad)
		r.Suggestions = append(r.Suggestions, bad)
	}
	r.Suggestions[0].Title, r.Suggestions[0].Category = "@all </summary><img src=x>", "@all"
	post := Command.Post(r, view)
	if len(post.Suggestions) != 1 || *post.Suggestions[0].Replacement != "better" {
		t.Errorf("on the diff: %+v", post.Suggestions)
	}
	holds(t, post.Comment.String(), "1 suggestion for", "5 suggestions.", "`@all`", "| Other |")
}

func TestALongCommentLosesItsLowestFirst(t *testing.T) {
	var offers []offer
	for n := range 30 {
		o := onLine(n+1, fmt.Sprint(1+n/3))
		o.Replacement = strings.Repeat("word ", 1000)
		offers = append(offers, o)
	}
	r, view := improve(t, start, gittest.Files{"a.txt": numbered(30)}, offering(offers...), nil)
	comment := Command.Post(r, view).Comment
	shown := strings.Count(comment.String(), "```diff")
	if comment.Len() > command.Room || comment.Len() < command.Room-6000 || strings.Contains(comment.String(), "Low (1)") {
		t.Errorf("%d characters show %d", comment.Len(), shown)
	}
	holds(t, comment.String(), "High (10)", fmt.Sprintf("the last %d of 30 left out", 30-shown))
	if !strings.HasSuffix(comment.String(), view.Footer.String()) {
		t.Error("the footer does not end the comment")
	}
}

func TestOnlyAFinishedRunHasNothingToSuggest(t *testing.T) {
	for name, c := range map[string]struct {
		reply modeltest.Reply
		want  string
	}{
		"empty":       {offering(), "has nothing to suggest"},
		"all dropped": {offering(onLine(9, "5")), "none passed the checks"},
		"refused":     {modeltest.Reply{Status: 401, Error: "no"}, "did not finish"},
		"no list":     {modeltest.Reply{Text: `{"summary": "fine"}`}, "did not finish"},
	} {
		r, view := improve(t, start, gittest.Files{"a.txt": numbered(1)}, c.reply, nil)
		post, failed := Command.Post(r, view), c.want == "did not finish"
		holds(t, post.Comment.String(), c.want)
		holds(t, Command.Text(r, view), c.want)
		view.Settings.Commands.Improve.PostEmpty = false
		if quiet := Command.Post(r, view).Comment.Len() == 0; quiet == failed || post.Persistent == failed || r.Complete() == failed {
			t.Errorf("%s: quiet %t, persistent %t, verdict %s", name, quiet, post.Persistent, r.Verdict)
		}
	}
}

func TestTheCommentReadsAsExpected(t *testing.T) {
	const code = "package store\n\nfunc Find(db DB, name string) (Rows, error) {\n\trows, _ := db.Query(\"SELECT id FROM users WHERE name = '\" + name + \"'\")\n\treturn rows, nil\n}\n"
	r, view := improve(t, start, gittest.Files{"README": "x\n", "store/user.go": code}, offering(offer{
		Path: "store/user.go", Quote: "\trows, _ := db.Query(\"SELECT id FROM users WHERE name = '\" + name + \"'\")\n\treturn rows, nil",
		Replacement: "\treturn db.Query(\"SELECT id FROM users WHERE name = ?\", name)", Category: "security", Score: json.RawMessage("10"),
		Title: "Pass `name` as a parameter", Reason: "A quote in `name` ends the string, and the rest runs as SQL.",
	}), nil)
	view.Settings.Commands.LegacyMarkers = true
	comment := Command.Post(r, view).Comment.String()
	t.Log("\n" + comment + "\n" + Command.Text(r, view))
	holds(t, comment, "## PR Code Suggestions ✨\n", "<!-- pr-agent:improve:summary -->",
		"| 1 | Pass `name` as a parameter | `store/user.go:4-5` | Security | High (10) |",
		"<summary>1. Pass <code>name</code> as a parameter</summary>", " -\treturn rows, nil\n +\treturn db.Query(")
}

func TestOnlyCodeThatABlockKeepsGoesOnTheDiff(t *testing.T) {
	r, view := improve(t, start, gittest.Files{"a.txt": numbered(1)}, offering(onLine(1, "9")), func(o *config.ImproveOptions) { o.Committable = true })
	for code, want := range map[string]int{"": 1, "// a\n\n\tb": 1, "```sh\n```": 1, "<!-- a -->": 0, "::error::a": 0, strings.Repeat("`", 40): 0} {
		r.Suggestions[0].Replacement = code
		if post := Command.Post(r, view); len(post.Suggestions) != want || strings.Count(post.Comment.String(), "<details>") != 1-want {
			t.Errorf("%q: %d on the diff, and:\n%s", code, len(post.Suggestions), post.Comment)
		}
	}
}
