package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"assay/internal/forge/gitea/giteatest"
)

// giteaRunner stands in for a repository's runner. Gitea itself reads the documented workflow, and
// hands out each job's event, token and secrets. Only the step is run, and whatever its `if` says.
type giteaRunner struct {
	t           *testing.T
	server      *giteatest.Server
	model       ciModel
	UUID, Token string
}

// giteaTask is a job as Gitea hands it out.
type giteaTask struct {
	WorkflowPayload []byte
	Secrets, Vars   map[string]string
	Context         struct {
		Event             json.RawMessage
		EventName         string `json:"event_name"`
		Server            string `json:"server_url"`
		API               string `json:"api_url"`
		Repository, Token string
	}
}

func newGiteaRunner(t *testing.T, server *giteatest.Server, repo *giteatest.Repo) *giteaRunner {
	r := &giteaRunner{t: t, server: server, model: newCIModel(t, oneConcern)}
	var registration struct{ Token string }
	repo.Owner.Do("POST", repo.API()+"/actions/runners/registration-token", nil, &registration)
	r.call("Register", giteatest.Fields{"name": "test", "token": registration.Token, "labels": []string{"ubuntu-latest"}}, &struct{ Runner *giteaRunner }{r})
	return r
}

func (r *giteaRunner) call(method string, fields giteatest.Fields, answer any) {
	r.t.Helper()
	body, _ := json.Marshal(fields)
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.server.URL.String()+"/api/actions/runner.v1.RunnerService/"+method, bytes.NewReader(body))
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Runner-Uuid": {r.UUID}, "X-Runner-Token": {r.Token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ = io.ReadAll(response.Body); response.StatusCode != http.StatusOK || json.Unmarshal(body, answer) != nil {
		r.t.Fatalf("%s: %s: %s", method, response.Status, body)
	}
}

// next passes over other jobs, such as those that Assay's own comments start.
func (r *giteaRunner) next(event string, by *giteatest.User) (task giteaTask) {
	r.t.Helper()
	giteatest.Await(r.t, "a job for "+event, func() bool {
		var answer struct{ Task giteaTask }
		var payload struct{ Sender struct{ Login string } }
		r.call("FetchTask", giteatest.Fields{}, &answer)
		task = answer.Task
		return task.Context.EventName == event && json.Unmarshal(task.Context.Event, &payload) == nil && payload.Sender.Login == by.Login
	})
	return task
}

var contextReference = regexp.MustCompile(`\$\{\{ (secrets|vars)\.(\w+) \}\}`)

func (r *giteaRunner) run(task giteaTask, more ...string) ciJob {
	r.t.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct{ With map[string]string }
		}
	}
	c, eventFile := task.Context, filepath.Join(r.t.TempDir(), "event.json")
	if err := errors.Join(yaml.Unmarshal(task.WorkflowPayload, &workflow), os.WriteFile(eventFile, c.Event, 0o600)); err != nil {
		r.t.Fatal(err)
	}
	variables := []string{
		"GITEA_ACTIONS=true", "GITHUB_ACTIONS=true", "GITHUB_JOB=review", "GITHUB_EVENT_NAME=" + c.EventName, "GITHUB_EVENT_PATH=" + eventFile,
		"GITHUB_SERVER_URL=" + c.Server, "GITHUB_API_URL=" + c.API, "GITHUB_REPOSITORY=" + c.Repository, "GITHUB_TOKEN=" + c.Token,
	}
	for input, text := range workflow.Jobs["review"].Steps[0].With {
		if !strings.Contains(projectFile(r.t, "action.yml"), "${{ inputs."+input+" }}") {
			r.t.Errorf("the Action has no input %s", input)
		}
		if match := contextReference.FindStringSubmatch(text); match != nil {
			text = map[string]map[string]string{"secrets": task.Secrets, "vars": task.Vars}[match[1]][match[2]]
		}
		variables = append(variables, "ASSAY_"+strings.ToUpper(input)+"="+text)
	}
	return r.model.run(r.t, append(variables, more...)...)
}

func TestGiteaActionsRunTheDocumentedWorkflow(t *testing.T) {
	t.Parallel()
	server := giteatest.Start(t)
	owner, bot, stranger := server.User(t, "owner"), server.User(t, "bot"), server.User(t, "stranger")
	workflow := documentedFile(t, "docs/gitea.md", giteaWorkflowFile)
	repo := owner.CreateRepo("demo", giteatest.Files{giteaWorkflowFile: workflow})
	repo.Grant(bot, "admin")
	runner := newGiteaRunner(t, server, repo)
	for name, value := range map[string]string{"BOT_TOKEN": bot.NewToken("write:repository", "write:issue", "read:user"), "MODEL_KEY": hubModelKey} {
		owner.Do("PUT", repo.API()+"/actions/secrets/"+name, giteatest.Fields{"data": value}, nil)
	}
	for name, value := range map[string]string{"MODEL": "first", "MODEL_URL": runner.model.URL} {
		owner.Do("POST", repo.API()+"/actions/variables/"+name, giteatest.Fields{"value": value}, nil)
	}
	concludes := func(commit, want string) {
		t.Helper()
		got := ""
		for _, status := range repo.Statuses(commit) {
			if status.Context == "Assay" {
				got = string(status.State)
			}
		}
		if got != want {
			t.Fatalf("the status is %q, want %q", got, want)
		}
	}

	// The fork's copy of the workflow asks for the event that would run it, and must not be the one with secrets.
	fork := stranger.Fork(repo)
	head := stranger.Push(fork, "change", giteatest.Files{
		"calc.py": smallChange["calc.py"], giteaWorkflowFile: strings.ReplaceAll(workflow, "MODEL_URL", "THE_FORKS_OWN"),
	})
	pr := stranger.Open(repo, fork, "change", "Add a mean", "")
	opened := runner.next("pull_request_target", stranger)
	if bytes.Contains(opened.WorkflowPayload, []byte("THE_FORKS_OWN")) {
		t.Fatal("Gitea ran the fork's workflow")
	}
	runner.run(opened, "ASSAY_GITEA_TOKEN=").ends(2, 0, "GITEA_TOKEN", "a bot's token")
	runner.run(opened).ends(3, 0, "approval label")
	concludes(head, "error")

	owner.Comment(pr, "/review "+head)
	commented := runner.next("issue_comment", owner)
	if commented.Secrets["BOT_TOKEN"] != "" {
		t.Error("a comment on a fork's pull request now has secrets, so the manual is out of date")
	}
	runner.run(commented).ends(2, 0, "add the approval label")

	giteatest.NextSecond()
	owner.Label(pr, "assay:approved")
	runner.run(runner.next("pull_request_target", owner)).ends(0, 1)
	concludes(head, "success")
	if len(pr.InlineComments()) == 0 {
		t.Error("no inline comment")
	}

	head = stranger.Push(fork, "change", giteatest.Files(conflicted))
	pr.AwaitPush(head)
	runner.run(runner.next("pull_request_target", stranger)).ends(3, 0)
	owner.Do("POST", repo.API()+"/actions/workflows/assay.yml/dispatches", giteatest.Fields{
		"ref": "main", "inputs": giteatest.Fields{"pr": fmt.Sprint(pr.Number), "sha": head},
	}, nil)
	runner.run(runner.next("workflow_dispatch", owner)).ends(1, 1)
	concludes(head, "failure")

	// A member's branch takes commands in comments.
	owner.Push(repo, "own", giteatest.Files(smallChange))
	own := owner.Open(repo, repo, "own", "Add a mean", "")
	owner.Comment(own, "/review")
	runner.run(runner.next("issue_comment", owner)).ends(0, 1)
	concludes(repo.Tip("own"), "success")
}

func TestGiteaActionsGiveAForksOwnRunTheRules(t *testing.T) {
	t.Parallel()
	server := giteatest.Start(t)
	owner, member := server.User(t, "owner"), server.User(t, "member")
	workflow := strings.ReplaceAll(documentedFile(t, "docs/gitea.md", giteaWorkflowFile), "pull_request_target", "pull_request")
	repo := owner.CreateRepo("demo", giteatest.Files{giteaWorkflowFile: workflow})
	repo.Grant(member, "write") // Anyone else's run waits for approval.
	owner.Do("PATCH", repo.API(), giteatest.Fields{"private": true}, nil)
	runner, fork := newGiteaRunner(t, server, repo), member.Fork(repo)
	member.Push(fork, "change", giteatest.Files(conflicted))
	pr := member.Open(repo, fork, "change", "Merge", "")

	runner.run(runner.next("pull_request", member)).ends(1, 0, "merge.py", "the rules alone")
	if len(pr.Comments()) > 0 {
		t.Errorf("it posted %+v", pr.Comments())
	}
}
