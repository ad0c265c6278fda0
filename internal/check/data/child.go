package data

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"assay/internal/check"
	"assay/internal/confine"
)

// childFlag is spelled as a flag so that a test binary which does not serve refuses it.
const childFlag = "--serve-table"

// maxChildBytes bounds the memory that a child adds to what it starts with.
const maxChildBytes = 512 << 20

// These are variables so that tests need not wait for them, or fill a disk.
var (
	queryDeadline       = 5 * time.Second
	maxSpoolBytes int64 = 2 << 30
)

// readInChild reads SQLite or Parquet in a process with no environment, which is killed at the deadline.
func (t *table) readInChild(ctx context.Context, file fs.File, ask request, visit func(cell)) error {
	onDisk, isOnDisk := file.(*os.File)
	if !isOnDisk {
		var err error
		if onDisk, err = os.CreateTemp("", "assay-table-"); err != nil {
			return faultf("spool_failed: %v", err)
		}
		// Where an open file can be removed, even a killed run leaves nothing behind.
		if os.Remove(onDisk.Name()) != nil {
			defer os.Remove(onDisk.Name())
		}
		defer onDisk.Close()
		if size, err := io.Copy(onDisk, io.LimitReader(check.Interruptible(ctx, file), maxSpoolBytes+1)); err != nil {
			return err
		} else if size > maxSpoolBytes {
			return faultf("table_too_large: outside a work tree, the limit is %d MiB", maxSpoolBytes>>20)
		}
	}

	if ask.isSQLite() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, queryDeadline, faultf("query_timeout: SQLite was stopped after %v", queryDeadline))
		defer cancel()
	}
	deadline, _ := ctx.Deadline()
	ask.Lifetime = max(time.Until(deadline), 0) + time.Second
	command, answers, err := startChild(ctx, onDisk, ask)
	if err != nil && ctx.Err() == nil {
		// Not wrapped, since a missing program must not read as a missing table.
		return faultf("reader_failed: %v", err)
	} else if err == nil {
		err = t.receive(bufio.NewReaderSize(answers, 64<<10), visit)
		_ = command.Process.Kill() // It may have ended already.
		_ = command.Wait()         // The answer says how it went.
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if errors.Is(err, errCutShort) {
		return faultf("reader_failed: the file is damaged, or needs over %d MiB of memory (%v)", maxChildBytes>>20, command.ProcessState)
	}
	return err
}

func startChild(ctx context.Context, file *os.File, ask request) (*exec.Cmd, io.Reader, error) {
	if !serving.Load() {
		return nil, nil, errors.New("this program does not call data.ServeIfChild")
	}
	self, err := confine.Executable()
	if err != nil {
		return nil, nil, err
	}
	encoded, err := json.Marshal(ask)
	if err != nil {
		return nil, nil, fmt.Errorf("encoding the request: %w", err)
	}
	command := exec.CommandContext(ctx, self, childFlag, string(encoded))
	command.Env, command.Stdin = []string{}, file
	answers, err := command.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return command, answers, command.Start()
}
