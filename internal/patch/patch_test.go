package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/git/gittest"
	"assay/internal/report"
	"assay/internal/secret"
)

const hostSecret = "the-hosts-own-credential"

func guardOf(files map[string]string) Guard {
	head := fstest.MapFS{}
	for name, content := range files {
		head[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	return Guard{Head: head, Repo: config.Repo{Guidance: []string{"docs/Style.md"}}, Secrets: secret.NewScanner(secret.NewMasker(hostSecret))}
}

func editing(edits ...report.Edit) report.Patch { return report.Patch{Title: "Fix it", Edits: edits} }

func edit(name, old, with string) report.Edit { return report.Edit{Path: name, Old: old, New: with} }

var offLimitPaths = strings.Fields(`.github/workflows/ci.yml .github/CODEOWNERS sub/.github/x .gitlab-ci.yml ci/build.gitlab-ci.yml .gitlab/ci/a.yml
	.gitea/workflows/a.yml .forgejo/workflows/a.yml .circleci/config.yml Jenkinsfile ci/Jenkinsfile.release action.yml tools/x/action.yaml
	azure-pipelines.yml bitbucket-pipelines.yml .travis.yml .buildkite/pipeline.yml .drone.yml .woodpecker/a.yml .gitattributes a/.gitignore
	.gitmodules docs/CODEOWNERS .assay.toml .pr_agent.toml AGENTS.md sub/CLAUDE.md docs/style.md README.md.warrant .warrant/index`)

func TestNoSpellingOfAProtectedPathIsPatched(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range offLimitPaths {
			stored, typed := "", ""
			for part := range strings.SplitSeq(name, "/") {
				part = rapid.SampledFrom([]string{part, strings.ToUpper(part), strings.ToLower(part), part + ".", strings.ReplaceAll(part, "s", "ſ")}).Draw(t, "part")
				stored, typed = stored+"/"+part, typed+rapid.SampledFrom([]string{"/", "//", "/./", "/x/../"}).Draw(t, "separator")+part
			}
			_, err := guardOf(map[string]string{stored[1:]: "old\n"}).Check(t.Context(), Fix, editing(edit("."+typed, "old", "new")))
			if err == nil || !strings.Contains(err.Error(), "no patch may change") {
				t.Fatalf("%q: %v", "."+typed, err)
			}
		}
	})
}

func TestOrdinaryPathsAreCleaned(t *testing.T) {
	for _, name := range []string{"github/client.go", "src/action.go", "docs/git.md", "my file.txt", "ci/notes.md", "docs/a/style.md"} {
		c, err := guardOf(map[string]string{name: "old\n"}).Check(t.Context(), Fix, editing(edit("./x/../"+name, "old", "new")))
		if err != nil || c.Files[0].Path != name || c.Edits[0].Path != name {
			t.Errorf("%s: %+v, %v", name, c.Files, err)
		}
	}
}

func TestAPatchAtItsLimitsIsOffered(t *testing.T) {
	files, most := map[string]string{}, editing()
	for i := range MaxEdits {
		name, line := fmt.Sprint(i%MaxFiles), fmt.Sprintln("line", i)
		files[name], most.Edits = files[name]+line, append(most.Edits, edit(name, line, "new "+line))
	}
	longest := strings.Repeat("é", MaxText)
	files["big"] = "one" + strings.Repeat("\n", 9)
	files["big"] += strings.Repeat(".", maxFileBytes-len(files["big"]))
	files["longest"] = longest + "\n"
	g := guardOf(files)
	for i, p := range []report.Patch{most, editing(edit("longest", longest, strings.Repeat("è", MaxText))), editing(edit("big", "one", "two"))} {
		if _, err := g.Check(t.Context(), Fix, p); err != nil {
			t.Errorf("case %d: %v", i, err)
		}
	}

	beside := func(characters int) (Checked, error) {
		return guardOf(map[string]string{"a": "one\n" + strings.Repeat("é", characters) + "\n"}).Check(t.Context(), Fix, editing(edit("a", "one", "two")))
	}
	least, _ := beside(0)
	for past, want := range []error{nil, errLongDiff} {
		if _, err := beside(maxDiff - len(least.Diff) + past); !errors.Is(err, want) {
			t.Errorf("a diff %d past the limit: %v", past, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	g := guardOf(map[string]string{
		"a.txt": "one\ntwo\naaa\n", "b": "x", "c": "x", "d": "x", "e": "x", "f": "x", "binary": "one\x00", "latin": "one\xe9", "dir/file": "one",
		"big": "one" + strings.Repeat("\n", maxFileBytes-2), "wide": "one" + strings.Repeat("x", maxDiff), "hidden": "one \u202e two\n",
		"key": "one\nkey " + hostSecret + "\n", "docs/rules.md": "one", "ci/build.yml": "one", "NEWS": "one\n",
	})
	head := g.Head.(fstest.MapFS)
	for name, target := range map[string]string{"link": "a.txt", "folder": "dir", "CLAUDE.md": "hop", "hop": "docs/rules.md", ".circleci": "ci", "CHANGELOG.md": "a.txt"} {
		head[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	head["changes"] = &fstest.MapFile{Data: []byte("one\n"), Mode: 0o755}
	in := func(name string) report.Patch { return editing(edit(name, "one", "1")) }
	with := func(text string) report.Patch { return editing(edit("a.txt", "one", text)) }
	entry := func(name string, line int) report.Patch {
		return editing(report.Edit{Path: name, New: "new\n", Line: line})
	}

	for i, c := range []struct {
		kind  Kind
		patch report.Patch
		want  string
	}{
		{"", in("a.txt"), "proposes no patch"},
		{Fix, editing(), "from 1 to 10"},
		{Fix, editing(slices.Repeat(in("a.txt").Edits, 11)...), "from 1 to 10"},
		{Fix, editing(edit("a.txt", "one", ""), edit("b", "x", ""), edit("c", "x", ""), edit("d", "x", ""), edit("e", "x", ""), edit("f", "x", "")), "more than 5 files"},
		{Fix, report.Patch{Title: strings.Repeat("é", 101), Edits: in("a.txt").Edits}, "title is over"},
		{Fix, with(strings.Repeat("x", 4001)), "over 4000"},
		{Fix, editing(edit("a.txt", strings.Repeat("x", 4001), "")), "over 4000"},
		{Fix, with("one"), "changes nothing"},
		{Fix, editing(edit("a.txt", "one", "onet"), edit("a.txt", "\ntwo", "\ntwo2"), edit("./a.txt", "ne\n", "")), "overlap"},
		{Fix, editing(edit("a.txt", "on", "o"), edit("a.txt", "e\n", "ne\n")), "change nothing"},
		{Fix, editing(edit("a.txt", "aa", "b")), "more than once"},
		{Fix, editing(edit("a.txt", "three", "b")), "not there"},
		{Fix, in("/a.txt"), "not inside"},
		{Fix, in("dir/../../a.txt"), "not inside"},
		{Fix, in(`dir\file`), "cannot be shown"},
		{Fix, in("a\u200b.txt"), "cannot be shown"},
		{Fix, in("A.txt"), "only existing files"},
		{Fix, entry("new.txt", 1), "must name the text"},
		{Fix, in("dir"), "folder or a submodule"},
		{Fix, in("link"), "is a symlink"},
		{Fix, in("folder/file"), "is a symlink"},
		{Fix, in("docs/rules.md"), "guidance for reviews through a symlink"},
		{Fix, in("ci/build.yml"), "CI configuration through a symlink"},
		{Fix, in("binary"), "not UTF-8"},
		{Fix, in("latin"), "not UTF-8"},
		{Fix, in("big"), "over 1 MiB"},
		{Fix, in("wide"), "diff is over"},
		{Fix, in("hidden"), "hidden character"},
		{Fix, with("a\u200bb"), "hidden character"},
		{Fix, with("a\r\nb"), "hidden character"},
		{Fix, with("a\xff"), "hidden character"},
		{Fix, with("<!-- x -->"), "hidden character"},
		{Fix, with("a" + strings.Repeat(" \t", 21) + "b"), "hidden character"},
		{Fix, with(hostSecret), "credential"},
		{Fix, with(secret.Placeholder), "credential"},
		{Fix, editing(edit("key", "one\nkey", "1\nkey")), "credential"},
		{Changelog, entry("a.txt", 1), "not a changelog"},
		{Changelog, entry("CHANGELOG.md", 1), "is a symlink"},
		{Changelog, entry("HISTORY.md", 1), "only existing files"},
		{Changelog, entry("changes", 1), "executable"},
		{Changelog, entry("NEWS", 3), "no such line"},
		{Changelog, entry("NEWS", 0), "no such line"},
		{Changelog, editing(edit("NEWS", "one", "1\n")), "only add whole lines"},
	} {
		if _, err := g.Check(t.Context(), c.kind, c.patch); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestOtherBytesAreKept(t *testing.T) {
	for _, c := range []struct {
		kind        Kind
		before      string
		edit        report.Edit
		after, diff string
	}{
		{Fix, "\uFEFFa\r\nb\r\nc\n", edit("", "a\nb", "x\ny\nz"), "\uFEFFx\r\ny\r\nz\r\nc\n", "@@ -1,3 +1,4 @@\n-a\n-b\n+x\n+y\n+z\n c\n"},
		{Fix, "a\r\nb", edit("", "b", "b\nc"), "a\r\nb\r\nc", "+b\n+c\n\\ No newline at end of file\n"},
		{Fix, "k " + hostSecret + "\na\n", edit("", "\na\n", "\nb\n"), "", ""},
		{Fix, "k " + hostSecret + "\nzz\n", edit("", "zz", "b"), "k " + hostSecret + "\nb\n", " k " + secret.Placeholder + "\n-zz\n+b\n"},
		{Changelog, "\uFEFFa\r\n", report.Edit{Line: 1, New: "b\n"}, "\uFEFFb\r\na\r\n", "+b\n a\n"},
		{Changelog, "a", report.Edit{Line: 2, New: "b\n"}, "a\nb\n", "+a\n+b\n"},
	} {
		c.edit.Path = "NEWS"
		got, err := guardOf(map[string]string{"NEWS": c.before}).Check(t.Context(), c.kind, editing(c.edit))
		if (err != nil) != (c.after == "") || err == nil && (got.Files[0].Content != c.after || !strings.HasSuffix(got.Diff, c.diff)) {
			t.Errorf("%q: got %+v\n%s%v", c.before, got.Files, got.Diff, err)
		}
	}
}

func TestAChangelogIsCreated(t *testing.T) {
	c, err := guardOf(nil).Check(t.Context(), Changelog, editing(report.Edit{Path: NewChangelog, Line: 1, New: "- a\n"}))
	if err != nil || !c.Files[0].New || c.Diff != "--- /dev/null\n+++ b/CHANGELOG.md\n@@ -0,0 +1,1 @@\n+- a\n" {
		t.Errorf("%+v, %v", c, err)
	}
}

// drawEdit gives a file of distinct lines, and an edit of any stretch of it that is unique.
func drawEdit(t *rapid.T) (text string, e report.Edit) {
	for i := range rapid.IntRange(1, 12).Draw(t, "lines") {
		text += fmt.Sprintf("%c%c\n", 'a'+i, 'A'+i)
	}
	if rapid.Bool().Draw(t, "unended") {
		text = text[:len(text)-1]
	}
	start := rapid.IntRange(0, len(text)-1).Draw(t, "start")
	e = edit("f", text[start:rapid.IntRange(start+1, len(text)).Draw(t, "end")], rapid.StringMatching(`[xyé \n+@-]{0,6}`).Draw(t, "new"))
	if e.Old == "\n" || e.Old == e.New {
		t.Skip()
	}
	return text, e
}

func TestGitAppliesTheDiffToTheSameContent(t *testing.T) {
	repo := gittest.New(t)
	rapid.Check(t, func(t *rapid.T) {
		text, e := drawEdit(t)
		c, err := guardOf(map[string]string{"f": text}).Check(t.Context(), Fix, editing(e))
		want := strings.Replace(text, e.Old, e.New, 1)
		if err != nil || c.Files[0].Content != want {
			t.Fatalf("%+v, %v", c.Files, err)
		}
		repo.Write(gittest.Files{"f": text, "want": want})
		repo.Feed(c.Diff, "apply", "--whitespace=nowarn", "-")
		if ids := strings.Fields(repo.Git("hash-object", "f", "want")); ids[0] != ids[1] {
			t.Fatalf("git made something else of\n%s", c.Diff)
		}

		crlf := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
		c, err = guardOf(map[string]string{"f": crlf(text)}).Check(t.Context(), Fix, editing(e))
		if strings.Contains(text, "\n") && (err != nil || c.Files[0].Content != crlf(want)) {
			t.Fatalf("with CRLF: %+v, %v", c.Files, err)
		}
	})
}

func added(text string) *diff.Change {
	return &diff.Change{Files: []*diff.File{{Path: "f", New: text, Hunks: diff.Rewrite("", text)}}}
}

// committed is what a forge makes of a text when a suggestion is accepted.
func committed(text string, f report.Finding) string {
	lines, with := strings.SplitAfter(text, "\n"), *f.Replacement
	if with != "" {
		with += "\n"
	}
	return strings.Join(lines[:f.Line-1], "") + with + strings.Join(lines[f.EndLine:], "")
}

func TestASuggestionMakesTheSameFile(t *testing.T) {
	suggested := 0
	rapid.Check(t, func(t *rapid.T) {
		text, e := drawEdit(t)
		c, _ := guardOf(map[string]string{"f": text}).Check(t.Context(), Fix, editing(e))
		suggestions, rest := c.Split(added(text), 1)
		if len(suggestions)+len(rest) != 1 {
			t.Fatalf("%v and %v", suggestions, rest)
		}
		for _, f := range suggestions {
			suggested++
			if got := committed(text, f); got != c.Files[0].Content {
				t.Fatalf("got %q, want %q", got, c.Files[0].Content)
			}
		}
	})
	if suggested < 10 {
		t.Errorf("only %d edits became suggestions", suggested)
	}
}

func TestWhatCannotBeSuggestedIsLeft(t *testing.T) {
	const text = "a b\nc\nd\n"
	for name, c := range map[string]struct {
		raw   string
		most  int
		edits []report.Edit
	}{
		"outside the hunk":  {text, 9, []report.Edit{edit("f", "d", "x")}},
		"leaving the hunk":  {text, 9, []report.Edit{edit("f", "c\nd", "x")}},
		"sharing a line":    {text, 9, []report.Edit{edit("f", "a", "x"), edit("f", "b", "y")}},
		"with CRLF":         {"a b\r\nc\r\n", 9, []report.Edit{edit("f", "a", "x")}},
		"with a fence":      {text, 9, []report.Edit{edit("f", "a", "```")}},
		"beyond the number": {text, 0, []report.Edit{edit("f", "a", "x")}},
	} {
		checked, err := guardOf(map[string]string{"f": c.raw}).Check(t.Context(), Fix, editing(c.edits...))
		if _, rest := checked.Split(added("a b\nc\n"), c.most); err != nil || !slices.Equal(rest, c.edits) {
			t.Errorf("%s: %v, %v", name, rest, err)
		}
	}
}

func TestAnIDBindsContentKindPullRequestAndHead(t *testing.T) {
	check := func(kind Kind, e report.Edit) Checked {
		c, err := guardOf(map[string]string{"NEWS": "a\n", "CHANGES": "a\n"}).Check(t.Context(), kind, editing(e))
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	c := check(Fix, edit("NEWS", "a", "b\na"))
	ids := []string{
		c.ID(1, "h"), c.ID(2, "h"), c.ID(1, "i"), check(Fix, edit("NEWS", "a", "b \na")).ID(1, "h"),
		check(Fix, edit("CHANGES", "a", "b\na")).ID(1, "h"), check(Changelog, report.Edit{Path: "NEWS", Line: 1, New: "b\n"}).ID(1, "h"),
	}
	if same := check(Fix, edit("./NEWS", "a\n", "b\na\n")).ID(1, "h"); same != ids[0] || len(same) != 40 {
		t.Errorf("the same content has the ids %s and %s", same, ids[0])
	}
	if slices.Sort(ids); len(slices.Compact(ids)) != 6 {
		t.Errorf("ids repeat: %v", ids)
	}
}
