package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
)

const (
	giteaWorkflowFile  = ".gitea/workflows/assay.yml"
	gitlabPipelineFile = ".gitlab-ci.yml"
)

// documentedFile is the block of a page whose fence names a file, with the reader's part filled in.
func documentedFile(t *testing.T, page, name string) string {
	t.Helper()
	block := regexp.MustCompile("(?ms)^```yaml " + regexp.QuoteMeta(name) + "\n(.*?)^```").FindStringSubmatch(projectFile(t, page))
	if block == nil {
		t.Fatalf("%s does not show %s", page, name)
	}
	return strings.ReplaceAll(block[1], actionPlaceholder, pinnedAction)
}

var oneConcern = answerWith("A small change.", risk("concern"))

// ciModel is a fake model that always gives one reply.
type ciModel struct{ *modeltest.Server }

func newCIModel(t *testing.T, reply modeltest.Reply) ciModel {
	return ciModel{modeltest.New(t, func(modeltest.Request) modeltest.Reply { return reply })}
}

// ciJob is a finished run of `assay action`.
type ciJob struct {
	t             *testing.T
	status, calls int
	log           string
}

// run gives the job no key: that is for the forge to hand out, or withhold.
func (m ciModel) run(t *testing.T, variables ...string) ciJob {
	t.Helper()
	var log bytes.Buffer
	dir, before := t.TempDir(), len(m.Requests())
	cmd := exec.CommandContext(t.Context(), binary, "action")
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &log, &log
	cmd.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir,
		"ASSAY_MODEL=first", "ASSAY_MODEL_URL=" + m.URL, "ASSAY_MODEL_RETRIES=0", "ASSAY_MODE=quick",
	}, variables)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if value != "" && (strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_KEY")) && strings.Contains(log.String(), value) {
			t.Errorf("the log holds %s", name)
		}
	}
	return ciJob{t, cmd.ProcessState.ExitCode(), len(m.Requests()) - before, log.String()}
}

func (j ciJob) ends(status, calls int, says ...string) {
	j.t.Helper()
	if j.status != status || j.calls != calls || slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(j.log, text) }) {
		j.t.Fatalf("status %d after %d calls, want %d after %d and %q:\n%s", j.status, j.calls, status, calls, says, j.log)
	}
}

func TestOtherForgesDocumentedJobsPassAssaysOwnRules(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("Start", nil)
	repo.Commit("Add the jobs", gittest.Files{
		giteaWorkflowFile:  documentedFile(t, "docs/gitea.md", giteaWorkflowFile),
		gitlabPipelineFile: documentedFile(t, "docs/gitlab.md", gitlabPipelineFile),
	})
	cmd := exec.CommandContext(t.Context(), binary, "review", "--base", "HEAD~1", "--rules-only", "--format", "json")
	cmd.Dir, cmd.Env = repo.Dir, gittest.Env()
	output, err := cmd.Output()
	var r report.Report
	if err != nil || json.Unmarshal(output, &r) != nil || countStatus(r, report.RulesOnly) != 2 {
		t.Fatalf("%v: %s", err, output)
	}
	for _, f := range r.Findings {
		if f.Rule != "review-settings" {
			t.Errorf("%s:%d: %s", f.Path, f.Line, f.Title)
		}
	}
}
