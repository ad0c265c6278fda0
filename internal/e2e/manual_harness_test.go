package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"assay/internal/forge/gitea/giteatest"
	"assay/internal/forge/github/githubtest"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

// manualReader types a page's commands into a shell, on a branch with one commit. Every service is on loopback.
type manualReader struct {
	*hub
	page, bash, home string
	repo             *gittest.Repo
	pr               *githubtest.PullRequest
	opened           githubtest.Event

	env []string
	// exports are the lines so far that later ones depend on.
	exports string
	// examples are pairs: what a page says, and what stands for it here.
	examples []string
	fakes    []string
	blockers atomic.Int32
}

const (
	payBefore = "package pay\n\nfunc Refund(balance, amount int) int {\n\treturn balance\n}\n"
	payAfter  = "package pay\n\nfunc Refund(balance, amount int) int {\n\treturn balance + amount\n}\n"
)

func newManualReader(t *testing.T, page string) *manualReader {
	t.Helper()
	r := &manualReader{page: page, bash: requireProgram(t, "bash"), hub: newHub(t), home: t.TempDir(), repo: gittest.New(t)}
	r.pr, r.opened = r.branchPR(r.insider)
	r.User("octocat", githubtest.None, "NONE")
	r.modelDoes(r.answer)

	parent := r.repo.Commit("Start", gittest.Files{"README.md": "# Pay\n", "pay.go": payBefore, "docs/limits.md": "Refund is in pay.go.\n"})
	r.repo.Branch("change")
	head := r.repo.Commit("Count refunds", gittest.Files{"pay.go": payAfter})
	r.repo.Git("remote", "add", "origin", r.URL+"/"+githubtest.Repo+".git")
	r.repo.Write(gittest.Files{".git/info/exclude": "cases.json\n", "cases.json": fmt.Sprintf(
		`{"cases": [{"id": "refund", "repo": "octo/pay", "parent": %q, "introducing": %q, "file": "pay.go", "lines": [4, 4]}]}`, parent, head)})

	// Whatever is not on loopback would come here.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("a command asked for %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	r.env = append(gittest.Env(),
		"PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"), "HOME="+r.home, "TMPDIR="+r.home, "PORT=0",
		"HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=127.0.0.1",
		"OPENAI_BASE_URL="+r.model.URL, "ANTHROPIC_BASE_URL="+r.model.URL,
		"GITHUB_SERVER_URL="+r.URL, "GITHUB_API_URL="+r.API, "GITHUB_TOKEN="+r.maintainer.Token)
	r.fakes = []string{r.URL, r.model.URL}
	r.examples = []string{
		"https://github.com/OWNER/REPO/pull/12", r.pr.URL, "http://localhost:11434/v1", r.model.URL, "https://models.example.com/v1", r.model.URL,
		"/etc/assay/", r.home + "/", "CASES.json", "cases.json", "--repos DIR", "--repos ~/src",
	}
	r.prepare(t)
	return r
}

// answer finds the README's fault for the README, and nothing for any other page.
func (r *manualReader) answer(request modeltest.Request) modeltest.Reply {
	switch {
	case strings.Contains(request.Prompt, "Refund is in pay.go."):
		return modeltest.Reply{Text: `{"claims": [{"quote": "Refund is in pay.go.", "check": "symbol:pay.go::Refund", "expect": "pass"}]}`}
	case r.page == "README.md" && strings.Contains(request.Prompt, "balance + amount") && strings.Contains(request.System, "blocker"):
		r.blockers.Add(1)
		return answerWith("Counts refunds.", claim{
			Path: "pay.go", Quote: "balance + amount", Severity: "blocker", Title: "Refund is added", Replacement: new("balance - amount"),
		})
	}
	return answerAnything(request)
}

// prepare does what a page takes as done.
func (r *manualReader) prepare(t *testing.T) {
	t.Helper()
	if r.page != "README.md" && r.page != "docs/figures.md" {
		r.env = append(r.env, "ASSAY_MODEL=first", "ASSAY_MODEL_URL="+r.model.URL)
	}
	switch r.page {
	case "docs/audit.md":
		r.keep(t, "job.log", r.action(r.opened).stderr)
		r.enter(t, "assay review "+r.pr.URL+" --publish")
	case "docs/eval.md", "docs/figures.md":
		r.repo.Git("clone", "--quiet", "--bare", ".", filepath.Join(r.home, "src", "pay.git"))
	case "docs/ledger.md":
		r.env = append(append(r.env, serverSettings...), "ASSAY_PRICES=first=1/1")
		r.enter(t, "assay serve")
	case "docs/page.md":
		r.env = append(r.env, serverSettings...)
	case "docs/rechecking.md":
		r.enter(t, "git checkout main && assay warrant init && assay warrant verify dorian-change-note.md --claims claims.json")
		r.enter(t, "git add . && git commit -m Seal && git checkout change && git rebase main")
	case "docs/server.md":
		r.prepareServer(t)
	}
}

func (r *manualReader) prepareServer(t *testing.T) {
	t.Helper()
	app := r.useApp(githubtest.Grants{"contents": "read", "pull_requests": "write", "checks": "write", "issues": "read"})
	r.examples = append(r.examples, "ASSAY_APP_ID=123456", "ASSAY_APP_ID="+app.ID)
	r.keep(t, "app.pem", app.Key)
	for _, name := range []string{"webhook-secret", "model-key", "gitlab-secret", "gitea-secret"} {
		r.keep(t, name, "a-long-"+name+"\n")
	}
	s := r.serve(storetest.SQLite(t)).deliver(r.opened)
	s.awaitLog("ran", 1)
	s.kill()
	var messages strings.Builder
	for _, line := range s.logged("") {
		messages.WriteString(line.Msg + "\n")
	}
	r.keep(t, "server-messages", messages.String())
}

// keep writes a file in the home folder.
func (r *manualReader) keep(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(r.home, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

var sealedFiles = regexp.MustCompile(`(docs/\S+\.md) --claims (docs/claims/\S+)`)

// provide starts the forge that a line names, or brings the project's files that it seals.
func (r *manualReader) provide(t *testing.T, line string) {
	t.Helper()
	switch sealed := sealedFiles.FindStringSubmatch(line); {
	case strings.Contains(line, "https://gitea.example.com"):
		gitea := giteatest.Start(t)
		owner := gitea.User(t, "reader")
		repo := owner.CreateRepo("demo", giteatest.Files{"notes.txt": "Notes\n"})
		owner.Push(repo, "change", giteatest.Files(smallChange))
		page := strings.TrimPrefix(owner.Open(repo, repo, "change", "Add a mean", "").URL(), gitea.URL.String())
		r.fakes = append(r.fakes, gitea.URL.String())
		r.examples = append(r.examples, "https://gitea.example.com", gitea.URL.String(), "/OWNER/REPO/pulls/12", page,
			"GITEA_TOKEN=...", "GITEA_TOKEN="+owner.NewToken("write:repository", "write:issue", "read:user"))
	case strings.Contains(line, "https://gitlab.example.com"):
		gitlab := gitlabtest.New(r.t, gittest.Files{"README.md": "# Demo\n"})
		mr, _ := gitlab.Open(gitlab.User("author", gitlabtest.Maintainer), gitlabtest.Proposal{Files: smallChange})
		r.fakes = append(r.fakes, gitlab.URL)
		r.examples = append(r.examples, "https://gitlab.example.com", gitlab.URL, "GITLAB_TOKEN=...", "GITLAB_TOKEN="+gitlab.Bot.Token,
			"/group/subgroup/project/-/merge_requests/12", strings.TrimPrefix(mr.URL(), gitlab.URL))
	case sealed != nil:
		files := gittest.Files{}
		for _, name := range append(sealed[1:], regexp.MustCompile(`\b(?:docs|internal)/[\w/-]+\.\w+`).FindAllString(projectFile(t, sealed[2]), -1)...) {
			files[name] = projectFile(t, name)
		}
		r.repo.Commit("Add the project's files", files)
	}
}

var anyAddress = regexp.MustCompile(`\w+://[^/\s"']*|[\w.-]*:\d{2,5}\b`)

// strangeAddress returns the first address in a line that is not a fake's.
func strangeAddress(line string, fakes []string) string {
	for _, address := range anyAddress.FindAllString(line, -1) {
		if !slices.ContainsFunc(fakes, func(fake string) bool { return anyAddress.FindString(fake) == address }) {
			return address
		}
	}
	return ""
}

var startsAServer = regexp.MustCompile(`\bassay serve( -|$)`)

// enter runs one line, checks its exit status, and returns its standard output.
func (r *manualReader) enter(t *testing.T, written string) string {
	t.Helper()
	r.provide(t, written)
	line := strings.NewReplacer(r.examples...).Replace(written)
	if address := strangeAddress(line, r.fakes); address != "" {
		t.Fatalf("`%s` was not run, since no fake stands for %s", written, address)
	}
	if shellSetting.MatchString(line) {
		r.exports += line + "\n"
		return ""
	}

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), r.bash, "-eu", "-o", "pipefail", "-c", r.exports+startsAServer.ReplaceAllString(line, "exec $0"))
	cmd.Dir, cmd.Env, cmd.Stdout = r.repo.Dir, r.env, &stdout
	log, err := cmd.StderrPipe()
	if r.blockers.Store(0); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop() // The status then fails the test.
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if stderr.WriteString(lines.Text() + "\n"); strings.Contains(lines.Text(), `"msg":"listening"`) {
			_ = cmd.Process.Signal(syscall.SIGTERM) // So does this, if it fails.
		}
	}
	err = cmd.Wait()

	want := 0
	if r.blockers.Load() > 0 || findsAProblem[r.page] == written {
		want = 1
	}
	if cmd.ProcessState.ExitCode() != want {
		t.Fatalf("`%s`: %v, want status %d\n%.3000s\n%.3000s", written, err, want, &stdout, &stderr)
	}
	return stdout.String()
}
