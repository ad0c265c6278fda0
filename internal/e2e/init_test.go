package e2e

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v4"

	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/report"
)

var initFlags = map[string]string{
	"github": "--action=" + pinnedAction,
	"gitea":  "--action=https://gitea.test/" + pinnedAction,
	"gitlab": "--image=registry.test/assay@sha256:" + strings.Repeat("0123456789abcdef", 4),
}

func assayIn(t *testing.T, repo *gittest.Repo, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Env = repo.Dir, gittest.Env()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return output
}

func initialised(t *testing.T, forges ...string) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit("Start", nil)
	for _, forge := range forges {
		assayIn(t, repo, "init", "--forge", forge, initFlags[forge])
	}
	return repo
}

func writtenFile(t *testing.T, repo *gittest.Repo, name string) string {
	t.Helper()
	content, err := os.ReadFile(repo.Path(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestWhatInitWritesPassesAssaysRulesAndTheLinters(t *testing.T) {
	t.Parallel()
	repo := initialised(t, "gitea", "github", "gitlab")
	var r report.Report
	output := assayIn(t, repo, "review", "--rules-only", "--format", "json")
	if json.Unmarshal(output, &r) != nil || countStatus(r, report.RulesOnly) != 5 {
		t.Fatalf("%s", output)
	}
	for _, f := range r.Findings {
		if f.Rule != "review-settings" {
			t.Errorf("%s:%d: %s", f.Path, f.Line, f.Title)
		}
	}

	// As a local action, the inputs are checked against action.yml.
	repo.Write(gittest.Files{"action.yml": projectFile(t, "action.yml")})
	project, err := actionlint.NewProject(repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	linter, err := actionlint.NewLinter(io.Discard, &actionlint.LinterOptions{})
	if err != nil {
		t.Fatal(err)
	}
	onGitHub := []string{".github/workflows/assay.yml", ".github/workflows/assay-forks.yml"}
	for _, name := range append(onGitHub, giteaWorkflowFile) {
		text := strings.NewReplacer("https://gitea.test/"+pinnedAction, "./", pinnedAction, "./").Replace(writtenFile(t, repo, name))
		if faults, err := linter.Lint(repo.Path(name), []byte(text), project); err != nil || len(faults) > 0 {
			t.Errorf("%s: %v %v", name, faults, err)
		}
	}

	cmd := exec.CommandContext(t.Context(), requireProgram(t, "zizmor"), append([]string{"--offline", "--no-config", "--strict-collection"}, onGitHub...)...)
	cmd.Dir, cmd.Env = repo.Dir, []string{"HOME=" + t.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestInitsGitLabJobCannotFailAPipelineAtFirst(t *testing.T) {
	r := newGitLabRunner(t)
	_, jobs, _ := strings.Cut(writtenFile(t, initialised(t, "gitlab"), gitlabPipelineFile), "\n---\n")
	var file map[string]struct {
		AllowFailure bool `yaml:"allow_failure"`
		Variables    map[string]string
	}
	if err := yaml.Unmarshal([]byte(jobs), &file); err != nil || !file["assay-review"].AllowFailure {
		t.Fatalf("%v: %+v", err, file)
	}
	var settings []string
	for name, value := range file["assay-review"].Variables {
		if strings.HasPrefix(name, "ASSAY_") {
			settings = append(settings, name+"="+value)
		}
	}

	mr, _ := r.Open(r.maintainer, gitlabtest.Proposal{Files: smallChange})
	mr.Push(r.maintainer, conflicted)
	mr.RunPipeline(gitlabtest.MergeRequestPipeline, gitlabtest.Job{Name: "assay-review", State: "running"})
	r.job(r.maintainer, mergeRequestPipeline(mr, gitlabtest.Repo), r.secrets, settings).ends(1, 1)
	if found, err := os.ReadFile(r.reportFile()); err != nil || !strings.Contains(string(found), "assay/conflict-marker") {
		t.Errorf("%v: %s", err, found)
	}
	for _, status := range r.Statuses(mr.Head()) {
		if status.Name == "Assay" {
			t.Errorf("it set %+v", status)
		}
	}
}

func TestTheHooksRunTheDocumentedCommand(t *testing.T) {
	t.Parallel()
	var hooks []struct {
		ID, Entry string
		Names     *bool `yaml:"pass_filenames"`
		Always    bool  `yaml:"always_run"`
		Stages    []string
	}
	if err := yaml.Unmarshal([]byte(projectFile(t, ".pre-commit-hooks.yaml")), &hooks); err != nil || len(hooks) == 0 {
		t.Fatalf("%v: %+v", err, hooks)
	}
	page, script := projectFile(t, "docs/setup.md"), projectFile(t, "internal/e2e/testdata/staged.txtar")
	for _, hook := range hooks {
		if !strings.Contains(page, "exec "+hook.Entry+"\n") || !strings.Contains(script, "exec "+hook.Entry+`\n`) || !strings.Contains(page, hook.ID) ||
			hook.Names == nil || *hook.Names || !hook.Always || !slices.Equal(hook.Stages, []string{"pre-commit"}) {
			t.Errorf("%+v", hook)
		}
	}
}
