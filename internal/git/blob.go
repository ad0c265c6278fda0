package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
)

// maxHeldBytes is the size past which a blob is streamed by a process of its own.
const maxHeldBytes = 1 << 20

func (t *Tree) openBlob(ctx context.Context, id ID) (io.ReadCloser, error) {
	content, err := t.read(id, maxHeldBytes)
	if large, ok := errors.AsType[*TooLargeError](err); ok {
		return t.streamBlob(ctx, id, large.Size)
	}
	return io.NopCloser(strings.NewReader(content)), err
}

func (t *Tree) streamBlob(ctx context.Context, id ID, size int64) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	// Without these, git itself would hold the whole of a packed blob.
	cmd := t.git.configured("core.bigFileThreshold", "1m").
		configured("core.packedGitWindowSize", "4m").
		configured("core.packedGitLimit", "16m").
		command(ctx, "cat-file", "blob", string(id))
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, unreadableObject(string(id), err)
	}
	return &blobStream{ctx: ctx, id: id, out: out, left: size, stop: func() {
		cancel()
		_ = cmd.Wait() // A failure shows as a short read.
	}}, nil
}

// blobStream never lets a blob that was cut short pass for a whole one.
type blobStream struct {
	ctx  context.Context
	id   ID
	out  io.Reader
	left int64
	stop func()
}

func (b *blobStream) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	n, err := b.out.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	if err != nil {
		// This wraps no io.EOF or io.ErrUnexpectedEOF, which callers take for the end.
		return n, cmp.Or(context.Cause(b.ctx), unreadableObject(string(b.id), errors.New("it was cut short")))
	}
	return n, nil
}

func (b *blobStream) Close() error {
	b.stop()
	return nil
}
