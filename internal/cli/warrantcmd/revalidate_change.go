package warrantcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"assay/internal/check"
	"assay/internal/git"
	"assay/internal/warrant/recheck"
)

// describeChange fills in what changed, and from where.
func (w *workspace) describeChange(ctx context.Context, f revalidateFlags, in *recheck.Input) (err error) {
	in.SinceSeal = func(ctx context.Context, commit string, _ []string) ([]recheck.Change, error) {
		id, err := w.Resolve(ctx, commit)
		if err != nil {
			return nil, err
		}
		return w.changesSince(ctx, id)
	}
	if f.changedPaths != "" {
		in.Changes, err = readInput("--changed-paths", f.changedPaths, w.parseChangedPaths)
	}
	if f.since == "" {
		return err
	}

	if strings.Contains(f.since, "..") {
		return fmt.Errorf("--since: %q is a range; name only its start, since the work tree is its end", f.since)
	}
	tip, err := w.Resolve(ctx, f.since)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	head, err := w.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	base := tip
	if head != tip {
		if base, err = w.MergeBase(ctx, tip, head); err != nil {
			return errors.New(strings.ReplaceAll(err.Error(), "--base", "--since"))
		}
	}
	if in.Changes, err = w.changesSince(ctx, base); err != nil {
		return err
	}
	if in.Base, err = w.commit(ctx, base); err == nil && tip != base {
		in.Tip, err = w.commit(ctx, tip)
	}
	return err
}

func (w *workspace) commit(ctx context.Context, id git.ID) (*recheck.Commit, error) {
	tree := w.Tree(id)
	paths, err := tree.Paths(ctx)
	return &recheck.Commit{Files: tree.FSBeside(ctx, w.snapshot.Files), Paths: paths}, err
}

func (w *workspace) changesSince(ctx context.Context, base git.ID) ([]recheck.Change, error) {
	renames, err := w.ChangedSince(ctx, base)
	changes := make([]recheck.Change, len(renames))
	for i, rename := range renames {
		changes[i] = recheck.Change(rename)
	}
	return changes, err
}

// parseChangedPaths reads paths from the top of the repository, as git prints them. It
// refuses what is plainly another form, which would otherwise select nothing and pass.
func (w *workspace) parseChangedPaths(content string) (changes []recheck.Change, err error) {
	if len(content) > maxChangedPathsBytes {
		return nil, fmt.Errorf("the list is over the limit of %d MiB", maxChangedPathsBytes>>20)
	}
	text, err := io.ReadAll(asText(strings.NewReader(content)))
	if err != nil {
		return nil, err
	} else if !utf8.Valid(text) {
		return nil, errors.New("the list is in another encoding; save it as UTF-8")
	}
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		name := strings.TrimSpace(line)
		if strings.ContainsAny(name, "\t\x00") {
			return nil, fmt.Errorf("%.80q is not one path; list them one a line, as `git diff --name-only` does", name)
		} else if name == "" {
			continue
		}
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		} else {
			name = strings.ReplaceAll(name, `\`, "/")
		}
		if filepath.IsAbs(name) {
			name, err = w.uri(name)
		} else {
			name, err = check.CleanPath(name)
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, recheck.Change{From: name, To: name})
	}
	return changes, nil
}

// maxChangedPathsBytes is below what readInput reads, so a list is never cut short unseen.
const maxChangedPathsBytes = 16 << 20
