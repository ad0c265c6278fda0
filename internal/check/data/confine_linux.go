package data

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

func executable() (string, error) { return "/proc/self/exe", nil }

// confine caps memory, and takes away files and the network where the kernel can.
func confine() error {
	status, err := os.ReadFile("/proc/self/status")
	_, mapped, _ := strings.Cut(string(status), "VmData:")
	mapped, _, _ = strings.Cut(mapped, "kB")
	kibibytes, parseErr := strconv.ParseUint(strings.TrimSpace(mapped), 10, 64)
	var memory unix.Rlimit
	if err := errors.Join(err, parseErr, unix.Getrlimit(unix.RLIMIT_DATA, &memory)); err != nil {
		return err
	}
	memory.Cur = min(memory.Cur, kibibytes<<10+maxChildBytes)
	memory.Max = memory.Cur
	return errors.Join(
		unix.Setrlimit(unix.RLIMIT_DATA, &memory),
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
		landlock.V11.BestEffort().Restrict(),
	)
}
