//go:build !linux

package confine

import (
	"os"
	"runtime/metrics"
	"time"
)

// Executable names this program.
func Executable() (string, error) { return os.Executable() }

// Self watches Go's own memory, since this system has no limit that it enforces.
func Self(growth uint64) error {
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		for range time.Tick(5 * time.Millisecond) {
			if metrics.Read(heap); heap[0].Value.Uint64() > growth {
				os.Exit(1)
			}
		}
	}()
	return nil
}
