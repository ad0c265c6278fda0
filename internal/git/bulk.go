package git

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	bulkFiles = 2000
	bulkBytes = 32 << 20
)

// prefetchFiles readies the small blobs of up to bulkFiles files. For many, git is
// cheaper run once with its output buffered than kept waiting for each request.
func (s *Store) prefetchFiles(ctx context.Context, files []changed) error {
	ids := blobsOf(files)
	if len(ids) <= prefetchCount {
		return s.objects.prefetch(ids)
	}
	sizes, err := s.git.feed(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer")
	if err != nil {
		return err
	}
	var small strings.Builder
	total := 0
	for line := range strings.Lines(sizes) {
		// What is missing or large is left for a read of its own, which says so.
		id, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		if size, err := strconv.Atoi(number); err == nil && size <= prefetchBytes && total+size <= bulkBytes {
			small.WriteString(id + "\n")
			total += size
		}
	}
	output, err := s.git.feed(ctx, small.String(), "cat-file", "--batch=%(objectname) %(objectsize)", "--buffer")
	if err != nil {
		return err
	}

	ready := make(map[string]string, len(ids))
	for output != "" {
		header, rest, _ := strings.Cut(output, "\n")
		id, number, _ := strings.Cut(header, " ")
		size, err := strconv.Atoi(number)
		if err != nil || size < 0 || size >= len(rest) {
			return fmt.Errorf("cannot parse git's objects at %.80q", header)
		}
		ready[id], output = rest[:size], rest[size+1:]
	}
	s.objects.mu.Lock()
	defer s.objects.release()
	s.objects.ready = ready
	return nil
}

// numberedTrees stores two trees in which the files' sides are named 0, 1, 2 and so
// on. They are spelt out here because `git mktree` opens every blob to learn its type.
func (s *Store) numberedTrees(ctx context.Context, files []changed) (ids []string, err error) {
	names := make([]string, len(files))
	for i := range files {
		names[i] = strconv.Itoa(i)
	}
	slices.Sort(names)

	var before, after []byte
	for _, name := range names {
		i, _ := strconv.Atoi(name)
		if before, err = hex.AppendDecode(fmt.Appendf(before, "100644 %s\x00", name), []byte(files[i].oldID)); err != nil {
			return nil, err
		}
		if after, err = hex.AppendDecode(fmt.Appendf(after, "100644 %s\x00", name), []byte(files[i].newID)); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp(s.dir, "trees-")
	if err != nil {
		return nil, err
	}
	paths := []string{filepath.Join(dir, "before"), filepath.Join(dir, "after")}
	if err := errors.Join(os.WriteFile(paths[0], before, 0o600), os.WriteFile(paths[1], after, 0o600)); err != nil {
		return nil, err
	}
	output, err := s.git.run(ctx, append([]string{"hash-object", "-w", "-t", "tree", "--no-filters", "--"}, paths...)...)
	return strings.Fields(output), err
}
