package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Command is a program to run in a fresh copy of the repository.
type Command struct {
	// Programs are tried in order, each as an absolute path or a name on PATH.
	Programs []string
	Args     []string
	// Dir is the folder of the copy to start in, written with slashes.
	Dir string
	// CopyTo fills the copy's empty folder.
	CopyTo func(ctx context.Context, dir string) error
}

// Outcome is what a command did that ended by itself, within the limits.
type Outcome struct {
	ExitCode       int
	Stdout, Stderr string
}

// Workspace is where one checker's commands run, one at a time. Only a build cache
// lasts from one to the next.
type Workspace struct {
	sandbox *Sandbox
	// outer is out of a command's reach, so it keeps other users out whatever a command does.
	outer string
}

// Workspace makes a private folder. The caller must close it.
func (s *Sandbox) Workspace() (*Workspace, error) {
	if _, err := s.Kind(); err != nil {
		return nil, err
	}
	return s.newWorkspace()
}

func (s *Sandbox) newWorkspace() (*Workspace, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		dir, err = os.MkdirTemp(dir, "assay-run-")
	}
	if err != nil {
		return nil, fmt.Errorf("make a scratch folder (set TMPDIR to a writable one): %w", err)
	}
	w := &Workspace{sandbox: s, outer: dir}
	// TMPDIR may lie in the work tree that is about to be copied.
	if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// A workspace's folders. A command can write only below writableDir.
const (
	writableDir = "box"
	cacheDir    = writableDir + "/cache"
	freshDir    = writableDir + "/run"
	copyDir     = freshDir + "/repo"
	homeDir     = freshDir + "/home"
	tempDir     = freshDir + "/tmp"
	// These two stand in for /tmp and /dev/shm under bubblewrap.
	systemTempDir   = freshDir + "/system-tmp"
	sharedMemoryDir = freshDir + "/shm"
)

func (w *Workspace) path(name string) string { return filepath.Join(w.outer, filepath.FromSlash(name)) }

// Close removes all that the commands wrote.
func (w *Workspace) Close() error { return removeAll(w.outer) }

// Run runs a command until it or ctx ends. Whatever keeps the command from giving its
// own exit status, a fault of the sandbox included, is an error.
func (w *Workspace) Run(ctx context.Context, command Command) (Outcome, error) {
	if w.sandbox.jail == nil {
		return w.run(ctx, nil, command)
	}
	jail, err := w.sandbox.jail()
	if err != nil {
		return Outcome{}, err
	}
	return w.run(ctx, jail, command)
}

// process is a command with everything about it settled.
type process struct {
	Path      string
	Args, Env []string
	Dir       string
}

func (w *Workspace) run(ctx context.Context, jail *jail, command Command) (Outcome, error) {
	if err := w.refill(ctx, command.CopyTo); err != nil {
		return Outcome{}, errors.Join(context.Cause(ctx), fmt.Errorf("copy the repository: %w", err))
	}
	searchPath := w.sandbox.tools().searchPath(w.path(copyDir))
	program, found := lookPath(searchPath, command.Programs...)
	if !found {
		return Outcome{}, ErrNotFound
	}
	p := process{program, append([]string{program}, command.Args...), w.environment(searchPath), w.path(copyDir + "/" + command.Dir)}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	limit := w.sandbox.options.Limits.OutputBytes
	stdout, stderr := &cappedOutput{room: limit, stop: stop}, &cappedOutput{room: limit, stop: stop}
	var status int
	var err error
	if jail == nil {
		status, err = runUnconfined(ctx, p, stdout, stderr)
	} else {
		status, err = w.runConfined(ctx, jail, p, stdout, stderr)
	}
	if ctx.Err() != nil {
		return Outcome{}, context.Cause(ctx)
	} else if err != nil {
		return Outcome{}, err
	}
	return Outcome{ExitCode: status, Stdout: stdout.text.String(), Stderr: stderr.text.String()}, nil
}

func (w *Workspace) refill(ctx context.Context, copyTo func(context.Context, string) error) error {
	err := removeAll(w.path(freshDir))
	for _, dir := range []string{copyDir, homeDir, tempDir, systemTempDir, sharedMemoryDir} {
		err = errors.Join(err, os.MkdirAll(w.path(dir), 0o700))
	}
	if err != nil || copyTo == nil {
		return err
	}
	return copyTo(ctx, w.path(copyDir))
}

// TempFile is the path at which a command can leave a file for [Workspace.ReadTemp].
func (w *Workspace) TempFile(name string) string { return w.path(tempDir + "/" + name) }

// ReadTemp reads a file that the last command left, which may be a trap.
func (w *Workspace) ReadTemp(name string) ([]byte, error) {
	root, err := os.OpenRoot(w.outer)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name = tempDir + "/" + name
	switch info, err := root.Lstat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not an ordinary file")
	case info.Size() > int64(w.sandbox.options.Limits.OutputBytes):
		return nil, ErrOutput
	}
	return root.ReadFile(name)
}

// cappedOutput ends the command once it has printed too much.
type cappedOutput struct {
	text strings.Builder
	room int
	stop context.CancelCauseFunc
}

func (c *cappedOutput) Write(p []byte) (int, error) {
	if c.room -= len(p); c.room < 0 {
		c.stop(ErrOutput)
		return 0, io.ErrShortWrite
	}
	return c.text.Write(p)
}

// removeAll also removes folders that a command made read-only.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = os.Chmod(dir, 0o700) // What stays in the way is reported below.
	// Through a root, a folder that is swapped for a link meanwhile leads nowhere outside.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod("."+strings.TrimPrefix(name, dir), 0o700)
		}
		return nil
	})
	return errors.Join(root.Close(), os.RemoveAll(dir))
}
