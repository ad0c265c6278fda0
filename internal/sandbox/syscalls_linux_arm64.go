package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// This architecture has only the newer form of each call.
var olderCalls, olderModeCalls, olderOwnerCalls []uint32
