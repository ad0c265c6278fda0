//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"io/fs"
	"path/filepath"
	"time"
)

// diskQuota bounds how much a folder may grow.
type diskQuota struct {
	dir     string
	ceiling int64
}

func newDiskQuota(dir string, limit int64) diskQuota { return diskQuota{dir, diskUse(dir) + limit} }

func (q diskQuota) exceeded() bool { return diskUse(q.dir) > q.ceiling }

// watch spends at most a tenth of its time measuring.
func (q diskQuota) watch(ctx context.Context, stop context.CancelCauseFunc) {
	const interval = 100 * time.Millisecond
	for pause := interval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		start := time.Now()
		if q.exceeded() {
			stop(ErrDisk)
		}
		pause = max(interval, 10*time.Since(start))
	}
}

// diskUse counts a block for each entry, so that empty files are not free.
func diskUse(dir string) (total int64) {
	const block = 4096
	// The command may be removing files meanwhile.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += block + info.Size()
			}
		}
		return nil
	})
	return total
}
