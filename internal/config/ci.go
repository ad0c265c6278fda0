package config

import (
	"cmp"
	"errors"
	"strings"

	"assay/internal/forge"
)

// ErrNoTarget means that a CI job names no repository or pull request.
var ErrNoTarget = errors.New("not set; `assay action` runs in a workflow, and `assay review PR-URL` in a terminal")

// CI is what a workflow's runner says about the job.
type CI struct {
	Forge ForgeName
	// Event is set where the variables tell it, and there is no file.
	Event *forge.Event
	// EventName is empty when only Number says what to review.
	EventName, EventFile string
	Repo                 string
	// Number is a pull request that the workflow names, or 0.
	Number int
	// Job is the job's id in the workflow.
	Job string
	// Checkouts are the folders where earlier steps may have put code.
	Checkouts []string
	// These files and folders are empty outside a runner.
	SummaryFile, OutputFile, TempDir string
	// ReportDir, when set, receives the report in place of the forge.
	ReportDir string
	// CodeQualityFile is set where the forge shows that report.
	CodeQualityFile string

	// NoBot is set by [CI.LoadHost], and says what to set in a job that has no token that can publish.
	NoBot error

	pipelineJob string
}

// LoadCI reads the runner's variables.
func LoadCI(env Env) (CI, error) {
	ci, err := loadWorkflow(env)
	// A pipeline that names a pull request on GitHub is about that.
	if errors.Is(err, ErrNoTarget) && env["GITLAB_CI"] == "true" {
		return loadPipeline(env)
	}
	if env.inGiteaJob() {
		ci.Forge = OnGitea
	}
	return ci, err
}

func (e Env) inGiteaJob() bool { return e["GITEA_ACTIONS"] == "true" || e["FORGEJO_ACTIONS"] == "true" }

// loadWorkflow reads GitHub's variables, which Gitea's and Forgejo's runners set too.
func loadWorkflow(env Env) (CI, error) {
	ci := CI{
		Forge:     OnGitHub,
		EventName: env["GITHUB_EVENT_NAME"], EventFile: env["GITHUB_EVENT_PATH"],
		Repo: env["GITHUB_REPOSITORY"], Job: env["GITHUB_JOB"],
		SummaryFile: env["GITHUB_STEP_SUMMARY"], OutputFile: env["GITHUB_OUTPUT"], TempDir: env["RUNNER_TEMP"],
		ReportDir: env[coraOutput],
	}
	if ci.Repo == "" || env.Cora() {
		ci.Repo = cmp.Or(env["GH_REPO"], ci.Repo)
	}
	for _, dir := range []string{env["GITHUB_WORKSPACE"], env[coraRoot]} {
		if dir != "" {
			ci.Checkouts = append(ci.Checkouts, dir)
		}
	}
	if text := strings.TrimPrefix(env[coraNumber], "#"); text != "" {
		var err error
		if ci.Number, err = parseCount(text, 1, 1<<31-1); err != nil {
			return CI{}, &Error{Where: coraNumber, Err: err}
		}
	}
	if ci.EventFile == "" {
		ci.EventName = ""
	}

	switch {
	case ci.Repo == "":
		return CI{}, &Error{Where: "GITHUB_REPOSITORY or GH_REPO", Err: ErrNoTarget}
	case ci.EventName == "" && ci.Number == 0:
		return CI{}, &Error{Where: "GITHUB_EVENT_PATH or " + coraNumber, Err: ErrNoTarget}
	default:
		return ci, nil
	}
}
