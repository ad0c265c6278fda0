package syntax

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"assay/internal/confine"
)

// childFlag is spelled as a flag so that a test binary which does not serve refuses it.
const childFlag = "--serve-syntax"

// child is the parent's end of a parsing process.
type child struct {
	process  *os.Process
	requests io.WriteCloser
	answers  *os.File
	// ended is closed after state is set.
	ended chan struct{}
	state *os.ProcessState
}

func startChild() (*child, error) {
	self, err := confine.Executable()
	if err != nil {
		return nil, err
	}
	// A pipe of exec's own would be closed by Wait, perhaps before it has been read.
	answers, output, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command := &exec.Cmd{
		Path: self, Args: []string{os.Args[0], childFlag},
		Env: []string{}, Dir: string(os.PathSeparator), Stdout: output, SysProcAttr: childAttributes(),
	}
	c := &child{answers: answers, ended: make(chan struct{})}
	if c.requests, err = command.StdinPipe(); err == nil {
		started := make(chan error)
		go c.watch(command, started)
		err = <-started
	}
	if err != nil {
		answers.Close()
		return nil, err
	}
	return c, nil
}

func (c *child) watch(command *exec.Cmd, started chan<- error) {
	// Linux kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := command.Start()
	c.process = command.Process
	if started <- err; err == nil {
		_ = command.Wait() // The state says how it ended.
		c.state = command.ProcessState
		close(c.ended)
	}
}

func (c *child) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (c *child) stop() {
	_ = c.process.Kill() // It may have ended already.
	c.requests.Close()
	c.answers.Close()
	<-c.ended
}

func (c *child) parse(ctx context.Context, language Language, into *tree) error {
	keep := context.AfterFunc(ctx, c.stop)
	err := writeRequest(c.requests, content{language, into.text})
	if err == nil {
		err = readTree(bufio.NewReader(c.answers), into)
	}
	if !keep() {
		return context.Cause(ctx)
	} else if err == nil {
		return nil
	}
	var refused refusal
	if errors.As(err, &refused) {
		return refused.reason()
	}
	c.stop()
	return fmt.Errorf("%w: %w (%v)", ErrCrashed, err, c.state)
}
