package config

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge"
)

const (
	pushed = "1111111111111111111111111111111111111111"
	merged = "2222222222222222222222222222222222222222"

	pipeline       = "GITLAB_CI=true CI_SERVER_URL=https://lab.test/sub CI_PROJECT_PATH=g/sub/p CI_DEFAULT_BRANCH=main GITLAB_USER_LOGIN=mo CI_JOB_TOKEN=job-token CI_COMMIT_SHA=" + pushed
	mergePipeline  = pipeline + " CI_PIPELINE_SOURCE=merge_request_event CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_PROJECT_PATH=g/sub/p CI_MERGE_REQUEST_SOURCE_PROJECT_PATH=g/sub/p"
	namingPipeline = pipeline + " CI_PIPELINE_SOURCE=web CI_COMMIT_BRANCH=main MR_NUMBER=!7"
	giteaJob       = "GITEA_ACTIONS=true GITHUB_ACTIONS=true GITHUB_REPOSITORY=o/r GITHUB_EVENT_NAME=push GITHUB_EVENT_PATH=e.json " +
		"GITHUB_SERVER_URL=https://tea.test/sub/ GITHUB_API_URL=https://tea.test/sub/api/v1 GITHUB_TOKEN=job-token"
)

// jobEnv reads words of the form NAME=value. A later one wins, and an empty one unsets.
func jobEnv(words string) Env {
	env := Env{}
	for word := range strings.FieldsSeq(words) {
		name, text, _ := strings.Cut(word, "=")
		env[name] = text
	}
	return env
}

func TestAPipelinesEvent(t *testing.T) {
	const fork = " CI_MERGE_REQUEST_SOURCE_PROJECT_PATH=s/p"
	for words, want := range map[string]forge.Event{
		mergePipeline: {Kind: forge.Changed, Head: pushed, Privileged: true},
		mergePipeline + " MR_NUMBER=9 MR_COMMIT=" + merged:                                           {Kind: forge.Changed, Head: pushed, Privileged: true},
		mergePipeline + " CI_COMMIT_SHA=" + merged + " CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=" + pushed: {Kind: forge.Changed, Head: pushed, Privileged: true},
		mergePipeline + fork:                          {Kind: forge.Changed, Head: pushed, Fork: true, Privileged: true},
		mergePipeline + fork + " CI_PROJECT_PATH=s/p": {Kind: forge.Changed, Head: pushed, Fork: true},
		namingPipeline:                                {Kind: forge.Dispatched, Privileged: true},
		namingPipeline + " CI_PIPELINE_SOURCE=trigger MR_COMMIT=ABCDEF0": {Kind: forge.Dispatched, Head: "abcdef0", Privileged: true},
	} {
		env := jobEnv(words)
		want.Name, want.Repo, want.Number, want.Sender = "pipeline."+env["CI_PIPELINE_SOURCE"], "g/sub/p", 7, forge.User{Login: "mo", Person: true}
		want.HeadLater = want.Kind == forge.Changed
		ci, err := LoadCI(env)
		if err != nil || ci.Forge != OnGitLab || *ci.Event != want || (ci.CodeQualityFile != "") != (want.Kind == forge.Changed) {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", strings.TrimPrefix(words, pipeline), ci.Event, err, want)
		}
	}
	for _, login := range []string{"project_12_bot_0a1b", "group_3_bot", "service_account_0a1b"} {
		if ci, err := LoadCI(jobEnv(namingPipeline + " GITLAB_USER_LOGIN=" + login)); err != nil || ci.Event.Sender.Person {
			t.Errorf("%s counts as a person (%v)", login, err)
		}
	}
}

func TestAPipelineThatCannotNameAMergeRequest(t *testing.T) {
	for words, where := range map[string]string{
		namingPipeline + " MR_NUMBER=":                   "MR_NUMBER",
		namingPipeline + " MR_NUMBER=seven":              "MR_NUMBER",
		namingPipeline + " CI_PIPELINE_SOURCE=push":      "MR_NUMBER",
		namingPipeline + " CI_PIPELINE_SOURCE=schedule":  "MR_NUMBER",
		namingPipeline + " CI_PIPELINE_SOURCE=pipeline":  "MR_NUMBER",
		namingPipeline + " CI_COMMIT_BRANCH=side":        "MR_NUMBER",
		namingPipeline + " CI_COMMIT_BRANCH=":            "MR_NUMBER",
		namingPipeline + " MR_COMMIT=--upload-pack=x":    "MR_COMMIT",
		namingPipeline + " GITLAB_USER_LOGIN=":           "GITLAB_USER_LOGIN",
		mergePipeline + " CI_COMMIT_SHA=":                "CI_COMMIT_SHA",
		mergePipeline + " CI_COMMIT_SHA=1111111":         "CI_COMMIT_SHA",
		mergePipeline + " CI_MERGE_REQUEST_PROJECT_PATH": "CI_MERGE_REQUEST_PROJECT_PATH",
	} {
		_, err := LoadCI(jobEnv(words))
		if wrong, ok := errors.AsType[*Error](err); !ok || wrong.Where != where {
			t.Errorf("%s gave %v", strings.TrimPrefix(words, pipeline), err)
		}
	}
}

func TestAPipelineThatNamesAPullRequestIsAboutGitHub(t *testing.T) {
	if ci, err := LoadCI(jobEnv(mergePipeline + " GH_REPO=o/r PR_NUMBER=3")); err != nil || ci.Forge != OnGitHub || ci.Number != 3 {
		t.Errorf("got %+v, %v", ci, err)
	}
}

func TestAJobsTokenStaysWithItsRunner(t *testing.T) {
	for words, want := range map[string]struct {
		address, token string
		noBot          bool
	}{
		giteaJob: {"https://tea.test/sub", "job-token", true},
		giteaJob + " GITEA_ACTIONS= FORGEJO_ACTIONS=true FORGEJO_TOKEN=job-token":                   {"https://tea.test/sub", "job-token", true},
		giteaJob + " GITEA_TOKEN=bot-token GH_TOKEN=job-token ASSAY_GITHUB_URL=https://github.test": {"https://tea.test/sub", "bot-token", false},
		giteaJob + " GITEA_URL=https://other.test":                                                  {"https://other.test", "", true},
		giteaJob + " GITEA_URL=https://other.test GITEA_TOKEN=job-token":                            {"https://other.test", "", true},
		giteaJob + " GITEA__PERSONAL_ACCESS_TOKEN=bot-token":                                        {"https://tea.test/sub", "bot-token", false},
		mergePipeline: {"https://lab.test/sub", "", true},
		mergePipeline + " GITLAB_TOKEN=job-token":                               {"https://lab.test/sub", "", true},
		mergePipeline + " GITLAB_TOKEN=bot-token":                               {"https://lab.test/sub", "bot-token", false},
		mergePipeline + " GITLAB_TOKEN=bot-token GITLAB_URL=https://inner.test": {"https://inner.test", "bot-token", false},
	} {
		ci, _ := LoadCI(jobEnv(words))
		host, err := ci.LoadHost("", jobEnv(words), nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := host.Instance()
		if err != nil || got.URL.String() != want.address || got.Token != want.token || (ci.NoBot != nil) != want.noBot {
			t.Errorf("%s:\n got %+v, %v, %v\nwant %+v", words, got, ci.NoBot, err, want)
		}
		if host.GitHub.Token != "" || !slices.Contains(host.Secrets, "job-token") {
			t.Errorf("%s: GitHub is given %q, and %q are masked", words, host.GitHub.Token, host.Secrets)
		}
	}
}

func TestAJobThatCannotLoadItsHost(t *testing.T) {
	for words, where := range map[string]string{
		mergePipeline + " CI_JOB_NAME=Assay": "CI_JOB_NAME",
		mergePipeline + " CI_SERVER_URL=":    "CI_SERVER_URL",
		mergePipeline + " GITLAB_URL=ftp:x":  "GITLAB_URL",
		giteaJob + " GITHUB_SERVER_URL=":     "GITHUB_SERVER_URL",
	} {
		ci, _ := LoadCI(jobEnv(words))
		_, err := ci.LoadHost("", jobEnv(words), nil)
		if wrong, ok := errors.AsType[*Error](err); !ok || wrong.Where != where {
			t.Errorf("%s gave %v", where, err)
		}
	}
}
