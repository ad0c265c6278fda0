package git

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // It is how git names a blob.
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
)

// FSBeside is like FS, but takes a file from work when its id shows that it is the same
// there. That costs less than asking git.
func (t *Tree) FSBeside(ctx context.Context, work fs.FS) fs.FS {
	return besideFS{treeFS{treeLinks{ctx, t}}, work}
}

type besideFS struct {
	commit treeFS
	work   fs.FS
}

func (f besideFS) Stat(name string) (fs.FileInfo, error) { return f.commit.Stat(name) }

func (f besideFS) Open(name string) (fs.File, error) {
	if info, err := f.commit.find(name, true); err == nil && isFile(info.mode) {
		if content, same := f.copyOf(name, info.id); same {
			return openFile{io.NopCloser(content), info}, nil
		}
	}
	return f.commit.Open(name)
}

func (f besideFS) copyOf(name string, id ID) (content *bytes.Buffer, same bool) {
	file, err := f.work.Open(name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > maxHeldBytes {
		return nil, false
	}
	held := make([]byte, info.Size())
	if _, err := io.ReadFull(file, held); err != nil {
		return nil, false
	}
	sum := sha1.New() //nolint:gosec // As above.
	if len(id) == sha256Digits {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(held))
	sum.Write(held)
	return bytes.NewBuffer(held), ID(hex.EncodeToString(sum.Sum(nil))) == id
}
