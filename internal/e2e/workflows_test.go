package e2e

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v4"

	"assay/internal/config"
	"assay/internal/git/gittest"
	"assay/internal/report"
)

const (
	projectRoot = "../.."
	// The docs leave the Action's address for the reader to fill in.
	actionPlaceholder = "OWNER/assay@COMMIT"
	pinnedAction      = "OWNER/assay@0123456789abcdef0123456789abcdef01234567"
)

// requireProgram returns a program's path, or ends a test that cannot run without it.
func requireProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI_REQUIRE_TOOLS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not on PATH", name)
	}
	return path
}

func projectFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(projectRoot, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// workflowOf puts a list of steps in a workflow.
func workflowOf(steps string) string {
	return `name: Example
on: pull_request
permissions: {}
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      ` + strings.ReplaceAll(strings.TrimSpace(steps), "\n", "\n      ") + "\n"
}

var yamlBlock = regexp.MustCompile("(?ms)^ *```ya?ml\n(.*?)^ *```")

// workflowsIn returns a page's YAML blocks, each a workflow or a list of steps, ready to run.
func workflowsIn(t *testing.T, page string) (workflows []string) {
	t.Helper()
	for _, block := range yamlBlock.FindAllStringSubmatch(projectFile(t, page), -1) {
		text := strings.ReplaceAll(block[1], actionPlaceholder, pinnedAction)
		if strings.HasPrefix(text, "- ") {
			text = workflowOf(text)
		}
		workflows = append(workflows, text)
	}
	return workflows
}

// documentedRepo holds the manual's workflows, the project's own and action.yml, added in its last commit.
func documentedRepo(t *testing.T) (*gittest.Repo, gittest.Files) {
	t.Helper()
	pages, err := filepath.Glob(projectRoot + "/docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	workflows := gittest.Files{}
	for _, page := range append(pages, projectRoot+"/README.md") {
		for i, text := range workflowsIn(t, page[len(projectRoot):]) {
			workflows[".github/workflows/"+filepath.Base(page)+"-"+strconv.Itoa(i+1)+".yml"] = text
		}
	}
	if len(workflows) < 3 {
		t.Fatalf("found only %d workflows", len(workflows))
	}
	maps.Copy(workflows, ownWorkflows(t))
	repo := gittest.New(t)
	repo.Commit("Start", nil)
	repo.Write(gittest.Files{"action.yml": projectFile(t, "action.yml")})
	repo.Commit("Add the workflows", workflows)
	return repo, workflows
}

func ownWorkflows(t *testing.T) gittest.Files {
	t.Helper()
	const dir = ".github/workflows/"
	entries, err := os.ReadDir(filepath.Join(projectRoot, dir))
	if err != nil || len(entries) == 0 {
		t.Fatalf("found no workflows: %v", err)
	}
	workflows := gittest.Files{}
	for _, entry := range entries {
		workflows[dir+entry.Name()] = projectFile(t, dir+entry.Name())
	}
	return workflows
}

func TestTheProjectsOwnWorkflowsPinEveryAction(t *testing.T) {
	t.Parallel()
	uses, pinned := regexp.MustCompile(`uses: (.*)`), regexp.MustCompile(`^\./|@[0-9a-f]{40} # v[\d.]+$`)
	for name, text := range ownWorkflows(t) {
		for _, use := range uses.FindAllStringSubmatch(text, -1) {
			if !pinned.MatchString(use[1]) {
				t.Errorf("%s uses %s, which names no commit and version", name, use[1])
			}
		}
	}
}

func TestDocumentedWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	repo, workflows := documentedRepo(t)
	project, err := actionlint.NewProject(repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	linter, err := actionlint.NewLinter(io.Discard, &actionlint.LinterOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range workflows {
		// As a local action, action.yml is checked too, and so are the inputs and outputs in use.
		faults, err := linter.Lint(repo.Path(name), []byte(strings.ReplaceAll(text, pinnedAction, "./")), project)
		if err != nil || len(faults) > 0 {
			t.Errorf("%s: %v %v", name, faults, err)
		}
		if strings.Contains(text, "pull_request_target") {
			t.Errorf("%s uses pull_request_target", name)
		}
	}
}

func TestDocumentedWorkflowsPassZizmor(t *testing.T) {
	t.Parallel()
	zizmor := requireProgram(t, "zizmor")
	repo, workflows := documentedRepo(t)
	unexplained := regexp.MustCompile(`(?m)zizmor: ignore\[.*\] *$`)
	for name, text := range workflows {
		if unexplained.MatchString(text) {
			t.Errorf("%s ignores a finding without a reason", name)
		}
	}
	cmd := exec.CommandContext(t.Context(), zizmor, "--offline", "--no-config", "--strict-collection", "action.yml")
	cmd.Args = slices.AppendSeq(cmd.Args, maps.Keys(workflows))
	cmd.Dir, cmd.Env = repo.Dir, []string{"HOME=" + t.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestDocumentedWorkflowsPassAssaysOwnRules(t *testing.T) {
	t.Parallel()
	repo, workflows := documentedRepo(t)
	cmd := exec.CommandContext(t.Context(), binary, "review", "--base", "HEAD~1", "--rules-only", "--format", "json")
	cmd.Dir, cmd.Env = repo.Dir, gittest.Env()
	output, err := cmd.Output()
	var r report.Report
	if err != nil || json.Unmarshal(output, &r) != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if read := countStatus(r, report.RulesOnly); read != len(workflows)+1 {
		t.Errorf("read %d files: %+v", read, r.Coverage)
	}
	for _, f := range r.Findings {
		// This rule points out any change to how the repository is reviewed, as it should here.
		if f.Rule != "review-settings" {
			t.Errorf("%s:%d: %s", f.Path, f.Line, f.Title)
		}
	}
}

func TestEachInputOfTheActionIsASettingAndReachesIt(t *testing.T) {
	t.Parallel()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Uses, Run string
				Env       map[string]string
			}
		}
	}
	if err := yaml.Unmarshal([]byte(projectFile(t, "action.yml")), &action); err != nil || len(action.Inputs) == 0 || len(action.Runs.Steps) != 2 {
		t.Fatalf("%v: %+v", err, action)
	}
	for _, step := range action.Runs.Steps {
		if step.Uses != "" || strings.Contains(step.Run, "${{") {
			t.Errorf("a step uses another action, or has an expression in its script: %+v", step)
		}
	}
	build, review := action.Runs.Steps[0], action.Runs.Steps[1]
	if len(build.Env) > 0 {
		t.Errorf("the build is given %v", build.Env)
	}

	host, err := config.LoadHost("", config.Env{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	settings := config.Settings{Host: host}.Effective()
	want := map[string]string{"PROGRAM": "${{ steps.build.outputs.program }}", "WORKFLOW_TOKEN": "${{ github.token }}"}
	for name, input := range action.Inputs {
		variable := "ASSAY_INPUT_" + strings.ToUpper(name)
		if name == "plan" {
			variable = "SAVED_PLAN"
		} else if !slices.ContainsFunc(settings, func(s config.Effective) bool { return s.Key == name }) {
			t.Errorf("the input %s is no setting", name)
		}
		want[variable] = "${{ inputs." + name + " }}"
		if input.Default != "" {
			t.Errorf("the input %s has a default, which would outrank the job's variables", name)
		}
	}
	if !maps.Equal(review.Env, want) {
		t.Errorf("the review is given\n%v, want\n%v", review.Env, want)
	}
}
