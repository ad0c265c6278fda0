//go:build linux && (amd64 || arm64)

package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// action is what the kernel does with a system call.
type action uint32

const (
	allow     action = unix.SECCOMP_RET_ALLOW
	askBroker action = unix.SECCOMP_RET_USER_NOTIF
	// pretend reports success and does nothing.
	pretend action = unix.SECCOMP_RET_ERRNO
)

func refuse(errno unix.Errno) action { return unix.SECCOMP_RET_ERRNO | action(errno) }

// rule applies to a call if the masked low half of one argument has a value. With no
// mask it always applies.
type rule struct {
	call             uint32
	arg, mask, value uint32
	then             action
}

func always(then action, calls ...uint32) (rules []rule) {
	for _, call := range calls {
		rules = append(rules, rule{call: call, then: then})
	}
	return rules
}

func when(call, arg uint32, then action, values ...uint32) (rules []rule) {
	for _, value := range values {
		rules = append(rules, rule{call, arg, ^uint32(0), value, then})
	}
	return rules
}

// compile makes a filter in which the first rule that applies decides. Any other call
// seems not to exist, as on an older kernel, which programs know how to get around.
func compile(rules []rule) []unix.SockFilter {
	// These are offsets in struct seccomp_data.
	const callAt, archAt, argsAt = 0, 4, 16
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(value uint32, count uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: count}
	}
	decide := func(a action) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: uint32(a)} }

	otherArch := skipUnless(auditArch, 0)
	otherArch.Jt = 1
	program := []unix.SockFilter{load(archAt), otherArch, decide(unix.SECCOMP_RET_KILL_PROCESS), load(callAt)}
	for _, r := range rules {
		if r.mask == 0 {
			program = append(program, skipUnless(r.call, 1), decide(r.then))
			continue
		}
		program = append(program,
			skipUnless(r.call, 5),
			load(argsAt+8*r.arg),
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: r.mask},
			skipUnless(r.value, 1),
			decide(r.then),
			load(callAt),
		)
	}
	return append(program, decide(refuse(unix.ENOSYS)))
}

// installFilter binds the calling thread. If the job needs a broker, it returns the
// control message that hands the supervisor its end.
func installFilter(j job) (listener []byte, err error) {
	program := compile(callRules(j))
	var flags uintptr
	if j.BrokerModes || j.BrokerSignals {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return nil, errno
	} else if flags == 0 {
		return nil, nil
	}
	return unix.UnixRights(int(fd)), nil
}
