package e2e

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
)

const (
	hubModelKey = "model-key-4f9Qz7Lw2Xv8"
	// riskyLine is what smallChange adds, as line 2 of calc.py.
	riskyLine     = "    return total / count"
	summaryMarker = "<!-- assay:summary -->"
)

var (
	smallChange = gittest.Files{"calc.py": "def mean(total, count):\n" + riskyLine + "\n"}
	// conflicted gives a rule's blocker on line 2.
	conflicted = gittest.Files{"merge.py": "a = 1\n<<<<<<< ours\nb = 2\n=======\nb = 3\n>>>>>>> theirs\n"}
)

// hub is a public repository on a fake GitHub, its people, and a fake model.
type hub struct {
	*githubtest.Server
	t     *testing.T
	model *modeltest.Server
	reply atomic.Pointer[func(modeltest.Request) modeltest.Reply]
	// settings are the variables that every run gets.
	settings []string

	// insider can write, but is a private member, whom GitHub calls a contributor.
	maintainer, insider, triager, stranger *githubtest.User
}

// newHub also makes its test parallel. The model finds nothing until it is told to, and
// reviews are quick, so that each is one call.
func newHub(t *testing.T, settings ...string) *hub {
	t.Helper()
	return newHubOn(t, gittest.Files{"README.md": "# Demo\n"}, settings...)
}

func newHubOn(t *testing.T, files gittest.Files, settings ...string) *hub {
	t.Helper()
	t.Parallel()
	h := &hub{Server: githubtest.New(t, files), t: t}
	h.maintainer, h.insider = h.User("maintainer", githubtest.Admin, "MEMBER"), h.User("insider", githubtest.Write, "CONTRIBUTOR")
	h.triager, h.stranger = h.User("triager", githubtest.Triage, "CONTRIBUTOR"), h.User("stranger", githubtest.None, "NONE")
	h.modelFinds()
	h.model = modeltest.New(t, func(r modeltest.Request) modeltest.Reply { return (*h.reply.Load())(r) })
	h.settings = append([]string{
		"GITHUB_SERVER_URL=" + h.URL, "GITHUB_API_URL=" + h.API, "GITHUB_TOKEN=" + h.Actions.Token,
		"ASSAY_MODEL=first", "ASSAY_MODEL_URL=" + h.model.URL, "ASSAY_MODEL_KEY=" + hubModelKey, "ASSAY_MODEL_RETRIES=0", "ASSAY_MODE=quick",
	}, settings...)
	return h
}

func (h *hub) set(settings ...string) { h.settings = append(h.settings, settings...) }

// useApp installs an App, and gives every run its id and key.
func (h *hub) useApp(grants githubtest.Grants) *githubtest.App {
	app := h.App("reviewer", grants)
	h.set("ASSAY_APP_ID="+app.ID, "ASSAY_APP_KEY="+app.Key)
	return app
}

// claim is a model's finding.
type claim struct {
	Path        string  `json:"path"`
	Quote       string  `json:"quote"`
	Severity    string  `json:"severity"`
	Title       string  `json:"title"`
	Body        string  `json:"body"`
	Replacement *string `json:"replacement,omitempty"`
}

func claimOn(path, quote, severity string) claim {
	return claim{Path: path, Quote: quote, Severity: severity, Title: "A " + severity + " about " + strings.TrimSpace(quote), Body: "It can fail."}
}

func risk(severity string) claim { return claimOn("calc.py", riskyLine, severity) }

func answerWith(summary string, claims ...claim) modeltest.Reply {
	text, _ := json.Marshal(map[string]any{"summary": summary, "findings": append([]claim{}, claims...)})
	return modeltest.Reply{Text: string(text)}
}

func (h *hub) modelDoes(reply func(modeltest.Request) modeltest.Reply) { h.reply.Store(&reply) }

func (h *hub) modelFinds(claims ...claim) {
	h.modelDoes(modeltest.InTurn(answerWith("A small change.", claims...)))
}

// duringTheCall does something while the model is at work.
func (h *hub) duringTheCall(deed func(), claims ...claim) {
	h.modelDoes(func(modeltest.Request) modeltest.Reply {
		deed()
		return answerWith("A small change.", claims...)
	})
}

func (h *hub) branchPR(author *githubtest.User) (*githubtest.PullRequest, githubtest.Event) {
	return h.Open(author, githubtest.Proposal{Files: smallChange})
}

func (h *hub) forkPR(author *githubtest.User) (*githubtest.PullRequest, githubtest.Event) {
	return h.Open(author, githubtest.Proposal{Files: smallChange, Fork: true})
}

func pushAgain(pr *githubtest.PullRequest, by *githubtest.User) githubtest.Event {
	return pr.Push(by, gittest.Files{"notes.txt": "After " + pr.Head() + "\n"})
}

// sticky returns the pull request's one summary.
func (h *hub) sticky(pr *githubtest.PullRequest) githubtest.Comment {
	h.t.Helper()
	found := slices.DeleteFunc(pr.Comments(), func(c githubtest.Comment) bool {
		return c.Author == h.stranger.Login || !strings.HasPrefix(c.Body, summaryMarker)
	})
	if len(found) != 1 {
		h.t.Fatalf("%d summaries among %+v", len(found), pr.Comments())
	}
	return found[0]
}

// newestCheck is the one that a merge gate goes by.
func (h *hub) newestCheck(commit string) (newest githubtest.Check) {
	if checks := h.Checks(commit); len(checks) > 0 {
		newest = checks[len(checks)-1]
	}
	return newest
}

// ending is how a run ended. check is the conclusion of the one check that it started.
type ending struct {
	status         int
	verdict, check string
	calls          int
}

var (
	endsPassed     = ending{0, "pass", "success", 1}
	endsMinor      = ending{0, "minor", "neutral", 1}
	endsBlocked    = ending{1, "changes", "failure", 1}
	endsDenied     = ending{3, "denied", "cancelled", 0}
	endsRefused    = ending{3, "denied", "", 0}
	endsOverridden = ending{0, "none", "success", 0}
	endsIgnored    = ending{0, "none", "", 0}
)

// hubRun is one run of the binary, and all that it did.
type hubRun struct {
	ending
	stdout, stderr, summary string
	outputs                 map[string]string
	records                 []audit.Record
	prompts                 []modeltest.Request
	requests                []githubtest.Request

	h      *hub
	cmd    *exec.Cmd
	dir    string
	out    [2]bytes.Buffer
	before struct{ prompts, requests, checks int }
}

// action runs `assay action` on an event, as a runner would.
func (h *hub) action(event githubtest.Event, settings ...string) *hubRun {
	h.t.Helper()
	return h.startAction(event, settings...).wait()
}

func (h *hub) startAction(event githubtest.Event, settings ...string) *hubRun {
	h.t.Helper()
	return h.start(append(h.Env(event), settings...), "action")
}

// forksOwnRun has what GitHub gives a fork: a read-only token, and no secrets.
func (h *hub) forksOwnRun(event githubtest.Event, settings ...string) *hubRun {
	h.t.Helper()
	return h.action(event, append([]string{"GITHUB_TOKEN=" + h.ReadOnlyToken, "ASSAY_MODEL_KEY=", "ASSAY_APP_KEY="}, settings...)...)
}

// terminal runs `assay review` with a person's token.
func (h *hub) terminal(token string, args ...string) *hubRun {
	h.t.Helper()
	return h.start([]string{"GITHUB_TOKEN=" + token}, append([]string{"review"}, args...)...).wait()
}

func (h *hub) start(settings []string, args ...string) *hubRun {
	h.t.Helper()
	r := &hubRun{h: h, dir: h.t.TempDir(), cmd: exec.CommandContext(h.t.Context(), binary, args...)}
	r.before.prompts, r.before.requests, r.before.checks = len(h.model.Requests()), len(h.Requests()), len(h.Checks(""))
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr = r.dir, &r.out[0], &r.out[1]
	r.cmd.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "TMPDIR=" + r.dir, "RUNNER_TEMP=" + r.dir, "GITHUB_JOB=review",
		"GITHUB_OUTPUT=" + filepath.Join(r.dir, "outputs"), "GITHUB_STEP_SUMMARY=" + filepath.Join(r.dir, "summary"),
	}, h.settings, settings)
	if err := r.cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	return r
}

// wait collects what the run did, and checks what must hold of every run.
func (r *hubRun) wait() *hubRun {
	h := r.h
	h.t.Helper()
	_ = r.cmd.Wait() // The exit status says it all.
	r.stdout, r.stderr, r.summary = r.out[0].String(), r.out[1].String(), r.file("summary")
	r.prompts, r.requests = h.model.Requests()[r.before.prompts:], h.Requests()[r.before.requests:]
	r.outputs = map[string]string{}
	for line := range strings.Lines(r.file("outputs")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		r.outputs[name] = value
	}
	r.ending = ending{status: r.cmd.ProcessState.ExitCode(), verdict: r.outputs["verdict"], calls: len(r.prompts)}
	for _, check := range h.Checks("")[r.before.checks:] {
		r.check += cmp.Or(check.Conclusion, check.Status)
	}

	if r.cmd.Args[1] == "action" {
		r.readLog()
	}
	r.checkCredentials()
	return r
}

// file reads from the run's own folder, and gives "" for a file that is absent.
func (r *hubRun) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(content)
}

func (r *hubRun) readLog() {
	t := r.h.t
	t.Helper()
	for line := range strings.Lines(r.stderr) {
		var record audit.Record
		text, isRecord := strings.CutPrefix(line, "assay-audit: ")
		if err := json.Unmarshal([]byte(text), &record); err != nil {
			t.Errorf("a line of the log is not structured: %s", line)
		} else if isRecord {
			r.records = append(r.records, record)
		}
	}
	if _, err := audit.Verify(strings.NewReader(r.stderr)); err != nil && len(r.records) > 0 {
		t.Errorf("the job's log does not verify: %v", err)
	}
}

// checkCredentials looks for each credential that the run was given or used, plain or encoded.
func (r *hubRun) checkCredentials() {
	r.h.t.Helper()
	shown := []string{r.stdout, r.stderr, r.summary, r.file("outputs"), r.file(".local/state/assay/audit.jsonl")}
	reports, _ := filepath.Glob(filepath.Join(r.dir, "assay-report-*", "*"))
	for _, name := range reports {
		shown = append(shown, r.file(strings.TrimPrefix(name, r.dir)))
	}
	for _, prompt := range r.prompts {
		shown = append(shown, prompt.System, prompt.Prompt)
	}
	credentials := []string{hubModelKey}
	for _, request := range r.requests {
		shown, credentials = append(shown, request.String(), request.Body), append(credentials, request.Token)
	}
	for _, setting := range r.cmd.Env {
		if key, ok := strings.CutPrefix(setting, "ASSAY_APP_KEY=-"); ok {
			credentials = append(credentials, strings.Split(key, "\n")[2])
		}
	}

	all := strings.Join(shown, "\n")
	for _, credential := range credentials {
		for _, form := range formsOf(credential) {
			if credential != "" && strings.Contains(all, form) {
				r.h.t.Errorf("a credential got out, as %s\n%s", form, r)
			}
		}
	}
}

func formsOf(credential string) []string {
	encode := base64.StdEncoding.EncodeToString
	return []string{credential, encode([]byte(credential)), encode([]byte("x-access-token:" + credential)), hex.EncodeToString([]byte(credential))}
}

func (r *hubRun) String() string {
	return fmt.Sprintf("requests: %v\nstdout:\n%.3000s\nstderr:\n%.6000s", r.requests, r.stdout, r.stderr)
}

func (r *hubRun) ends(want ending) *hubRun {
	r.h.t.Helper()
	if r.ending != want {
		r.h.t.Fatalf("ended %+v, want %+v\n%s", r.ending, want, r)
	}
	if said := r.outputs["conclusion"]; said != "" && said != r.check {
		r.h.t.Errorf("the output says that the check concluded %q, not %q", said, r.check)
	}
	return r
}

// writes lists what the run tried to change, leaving out the minting of a token.
func (r *hubRun) writes() (routes []string) {
	for _, request := range r.requests {
		if route, inRepo := strings.CutPrefix(request.Route, request.Method+" /repos/{owner}/{repo}"); inRepo && request.Method != http.MethodGet {
			routes = append(routes, request.Method+" "+route)
		}
	}
	return routes
}

func (r *hubRun) wroteNothing() *hubRun {
	r.h.t.Helper()
	if writes := r.writes(); len(writes) > 0 {
		r.h.t.Errorf("wrote %q", writes)
	}
	return r
}

// record returns the last audit record of a kind.
func (r *hubRun) record(kind audit.Kind) audit.Record {
	r.h.t.Helper()
	for _, record := range slices.Backward(r.records) {
		if record.Kind == kind {
			return record
		}
	}
	r.h.t.Fatalf("no %q record\n%s", kind, r)
	return audit.Record{}
}

// annotations are the lines that a runner would take for commands.
func (r *hubRun) annotations() (commands []string) {
	for line := range strings.FieldsFuncSeq(r.stdout+r.stderr, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			commands = append(commands, line)
		}
	}
	return commands
}

// says reads text as it is rendered, near enough: without the escapes that keep it inert.
func (h *hub) says(text string, parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		if !strings.Contains(asRendered(text), part) {
			h.t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func (h *hub) omits(text string, parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		if strings.Contains(asRendered(text), part) {
			h.t.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

var asRendered = strings.NewReplacer(`\`, "", "`", "").Replace

func (h *hub) same(what string, got, want any) {
	h.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		h.t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
