package changelog

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"assay/internal/command"
	"assay/internal/command/commandtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/patch"
	"assay/internal/secret"
)

func TestWhereAnEntryGoes(t *testing.T) {
	for _, c := range []struct{ name, before, entry, after, want string }{
		{"CHANGELOG.md", "# Log\n\nAbout it.\n\n## 1.0\n\n- old\n", "## Unreleased\n\n- new", "", "# Log\n\nAbout it.\n\n## Unreleased\n\n- new\n\n## 1.0\n\n- old\n"},
		{"changelog.md", "\uFEFF# Log\r\n\r\n## [Unreleased]\r\n\r\n- old\r\n", "- new", "absent", "\uFEFF# Log\r\n\r\n## [Unreleased]\r\n\r\n- new\r\n- old\r\n"},
		{"CHANGES.md", "## Unreleased\n### Fixed\n- old\n## 1.0\n### Fixed\n", "- new", "### Fixed", "## Unreleased\n### Fixed\n- new\n- old\n## 1.0\n### Fixed\n"},
		{"docs/history.rst", "Unreleased\n----------\n\nv1.0\n----\n", "* new", "", "Unreleased\n----------\n\n* new\n\nv1.0\n----\n"},
		{"NEWS", "- old\n", "- new", "", "- new\n- old\n"},
		{"CHANGELOG.md", "# Log", "- new", "", "# Log\n\n- new\n"},
		{"CHANGELOG.md", "", "- new", "", "- new\n"},
	} {
		guard := patch.Guard{Head: fstest.MapFS{c.name: {Data: []byte(c.before)}}, Secrets: secret.NewScanner(secret.NewMasker())}
		log, err := find(guard)
		if err != nil {
			t.Fatal(err)
		}
		got, err := guard.Check(t.Context(), patch.Changelog, log.adding(c.entry, c.after))
		if err != nil || got.Files[0].Path != c.name || got.Files[0].Content != c.want {
			t.Errorf("%q: %#v, %v", c.before, got.Files, err)
		}
	}
}

func newJob(t *testing.T, head gittest.Files, respond func(modeltest.Request) modeltest.Reply) (command.Job, *modeltest.Server) {
	const log = "# Log\n\n## Unreleased\n\n* An older line.\n"
	server := modeltest.New(t, respond)
	head["CHANGELOG.md"] = log
	job := commandtest.Job(t, gittest.Files{"CHANGELOG.md": log}, head, server)
	job.Request.Reference, job.Settings.Commands.Changelog.Commit = "#7", true
	return job, server
}

func TestAnEntryIsShownAndOfferedOnlyFromAWholeRun(t *testing.T) {
	const fine = `{"entry": "* Add a mean.\n", "after": 3}`
	for name, c := range map[string]struct {
		answer  string
		edit    func(*command.Job)
		shown   string
		patches int
	}{
		"as a commit": {fine, func(*command.Job) {}, " * Add a mean. (#7)\n", 1},
		"as a comment": {fine, func(j *command.Job) {
			j.Settings.Commands.Changelog.Commit, j.Settings.Commands.Changelog.Link = false, false
		}, " * Add a mean.\n", 0},
		"degraded":    {fine, func(j *command.Job) { j.Degraded = true }, "Add a mean", 0},
		"hidden text": {`{"entry": "* a\u200bb"}`, func(*command.Job) {}, "a<U+200B>b", 0},
		"no entry":    {`{"entry": " "}`, func(*command.Job) {}, "no entry", 0},
	} {
		job, server := newJob(t, gittest.Files{"calc.py": "x = 1\n"}, modeltest.InTurn(modeltest.Reply{Text: c.answer}))
		c.edit(&job)
		r, err := Command.Run(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		if comment := Command.Post(r, command.View{}).Comment.String(); !strings.Contains(comment, c.shown) || len(r.Patches) != c.patches || r.Complete() == (name == "no entry") {
			t.Errorf("%s: %+v\n%s", name, r, comment)
		}
		if text := server.Requests()[0].Prompt; !strings.Contains(text, "* An older line.") {
			t.Errorf("%s: the model was not shown the style:\n%s", name, text)
		}
	}
}

func TestALargeChangeGetsOneEntry(t *testing.T) {
	for _, broken := range []string{"no such text", "f0.py"} {
		head := gittest.Files{}
		for i := range 6 {
			head[fmt.Sprintf("f%d.py", i)] = strings.Repeat(fmt.Sprintf("value = compute(%d)\n", i), 400)
		}
		job, _ := newJob(t, head, func(r modeltest.Request) modeltest.Reply {
			switch {
			case strings.Contains(r.Prompt, "<<<PART "):
				return modeltest.Reply{Text: `{"entry": "* Merged."}`}
			case strings.Contains(r.Prompt, broken) && strings.Contains(r.Prompt, "compute(0)"):
				return modeltest.Reply{Text: "Sorry."}
			default:
				return modeltest.Reply{Text: `{"entry": "* A part."}`}
			}
		})
		job.Settings.Model.ContextTokens = 9000
		r, err := Command.Run(t.Context(), job)
		if whole := broken != "f0.py"; err != nil || r.Summary != "* Merged. (#7)" || r.Complete() != whole || (r.Patches != nil) != whole {
			t.Errorf("%+v, %v", r, err)
		}
	}
}
