package sandbox

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// runUnconfined is for a sandbox that is off.
func runUnconfined(ctx context.Context, p process, stdout, stderr io.Writer) (status int, err error) {
	cmd := exec.CommandContext(ctx, p.Path, p.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, p.Env, stdout, stderr
	// A process that was left behind may hold the pipes open.
	cmd.WaitDelay = time.Second
	endAsGroup(cmd)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, fmt.Errorf("start the command: %w", err)
	}
	_ = cmd.Cancel() // There may be nothing left to end.
	if !cmd.ProcessState.Exited() {
		return 0, ErrKilled
	}
	return cmd.ProcessState.ExitCode(), nil
}
