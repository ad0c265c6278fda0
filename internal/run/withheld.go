package run

import "io/fs"

// withheld keeps a model's checkers from files that it may not see. They get an error,
// which neither confirms nor contradicts.
type withheld struct {
	files  fs.FS
	hidden func(path string) bool
}

func (w withheld) Open(name string) (fs.File, error) {
	if w.hidden(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return w.files.Open(name)
}

// Lstat and ReadLink let a checker refuse a symlink, which could lead to a hidden file.
func (w withheld) Lstat(name string) (fs.FileInfo, error) {
	if w.hidden(name) {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrPermission}
	}
	return fs.Lstat(w.files, name)
}

func (w withheld) ReadLink(name string) (string, error) {
	return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrPermission}
}
