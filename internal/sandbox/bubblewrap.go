//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// findBubblewrap passes over the repository's own folders, since bwrap runs unconfined.
func findBubblewrap(options Options) (*jail, error) {
	repository, _ := filepath.Abs(options.Repository)
	folders := slices.DeleteFunc(filepath.SplitList(options.Env["PATH"]), func(folder string) bool {
		return !filepath.IsAbs(folder) ||
			options.Repository != "" && (contains(repository, folder) || contains(realPath(repository), realPath(folder)))
	})
	program, found := lookPath(folders, "bwrap")
	if !found {
		return nil, errors.New("bwrap is not on PATH")
	}
	return &jail{kind: Bubblewrap, bwrap: program}, nil
}

// bubblewrap completes a job, and returns the command line that starts its supervisor.
func (w *Workspace) bubblewrap(jail *jail, j *job) ([]string, error) {
	const supervisor = "/.supervisor"
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	j.Writable = append(j.Writable, "/tmp", "/dev/shm")
	// Root owns the host's device files, which are mounted writable.
	j.BrokerModes = os.Geteuid() == 0

	args := []string{
		jail.bwrap, "--unshare-all", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL",
		"--proc", "/proc", "--dev", "/dev",
		"--bind", w.path(systemTempDir), "/tmp",
		"--bind", w.path(sharedMemoryDir), "/dev/shm",
		"--ro-bind", self, supervisor,
	}
	for _, m := range w.sandbox.tools().mounts() {
		args = append(args, "--ro-bind", m.From, m.At)
	}
	return append(args,
		"--bind", w.path(writableDir), w.path(writableDir),
		"--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/",
		supervisor,
	), nil
}
