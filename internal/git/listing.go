package git

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"assay/internal/diff"
)

// File is a regular file of a commit.
type File struct {
	Path string
	id   ID
}

// Files lists the commit's regular files, and so no symlink or submodule. It fetches nothing.
func (t *Tree) Files(ctx context.Context) ([]File, error) {
	output, err := t.git.printing(maxListingBytes).run(ctx, "ls-tree", "-r", "-z", "--full-tree", string(t.root))
	if err != nil {
		return nil, err
	}
	var files []File
	for _, record := range splitNUL(output) {
		// Each is "mode type id\tpath".
		header, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(header, " ")
		if isFile(diff.Mode(mode)) && !slices.ContainsFunc(strings.Split(name, "/"), isReservedName) {
			files = append(files, File{Path: name, id: ID(header[strings.LastIndexByte(header, ' ')+1:])})
		}
	}
	return files, nil
}

// ReadRegular is like ReadFile, except that a symlink counts as absent.
func (t *Tree) ReadRegular(name string, limit int64) (string, error) {
	found, err := t.lookup(name)
	if err != nil {
		return "", err
	}
	if !isFile(found.mode) {
		return "", fs.ErrNotExist
	}
	return t.read(found.id, limit)
}
