package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// errMissingObject is what a partial or damaged clone gives.
var errMissingObject = errors.New("its content is not in this clone; if the clone is partial, run `git diff BASE HEAD` once to fetch it")

// TooLargeError is an object past the limit of whoever asked for it.
type TooLargeError struct{ Size, Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is over the limit of %s", byteSize(e.Size), byteSize(e.Limit))
}

func byteSize(n int64) string {
	if n < 1<<20 {
		return fmt.Sprintf("%d KiB", (n+1<<10-1)>>10)
	}
	return fmt.Sprintf("%d MiB", (n+1<<20-1)>>20)
}

// idleTime is how long unused processes stay. A run spends most of its life waiting for a model.
const idleTime = 500 * time.Millisecond

// objectReader serves any number of objects from two processes, which end when they
// are idle. It asks for the size first, so that a huge object is never inflated.
type objectReader struct {
	mu       sync.Mutex
	sizes    catFile
	contents catFile
	// ready holds what the last prefetch read.
	ready map[string]string
	idle  *time.Timer
}

func newObjectReader(ctx context.Context, git runner) *objectReader {
	o := &objectReader{
		sizes:    catFile{prepare: func() *exec.Cmd { return git.command(ctx, "cat-file", "--batch-check") }},
		contents: catFile{prepare: func() *exec.Cmd { return git.command(ctx, "cat-file", "--batch") }},
	}
	o.idle = time.AfterFunc(math.MaxInt64, o.rest)
	return o
}

// release ends a use of the reader.
func (o *objectReader) release() {
	o.idle.Reset(idleTime)
	o.mu.Unlock()
}

// read returns the content of the object that name resolves to.
func (o *objectReader) read(name string, limit int64) (string, error) {
	o.mu.Lock()
	defer o.release()

	if content, found := o.ready[name]; found && int64(len(content)) <= limit {
		return content, nil
	}
	size, err := o.sizes.ask(name)
	if err != nil {
		return "", err
	}
	if size > limit {
		return "", &TooLargeError{Size: size, Limit: limit}
	}
	if size, err = o.contents.ask(name); err != nil {
		return "", err
	}
	return o.contents.body(int(size))
}

const (
	// prefetchCount names fit in the smallest pipe, so writing them cannot block.
	prefetchCount = 48
	prefetchBytes = 256 << 10
)

// prefetch reads the small ones among at most prefetchCount objects in two exchanges.
// Waking git twice for each would cost more than the reading.
func (o *objectReader) prefetch(names []string) error {
	o.mu.Lock()
	defer o.release()

	if err := o.sizes.send(names...); err != nil {
		return err
	}
	var small []string
	for _, name := range names {
		if size, err := o.sizes.receive(name); err == nil && size <= prefetchBytes {
			small = append(small, name)
		} else if err != nil && !errors.Is(err, errMissingObject) {
			return err
		}
	}
	if err := o.contents.send(small...); err != nil {
		return err
	}
	o.ready = make(map[string]string, len(small))
	for _, name := range small {
		size, err := o.contents.receive(name)
		if err == nil {
			o.ready[name], err = o.contents.body(int(size))
		}
		if err != nil {
			o.ready = nil
			return err
		}
	}
	return nil
}

// rest gives up the processes and the memory. The next read starts afresh.
func (o *objectReader) rest() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.idle.Stop()
	o.sizes.close()
	o.contents.close()
	o.ready = nil
}

// catFile is one `git cat-file` process, started on need.
type catFile struct {
	prepare func() *exec.Cmd
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func (c *catFile) start() error {
	c.cmd = c.prepare()
	in, err := c.cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.cmd.Start(); err != nil {
		return err
	}
	c.in, c.out = in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

// ask requests an object, and returns its size.
func (c *catFile) ask(name string) (int64, error) {
	if err := c.send(name); err != nil {
		return 0, err
	}
	return c.receive(name)
}

func (c *catFile) send(names ...string) error {
	if len(names) == 0 {
		return nil
	}
	if c.in == nil {
		if err := c.start(); err != nil {
			return fmt.Errorf("start git cat-file: %w", err)
		}
	}
	if _, err := io.WriteString(c.in, strings.Join(names, "\n")+"\n"); err != nil {
		return unreadableObject(names[0], err)
	}
	return nil
}

// receive reads the size of the next object that was requested.
func (c *catFile) receive(name string) (int64, error) {
	header, err := c.out.ReadString('\n')
	if err != nil {
		return 0, unreadableObject(name, err)
	}
	last := strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:])
	if last == "missing" {
		return 0, errMissingObject
	}
	return strconv.ParseInt(last, 10, 64)
}

// body reads an object's content and the newline after it.
func (c *catFile) body(size int) (string, error) {
	var content strings.Builder
	content.Grow(size + 1)
	for content.Len() <= size {
		chunk, err := c.out.Peek(min(size+1-content.Len(), c.out.Size()))
		if err != nil {
			return "", unreadableObject("", err)
		}
		content.Write(chunk)
		_, _ = c.out.Discard(len(chunk)) // Peeked bytes can always be discarded.
	}
	return content.String()[:size], nil
}

func unreadableObject(name string, err error) error {
	return fmt.Errorf("git could not read object %s (try `git fsck`): %w", name, err)
}

func (c *catFile) close() {
	if c.in != nil {
		_ = c.in.Close()
		_ = c.cmd.Wait() // Any failure has already reached whoever asked for an object.
		c.cmd, c.in, c.out = nil, nil, nil
	}
}
