package describe

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"assay/internal/command"
	"assay/internal/command/commandtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const fullAnswer = `{
 "summary": ["Caches each user for a minute, so ` + "`Load`" + ` no longer queries the database on every request.", "Fixes #12, in which a deleted user could still sign in."],
 "types": ["enhancement", "Bug fix", "Other"], "title": "Cache users for a minute", "labels": ["enhancement", "approved"],
 "diagram": [{"from": "Load", "to": "User cache", "label": "looks up"}, {"from": "User cache", "to": "Database", "label": "on a miss"}],
 "files": [
  {"path": "store/cache.go", "kind": "Enhancement", "summary": "Adds a cache that expires after a minute"},
  {"path": "./store/cache_test.go", "kind": "tests", "summary": "Covers expiry"},
  {"path": "store/user.go", "kind": "Enhancement", "summary": "Reads through the cache"},
  {"path": "invented.go", "kind": "Other", "summary": "Is not in the change"}]}`

func smallJob(t *testing.T, reply modeltest.Reply) (command.Job, *modeltest.Server) {
	server := modeltest.New(t, modeltest.InTurn(reply))
	return commandtest.Job(t,
		gittest.Files{"store/user.go": "package store\n\nvar a = 1\n", "old.txt": "gone\n"},
		gittest.Files{
			"store/user.go": "package store\n\nvar a = 2\nvar b = 3\n", "store/cache.go": "package store\n",
			"store/cache_test.go": "package store_test\n", "package-lock.json": "{}\n",
		}, server), server
}

func described(t *testing.T, job command.Job) (*report.Report, command.View) {
	t.Helper()
	r, err := Command.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return r, command.View{Settings: job.Settings, Change: job.Change, MayEdit: true, MayLabel: true, Footer: render.Footer(r, 0)}
}

func written(t *testing.T, r *report.Report, view command.View, current string) string {
	t.Helper()
	d, err := Command.Post(r, view).Describe(current)
	if err != nil {
		t.Fatal(err)
	}
	return d.String()
}

func wantAll(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%.3000s", want, got)
		}
	}
}

func TestASmallChangeIsDescribedInOneCall(t *testing.T) {
	job, server := smallJob(t, modeltest.Reply{Text: fullAnswer})
	job.Settings.Commands.Describe.Title, job.Settings.Commands.Describe.Labels = true, true
	job.Change.Title = "WIP: cache"
	r, view := described(t, job)
	if p := Command.Post(r, view); p.Title.String() != "WIP: Cache users for a minute" || !slices.Equal(p.Labels.Chosen, []string{"Enhancement"}) ||
		p.Comment.Len() > 0 || len(server.Requests()) != 1 || len(r.Dropped) != 1 || len(r.Description.Files) != 3 {
		t.Errorf("%+v after %d calls, from %+v", p, len(server.Requests()), r)
	}
	view.Footer = safetext.Trusted("The footer.")
	for file, got := range map[string]string{"description.md": written(t, r, view, "Speeds up sign-in. Closes #7.") + "\n", "description.txt": Command.Text(r, view)} {
		if want, err := os.ReadFile("testdata/" + file); err != nil || got != string(want) {
			t.Errorf("%s (%v) is not:\n%s", file, err, got)
		}
	}
}

func TestOnlyTheSummaryIsEssential(t *testing.T) {
	for _, text := range []string{
		`{"summary": ["One.", "Two."]}`,
		`{"summary": "- One.\n- Two.", "types": 3, "title": {}, "diagram": "a --> b", "files": [7, {"path": []}], "labels": null}`,
	} {
		job, _ := smallJob(t, modeltest.Reply{Text: text})
		r, view := described(t, job)
		wantAll(t, written(t, r, view, ""), "### Summary\n\n- One.\n- Two.\n\n### Files", "`store/cache.go` | added")
	}
}

func TestAModelsTextIsMasked(t *testing.T) {
	const key = "correct-horse-battery-staple"
	job, _ := smallJob(t, modeltest.Reply{Text: strings.ReplaceAll(`{"summary": ["K"], "title": "K", "labels": ["K"],
		"diagram": [{"from": "K", "to": "K", "label": "K"}], "files": [{"path": "old.txt", "kind": "K", "summary": "K"}]}`, "K", key)})
	job.Secrets, job.Settings.Commands.Describe.Labels = secret.NewScanner(secret.NewMasker(key)), true
	r, _ := described(t, job)
	if all := fmt.Sprint(*r.Description, r.Dropped); strings.Contains(all, key) || strings.Count(all, "REDACTED") != 7 {
		t.Errorf("got %s", all)
	}
}

func TestAFailureLeavesTheDescriptionAlone(t *testing.T) {
	job, _ := smallJob(t, modeltest.Reply{Text: `{"summary": [" "], "title": "A title"}`})
	job.Settings.Commands.Describe.Title, job.Settings.Commands.Describe.Labels = true, true
	r, view := described(t, job)
	p := Command.Post(r, view)
	if r.Verdict != report.Incomplete || p.Describe != nil || p.Persistent || p.Title.String() != "" || len(p.Labels.Among) > 0 {
		t.Errorf("%s: %+v", r.Verdict, p)
	}
	wantAll(t, p.Comment.String(), "No description was written", "unusable")
}

func TestSkippedFilesAloneAreListedWithoutAModel(t *testing.T) {
	server := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Status: 500}))
	r, view := described(t, commandtest.Job(t, gittest.Files{"yarn.lock": "a\n"}, gittest.Files{"yarn.lock": "b\n"}, server))
	wantAll(t, written(t, r, view, ""), "**Skipped** | `yarn.lock`")
}

func TestALargeChangeIsMerged(t *testing.T) {
	head := gittest.Files{}
	for i := range 3 {
		head[fmt.Sprintf("dir%d/notes.txt", i)] = strings.Repeat(fmt.Sprintf("a line of ordinary words in file %d\n", i), 300)
	}
	for name, test := range map[string]struct {
		merge    modeltest.Reply
		refuses  bool
		complete bool
		wanted   []string
	}{
		"by the model": {modeltest.Reply{Text: `{"summary": ["The whole."]}`}, false, true, []string{"### Summary\n\n- The whole.\n\n", "### Type\n\nTests"}},
		"by code":      {modeltest.Reply{Status: 400, Error: "no"}, false, false, []string{"- Part 1.", "- Part 2.", "did not merge"}},
		"in part":      {modeltest.Reply{Text: `{"summary": ["The whole."]}`}, true, false, []string{"**Not read** | `dir1/notes.txt`"}},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
				switch {
				case strings.Contains(req.Prompt, "<<<PARTS"):
					wantAll(t, req.Prompt, "- Part 1.", "- Part 2.")
					return test.merge
				case test.refuses && strings.Contains(req.Prompt, "words in file 1"):
					return modeltest.Reply{Finish: "content_filter"}
				}
				return modeltest.Reply{Text: fmt.Sprintf(`{"summary": ["Part %d."], "types": ["Tests"],
					"files": [{"path": "dir0/notes.txt", "summary": "First"}, {"path": "dir2/notes.txt", "summary": "Last"}]}`, calls.Add(1))}
			})
			job := commandtest.Job(t, gittest.Files{"dir0/notes.txt": ""}, head, server)
			job.Settings.Model.ContextTokens = 10_000
			r, view := described(t, job)
			if r.Complete() != test.complete {
				t.Errorf("failures %q", r.Failures)
			}
			wantAll(t, written(t, r, view, ""), append(test.wanted, "`dir0/notes.txt` | First", "`dir2/notes.txt` | Last")...)
		})
	}
}
