package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

// actJob is one run of a workflow under act, on this machine and with no network.
type actJob struct {
	hub      *githubtest.Server
	event    githubtest.Event
	workflow string
	// flags are act's, and env is the runner's own environment.
	flags, env []string
}

func (j actJob) run(t *testing.T) (log string, passed bool) {
	t.Helper()
	act, home, repo := requireProgram(t, "act"), t.TempDir(), gittest.New(t)
	repo.Commit("Add the workflow", gittest.Files{".github/workflows/assay.yml": j.workflow, "event.json": string(j.event.Payload)})
	var event struct{ Sender struct{ Login string } }
	if err := json.Unmarshal(j.event.Payload, &event); err != nil {
		t.Fatal(err)
	}

	cmd := exec.CommandContext(t.Context(), act, j.event.Name, "--eventpath=event.json", "--actor="+event.Sender.Login,
		"--platform=ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-",
		"--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1", "--github-instance="+strings.TrimPrefix(j.hub.URL, "http://"),
		"--env=GITHUB_SERVER_URL="+j.hub.URL, "--env=GITHUB_API_URL="+j.hub.API, "--env=GITHUB_REPOSITORY="+githubtest.Repo,
		"--secret=GITHUB_TOKEN="+j.hub.Actions.Token)
	cmd.Args, cmd.Dir = append(cmd.Args, j.flags...), repo.Dir
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://" + home + "/none.sock",
	}, j.env...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(output), err == nil
}

// withAction has act take the Action from a copy of this source, and build it from the local caches.
// That takes a minute, so it is only done with CI_COSTLY=1.
func (j actJob) withAction(t *testing.T) actJob {
	t.Helper()
	if os.Getenv("CI_COSTLY") != "1" {
		return j.withBuiltAction(t)
	}
	requireProgram(t, "act")
	source := t.TempDir()
	for _, dir := range []string{"action", "cmd", "internal"} {
		if err := os.CopyFS(filepath.Join(source, dir), os.DirFS(filepath.Join(projectRoot, dir))); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"action.yml", "go.mod", "go.sum"} {
		if err := os.WriteFile(filepath.Join(source, name), []byte(projectFile(t, name)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	built, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	j.env = append(j.env, "GOCACHE="+built, "GOMODCACHE="+modules, "GOPROXY=off")
	j.flags = append(j.flags, "--local-repository="+pinnedAction+"="+source)
	return j
}

// withBuiltAction spares that build.
func (j actJob) withBuiltAction(t *testing.T) actJob {
	t.Helper()
	source := t.TempDir()
	err := errors.Join(
		os.CopyFS(filepath.Join(source, "action"), os.DirFS(filepath.Join(projectRoot, "action"))),
		os.WriteFile(filepath.Join(source, "action.yml"), []byte(projectFile(t, "action.yml")), 0o600),
		os.WriteFile(filepath.Join(source, "action/build.sh"), []byte(`echo 'program=`+binary+`' >>"$GITHUB_OUTPUT"`), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	j.flags = append(j.flags, "--local-repository="+pinnedAction+"="+source)
	return j
}

// shownBy returns what a job's steps printed after "shown: ".
func shownBy(log string) (lines []string) {
	for _, match := range regexp.MustCompile(`(?m)\| shown: (.*)$`).FindAllStringSubmatch(log, -1) {
		lines = append(lines, strings.TrimSpace(match[1]))
	}
	return lines
}

// showOutputs is a step that follows the one whose id is assay.
const showOutputs = `      - if: ${{ !cancelled() }}
        env:
          OUTPUTS: ${{ steps.assay.outputs.verdict }} ${{ steps.assay.outputs.conclusion }}
          REPORT: ${{ steps.assay.outputs.report }}
        run: 'echo "shown: $OUTPUTS" $(grep ''"verdict"'' "$REPORT")'
`

func actModel(t *testing.T) *modeltest.Server {
	return modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: `{"summary": "One fault.", "findings": [
		{"path": "pay.py", "quote": "return balance + amount", "severity": "blocker", "title": "The refund is added", "body": "Subtract it."}]}`}))
}

var actChange = gittest.Files{"pay.py": "def refund(balance, amount):\n    return balance + amount\n"}

func TestActRunsTheDocumentedWorkflowOnAMaintainersCommand(t *testing.T) {
	t.Parallel()
	hub, model := githubtest.New(t, gittest.Files{"README": "demo\n"}), actModel(t)
	pr, _ := hub.Open(hub.User("stranger", githubtest.None, "NONE"), githubtest.Proposal{Fork: true, Files: actChange})
	trap := filepath.Join(t.TempDir(), "ran")
	hostile := strings.ReplaceAll(`m"; touch TRAP; '$(touch TRAP)' `+"`touch TRAP` * $HOME", "TRAP", trap)

	log, passed := actJob{
		hub: hub, event: pr.Comment(hub.User("maintainer", githubtest.Write, "CONTRIBUTOR"), "/review"),
		workflow: workflowsIn(t, "docs/github.md")[0] + showOutputs,
		flags:    []string{"--var=MODEL=" + hostile, "--var=MODEL_URL=" + model.URL, "--secret=MODEL_KEY=the-models-key"},
	}.withAction(t).run(t)

	if shown := shownBy(log); passed || !slices.Equal(shown, []string{`changes failure "verdict": "changes",`}) {
		t.Fatalf("passed: %t, outputs: %q\n%s", passed, shown, log)
	}
	if calls := model.Requests(); len(calls) != 1 || calls[0].Model != hostile || calls[0].Key != "the-models-key" {
		t.Errorf("the model got %+v", calls)
	}
	if _, err := os.Stat(trap); err == nil {
		t.Error("an input was run as a command")
	}
	if checks := hub.Checks(pr.Head()); len(checks) != 1 || checks[0].Name != "Assay" || checks[0].Conclusion != "failure" {
		t.Errorf("checks: %+v", checks)
	}
	if posted := pr.Comments(hub.Actions); len(posted) != 1 || !strings.Contains(posted[0].Body, "The refund is added") || len(pr.InlineComments(hub.Actions)) != 1 {
		t.Errorf("comments: %+v, inline: %+v", posted, pr.InlineComments())
	}
}

func TestActRunsAJobThatWasWrittenForCora(t *testing.T) {
	t.Parallel()
	hub, model := githubtest.New(t, gittest.Files{"README": "demo\n"}), actModel(t)
	pr, opened := hub.Open(hub.User("maintainer", githubtest.Write, "MEMBER"), githubtest.Proposal{Files: actChange})
	jobsToken := hub.Alias(hub.Actions.Token, "ghs_job")
	workflow := strings.NewReplacer("${{ github.token }}", jobsToken, "- uses:", "- id: assay\n        uses:").Replace(workflowsIn(t, "docs/cora.md")[0])

	log, passed := actJob{
		hub: hub, event: opened, workflow: workflow + showOutputs,
		flags: []string{"--var=GATEWAY_URL=" + strings.TrimSuffix(model.URL, "/v1"), "--secret=GATEWAY_KEY=the-gateways-key"},
	}.withBuiltAction(t).run(t)

	if shown := shownBy(log); !passed || !slices.Equal(shown, []string{`changes failure "verdict": "changes",`}) {
		t.Fatalf("passed: %t, outputs: %q\n%s", passed, shown, log)
	}
	// As in cora, the review is deep unless the job says otherwise.
	if first := model.Requests()[0]; first.Model != "review" || first.Key != "the-gateways-key" || len(first.Tools) == 0 {
		t.Errorf("the model %q got the key %q and %d tools", first.Model, first.Key, len(first.Tools))
	}
	if checks := hub.Checks(pr.Head()); len(checks) != 1 || checks[0].Name != "cora" || checks[0].ExternalID != "cora:verdict:changes" {
		t.Errorf("checks: %+v", checks)
	}
	if posted := pr.Comments(hub.Actions); len(posted) != 1 || !strings.HasPrefix(posted[0].Body, "<!-- cora:v1 -->") {
		t.Errorf("comments: %+v", posted)
	}
	for _, request := range hub.Requests() {
		if request.Token != jobsToken {
			t.Errorf("%v did not use the job's GH_TOKEN", request)
		}
	}
}

func TestActRunsAStepThatWasWrittenForPRAgent(t *testing.T) {
	t.Parallel()
	hub, model := githubtest.New(t, gittest.Files{"README": "demo\n"}), actModel(t)
	pr, opened := hub.Open(hub.User("maintainer", githubtest.Write, "MEMBER"), githubtest.Proposal{Files: actChange})
	workflow := workflowOf(`
- id: assay
  uses: ` + pinnedAction + `
  env:
    OPENAI_KEY: ${{ secrets.OPENAI_KEY }}
    GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
    OPENAI__API_BASE: ` + model.URL + `
    config.model: openai/dotted
    github_action_config.auto_describe: "false"
    github_action_config.auto_review: "true"
    github_action_config.auto_improve: "false"
- if: ${{ !cancelled() }}
  env:
    REVIEW: ${{ fromJSON(steps.assay.outputs.review).key_issues_to_review[0].issue_header }}; ${{ fromJSON(steps.assay.outputs.review).relevant_tests }}
  run: 'echo "shown: $REVIEW"'`)

	log, _ := actJob{
		hub: hub, event: opened, workflow: workflow, flags: []string{"--secret=OPENAI_KEY=their-models-key"},
		// Were the address lost, the call would still stay on this machine.
		env: []string{"HTTPS_PROXY=" + model.URL},
	}.withBuiltAction(t).run(t)

	if shown := shownBy(log); !slices.Equal(shown, []string{"The refund is added; No"}) {
		t.Fatalf("outputs: %q\n%s", shown, log)
	}
	if calls := model.Requests(); len(calls) == 0 || calls[0].Model != "dotted" || calls[0].Key != "their-models-key" {
		t.Errorf("the model got %d calls\n%s", len(calls), log)
	}
	// Had describe or improve run, each would have said that it could not use the answer.
	if posted := pr.Comments(hub.Actions); len(posted) != 1 || !strings.Contains(posted[0].Body, "<!-- pr-agent:review:full -->") {
		t.Errorf("comments: %+v", posted)
	}
}

// act has no queues, so each job prints the group that it would join, and whether it would cancel it.
func TestActStartsTheDocumentedJobsOnlyWhenAskedAndQueuesEachPersonApart(t *testing.T) {
	t.Parallel()
	requireProgram(t, "act")
	hub := githubtest.New(t, gittest.Files{"README": "demo\n"})
	maintainer, stranger := hub.User("maintainer", githubtest.Write, "MEMBER"), hub.User("stranger", githubtest.None, "NONE")
	fork, opened := hub.Open(stranger, githubtest.Proposal{Fork: true, Files: actChange})
	draft, drafted := hub.Open(maintainer, githubtest.Proposal{Draft: true, Files: actChange})
	_, queued := draft.Queue(maintainer)
	altered := func(event githubtest.Event, from, to string) githubtest.Event {
		return githubtest.Event{Name: event.Name, Payload: []byte(strings.Replace(string(event.Payload), from, to, 1))}
	}
	edited := fork.Edit(stranger, "New title", "")

	const skipped = "^$"
	cases := []struct {
		name  string
		event githubtest.Event
		want  string
	}{
		{"opened", opened, "^assay-1-stranger false$"},
		{"a push", fork.Push(stranger, gittest.Files{"a": "1"}), "^assay-1-stranger true$"},
		{"a stranger's command", fork.Comment(stranger, "/review"), "^assay-1-stranger false$"},
		{"a maintainer's command", fork.Comment(maintainer, "/Assay review"), "^assay-1-maintainer false$"},
		{"a command on the diff", fork.CommentOnLine(maintainer, "pay.py", 1, "/review"), "^assay-1-maintainer false$"},
		{"a dismissal", fork.Comment(maintainer, "/dismiss 3f9a1c07"), "^assay-1-maintainer false$"},
		{"another command", fork.Comment(maintainer, "/describe"), `^assay-1-maintainer-\d+ false$`},
		{"an approval", fork.Comment(maintainer, "/assay apply 3f9a1c07"), `^assay-1-maintainer-\d+ false$`},
		{"a question on the diff", fork.CommentOnLine(maintainer, "pay.py", 1, "/ask why?"), `^assay-1-maintainer-\d+ false$`},
		{"a command on an issue", altered(fork.Comment(maintainer, "/help"), `"pull_request":`, `"other":`), skipped},
		{"another comment", fork.Comment(maintainer, "See /review"), skipped},
		{"the approval label", fork.Label(maintainer, "assay:approved"), "^assay-1-maintainer false$"},
		{"another label", fork.Label(maintainer, "bug"), skipped},
		{"a new title", edited, skipped},
		{"a new target", altered(edited, `"changes":{`, `"changes":{"base":{"ref":{"from":"old"}},`), "^assay-1-stranger false$"},
		{"a draft", drafted, skipped},
		{"ready", draft.Ready(maintainer), "^assay-2-maintainer false$"},
		{"a dispatch", hub.Dispatch(maintainer, map[string]string{"pr": "2"}), "^assay-2-maintainer false$"},
		{"the merge queue", queued, "^assay-[0-9a-f]{40}-maintainer false$"},
		{"after a fork's run", fork.Relay(stranger), `^assay-\d+-change-1-stranger$`},
		{"after a fork's skipped run", altered(fork.Relay(stranger), `"success"`, `"skipped"`), skipped},
		{"after a comment's run", altered(fork.Relay(stranger), `"event":"pull_request"`, `"event":"issue_comment"`), skipped},
		{"after a branch's run", draft.Relay(maintainer), skipped},
	}
	documented, queue := workflowsIn(t, "docs/github.md"), regexp.MustCompile(`group: (.*)\n(?: *cancel-in-progress:( .*))?`)
	for _, c := range cases {
		workflow := documented[0]
		if c.event.Name == "workflow_run" {
			workflow = documented[1]
		}
		job, _, _ := strings.Cut(workflow, "    steps:\n")
		show := fmt.Sprintf("    steps:\n      - run: |\n          echo 'shown: %s'\n", strings.Join(queue.FindStringSubmatch(job)[1:], ""))
		log, passed := actJob{hub: hub, event: c.event, workflow: job + show}.run(t)
		if got := strings.Join(shownBy(log), "\n"); !passed || !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s: got %q, want %s\n%s", c.name, got, c.want, log)
		}
	}
}

// scriptRunner is a runner's folders, and a PATH with nothing on it but env and what a test adds.
type scriptRunner struct {
	t          *testing.T
	bash, root string
}

func newScriptRunner(t *testing.T) scriptRunner {
	r := scriptRunner{t, requireProgram(t, "bash"), t.TempDir()}
	for _, dir := range []string{"bin", "source", "workspace/assay", "temp"} {
		if err := os.MkdirAll(filepath.Join(r.root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	r.install("env", `exec '`+requireProgram(t, "env")+`' "$@"`)
	return r
}

func (r scriptRunner) install(name, script string) {
	// A shell writes it, since a file that this process held open while another test forked would be busy.
	cmd := exec.CommandContext(r.t.Context(), r.bash, "-c", `cat >"$0" && chmod +x "$0"`, filepath.Join(r.root, "bin", name))
	cmd.Stdin = strings.NewReader("#!" + r.bash + "\n" + script + "\n")
	if err := cmd.Run(); err != nil {
		r.t.Fatal(err)
	}
}

// installGo adds a go that tells how it was asked to build, and gives a copy of itself as the result.
func (r scriptRunner) installGo() {
	r.install("go", `[[ $1 == env ]] && echo cc && exit
echo "built in $PWD: $*"; env; command -p mkdir -p "${4%/*}"; command -p cp "$0" "$4"`)
}

func (r scriptRunner) run(script string, env ...string) (output string, process *os.ProcessState) {
	cmd := exec.CommandContext(r.t.Context(), r.bash, "-s", "assay")
	cmd.Stdin, cmd.Dir = strings.NewReader(projectFile(r.t, "action/"+script)), r.root+"/workspace"
	cmd.Env = append([]string{
		"PATH=" + r.root + "/bin", "GITHUB_ACTION_PATH=" + r.root + "/source", "GITHUB_WORKSPACE=" + cmd.Dir,
		"RUNNER_TEMP=" + r.root + "/temp", "GITHUB_OUTPUT=" + r.root + "/output",
	}, env...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		r.t.Fatal(err)
	}
	return string(printed), cmd.ProcessState
}

func TestTheActionBuildsOnceAndShowsGoNoSecret(t *testing.T) {
	t.Parallel()
	r := newScriptRunner(t)
	r.installGo()
	r.install("cc", "")
	first, process := r.run("build.sh", "GH_TOKEN=private", "LLM_GATEWAY_KEY=private", "GOFLAGS=-mod=mod", "GOTOOLCHAIN=local", "GOPROXY=off")
	if !process.Success() || strings.Contains(first, "private") {
		t.Errorf("%v: %s", process, first)
	}
	for _, want := range []string{"/source: build -buildvcs=false ", "GOFLAGS=-mod=readonly\n", "GOTOOLCHAIN=auto\n", "GOWORK=off\n", "GOPROXY=off\n"} {
		if !strings.Contains(first, want) {
			t.Errorf("no %q in\n%s", want, first)
		}
	}
	if again, process := r.run("build.sh"); !process.Success() || again != "" {
		t.Errorf("a second use: %v: %s", process, again)
	}
	if other, _ := r.run("build.sh", "GITHUB_ACTION_PATH="+t.TempDir()); !strings.Contains(other, "built in") {
		t.Errorf("another version took the first one's program: %s", other)
	}
}

func TestTheActionSaysWhyItCannotBuild(t *testing.T) {
	t.Parallel()
	r := newScriptRunner(t)
	refuses := func(want string, env ...string) {
		t.Helper()
		if output, process := r.run("build.sh", env...); process.ExitCode() != 2 || !strings.Contains(output, want) || strings.Contains(output, "built in") {
			t.Errorf("want %q, got %v: %s", want, process, output)
		}
	}
	refuses("has no Go")
	r.installGo()
	refuses("has no C compiler")
	r.install("cc", "")
	refuses("does not build from the workspace", "GITHUB_ACTION_PATH="+r.root+"/workspace/./")
	refuses("does not build from the workspace", "GITHUB_ACTION_PATH="+r.root+"/workspace/assay")
	r.install("go", `[[ $1 == env ]] && echo cc`)
	refuses("could not be built")
}

func TestTheActionBecomesAssayAndOverridesOnlyWhatItWasGiven(t *testing.T) {
	t.Parallel()
	r := newScriptRunner(t)
	r.install("assay", `echo "$$ $* $ASSAY_MODEL $ASSAY_FAIL_ON $ASSAY_CHECK_NAME $GITHUB_TOKEN [$ASSAY_GITHUB_TOKEN${!ASSAY_INPUT_*}] $ASSAY_APP_KEY"`)
	env := []string{
		"ASSAY_MODEL=job", "ASSAY_INPUT_MODEL=input", "ASSAY_FAIL_ON=never", "ASSAY_INPUT_FAIL_ON=", "ASSAY_CHECK_NAME=kept", "ASSAY_INPUT_CHECK_NAME= \n",
		"ASSAY_INPUT_GITHUB_TOKEN=", "WORKFLOW_TOKEN=workflow", "ASSAY_INPUT_APP_KEY=two\nlines=*",
	}
	for jobsToken, wantToken := range map[string]string{"": "workflow", "own": "own"} {
		got, process := r.run("run.sh", append(env, "GITHUB_TOKEN="+jobsToken)...)
		if want := fmt.Sprintf("%d action input never kept %s [] two\nlines=*\n", process.Pid(), wantToken); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheActionPublishesAPlanWhenGivenOne(t *testing.T) {
	t.Parallel()
	r := newScriptRunner(t)
	r.install("assay", `printf '[%s]' "$@"`)
	for plan, want := range map[string]string{"": "[action]", " \n": "[action]", "--my plan*": "[publish][--][--my plan*]"} {
		if got, _ := r.run("run.sh", "SAVED_PLAN="+plan); got != want {
			t.Errorf("the plan %q gave %s", plan, got)
		}
	}
}
