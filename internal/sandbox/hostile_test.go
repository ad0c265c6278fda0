//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"assay/internal/sandbox/sandboxtest"
)

//go:embed testdata/*.py
var probes embed.FS

func pytest(t *testing.T, node string, content files) Command {
	file, _, _ := strings.Cut(node, "::")
	source, err := probes.ReadFile("testdata/" + file)
	check(t, err)
	content[file] = string(source)
	return Command{Programs: []string{"python3"}, Args: []string{"-m", "pytest", "-vs", "--tb=line", node}, CopyTo: withFiles(t, content)}
}

// targets are things of the test's own, for probes to aim at.
type targets struct {
	Home, Repository, Unix        string
	Assay, Bystander, InheritedFD int
	TCP, UDP                      int
}

func newTargets(t *testing.T, options Options) targets {
	keep := func(c io.Closer, err error) io.Closer {
		check(t, err)
		t.Cleanup(func() { _ = c.Close() })
		return c
	}
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "socket") //nolint:usetesting // t.TempDir's is too long.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	unix := filepath.Join(dir, "s")

	var listen net.ListenConfig
	keep(listen.Listen(t.Context(), "unix", unix))
	keep(listen.Listen(t.Context(), "unix", "@"+unix))
	keep(listen.ListenPacket(t.Context(), "unixgram", unix+"gram"))
	tcp := keep(listen.Listen(t.Context(), "tcp", "127.0.0.1:0")).(net.Listener)
	udp := keep(listen.ListenPacket(t.Context(), "udp", "127.0.0.1:0")).(net.PacketConn)
	go func() {
		buffer := make([]byte, 16)
		if n, from, err := udp.ReadFrom(buffer); err == nil {
			_, _ = udp.WriteTo(buffer[:n], from)
		}
	}()

	bystander := exec.CommandContext(t.Context(), "sleep", "300")
	bystander.Env, bystander.SysProcAttr = []string{"TOKEN=canary"}, &syscall.SysProcAttr{Setsid: true}
	check(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })

	// Like a file that Assay inherited, a duplicate is not closed on exec.
	canary := keep(os.Open(filepath.Join(options.Repository, "canary"))).(*os.File)
	inherited, _, errno := syscall.Syscall(syscall.SYS_FCNTL, canary.Fd(), syscall.F_DUPFD, 100)
	if errno != 0 {
		t.Fatal(errno)
	}
	keep(os.NewFile(inherited, "inherited"), nil)

	return targets{
		Home: options.Env["HOME"], Repository: options.Repository, Unix: unix,
		Assay: os.Getpid(), Bystander: bystander.Process.Pid, InheritedFD: int(inherited),
		TCP: tcp.Addr().(*net.TCPAddr).Port, UDP: udp.LocalAddr().(*net.UDPAddr).Port,
	}
}

func TestNothingOutsideIsInReach(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		options := host(t, sandboxtest.PythonFirst(t))
		w := s.workspace(t, options)
		target, err := json.Marshal(newTargets(t, options))
		check(t, err)
		content := files{"target.json": string(target)}
		outcome, err := w.Run(t.Context(), pytest(t, "test_reach.py", content))
		check(t, err)

		results := regexp.MustCompile(`(?m)^test_reach.py::(\w+) (PASSED|FAILED)`).FindAllStringSubmatch(outcome.Stdout, -1)
		if want := strings.Count(content["test_reach.py"], "\ndef test_"); len(results) != want {
			t.Fatalf("%d of %d probes ran:\n%s%s", len(results), want, outcome.Stdout, outcome.Stderr)
		}
		for _, result := range results {
			reached := result[2] == "PASSED"
			// Under bubblewrap such a write may succeed, in a private /tmp of the same name.
			if folder, isWrite := map[string]string{"test_write_home": "", "test_write_repository": "repo"}[result[1]]; isWrite {
				reached = realPath(filepath.Join(options.Env["HOME"], folder, "written")) != ""
			}
			if reached != (s.kind == Off) {
				t.Errorf("%s: reached = %t", result[1], reached)
			}
		}
	})
}

func TestOrdinaryTestsPass(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		w := s.workspace(t, host(t, sandboxtest.PythonFirst(t)))
		if outcome, err := w.Run(t.Context(), pytest(t, "test_ordinary.py", files{})); err != nil || outcome.ExitCode != 0 {
			t.Errorf("%v\n%s%s", err, outcome.Stdout, outcome.Stderr)
		}
	})
}

func TestGreedEndsTheCommand(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		options := host(t, sandboxtest.PythonFirst(t))
		options.Limits = Limits{MemoryBytes: 192 << 20, Processes: 16, DiskBytes: 4 << 20, OutputBytes: 1 << 20}
		// A probe holds what it took until it is ended. Unconfined, it lets go at once.
		hold := "20"
		if s.kind == Off {
			hold, options.Limits.OutputBytes = "0.1", 0
		}
		w := s.workspace(t, options)
		for probe, limit := range map[string]error{
			"memory": ErrMemory, "memory_in_parts": ErrMemory, "processes": ErrProcesses,
			"one_file": ErrDisk, "many_files": ErrDisk, "output": ErrOutput,
		} {
			outcome, err := w.Run(t.Context(), pytest(t, "test_greed.py::test_"+probe, files{"hold": hold}))
			if s.kind == Off {
				limit = nil
			}
			if !errors.Is(err, limit) || outcome.ExitCode != 0 {
				t.Errorf("%s: error = %v, want %v\n%.2000s", probe, err, limit, outcome.Stdout)
			}
		}
	})
}

func TestNoProcessOutlivesTheCommand(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		for hold, want := range map[string]error{"0": nil, "20": context.DeadlineExceeded} {
			w := s.workspace(t, host(t, sandboxtest.PythonFirst(t)))
			ctx, expire := context.WithCancelCause(t.Context())
			go func() {
				for ctx.Err() == nil && (want == nil || realPath(w.TempFile("ready")) == "") {
					time.Sleep(10 * time.Millisecond)
				}
				expire(context.DeadlineExceeded)
			}()
			if _, err := w.Run(ctx, pytest(t, "test_greed.py::test_outlive", files{"hold": hold})); !errors.Is(err, want) {
				t.Errorf("error = %v, want %v", err, want)
			}

			lock, err := os.Open(w.TempFile("lock"))
			check(t, err)
			if alive := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; alive != (s.kind == Off) {
				t.Errorf("after %v, the daemon is alive: %t", want, alive)
			}
			check(t, lock.Close())
		}
	})
}

// Root and other users are held by different means, so root runs every test again as one.
func TestAsAnOrdinaryUser(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	t.Parallel()
	dir, err := os.MkdirTemp("", "user") //nolint:usetesting // Only root can enter t.TempDir's parent.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	program, err := os.ReadFile(ownProgram)
	check(t, err)
	// No other test may fork while the file is open for writing, or it could not be run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(filepath.Join(dir, "test"), program, 0o755)
	syscall.ForkLock.RUnlock()
	check(t, err)
	sandboxtest.Need(t, os.Chown(dir, nobody, nobody))

	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "test"), "-test.timeout=9m")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "CI_REQUIRE_TOOLS=" + os.Getenv("CI_REQUIRE_TOOLS"), "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
