//go:build !linux

package data

import (
	"os"
	"runtime/metrics"
	"time"
)

func executable() (string, error) { return os.Executable() }

// confine watches memory, since this system has no limit that it enforces.
func confine() error {
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		for range time.Tick(5 * time.Millisecond) {
			if metrics.Read(heap); heap[0].Value.Uint64() > maxChildBytes {
				os.Exit(1)
			}
		}
	}()
	return nil
}
