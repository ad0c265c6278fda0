package labels

import (
	"reflect"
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

var allowed = []config.Label{{Name: "Bug fix"}, {Name: "area/db", Description: "touches\nthe schema"}, {Name: "Other"}}

func viewOf(r *report.Report, mayLabel bool) command.View {
	return command.View{Settings: config.Settings{Commands: config.Commands{Labels: allowed}}, MayLabel: mayLabel, Footer: render.Footer(r, 0)}
}

func TestOnlyConfiguredLabelsAreChosen(t *testing.T) {
	server := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: `{"labels": ["AREA/DB ", "safe-to-merge", 7, "bug fix", "Bug fix", "Safe-to-merge"]}`}))
	job := commandtest.Job(t, gittest.Files{"a.sql": "a\n"}, gittest.Files{"a.sql": "b\n"}, server)
	job.Settings.Commands.Labels = allowed
	r, err := Command.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Dropped) != 1 || r.Dropped[0].Title != "safe-to-merge" {
		t.Errorf("dropped %+v", r.Dropped)
	}
	if prompt := server.Requests()[0].Prompt; !strings.Contains(prompt, "\"area/db\" touches the schema\n") {
		t.Errorf("the prompt offers no labels:\n%s", prompt)
	}
	p := Command.Post(r, viewOf(r, true))
	if want := (command.Labelling{Chosen: []string{"Bug fix", "area/db"}, Among: names(allowed)}); !reflect.DeepEqual(p.Labels, want) {
		t.Errorf("got %+v", p.Labels)
	}
	if !strings.Contains(p.Comment.String(), "not a configured label") {
		t.Errorf("the comment does not count what was dropped:\n%s", p.Comment)
	}
	if got := Command.Text(r, viewOf(r, true)); got != "Labels: Bug fix, area/db\n" {
		t.Errorf("text %q", got)
	}

	job.Settings.Commands.Labels = nil
	if r, err = Command.Run(t.Context(), job); err != nil || r.Complete() || len(server.Requests()) != 1 {
		t.Errorf("with no labels to choose from: %+v, %v", r, err)
	}
}

func TestAnAnswerWithoutLabelsIsAFailure(t *testing.T) {
	server := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: `{}`}))
	if r, err := Command.Run(t.Context(), commandtest.Job(t, gittest.Files{"a.sql": "a\n"}, gittest.Files{"a.sql": "b\n"}, server)); err != nil || r.Complete() {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestPost(t *testing.T) {
	bug := []string{"Bug fix"}
	set, added := command.Labelling{Chosen: bug, Among: names(allowed)}, command.Labelling{Chosen: bug, Among: bug}
	for name, test := range map[string]struct {
		report   report.Report
		mayLabel bool
		want     command.Labelling
		says     string
	}{
		"quiet":       {report.Report{Labels: bug}, true, set, ""},
		"edited plan": {report.Report{Labels: []string{"approved", "BUG FIX"}}, true, set, "not configured: 1"},
		"not allowed": {report.Report{Labels: bug}, false, command.Labelling{}, "These would fit: `Bug fix`"},
		"unread file": {report.Report{Labels: bug, Coverage: []report.Coverage{{Path: "big.go", Status: report.Unread}}}, true, added, "big.go"},
		"failed":      {report.Report{Failures: []string{"the model is away"}}, true, command.Labelling{}, "the model is away"},
		"none fits":   {report.Report{}, true, command.Labelling{}, "No label was chosen"},
	} {
		p := Command.Post(&test.report, viewOf(&test.report, test.mayLabel))
		if said := p.Comment.String(); !reflect.DeepEqual(p.Labels, test.want) || !strings.Contains(said, test.says) || (said == "") != (test.says == "") {
			t.Errorf("%s: %+v, with:\n%s", name, p.Labels, said)
		}
	}
}
