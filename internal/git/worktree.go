package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/diff"
)

// HasWorkTree reports whether the repository can hold uncommitted work.
func (l *Local) HasWorkTree() bool { return l.workTree != "" }

// WorkingFiles is like [Store.Files], with the work tree in place of a commit:
// staged, unstaged and untracked files alike. It also reports whether any of them
// differs from the commit head.
func (l *Local) WorkingFiles(ctx context.Context, base, head ID, ignored func(string) bool) (files []*diff.File, uncommitted bool, err error) {
	stage, err := l.newStage(ctx)
	if err != nil {
		return nil, false, err
	}
	if err := stage.addEverything(ctx, base); err != nil {
		return nil, false, err
	}
	tree, list, err := stage.changes(ctx, base)
	if err != nil {
		return nil, false, err
	}
	if added, err := stage.addNewlyIgnored(ctx, base, list); err != nil {
		return nil, false, err
	} else if added {
		if tree, list, err = stage.changes(ctx, base); err != nil {
			return nil, false, err
		}
	}

	commit, err := l.objects.read(string(head), maxCommitBytes)
	if err != nil {
		return nil, false, err
	}
	uncommitted = len(stage.problems) > 0 || !strings.HasPrefix(commit, "tree "+string(tree))
	files, err = l.load(ctx, list, ignored)
	return files, uncommitted, err
}

// stage is a private copy of the index, to which uncommitted work is added.
type stage struct {
	*Local
	git runner
	// problems and private hold [diff.File]'s fields of those names, by path.
	problems map[string]string
	private  map[string]string
}

// workTreeSettings are those of the user's settings that say how to read their
// disk. None of them names a program.
const workTreeSettings = `^core\.(autocrlf|eol|excludesfile|filemode|ignorecase|precomposeunicode|symlinks)$`

func (l *Local) newStage(ctx context.Context) (*stage, error) {
	settings, err := l.user.run(ctx, "config", "-z", "--get-regexp", workTreeSettings)
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	git := l.git.inWorkTree(l.workTree)
	for _, setting := range splitNUL(settings) {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		git = git.configured(key, value)
	}

	shared, err := fs.Glob(os.DirFS(l.gitDir), "sharedindex.*")
	for _, name := range append(shared, "index") {
		err = errors.Join(err, l.borrow(l.gitDir, name))
	}
	err = errors.Join(err, l.borrow(l.commonDir, "info/exclude"))
	return &stage{Local: l, git: git, problems: map[string]string{}, private: map[string]string{}}, err
}

// borrow copies one of git's files, if there is one, into the private directory.
// It keeps the time, by which git tells whether the index can be trusted.
func (l *Local) borrow(from, name string) error {
	info, err := os.Stat(filepath.Join(from, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(filepath.Join(from, name))
	if err != nil {
		return err
	}
	if err := l.write(name, string(content)); err != nil {
		return err
	}
	return os.Chtimes(filepath.Join(l.dir, name), info.ModTime(), info.ModTime())
}

func (s *stage) addEverything(ctx context.Context, base ID) error {
	if _, err := s.git.run(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"); err != nil && !answeredNo(err) {
		return err
	}
	// "dirty" keeps git from starting inside a submodule, under that one's settings.
	tracked, err := s.git.run(ctx, "diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
	if err != nil {
		return err
	}
	untracked, err := s.git.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}

	var gone, present []string
	for record := range slices.Chunk(splitNUL(tracked), 2) {
		if record[0] == "D" {
			gone = append(gone, record[1])
		} else {
			present = append(present, record[1])
		}
	}
	present = append(present, splitNUL(untracked)...)
	if len(present) > maxChangedFiles {
		return usagef("the work tree has over %d new or edited files; ignore some, or review only what is committed with --head HEAD", maxChangedFiles)
	}
	if err := s.update(ctx, gone, "--force-remove"); err != nil {
		return err
	}
	if err := s.add(ctx, present); err != nil || len(present) == 0 {
		return err
	}

	filtered, err := s.Marked(ctx, base, "filter", present)
	for name := range filtered {
		s.private[name] = "uncommitted, and git would filter it (as git-crypt does) before it leaves this machine"
	}
	return err
}

// add stages paths, except those that would be too large to read.
func (s *stage) add(ctx context.Context, paths []string) error {
	var readable []string
	for _, name := range paths {
		if folder, nested := strings.CutSuffix(name, "/"); nested {
			s.problems[folder] = "an untracked git repository; ignore it, or review only what is committed with --head HEAD"
		} else if info, err := os.Lstat(filepath.Join(s.workTree, name)); err == nil && info.Size() > maxFileBytes {
			s.problems[name] = tooLarge(&TooLargeError{Size: info.Size(), Limit: maxFileBytes})
		} else {
			readable = append(readable, name)
		}
	}
	return s.update(ctx, readable, "--add", "--remove", "--replace")
}

func (s *stage) update(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := s.git.feed(ctx, joinNUL(paths), slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
	return err
}

// changes lists how the stage differs from base, with the paths that were not staged.
func (s *stage) changes(ctx context.Context, base ID) (ID, []changed, error) {
	output, err := s.git.run(ctx, "write-tree", "--missing-ok")
	if err != nil {
		return "", nil, err
	}
	tree := ID(strings.TrimSpace(output))
	list, err := s.list(ctx, base, tree)
	if err != nil {
		return "", nil, err
	}

	unlisted := maps.Clone(s.problems)
	for _, file := range list {
		file.Problem, file.Private = s.problems[file.Path], s.private[file.Path]
		delete(unlisted, file.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(unlisted)) {
		file := &diff.File{Path: name, Kind: diff.Added, OldMode: diff.Absent, Mode: diff.Regular, Problem: unlisted[name]}
		list = append(list, changed{File: file})
	}
	return tree, list, nil
}
