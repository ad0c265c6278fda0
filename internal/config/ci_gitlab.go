package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"assay/internal/forge"
)

// A pipeline that someone starts on the default branch names its merge request in these.
const (
	namedNumber = "MR_NUMBER"
	namedCommit = "MR_COMMIT"
)

// askedFor are the sources of a pipeline that its user, or their trigger token, asked for. A
// schedule, a push or another project's pipeline runs in the name of someone who vouched for nothing.
var askedFor = []string{"web", "api", "trigger"}

// loadPipeline reads GitLab's variables. Whoever may set a pipeline's variables can forge any of
// them, and is as much the host as whoever sets the token, which they could send anywhere.
func loadPipeline(env Env) (CI, error) {
	ci, read := CI{Forge: OnGitLab, pipelineJob: env["CI_JOB_NAME"]}, env.namedMergeRequest
	dir := env["CI_PROJECT_DIR"]
	if dir != "" {
		ci.Checkouts = []string{dir}
	}
	if env["CI_MERGE_REQUEST_IID"] != "" {
		// On the default branch, a report would become the baseline for every merge request.
		read, ci.CodeQualityFile = env.ownMergeRequest, filepath.Join(dir, "gl-code-quality-report.json")
	}
	event, err := read()
	if err != nil {
		return CI{}, err
	}
	login := env["GITLAB_USER_LOGIN"]
	isBot, _ := regexp.MatchString(`^(?:(?:project|group)_\d+_bot|service_account_)`, login)
	event.Name, event.Sender = "pipeline."+env["CI_PIPELINE_SOURCE"], forge.User{Login: login, Person: !isBot}
	ci.Event, ci.Repo, ci.Number = &event, event.Repo, event.Number
	return ci, env.require("GITLAB_USER_LOGIN")
}

// ownMergeRequest is no vouch, whoever clicked: the pipeline is for whatever the head was by then.
func (e Env) ownMergeRequest() (forge.Event, error) {
	// A merged result's own commit is a trial merge.
	head := "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"
	if e[head] == "" {
		head = "CI_COMMIT_SHA"
	}
	repo := e["CI_MERGE_REQUEST_PROJECT_PATH"]
	event := forge.Event{
		Kind: forge.Changed, Repo: repo, HeadLater: true,
		Fork: e["CI_MERGE_REQUEST_SOURCE_PROJECT_PATH"] != repo, Privileged: e["CI_PROJECT_PATH"] == repo,
	}
	var numberErr, commitErr error
	event.Number, numberErr = e.mergeRequestNumber("CI_MERGE_REQUEST_IID")
	event.Head, commitErr = e.commit(head, 40)
	return event, cmp.Or(e.require("CI_MERGE_REQUEST_PROJECT_PATH"), numberErr, e.require(head), commitErr)
}

func (e Env) namedMergeRequest() (forge.Event, error) {
	event := forge.Event{Kind: forge.Dispatched, Repo: e["CI_PROJECT_PATH"], Privileged: true}
	switch source, branch := e["CI_PIPELINE_SOURCE"], e["CI_COMMIT_BRANCH"]; {
	case e[namedNumber] == "":
		// To pass here would turn a branch's pipeline green with nothing read.
		return event, &Error{Where: namedNumber, Err: errors.New(
			"not set, and this is no merge request's pipeline, so nothing was reviewed; give the job the rules in docs/gitlab.md")}
	case !slices.Contains(askedFor, source):
		return event, &Error{Where: namedNumber, Err: fmt.Errorf(
			"only a pipeline that is started by hand, by the API or by a trigger can name a merge request, and this one's source is %.40q", source)}
	case branch == "" || branch != e["CI_DEFAULT_BRANCH"]:
		return event, &Error{Where: namedNumber, Err: errors.New("only a pipeline for the default branch can name a merge request; start it there")}
	}
	var numberErr, commitErr error
	event.Number, numberErr = e.mergeRequestNumber(namedNumber)
	event.Head, commitErr = e.commit(namedCommit, 7)
	return event, cmp.Or(e.require("CI_PROJECT_PATH"), numberErr, commitErr)
}

func (e Env) mergeRequestNumber(name string) (int, error) {
	number, err := parseCount(strings.TrimLeft(e[name], "!#"), 1, 1<<31-1)
	if err != nil {
		return 0, &Error{Where: name, Err: err}
	}
	return number, nil
}

// commit is empty if the variable is.
func (e Env) commit(name string, leastDigits int) (string, error) {
	id := strings.ToLower(e[name])
	if id != "" && (len(id) < leastDigits || len(id) > 64 || strings.Trim(id, "0123456789abcdef") != "") {
		return "", &Error{Where: name, Err: fmt.Errorf("%.80q is not a commit id", e[name])}
	}
	return id, nil
}

func (e Env) require(name string) error {
	if e[name] == "" {
		return &Error{Where: name, Err: ErrNoTarget}
	}
	return nil
}
