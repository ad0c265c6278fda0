package data

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"assay/internal/check"
)

// pointerPrefix begins what git holds in place of a file that Git LFS stores.
const pointerPrefix = "version https://git-lfs.github.com/spec/"

const errPointer fault = "data_elsewhere: the file is a Git LFS pointer; check it in a work tree that has the data"

func isPointer(start []byte) bool { return bytes.HasPrefix(start, []byte(pointerPrefix)) }

// unchanged checks that a file still has the hash that it had when sealed.
type unchanged struct {
	source
	hash string
}

func parseSnapshot(operand string, spec check.Spec) (check.Program, error) {
	p := unchanged{source: source{written: strings.TrimSpace(operand)}}
	var err error
	p.clean, err = check.CleanPath(p.written)
	isEntry := func(s check.Support) bool { return s.Selector == "" && (s.URI == p.written || s.URI == p.clean) }
	if i := slices.IndexFunc(spec.Supports, isEntry); i >= 0 {
		p.hash = spec.Supports[i].Hash
	}
	return p, err
}

func (p unchanged) Run(ctx context.Context, in *check.Snapshot) check.Result {
	if p.hash == "" {
		return check.Errored("no_support_entry: %s has no whole-file entry among the claim's supports", p.written)
	}
	name := in.Locate(p.clean)
	file, err := in.Open(name)
	if err != nil {
		return check.Unreadable(name, err)
	}
	defer file.Close()
	content := bufio.NewReader(check.Interruptible(ctx, file))
	start, err := content.Peek(len(pointerPrefix))
	if err != nil && !errors.Is(err, io.EOF) {
		return check.Unreadable(name, err)
	}
	pointer := isPointer(start)
	switch hash, err := check.Hash(content, ""); {
	case err != nil:
		return check.Unreadable(name, err)
	case hash == p.hash:
		return check.Passed(check.Place{Path: name})
	case pointer:
		return unread(name, errPointer)
	default:
		return check.Failed(check.Place{Path: name}, "snapshot observed=%s expected=%s", hash, p.hash)
	}
}
