//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

// caps are kill switches for the binary and each of its children. The memory is RLIMIT_DATA,
// since Go reserves far more address space than it uses.
type caps struct{ memory, cpuSeconds uint64 }

var (
	usualCaps = caps{memory: 1 << 30, cpuSeconds: 30}
	roomyCaps = caps{memory: 2 << 30, cpuSeconds: 120}
)

// fewThreads keeps threads' stacks, which count as memory, the same on any machine.
const fewThreads = "GOMAXPROCS=2"

// outcome is an exit status, or an HTTP one, and what was said.
type outcome struct {
	status int
	says   string
}

func (o outcome) is(want outcome) bool {
	return o.status == want.status && strings.Contains(o.says, want.says) && !o.crashed()
}

// crashed goes by the words too, as Go's own status for a crash is that of wrong usage.
func (o outcome) crashed() bool {
	return o.status < 0 || slices.ContainsFunc([]string{"fatal error:", "panic:", "\ngoroutine ", "out of memory", "pthread_create"},
		func(sign string) bool { return strings.Contains(o.says, sign) })
}

func (o outcome) String() string {
	return fmt.Sprintf("status %d:\n%.700s\n...%s", o.status, o.says, o.says[max(min(700, len(o.says)), len(o.says)-700):])
}

// A trial is one run at an edge. The first use of repo or hub makes its test parallel.
type trial struct {
	*testing.T
	caps    caps
	env     []string
	stdin   string
	scratch *gittest.Repo
}

func (x *trial) confine(cmd *exec.Cmd) {
	x.Helper()
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: x.caps.memory, unix.RLIMIT_CPU: x.caps.cpuSeconds, unix.RLIMIT_CORE: 0} {
		if err := unix.Prlimit(cmd.Process.Pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil); err != nil {
			x.Fatal(err)
		}
	}
}

func (x *trial) repo() *gittest.Repo {
	if x.scratch == nil {
		x.Parallel()
		x.scratch = gittest.New(x)
	}
	return x.scratch
}

func (x *trial) with(env ...string) *trial {
	x.env = append(x.env, env...)
	return x
}

func (x *trial) answering(replies ...modeltest.Reply) *trial {
	model := modeltest.New(x, modeltest.InTurn(replies...))
	return x.with("ASSAY_MODEL=first", "ASSAY_MODEL_URL="+model.URL, "ASSAY_MODEL_RETRIES=0", "ASSAY_MODE=quick")
}

// outside writes files beside the repository, and returns their folder.
func (x *trial) outside(files gittest.Files) string {
	x.repo()
	folder := gittest.At(x, x.TempDir())
	folder.Write(files)
	return folder.Dir
}

func (x *trial) file(content string) string {
	return x.outside(gittest.Files{"input": content}) + "/input"
}

func (x *trial) run(args ...string) outcome {
	x.Helper()
	var output bytes.Buffer
	cmd := exec.CommandContext(x.Context(), binary, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = x.repo().Dir, strings.NewReader(x.stdin), &output, &output
	cmd.Env = slices.Concat(gittest.Env(), []string{fewThreads, "HOME=" + x.TempDir(), "TMPDIR=" + x.TempDir()}, x.env)
	if err := cmd.Start(); err != nil {
		x.Fatal(err)
	}
	x.confine(cmd)
	_ = cmd.Wait() // The exit status says it all.
	x.Logf("CPU time: %v", cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return outcome{cmd.ProcessState.ExitCode(), output.String()}
}

// commitHeader is all of an imported commit's object but its message, with ids of 40 digits.
const commitHeader = len("tree \nparent \nauthor "+committer+"\ncommitter "+committer+"\n\n") + 2*40

const committer = "A <a@example.com> 1700000000 +0000"

// imported is a commit, for git fast-import, which needs no files on disk.
func imported(branch, message string, files gittest.Files) string {
	var text strings.Builder
	fmt.Fprintf(&text, "commit refs/heads/%s\ncommitter %s\ndata %d\n%s\n", branch, committer, len(message), message)
	for name, content := range files {
		fmt.Fprintf(&text, "M 100644 inline %s\ndata %d\n%s\n", name, len(content), content)
	}
	return text.String()
}

// history puts files on main, and the commits on the branch change.
func (x *trial) history(base gittest.Files, commits ...string) *trial {
	x.repo().Feed(imported("main", "Start", base)+"reset refs/heads/change\nfrom refs/heads/main\n"+strings.Join(commits, ""),
		"-c", "core.compression=1", "fast-import", "--quiet")
	return x
}

func (x *trial) change(base, head gittest.Files) *trial {
	return x.history(base, imported("change", "Change", head))
}

func (x *trial) review() outcome {
	return x.run("review", "--base", "main", "--head", "change", "--format", "json")
}

func (x *trial) reviewOf(head gittest.Files) outcome { return x.change(nil, head).review() }

func (x *trial) reviewUnder(base gittest.Files) outcome { return x.change(base, smallChange).review() }

func (x *trial) settings(text string) outcome {
	return x.reviewUnder(gittest.Files{".assay.toml": text})
}

func (x *trial) reviewOfWork() outcome { return x.run("review", "--base", "main", "--format", "json") }

// sparse makes a file of zeros that takes no room.
func (x *trial) sparse(name string, size int) {
	x.repo().Write(gittest.Files{name: ""})
	if err := os.Truncate(x.repo().Path(name), int64(size)); err != nil {
		x.Fatal(err)
	}
}

func claimsOf(kind, program string) string {
	quoted, _ := json.Marshal(program)
	return fmt.Sprintf(`{"claims": [{"id": "a", "text": "It holds.", "kind": "fact", "load_bearing": true,
		"checkers": [{"type": %q, "program": %s, "timeout_s": 1800}]}]}`, kind, quoted)
}

// verify seals one claim about one file.
func (x *trial) verify(kind, program, name, content string) outcome {
	return x.seal(claimsOf(kind, program), gittest.Files{name: content})
}

func (x *trial) seal(claims string, files gittest.Files) outcome {
	files["note.md"] = "It holds.\n"
	x.repo().Write(files)
	return x.history(nil).run("warrant", "verify", "note.md", "--claims", x.file(claims))
}

func (x *trial) hub() *hub { return newHub(x.T, fewThreads) }

// job says what a job logged, and what is on the pull request afterwards.
func (x *trial) job(h *hub, pr *githubtest.PullRequest, event githubtest.Event, args ...string) outcome {
	r := h.start(h.Env(event), args...)
	x.confine(r.cmd)
	r.wait()
	return outcome{r.status, asRendered(fmt.Sprint(r.stdout, r.stderr, pr.Comments(h.Actions)))}
}

// comment runs a maintainer's command.
func (x *trial) comment(text string) outcome {
	h := x.hub()
	pr, _ := h.branchPR(h.maintainer)
	return x.job(h, pr, pr.Comment(h.maintainer, text), "action")
}

// request sends a server of all three forges some bytes, and gives its answer.
func (x *trial) request(text string) outcome {
	h := x.hub()
	h.useApp(nil)
	h.set("ASSAY_ALLOWED_OWNERS=octo,gitea:octo,gitlab:octo", "GITEA_URL="+h.URL, "GITEA_TOKEN=gitea-token-5Hq8", "GITLAB_URL="+h.URL, "GITLAB_TOKEN=gitlab-token-9Zr2")
	h.set("ASSAY_GITEA_WEBHOOK_SECRET=gitea-secret-4Nc7Tw1Ry8Pz", "ASSAY_GITLAB_WEBHOOK_SECRET=gitlab-secret-6Jm3Vs5Bk2Qe")
	s := h.serve(storetest.SQLite(x))
	x.confine(s.cmd)
	conn, err := new(net.Dialer).DialContext(x.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		x.Fatal(err)
	}
	defer conn.Close()
	go func() { _, _ = io.WriteString(conn, text) }() // A refusal may come before the end.
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		x.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // A part is enough to judge by.
	if status, _ := s.get("/healthz"); status != http.StatusOK {
		x.Errorf("afterwards, the server's health is %d", status)
	}
	return outcome{response.StatusCode, string(answer)}
}

// filledTo fills the place of the first "…" with a character, to make a text of that many bytes.
func filledTo(text, fill string, size int) string {
	before, after, _ := strings.Cut(text, "…")
	return before + strings.Repeat(fill, size-len(before)-len(after)) + after
}

// numbered joins that many copies of a text, each with its own number for any "#".
func numbered(count int, text, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

// crowd is that many files, in folders of 250 below a prefix.
func crowd(count int, prefix, suffix, content string) gittest.Files {
	files := gittest.Files{}
	for i := range count {
		files[fmt.Sprintf("%sd%d/f%d%s", prefix, i/250, i, suffix)] = content
	}
	return files
}

func nested(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}
