package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// lockedFile is a log that no other process can append to until it is closed.
type lockedFile struct {
	*lockedfile.File
	size int64
	// last is zero in an empty file.
	last link
	// unended is set when the file does not end in a newline.
	unended bool
}

// prepare makes the file if need be, and checks that its chain can be continued.
func prepare(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := lock(path)
	if err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // This keeps a new file's name through a crash; not every system can.
		_ = folder.Close()
	}
	return file.Close()
}

func lock(path string) (*lockedFile, error) {
	opened, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	file := &lockedFile{File: opened}
	if err := file.readEnd(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f *lockedFile) readEnd() error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", f.Name())
	}
	f.size = info.Size()
	line, err := f.lastLine()
	if err != nil || line == "" {
		return err
	}
	if f.last, err = unseal(line); err != nil {
		return fmt.Errorf("the last line of %s %w; the file is untouched: move it aside to start a new chain", f.Name(), err)
	}
	return nil
}

// lastLine reads back only as far as the start of the last line that is not blank.
func (f *lockedFile) lastLine() (string, error) {
	for window := int64(4 << 10); window <= 2*maxLineBytes; window *= 2 {
		raw := make([]byte, min(window, f.size))
		if _, err := f.ReadAt(raw, f.size-int64(len(raw))); err != nil {
			return "", err
		}
		tail := strings.TrimRight(string(raw), "\r\n")
		f.unended = tail != "" && raw[len(raw)-1] != '\n'
		if start := strings.LastIndexByte(tail, '\n'); start >= 0 || window >= f.size {
			return strings.TrimPrefix(tail[start+1:], bom), nil
		}
	}
	return "", fmt.Errorf("%s does not end in an audit record; name another file", f.Name())
}

// appendLine leaves the file as it was if the line cannot be stored whole.
func (f *lockedFile) appendLine(line string) error {
	if f.unended {
		line = "\n" + line
	}
	_, err := f.WriteAt([]byte(line+"\n"), f.size)
	if err == nil {
		err = f.Sync()
	}
	if err != nil {
		return errors.Join(err, f.Truncate(f.size))
	}
	return nil
}
