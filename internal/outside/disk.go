package outside

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// mostLinks is how many symbolic links a path may pass through.
const mostLinks = 40

var errIrregular = errors.New("it is not a regular file")

// checkouts are folders whose content a change's author may have chosen.
type checkouts []fs.FileInfo

func findCheckouts(dirs []string) (found checkouts) {
	for _, dir := range dirs {
		// No path can be opened through a folder that cannot be looked at.
		if info, err := os.Stat(dir); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// touch reports whether the way to a path leads through a checkout, even if a link there leads out again.
func (c checkouts) touch(path string) bool {
	if len(c) == 0 {
		return false
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return true
	}
	ways := []string{path}
	for i := 0; i < len(ways); i++ {
		for step := ways[i]; ; step = filepath.Dir(step) {
			if info, err := os.Lstat(step); err == nil && slices.ContainsFunc(c, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }) {
				return true
			}
			if target := linkTarget(step); target != "" && !slices.Contains(ways, target) {
				ways = append(ways, target)
			}
			if len(ways) > mostLinks {
				return true
			}
			if step == filepath.Dir(step) {
				break
			}
		}
	}
	return false
}

// linkTarget is empty unless path is a symbolic link.
func linkTarget(path string) string {
	target, err := os.Readlink(path)
	if err != nil || filepath.IsAbs(target) {
		return target
	}
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // The link in it has just been read.
	return filepath.Join(dir, target)
}

// readStart returns up to limit bytes of a regular file, and whether it holds more.
func readStart(files fs.FS, name string, limit int) (text string, more bool, err error) {
	// To open a pipe would wait for ever.
	info, err := fs.Stat(files, name)
	if err != nil {
		return "", false, cause(err)
	}
	if !info.Mode().IsRegular() {
		return "", false, errIrregular
	}
	file, err := files.Open(name)
	if err != nil {
		return "", false, cause(err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	return string(content[:min(len(content), limit)]), len(content) > limit, cause(err)
}

// cause keeps the host's paths out of a report.
func cause(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}
