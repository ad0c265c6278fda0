//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// broker decides, in the supervisor, the calls that Landlock does not guard and that a
// filter cannot judge alone: which file a chmod names, and whose process a signal is for.
type broker struct {
	listener int
	writable []string
}

// request is struct seccomp_notif.
type request struct {
	id        uint64
	thread, _ uint32
	call, _   uint32
	_         uint64
	args      [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func startBroker(rights []byte, writable []string) error {
	messages, err := unix.ParseSocketControlMessage(rights)
	if err != nil {
		return err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return err
	}
	go broker{fds[0], writable}.serve()
	return nil
}

// serve closes the listener when it ends, after which the kernel refuses these calls.
func (b broker) serve() {
	defer unix.Close(b.listener)
	for {
		ready := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		// Either step fails if the caller has been interrupted meanwhile.
		var r request
		if b.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r)) == 0 {
			answer := b.decide(r)
			_ = b.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
		}
	}
}

func (b broker) ioctl(code uintptr, data unsafe.Pointer) unix.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), code, uintptr(data)); errno != unix.EINTR {
			return errno
		}
	}
}

func (b broker) decide(r request) response {
	var err error
	switch first := int(int32(r.args[0])); {
	case slices.Contains(signalCalls, r.call):
		if err = maySignal(first); err == nil {
			return response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		}
	case r.call == unix.SYS_FCHMOD:
		err = b.chmod(r.folder(first), r.args[1])
	case r.call == unix.SYS_FCHMODAT:
		err = b.chmod(r.path(first, r.args[1]), r.args[2])
	default:
		err = b.chmod(r.path(unix.AT_FDCWD, r.args[0]), r.args[1])
	}
	errno, known := errors.AsType[unix.Errno](err)
	if err != nil && !known {
		errno = unix.EPERM
	}
	return response{id: r.id, errno: -int32(errno)}
}

// maySignal takes a target as kill does: 0 is the caller's group, and one below -1 another.
func maySignal(target int) error {
	if target == 0 {
		return nil
	}
	for pid := target; pid > 0; {
		if pid = statusField(readProc("%d/status", pid), "PPid"); pid == os.Getpid() {
			return nil
		}
	}
	if target < -1 {
		for pid := range descendants() {
			if group, err := unix.Getpgid(pid); err == nil && group == -target {
				return nil
			}
		}
	}
	return unix.ESRCH
}

// folder names one of the caller's descriptors.
func (r request) folder(fd int) string {
	if fd == unix.AT_FDCWD {
		return fmt.Sprintf("/proc/%d/cwd", r.thread)
	}
	return fmt.Sprintf("/proc/%d/fd/%d", r.thread, fd)
}

// path reads a name from the caller's memory. It is empty if that fails.
func (r request) path(folder int, address uint64) string {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", r.thread))
	if err != nil {
		return ""
	}
	defer memory.Close()
	buffer := make([]byte, unix.PathMax)
	n, _ := memory.ReadAt(buffer, int64(address)) // The name may lie at the end of a mapping.
	raw, _, ended := bytes.Cut(buffer[:n], []byte{0})
	name := string(raw)
	switch own, isOwn := strings.CutPrefix(name, "/proc/self/"); {
	case !ended || name == "":
		return ""
	case isOwn:
		return fmt.Sprintf("/proc/%d/%s", r.thread, own)
	case strings.HasPrefix(name, "/"):
		return name
	default:
		return r.folder(folder) + "/" + name
	}
}

// chmod makes the change itself, on the very file that it checked, so the caller
// gains nothing by swapping a link meanwhile.
func (b broker) chmod(name string, mode uint64) error {
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	opened := fmt.Sprintf("/proc/self/fd/%d", fd)
	resolved, err := os.Readlink(opened)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(b.writable, func(folder string) bool { return strings.HasPrefix(resolved, folder+"/") }) {
		return unix.EPERM
	}
	return unix.Chmod(opened, uint32(mode)&(0o777|unix.S_ISVTX))
}
