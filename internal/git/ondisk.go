package git

import (
	"io"
	"io/fs"
)

// OnDisk reads the files of [Local.WorkFS] as [Tree.ReadFile] does a commit's.
type OnDisk struct{ FS fs.FS }

// ReadFile gives a [TooLargeError] for a file past the limit.
func (d OnDisk) ReadFile(name string, limit int64) (string, error) {
	file, err := d.FS.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return "", err
	} else if info.Size() > limit {
		return "", &TooLargeError{Size: info.Size(), Limit: limit}
	}
	content, err := io.ReadAll(io.LimitReader(file, limit))
	return string(content), err
}
