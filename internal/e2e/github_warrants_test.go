package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
)

// sealed returns conf.py, a note, and a warrant with one load-bearing claim about them.
func sealed(t *testing.T, timeout int, checker string) gittest.Files {
	t.Helper()
	files := gittest.Files{"conf.py": fmt.Sprintf("import os\nTIMEOUT = %d\n", timeout), "notes.md": "Notes.\n"}
	repo := gittest.New(t)
	repo.Commit("Start", files)
	repo.Write(gittest.Files{"claims.json": fmt.Sprintf(
		`{"claims": [{"id": "timeout", "text": "The timeout is %d seconds.", "kind": "quantity", "load_bearing": true, "checkers": [%s]}]}`, timeout, checker)})
	for _, args := range []string{"capture --manual conf.py", "seal notes.md --readset rs.json --claims claims.json"} {
		cmd := exec.CommandContext(t.Context(), binary, strings.Fields("warrant "+args)...)
		cmd.Dir, cmd.Env = repo.Dir, append(gittest.Env(), "ASSAY_SANDBOX=off")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args, err, output)
		}
	}
	sidecar, err := os.ReadFile(repo.Path("notes.md.warrant"))
	if err != nil {
		t.Fatal(err)
	}
	files["notes.md.warrant"] = string(sidecar)
	return files
}

func sealedTimeout(t *testing.T, timeout int) gittest.Files {
	return sealed(t, timeout, fmt.Sprintf(`{"type": "C3", "program": "py-const:conf.py::TIMEOUT::%d"}`, timeout))
}

var longerTimeout = gittest.Files{"conf.py": "import os\nTIMEOUT = 60\n"}

func TestABrokenClaimBlocksOnItsLineWithNoCheckout(t *testing.T) {
	h := newHubOn(t, sealedTimeout(t, 30))
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{Files: longerTimeout})
	h.action(opened).ends(endsBlocked)
	h.says(h.sticky(pr).Body, "The timeout is 30 seconds.", "TIMEOUT = 60")
	if inline := pr.InlineComments(); len(inline) != 1 || inline[0].Path != "conf.py" || inline[0].Line != 2 {
		t.Errorf("inline comments: %+v", inline)
	}
}

func TestAForkIsHeldToTheBasesClaimUntilAMaintainerAcceptsItsOwn(t *testing.T) {
	h := newHubOn(t, sealedTimeout(t, 30), "ASSAY_CHECKER_TRUST=head", "ASSAY_FORK_ACTION=full")
	pr, _ := h.Open(h.stranger, githubtest.Proposal{Files: sealedTimeout(t, 60), Fork: true})
	accept := "/accept-claim timeout " + pr.Head()
	h.action(pr.Comment(h.maintainer, "/review "+pr.Head())).ends(endsBlocked)
	h.says(h.sticky(pr).Body, "The timeout is 30 seconds.", "The timeout is 60 seconds.", accept)

	h.action(pr.Comment(h.stranger, accept)).ends(endsIgnored)
	h.action(pr.Comment(h.maintainer, "/accept-claim timeout "+pr.Head()[:7])).ends(endsRefused)
	run := h.action(pr.Comment(h.maintainer, accept)).ends(endsMinor.after(0))
	h.says(h.sticky(pr).Body, "accepted by maintainer, not verified")
	h.same("the record", run.record(audit.Reviewed).Accepted, []string{"notes.md.warrant#timeout by maintainer"})

	h.action(pr.Comment(h.maintainer, "/review "+pr.Head())).ends(endsMinor.after(0))
	pushAgain(pr, h.stranger)
	h.action(pr.Comment(h.maintainer, "/review "+pr.Head())).ends(endsBlocked)
}

func TestAnUntouchedClaimThatBrokeCannotBeAccepted(t *testing.T) {
	h := newHubOn(t, sealedTimeout(t, 30))
	pr, _ := h.Open(h.maintainer, githubtest.Proposal{Files: longerTimeout})
	h.action(pr.Comment(h.maintainer, "/accept-claim timeout "+pr.Head())).ends(endsBlocked)
}

func TestAFileThatMovedEarlierIsFollowedWithNoCheckout(t *testing.T) {
	const rest = "NAME = 'a service with a name that is long enough'\nRETRIES = 3\nimport os\n"
	h := newHubOn(t, gittest.Files{"conf.py": rest + "TIMEOUT = 30\n", "notes.md": "Notes.\n"})
	h.Git.Write(gittest.Files{"claims.json": `{"claims": [{"id": "timeout", "text": "It is 30.", "kind": "fact", "load_bearing": true,
		"checkers": [{"type": "C3", "program": "const:conf.py::TIMEOUT::30"}]}]}`})
	seal := exec.CommandContext(t.Context(), binary, "warrant", "verify", "notes.md", "--claims", "claims.json")
	seal.Dir, seal.Env = h.Git.Dir, gittest.Env()
	if output, err := seal.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	h.Git.Remove("conf.py")
	h.Git.Commit("Seal, and move", gittest.Files{"core.py": "# Moved.\n" + rest + "TIMEOUT = 30\n"})

	_, opened := h.branchPR(h.maintainer)
	h.action(opened).ends(endsPassed)
	_, opened = h.Open(h.maintainer, githubtest.Proposal{Files: gittest.Files{"core.py": "TIMEOUT = 60\n"}})
	h.action(opened).ends(endsBlocked)
}

func TestOnlyATrustedAuthorsBranchExecutesAChecker(t *testing.T) {
	ran := filepath.Join(t.TempDir(), "ran")
	files := sealed(t, 30, fmt.Sprintf(`{"type": "C5", "program": "shell:touch %s", "watch": ["conf.py"]}`, ran))
	h := newHubOn(t, files, "ASSAY_SANDBOX=off", "ASSAY_FORK_ACTION=full")
	executes := func(event githubtest.Event, settings ...string) bool {
		t.Helper()
		_ = os.Remove(ran)
		run := h.action(event, settings...)
		_, err := os.Stat(ran)
		if want := map[bool]string{true: "pass", false: "incomplete"}[err == nil]; run.verdict != want {
			t.Errorf("the verdict is %s, want %s\n%s", run.verdict, want, run)
		}
		return err == nil
	}

	fork, _ := h.Open(h.maintainer, githubtest.Proposal{Files: longerTimeout, Fork: true})
	_, opened := h.Open(h.insider, githubtest.Proposal{Files: longerTimeout})
	h.same("a fork", executes(fork.Comment(h.maintainer, "/review")), false)
	h.same("a fork, with the gate off", executes(fork.Comment(h.maintainer, "/review"), "ASSAY_ENFORCE_GATE=false"), false)
	h.same("a branch, with deny_exec", executes(opened, "ASSAY_DENY_EXEC=true"), false)
	h.same("a branch", executes(opened), true)
	h.action(fork.Comment(h.maintainer, "/accept-claim timeout "+fork.Head())).ends(endsMinor.after(0))
}

func TestADorianJobKeepsItsInputsAndOneComment(t *testing.T) {
	h := newHubOn(t, sealedTimeout(t, 30), "ASSAY_MODEL=", "ASSAY_MODEL_URL=", "ASSAY_MODEL_KEY=", "ASSAY_FAIL_ON=revoked", "ASSAY_INSTALL=dorian-vwp", "PR_NUMBER=1")
	// dorian's workflow grants no right to checks.
	h.set("GITHUB_TOKEN=" + h.WorkflowToken(githubtest.Grants{"contents": "read", "pull_requests": "write"}))

	pr, opened := h.branchPR(h.maintainer)
	h.action(opened).ends(ending{0, "pass", "", 0})
	h.same("comments on a change that touches no claim", len(pr.Comments()), 0)

	pushed := pr.Push(h.maintainer, longerTimeout)
	h.action(pushed).ends(ending{1, "changes", "", 0})
	h.action(pushed, "ASSAY_FAIL_ON=never").ends(ending{0, "changes", "", 0})
	h.action(pushed, "ASSAY_BASE="+pr.Head()).ends(ending{0, "pass", "", 0})
	h.action(pushed).ends(ending{1, "changes", "", 0})
	body := pr.Comments()[0].Body
	h.says(body, "this change breaks 1 claim", "The timeout is 30 seconds.")
	if !strings.HasPrefix(body, "<!-- dorian -->") || strings.Count(body, "<!-- dorian -->") != 1 {
		t.Errorf("the comment is:\n%s", body)
	}

	h.action(pr.Push(h.maintainer, gittest.Files{"conf.py": "import os\nTIMEOUT = 30\n"})).ends(ending{0, "pass", "", 0})
	h.same("comments", len(pr.Comments()), 1)
	h.says(pr.Comments()[0].Body, "no warranted claims affected")

	_, forked := h.Open(h.stranger, githubtest.Proposal{Files: sealedTimeout(t, 60), Fork: true})
	h.says(h.forksOwnRun(forked).ends(ending{1, "changes", "", 0}).wroteNothing().summary, "The timeout is 30 seconds.")
}
