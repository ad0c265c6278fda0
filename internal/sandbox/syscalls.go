//go:build linux && (amd64 || arm64)

package sandbox

import (
	"slices"

	"golang.org/x/sys/unix"
)

// ordinaryCalls reach nothing that the mounts or Landlock do not guard. Left out are,
// among others, ptrace, io_uring, keyrings, System V IPC, memfd and all about mounts.
var ordinaryCalls = []uint32{
	// Files.
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_PREADV,
	unix.SYS_PWRITEV, unix.SYS_PREADV2, unix.SYS_PWRITEV2, unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_CLOSE,
	unix.SYS_CLOSE_RANGE, unix.SYS_LSEEK, unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS,
	unix.SYS_FSTATFS, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_GETDENTS64, unix.SYS_GETCWD, unix.SYS_CHDIR,
	unix.SYS_FCHDIR, unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2,
	unix.SYS_LINKAT, unix.SYS_SYMLINKAT, unix.SYS_READLINKAT, unix.SYS_TRUNCATE, unix.SYS_FTRUNCATE, unix.SYS_UTIMENSAT,
	unix.SYS_UMASK, unix.SYS_FLOCK, unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SYNC_FILE_RANGE, unix.SYS_FADVISE64,
	unix.SYS_READAHEAD, unix.SYS_SENDFILE, unix.SYS_SPLICE, unix.SYS_TEE, unix.SYS_COPY_FILE_RANGE, unix.SYS_DUP,
	unix.SYS_DUP3, unix.SYS_PIPE2, unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_FGETXATTR, unix.SYS_LISTXATTR,
	unix.SYS_LLISTXATTR, unix.SYS_FLISTXATTR,
	// Memory.
	unix.SYS_BRK, unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MSYNC,
	unix.SYS_MINCORE, unix.SYS_MLOCK, unix.SYS_MUNLOCK, unix.SYS_MEMBARRIER, unix.SYS_GET_MEMPOLICY,
	// The caller's own process, with no capability to use.
	unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_WAIT4, unix.SYS_WAITID,
	unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETPGID, unix.SYS_SETPGID, unix.SYS_GETSID,
	unix.SYS_SETSID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETGROUPS,
	unix.SYS_GETRESUID, unix.SYS_GETRESGID, unix.SYS_SETUID, unix.SYS_SETGID, unix.SYS_SETREUID, unix.SYS_SETREGID,
	unix.SYS_SETRESUID, unix.SYS_SETRESGID, unix.SYS_CAPGET, unix.SYS_PRCTL, unix.SYS_SET_TID_ADDRESS,
	unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_FUTEX, unix.SYS_GETRLIMIT, unix.SYS_SETRLIMIT, unix.SYS_GETRUSAGE,
	unix.SYS_TIMES, unix.SYS_GETPRIORITY, unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SCHED_GETPARAM,
	unix.SYS_SCHED_GETSCHEDULER, unix.SYS_SCHED_GET_PRIORITY_MAX, unix.SYS_SCHED_GET_PRIORITY_MIN, unix.SYS_GETCPU,
	unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETRANDOM,
	// Further confinement.
	unix.SYS_SECCOMP, unix.SYS_LANDLOCK_CREATE_RULESET, unix.SYS_LANDLOCK_ADD_RULE, unix.SYS_LANDLOCK_RESTRICT_SELF,
	// Receiving signals, and waiting.
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_RT_SIGPENDING, unix.SYS_RT_SIGSUSPEND,
	unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_SIGALTSTACK, unix.SYS_SIGNALFD4, unix.SYS_RESTART_SYSCALL, unix.SYS_PPOLL,
	unix.SYS_PSELECT6, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2,
	unix.SYS_EVENTFD2, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES,
	unix.SYS_GETTIMEOFDAY, unix.SYS_GETITIMER, unix.SYS_SETITIMER, unix.SYS_TIMER_CREATE, unix.SYS_TIMER_SETTIME,
	unix.SYS_TIMER_GETTIME, unix.SYS_TIMER_GETOVERRUN, unix.SYS_TIMER_DELETE, unix.SYS_TIMERFD_CREATE,
	unix.SYS_TIMERFD_SETTIME, unix.SYS_TIMERFD_GETTIME,
	// Sockets that the caller already has.
	unix.SYS_SENDTO, unix.SYS_RECVFROM, unix.SYS_SENDMSG, unix.SYS_RECVMSG, unix.SYS_SENDMMSG, unix.SYS_RECVMMSG,
	unix.SYS_SHUTDOWN, unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_GETSOCKOPT, unix.SYS_SETSOCKOPT,
}

// signalCalls name their target in the first argument.
var signalCalls = []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO}

func callRules(j job) []rule {
	const (
		namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID
		// Requests of type 'T' concern terminals, pipes and descriptors.
		requestType, terminal = 0xffffff00, 'T' << 8
	)
	return slices.Concat(
		always(allow, ordinaryCalls...),
		always(allow, olderCalls...),
		[]rule{
			{unix.SYS_CLONE, 0, namespaces, 0, allow},
			{unix.SYS_IOCTL, 1, requestType, terminal, allow},
		},
		// The C library asks for a terminal's settings, and for a new one, by these too.
		when(unix.SYS_IOCTL, 1, allow, unix.TCGETS2, unix.TIOCGPTN, unix.TIOCSPTLCK),
		always(refuse(unix.ENOTTY), unix.SYS_IOCTL),
		// Process 0 is the caller.
		when(unix.SYS_PRLIMIT64, 0, allow, 0),
		when(unix.SYS_SCHED_SETAFFINITY, 0, allow, 0),
		always(refuse(unix.EPERM), unix.SYS_CLONE, unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY),
		// Each of these could change a file that the caller cannot write.
		always(pretend, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT),
		always(pretend, olderOwnerCalls...),
		always(refuse(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR),
		// This one could take disk space past a file's end.
		always(refuse(unix.EOPNOTSUPP), unix.SYS_FALLOCATE),
		modeRules(j), signalRules(j), socketRules(j),
	)
}

func modeRules(j job) []rule {
	then := allow
	if j.BrokerModes {
		then = askBroker
	}
	return always(then, append([]uint32{unix.SYS_FCHMOD, unix.SYS_FCHMODAT}, olderModeCalls...)...)
}

func signalRules(j job) []rule {
	if !j.BrokerSignals {
		return slices.Concat(always(allow, signalCalls...), always(allow, unix.SYS_FCNTL, unix.SYS_PIDFD_OPEN, unix.SYS_PIDFD_SEND_SIGNAL))
	}
	return slices.Concat(
		// Go's runtime sends this all the time, and it ends no process.
		when(unix.SYS_TGKILL, 2, allow, uint32(unix.SIGURG)),
		always(askBroker, signalCalls...),
		// A descriptor's owner is sent signals.
		when(unix.SYS_FCNTL, 1, refuse(unix.EPERM), unix.F_SETOWN, unix.F_SETOWN_EX),
		always(allow, unix.SYS_FCNTL),
	)
}

func socketRules(j job) []rule {
	const typeBits = 0xf
	if j.LandlockABI > 0 {
		return slices.Concat(
			// A pair of datagram sockets could still send to any address.
			[]rule{{unix.SYS_SOCKETPAIR, 1, typeBits, unix.SOCK_STREAM, allow}, {unix.SYS_SOCKETPAIR, 1, typeBits, unix.SOCK_SEQPACKET, allow}},
			always(refuse(unix.EACCES), unix.SYS_SOCKET, unix.SYS_SOCKETPAIR),
		)
	}
	return slices.Concat(
		// Other families, such as vsock, are not held by a network namespace.
		when(unix.SYS_SOCKET, 0, allow, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK),
		always(refuse(unix.EAFNOSUPPORT), unix.SYS_SOCKET),
		always(allow, unix.SYS_SOCKETPAIR, unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT, unix.SYS_ACCEPT4, unix.SYS_CONNECT),
		// Under Landlock, a watch would give away the names in a hidden folder.
		always(allow, unix.SYS_INOTIFY_INIT1, unix.SYS_INOTIFY_ADD_WATCH, unix.SYS_INOTIFY_RM_WATCH),
	)
}
