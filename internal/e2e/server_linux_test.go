package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"assay/internal/server/store/storetest"
)

// The kernel refuses the server's writes past a file's first byte, as a full disk would.
func TestTheServerOutlastsAFullDisk(t *testing.T) {
	h := newHub(t)
	h.useApp(nil)
	s := h.serve(storetest.SQLite(t))
	var usual unix.Rlimit
	limit := func(to, from *unix.Rlimit) {
		if err := unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, to, from); err != nil {
			t.Fatal(err)
		}
	}
	limit(nil, &usual)
	h.recovers(s, func() { limit(&unix.Rlimit{Cur: 1, Max: usual.Max}, nil) }, func() { limit(&usual, nil) })
}
