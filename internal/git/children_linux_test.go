package git

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"assay/internal/git/gittest"
)

func TestIdleProcessesEndAndStartAgain(t *testing.T) {
	local := open(t, branched(t, files{"a": "1\n"}).Dir)
	tree := local.Tree(resolve(t, local, "main"))
	for range 2 {
		if got, err := tree.ReadFile("a", 10); got != "1\n" || err != nil {
			t.Fatalf("a = %q, %v", got, err)
		}
		local.objects.mu.Lock()
		started := []*exec.Cmd{local.objects.sizes.cmd, local.objects.contents.cmd}
		local.objects.mu.Unlock()
		for _, cmd := range started {
			for deadline := time.Now().Add(time.Minute); cmd != nil; time.Sleep(20 * time.Millisecond) {
				if _, err := os.Stat(fmt.Sprint("/proc/", cmd.Process.Pid)); err != nil {
					break
				} else if time.Now().After(deadline) {
					t.Fatalf("%v is still running", cmd.Args)
				}
			}
		}
	}
}

func TestGitDiesWithAKilledParent(t *testing.T) {
	if dir := os.Getenv("TEST_PARENT_IN"); dir != "" {
		// This git shares the test's pipes, so it does not see its input end.
		cmd := runner{dir: dir, env: baseEnv(), ownGroup: true}.command(t.Context(), "cat-file", "--batch-check")
		cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
		check(t, cmd.Run())
		return
	}
	input, questions, err := os.Pipe()
	check(t, err)
	defer questions.Close()
	answers, output, err := os.Pipe()
	check(t, err)
	defer answers.Close()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stdin, parent.Stdout = append(os.Environ(), "TEST_PARENT_IN="+gittest.New(t).Dir), input, output
	check(t, parent.Start())
	input.Close()
	output.Close()

	check(t, answers.SetReadDeadline(time.Now().Add(time.Minute)))
	fmt.Fprintln(questions, "none")
	if answer, err := bufio.NewReader(answers).ReadString('\n'); answer != "none missing\n" {
		t.Fatalf("git answered %q: %v", answer, err)
	}
	check(t, parent.Process.Kill())
	_ = parent.Wait()
	if _, err := io.ReadAll(answers); err != nil {
		t.Errorf("git outlived its parent: %v", err)
	}
}
