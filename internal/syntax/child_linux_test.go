package syntax

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

func init() {
	roles["parent"] = func() {
		p := NewParser()
		p.patience = time.Hour
		if _, err := p.Outline(context.Background(), Go, "package p"); err == nil {
			fmt.Println(p.child.process.Pid)
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
	}
	roles["confined"] = func() {
		var file, address string
		_, _ = fmt.Scan(&file, &address)
		fmt.Println(confineChild())
		_, err := os.ReadFile(file)
		fmt.Println(errors.Is(err, os.ErrPermission))
		_, err = new(net.Dialer).DialContext(context.Background(), "tcp", address)
		fmt.Println(errors.Is(err, os.ErrPermission))
		_, err = unix.Mmap(-1, 0, 2*maxGrowth, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		fmt.Println(errors.Is(err, unix.ENOMEM))
	}
}

func ofChild(t *testing.T, p *Parser, name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.child.process.Pid, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheChildInheritsNothing(t *testing.T) {
	t.Setenv("CANARY", "secret")
	// A descriptor as a shell or CI runner leaves it: without close-on-exec.
	canary := t.TempDir()
	fd, err := unix.Open(canary, unix.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(fd)

	p := newParser(t)
	mustParse(t, p, "f")
	if environment := ofChild(t, p, "environ"); environment != "" {
		t.Errorf("the child has %d variables", strings.Count(environment, "\x00"))
	}
	if target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", p.child.process.Pid, fd)); target == canary {
		t.Error("the child holds the parent's descriptor")
	}
	if limits := ofChild(t, p, "limits"); !regexp.MustCompile(`Max data size +\d+ +\d+`).MatchString(limits) {
		t.Errorf("the child's memory has no limit:\n%s", limits)
	}
}

func TestConfinementDeniesFilesNetworkAndMemory(t *testing.T) {
	if version, _ := landlock.LandlockGetABIVersion(); version < 4 {
		if os.Getenv("CI_REQUIRE_TOOLS") == "1" {
			t.Fatal("this kernel's Landlock cannot restrict the network")
		}
		t.Skip("this kernel's Landlock cannot restrict the network")
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	command := exec.CommandContext(t.Context(), os.Args[0], "confined")
	command.Stdin = strings.NewReader("parser.go " + listener.Addr().String() + "\n")
	if output, err := command.Output(); err != nil || string(output) != "<nil>\ntrue\ntrue\ntrue\n" {
		t.Errorf("%v: %s", err, output)
	}
}

// hang stops the child, as if it were stuck in C.
func hang(t *testing.T, p *Parser) *child {
	mustParse(t, p, "before")
	if err := p.child.process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	for !strings.Contains(ofChild(t, p, "stat"), ") T ") {
		time.Sleep(time.Millisecond)
	}
	return p.child
}

func TestAHangingChildIsReplaced(t *testing.T) {
	// The second is more than a pipe holds, so that it is the write which hangs.
	for _, text := range []string{"x = 1", strings.Repeat("#", 1<<20)} {
		p := newParser(t)
		stuck := hang(t, p)
		p.timeout = 20 * time.Millisecond
		if _, err := p.Outline(t.Context(), Python, text); !errors.Is(err, ErrLimit) || !stuck.hasEnded() {
			t.Errorf("got %v, ended %v", err, stuck.hasEnded())
		}
		p.timeout = MaxTime
		mustParse(t, p, "after")
	}
}

func TestACallersDeadlineIsNotHeldAgainstTheFile(t *testing.T) {
	p := newParser(t)
	hang(t, p)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := p.Outline(ctx, Python, "def f(): pass\n"); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	mustParse(t, p, "f")
}

// killOnWrite kills the child once it has been handed a file.
type killOnWrite struct {
	io.WriteCloser
	process *os.Process
}

func (k killOnWrite) Write(b []byte) (int, error) {
	defer func() { _ = k.process.Kill() }()
	return k.WriteCloser.Write(b)
}

func TestAChildKilledAtWorkIsReplaced(t *testing.T) {
	p := newParser(t)
	mustParse(t, p, "before")
	p.child.requests = killOnWrite{p.child.requests, p.child.process}
	if _, err := p.Outline(t.Context(), Python, "def f(): pass\n"); !errors.Is(err, ErrCrashed) || !strings.Contains(err.Error(), "killed") {
		t.Error(err)
	}
	mustParse(t, p, "f")
}

func TestTheChildDiesWithItsParent(t *testing.T) {
	parent := exec.CommandContext(t.Context(), os.Args[0], "parent")
	_, inErr := parent.StdinPipe()
	output, outErr := parent.StdoutPipe()
	if err := errors.Join(inErr, outErr, parent.Start()); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscan(bufio.NewReader(output), &pid); err != nil {
		t.Fatal(err)
	}
	// With its input held open, only the kernel can tell it.
	input, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/0", pid), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	_ = parent.Process.Kill()
	_ = parent.Wait()
	for range 2000 {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	t.Error("the child outlived its parent")
}

func TestTheChildEndsWithItsInput(t *testing.T) {
	p := newParser(t)
	mustParse(t, p, "f")
	p.child.requests.Close()
	if <-p.child.ended; !p.child.state.Success() {
		t.Error(p.child.state)
	}
}
