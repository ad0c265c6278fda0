//go:build !unix

package git

import (
	"errors"
	"io/fs"
	"os"
)

// tryLock holds a lock until the file is closed, or the process dies.
func tryLock(name string) (*os.File, error) {
	_ = os.Remove(name) // Windows refuses while its owner has it open.
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, errLocked
	}
	return file, err
}
