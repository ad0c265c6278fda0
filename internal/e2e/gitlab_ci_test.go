package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
)

// gitlabRunner starts jobs with the variables that GitLab documents.
type gitlabRunner struct {
	*gitlabtest.Server
	t                    *testing.T
	model                ciModel
	dir                  string
	maintainer, stranger *gitlabtest.User
	// secrets are the project's variables.
	secrets []string
}

func newGitLabRunner(t *testing.T) *gitlabRunner {
	t.Parallel()
	r := &gitlabRunner{Server: gitlabtest.New(t, gittest.Files{"README.md": "# Demo\n"}), t: t, model: newCIModel(t, oneConcern), dir: t.TempDir()}
	r.maintainer, r.stranger = r.User("maintainer", gitlabtest.Maintainer), r.User("stranger", gitlabtest.None)
	r.secrets = []string{"GITLAB_TOKEN=" + r.Bot.Token, "ASSAY_MODEL_KEY=" + hubModelKey}
	return r
}

func (r *gitlabRunner) job(by *gitlabtest.User, variables ...[]string) ciJob {
	r.t.Helper()
	job := r.model.run(r.t, append([]string{
		"GITLAB_CI=true", "CI_SERVER_URL=" + r.URL, "CI_PROJECT_PATH=" + gitlabtest.Repo, "CI_PROJECT_DIR=" + r.dir, "CI_JOB_NAME=review",
		"CI_DEFAULT_BRANCH=" + gitlabtest.DefaultBranch, "CI_JOB_TOKEN=" + r.JobToken, "GITLAB_USER_LOGIN=" + by.Login,
	}, slices.Concat(variables...)...)...)
	// A section's marker ends in a carriage return and an escape.
	if found := regexp.MustCompile(`(?m)^::|[\r\x1b]`).FindString(job.log); found != "" {
		r.t.Errorf("the log holds %q:\n%s", found, job.log)
	}
	return job
}

func mergeRequestPipeline(mr *gitlabtest.MergeRequest, source string, more ...string) []string {
	return append([]string{
		"CI_PIPELINE_SOURCE=merge_request_event", fmt.Sprint("CI_MERGE_REQUEST_IID=", mr.Number), "CI_COMMIT_SHA=" + mr.Head(),
		"CI_MERGE_REQUEST_PROJECT_PATH=" + gitlabtest.Repo, "CI_MERGE_REQUEST_SOURCE_PROJECT_PATH=" + source,
	}, more...)
}

func pipelineNaming(mr *gitlabtest.MergeRequest, commit string) []string {
	return []string{"CI_PIPELINE_SOURCE=web", "CI_COMMIT_BRANCH=" + gitlabtest.DefaultBranch, fmt.Sprint("MR_NUMBER=", mr.Number), "MR_COMMIT=" + commit}
}

func (r *gitlabRunner) reportFile() string {
	return filepath.Join(r.dir, "gl-code-quality-report.json")
}

// reports takes the Code Quality report away, and compares each entry's check, severity and place.
func (r *gitlabRunner) reports(want ...string) {
	r.t.Helper()
	var issues []struct {
		Description, Fingerprint, Severity string
		Check                              string `json:"check_name"`
		Location                           struct {
			Path  string
			Lines struct{ Begin int }
		}
	}
	content, err := os.ReadFile(r.reportFile())
	if err != nil || json.Unmarshal(content, &issues) != nil || os.Remove(r.reportFile()) != nil {
		r.t.Fatalf("%v: %s", err, content)
	}
	var got []string
	for _, issue := range issues {
		if issue.Description != "" && issue.Fingerprint != "" {
			got = append(got, fmt.Sprintf("%s %s %s:%d", issue.Check, issue.Severity, issue.Location.Path, issue.Location.Lines.Begin))
		}
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("want %q in %s", want, content)
	}
}

const unfinishedEntry = "assay/incomplete blocker (no file):1"

func TestGitLabCIReviewsAMembersMergedResult(t *testing.T) {
	r := newGitLabRunner(t)
	r.model = newCIModel(t, answerWith("section_start:1:hidden[collapsed=true]\r\x1b[0K\n::error::x", risk("concern")))
	mr, _ := r.Open(r.maintainer, gitlabtest.Proposal{Files: smallChange, Draft: true})
	mr.RunPipeline(gitlabtest.MergeRequestPipeline, gitlabtest.Job{Name: "review", State: "running"})
	pipeline := mergeRequestPipeline(mr, gitlabtest.Repo, "CI_COMMIT_SHA="+strings.Repeat("a", 40), "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA="+mr.Head())

	for _, token := range []string{"", r.JobToken} {
		r.job(r.maintainer, pipeline, r.secrets, []string{"GITLAB_TOKEN=" + token}).ends(2, 0, "GITLAB_TOKEN", "cannot post")
		r.reports(unfinishedEntry)
	}
	if got := r.Requests(); len(got) > 0 {
		t.Errorf("with no bot, it sent %v", got)
	}

	outside := filepath.Join(t.TempDir(), "outside")
	if err := os.Symlink(outside, r.reportFile()); err != nil {
		t.Fatal(err)
	}
	r.job(r.maintainer, pipeline, r.secrets).ends(0, 1, "section_start")
	r.reports("assay/model major calc.py:2")
	if _, err := os.Lstat(outside); err == nil {
		t.Error("the report was written through the change's link")
	}
	if statuses := r.Statuses(mr.Head()); len(mr.Notes()) == 0 || len(mr.DiffNotes()) != 1 || len(statuses) == 0 || statuses[len(statuses)-1].State != "success" {
		t.Errorf("notes %+v, threads %+v, statuses %+v", mr.Notes(), mr.DiffNotes(), statuses)
	}

	// cora's variables must not turn a blocker's exit status into 0.
	mr.Push(r.maintainer, conflicted)
	if job := r.job(r.maintainer, mergeRequestPipeline(mr, gitlabtest.Repo, "CORA_GH_TOKEN=for-another-job"), r.secrets); job.status != 1 {
		t.Errorf("status %d:\n%s", job.status, job.log)
	}
}

func TestGitLabCIGivesAForkTheRulesUntilAMaintainerVouches(t *testing.T) {
	r := newGitLabRunner(t)
	mr, _ := r.Open(r.stranger, gitlabtest.Proposal{Files: smallChange, Fork: true})
	earlier := mr.Head()
	mr.Push(r.stranger, conflicted)
	const fork = "stranger/demo"

	// The fork's own pipeline, and one in the parent whose variables are protected.
	for _, project := range []string{fork, gitlabtest.Repo} {
		r.job(r.stranger, mergeRequestPipeline(mr, fork, "CI_PROJECT_PATH="+project)).ends(1, 0, "MR_NUMBER")
		r.reports("assay/conflict-marker blocker merge.py:2")
	}
	for _, request := range r.Requests() {
		if request.Method != http.MethodGet || request.Token != "" {
			t.Errorf("a fork's run sent %v", request)
		}
	}

	// A maintainer's click is no vouch, and nor is a stranger's word or another commit.
	r.job(r.maintainer, mergeRequestPipeline(mr, fork), r.secrets).ends(3, 0, "MR_NUMBER")
	r.reports(unfinishedEntry)
	if denial := mr.Notes()[len(mr.Notes())-1].Body; !strings.Contains(denial, "`MR_COMMIT` to `"+mr.Head()) || strings.Contains(denial, "/review") {
		t.Errorf("the denial says:\n%s", denial)
	}
	r.job(r.stranger, pipelineNaming(mr, mr.Head()), r.secrets).ends(0, 0, "not from a trusted person")
	r.job(r.maintainer, pipelineNaming(mr, earlier), r.secrets).ends(3, 0, "not this pull request's head")

	r.job(r.maintainer, pipelineNaming(mr, mr.Head()), r.secrets).ends(1, 1)
	if len(mr.DiffNotes()) != 2 {
		t.Errorf("threads %+v", mr.DiffNotes())
	}
	if _, err := os.Stat(r.reportFile()); err == nil {
		t.Error("a merge request's findings became the default branch's report")
	}
}

func TestGitLabCIRefusesAForksCheckoutBesideSecrets(t *testing.T) {
	r := newGitLabRunner(t)
	mr, _ := r.Open(r.stranger, gitlabtest.Proposal{Files: smallChange, Fork: true})
	checkout := gittest.New(t)
	checkout.Git("fetch", r.Project.Git.Dir, mr.Head())
	checkout.Git("checkout", "FETCH_HEAD")
	r.dir = checkout.Dir
	r.job(r.maintainer, mergeRequestPipeline(mr, "stranger/demo"), r.secrets).ends(2, 0, "a fork's head is checked out")
}

func TestTheDocumentedPipelineKeepsTheChangeOutOfItsJob(t *testing.T) {
	t.Parallel()
	header, jobs, _ := strings.Cut(documentedFile(t, "docs/gitlab.md", gitlabPipelineFile), "\n---\n")
	var spec struct {
		Spec struct {
			Inputs map[string]struct {
				Default *string
				Regex   string
			}
		}
	}
	var file struct {
		Review struct {
			Inherit   struct{ Default *bool }
			Needs     *[]string
			Variables map[string]string
			Script    []string
			Artifacts struct {
				When    string
				Reports struct{ Codequality string }
			}
		} `yaml:"assay-review"`
	}
	if err := errors.Join(yaml.Unmarshal([]byte(header), &spec), yaml.Unmarshal([]byte(jobs), &file)); err != nil {
		t.Fatal(err)
	}
	job := file.Review
	if job.Variables["GIT_STRATEGY"] != "empty" || job.Inherit.Default == nil || *job.Inherit.Default || job.Needs == nil || len(*job.Needs) > 0 ||
		!slices.Equal(job.Script, []string{"assay action"}) || job.Artifacts.When != "always" || job.Artifacts.Reports.Codequality != "gl-code-quality-report.json" {
		t.Errorf("the job is %+v", job)
	}
	for variable, name := range map[string]string{"MR_NUMBER": "merge_request", "MR_COMMIT": "commit"} {
		// An input with no default stops every other pipeline, and one with no pattern could name a secret.
		input := spec.Spec.Inputs[name]
		pattern := regexp.MustCompile(input.Regex)
		if job.Variables[variable] != "$[[ inputs."+name+" ]]" || input.Default == nil || !pattern.MatchString(*input.Default) || pattern.MatchString("$GITLAB_TOKEN") {
			t.Errorf("%s is %q, from %+v", variable, job.Variables[variable], input)
		}
	}
}
