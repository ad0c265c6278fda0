package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"assay/internal/diff"
)

const (
	maxCommits      = 10_000
	maxCommitBytes  = 1 << 20
	maxHistoryBytes = 32 << 20
)

// Commits returns the commits that head adds to base, oldest first.
func (l *Local) Commits(ctx context.Context, base, head ID) ([]diff.Commit, error) {
	return l.commits(ctx, l.user, base, head)
}

// commits lists with lister, which knows where a shallow history ends. It reads
// the raw objects, because `git log` stops printing a message at a NUL byte.
func (s *Store) commits(ctx context.Context, lister runner, base, head ID) ([]diff.Commit, error) {
	output, err := lister.run(ctx, "rev-list", "--reverse", "--max-count="+strconv.Itoa(maxCommits+1), string(head), "^"+string(base))
	if err != nil {
		return nil, err
	}
	ids := strings.Fields(output)
	if len(ids) > maxCommits {
		return nil, fmt.Errorf("the change has over %d commits; review it in parts with --base and --head", maxCommits)
	}

	commits, total := make([]diff.Commit, len(ids)), 0
	for i, id := range ids {
		raw, err := s.objects.read(id, maxCommitBytes)
		if err != nil {
			return nil, fmt.Errorf("read the message of commit %.12s: %w", id, err)
		}
		if total += len(raw); total > maxHistoryBytes {
			return nil, fmt.Errorf("the commit messages pass %s; shorten them, or review the change in parts", byteSize(maxHistoryBytes))
		}
		_, message, _ := strings.Cut(raw, "\n\n")
		commits[i] = diff.Commit{ID: id, Message: strings.TrimSpace(diff.Clean(message))}
	}
	return commits, nil
}
