package describe

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/safetext"
)

func sample(files int) (*report.Report, command.View) {
	r := &report.Report{Labels: []string{"Tests"}, Description: &report.Description{
		Title: "New title", Types: []string{"Tests"}, Summary: []string{"One.", "Two."}, Diagram: []report.Edge{{From: "a", To: "b"}, {From: "b", To: "c"}},
	}}
	view := command.View{
		Settings: config.Settings{Commands: config.DefaultCommands()}, Change: &diff.Change{Title: "Old title"},
		MayEdit: true, MayLabel: true, Footer: safetext.Trusted("The footer."),
	}
	for i := range files {
		path := fmt.Sprintf("pkg/file%d.go", i)
		view.Change.Files = append(view.Change.Files, &diff.File{Path: path, Kind: diff.Added, Hunks: diff.Rewrite("", "a\n")})
		r.Coverage = append(r.Coverage, report.Coverage{Path: path, Status: report.Reviewed})
		r.Description.Files = append(r.Description.Files, report.FileNote{Path: path, Kind: "Tests", Summary: "Covers one more case"})
	}
	return r, view
}

func TestOptions(t *testing.T) {
	type options = config.DescribeOptions
	for mark, set := range map[string]func(*options){
		"### Type":           func(o *options) { o.Type = false },
		"### Summary":        func(o *options) { o.Summary = false },
		"One. Two.":          func(o *options) { o.Bullets = false },
		"mermaid":            func(o *options) { o.Diagram = false },
		"file0.go":           func(o *options) { o.Walkthrough = false },
		"flowchart LR":       func(o *options) { o.Direction = "TD" },
		"flowchart TD":       func(o *options) { o.DirectionThreshold = 2 },
		"<summary>Tests: 6 ": func(o *options) { o.FoldAbove = 5 },
	} {
		r, view := sample(6)
		view.Settings.Commands.Describe.DirectionThreshold = 3
		before := written(t, r, view, "")
		set(&view.Settings.Commands.Describe)
		if strings.Contains(written(t, r, view, ""), mark) == strings.Contains(before, mark) {
			t.Errorf("the option has no effect on %q", mark)
		}
	}
	if p := Command.Post(sample(1)); p.Title.String() != "" || p.Labels.Chosen != nil {
		t.Errorf("by default: %+v", p)
	}
}

func TestWhatMayNotBeWrittenIsAComment(t *testing.T) {
	for _, asComment := range []bool{false, true} {
		r, view := sample(3000)
		options := &view.Settings.Commands.Describe
		options.Title, options.Labels, options.AsComment, options.Persistent, view.MayEdit, view.MayLabel = true, true, asComment, asComment, asComment, false
		p := Command.Post(r, view)
		if p.Describe != nil || p.Title.String() != "" || p.Labels.Chosen != nil || p.Persistent != asComment ||
			p.Comment.Len() > command.Room || !strings.HasSuffix(p.Comment.String(), "The footer.") {
			t.Errorf("%.500v", p)
		}
		wantAll(t, p.Comment.String(), "New title", "would fit: `Tests`", "Tests: 3000 files, +3000\u00a0−0", " more files |")
	}
}

func TestOnlyAssaysTextIsShortened(t *testing.T) {
	r, view := sample(200)
	for room, want := range map[int]string{20_000: "file199.go", 3000: " more files |", 420: "- Tests: 200 files"} {
		author := strings.Repeat("é", forge.MaxBodyLength-room)
		got := written(t, r, view, author)
		ours, kept := strings.CutPrefix(got, author)
		if wantAll(t, ours, want); !kept || utf8.RuneCountInString(got) > forge.MaxBodyLength {
			t.Errorf("room for %d: %d characters", room, utf8.RuneCountInString(got))
		}
	}
	if _, err := Command.Post(r, view).Describe(strings.Repeat("a", forge.MaxBodyLength-50)); !errors.Is(err, errNoRoom) {
		t.Errorf("got %v", err)
	}

	r, view = sample(1)
	whole := strings.TrimPrefix(written(t, r, view, "é"), "é")
	for past := range 2 {
		author := strings.Repeat("é", forge.MaxBodyLength-utf8.RuneCountInString(whole)+past)
		if got := written(t, r, view, author); (got == author+whole) != (past == 0) || utf8.RuneCountInString(got) > forge.MaxBodyLength {
			t.Errorf("%d past the limit: %d characters", past, utf8.RuneCountInString(got))
		}
	}
}

func TestMarkers(t *testing.T) {
	r, view := sample(1)
	view.Settings.Commands.Describe.Markers = true
	got := written(t, r, view, "## What\npr_agent:summary\n## Kind\npr_agent:type\nMine")
	r.Description.Summary = []string{"Three."}
	const want = "## What\n\n<!-- assay:describe summary -->\n\n- Three.\n\n<!-- assay:describe end -->\n\n## Kind\n\n" +
		"<!-- assay:describe type -->\n\nTests\n\nThe footer.\n\n<!-- assay:describe end -->\n\nMine"
	if got = written(t, r, view, got); got != want {
		t.Errorf("got %q", got)
	}
	if _, err := Command.Post(r, view).Describe("```\npr_agent:summary\n```"); !errors.Is(err, errNoMarkers) {
		t.Errorf("got %v", err)
	}
}

func TestAnEditedPlanAddsNoFileAndNoMarkup(t *testing.T) {
	r, view := sample(1)
	const bad = "<img src=x> Fixes #1 <!-- assay:describe end -->"
	r.Coverage = append(r.Coverage, report.Coverage{Path: "invented.go", Status: report.Reviewed})
	r.Description = &report.Description{
		Types: []string{bad}, Summary: []string{bad}, Diagram: []report.Edge{{From: bad, To: bad, Label: bad}},
		Files: []report.FileNote{{Path: "pkg/file0.go", Kind: bad, Summary: bad}, {Path: "invented.go"}},
	}
	if got := written(t, r, view, ""); strings.Contains(got, "#1") || strings.Contains(got, "invented") || strings.Contains(got, " <img") || strings.Count(got, "<!--") != 2 {
		t.Errorf("got:\n%s", got)
	}
	view.Change = nil
	wantAll(t, written(t, r, view, ""), "pkg/file0.go")
}

const byPRAgent = "### **PR Type**\nBug fix\n\n\n___\n\n### **Description**\n- Stale\n\n\n___\n\n### Diagram Walkthrough\n\n\n```mermaid\nflowchart LR\n```\n\n\n\n" +
	"<details> <summary><h3> File Walkthrough</h3></summary>\n\n<table></table>\n\n</details>\n\n___\n\n"

func TestTakeOver(t *testing.T) {
	const top, rule = legacyHeading + "\n", "\n\n\n___\n\n"
	const template = "### **Description**\nMine\n\n___\n\n### **Testing**\nDone"
	for in, want := range map[string]string{
		top + "Mine" + rule + byPRAgent: "Mine",
		"<!-- pr-agent-generated -->\n" + top + "a\n___\nb" + rule + byPRAgent + "Later":       "a\n___\nb\n\nLater",
		strings.ReplaceAll(top+"a\nb"+rule+byPRAgent, "\n", "\r\n"):                            "a\r\nb",
		top + "a\n___\n### **Description**\nMine" + rule + byPRAgent:                           "a\n___\n### **Description**\nMine",
		top + template + rule + byPRAgent:                                                      template,
		byPRAgent + "> <details> <summary>  Need help?</summary><li>x</li></details>\n\nLater": "Later",
		template:          template,
		top + "Only mine": top + "Only mine",
	} {
		if got := takeOver(in); got != want {
			t.Errorf("takeOver(%q)\n got %q\nwant %q", in, got, want)
		}
	}

	r, view := sample(1)
	view.Settings.Commands.LegacyMarkers = true
	got := written(t, r, view, top+"Mine"+rule+byPRAgent)
	wantAll(t, got, top+"Mine\n\n<!--", "___\n\n### **PR Type**\n\nTests", "### **Description**", "### Diagram Walkthrough", "<h3> File Walkthrough</h3>")
	if strings.Contains(got, "Stale") || written(t, r, view, got) != got {
		t.Errorf("got:\n%s", got)
	}
	view.MayEdit = false
	wantAll(t, Command.Post(r, view).Comment.String(), "## Title\n\nOld title\n\n___")
}

func TestDescribingChangesNeitherTheAuthorsTextNorARerun(t *testing.T) {
	lines := []string{"text", "", "___", "```", "<!--", "### **Description**", "### **PR Type**", "pr_agent:summary", "<div ", "- a\r"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		r, view := sample(1)
		settings := &view.Settings.Commands
		settings.LegacyMarkers, settings.Describe.Markers = random.IntN(2) == 0, random.IntN(3) == 0
		var author string
		for range random.IntN(7) {
			author += lines[random.IntN(len(lines))] + "\n"
		}
		if random.IntN(4) == 0 {
			author = legacyHeading + "\n" + author + "\n\n___\n\n" + byPRAgent
		}
		d, err := Command.Post(r, view).Describe(author)
		if errors.Is(err, errNoMarkers) {
			continue
		}
		if got := d.String(); AuthorsText(got) != AuthorsText(author) || written(t, r, view, got) != got {
			t.Fatalf("%q became %q, whose author's text is %q", author, got, AuthorsText(got))
		}
	}
}

func TestLongestRowSurvivesCycles(t *testing.T) {
	if got := longestRow([]report.Edge{{From: "b", To: "c"}, {From: "a", To: "b"}, {From: "c", To: "b"}, {From: "a", To: "a"}}); got != 3 {
		t.Errorf("got %d", got)
	}
}
