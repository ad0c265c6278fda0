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

const onlyCommitted = "review only what is committed with --head HEAD"

// HasWorkTree reports whether the repository can hold uncommitted work.
func (l *Local) HasWorkTree() bool { return l.workTree != "" }

// WorkingFiles is like [Store.Files], with the work tree in place of a commit:
// staged, unstaged and untracked files alike. It also reports whether any of them
// differs from the commit head.
func (l *Local) WorkingFiles(ctx context.Context, base, head ID, ignored func(string) bool) (files []*diff.File, uncommitted bool, err error) {
	if !l.HasWorkTree() {
		return nil, false, usagef("this repository has no work tree; name the commit to review with --head")
	}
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
	l.snapshot = tree
	files, err = l.load(ctx, list, ignored)
	return files, uncommitted, err
}

// Snapshot returns the tree that WorkingFiles compared, uncommitted work included,
// or nil before that call. It holds the files marked [diff.File.Private] too.
func (l *Local) Snapshot() *Tree {
	if l.snapshot == "" {
		return nil
	}
	return l.Tree(l.snapshot)
}

// stage is a private copy of the index, to which uncommitted work is added.
type stage struct {
	*Local
	git runner
	// problems and private hold [diff.File]'s fields of those names, by path.
	problems map[string]string
	private  map[string]string
}

// stageIndex is not called "index", where the store's other commands would find
// the change's attributes.
const stageIndex = "stage"

// workTreeSettings are those of the user's settings that say how to read their
// disk. None of them names a program.
const workTreeSettings = `^core\.(autocrlf|eol|excludesfile|filemode|ignorecase|precomposeunicode|symlinks)$`

func (l *Local) newStage(ctx context.Context) (*stage, error) {
	settings, err := l.user.run(ctx, "config", "-z", "--get-regexp", workTreeSettings)
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	git := l.git.inWorkTree(l.workTree).with("GIT_INDEX_FILE=" + filepath.Join(l.dir, stageIndex))
	for _, setting := range splitNUL(settings) {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		git = git.configured(key, value)
	}

	shared, err := fs.Glob(os.DirFS(l.gitDir), "sharedindex.*")
	for _, name := range shared {
		err = errors.Join(err, l.borrow(filepath.Join(l.gitDir, name), name))
	}
	err = errors.Join(err,
		l.borrow(filepath.Join(l.gitDir, "index"), stageIndex),
		l.borrow(filepath.Join(l.commonDir, "info", "exclude"), "info/exclude"),
	)
	return &stage{Local: l, git: git, problems: map[string]string{}, private: map[string]string{}}, err
}

// borrow copies one of git's files, if there is one, into the private directory.
// It keeps the time, by which git tells whether the index can be trusted.
func (l *Local) borrow(from, name string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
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

	var gone, present, unmerged []string
	for record := range slices.Chunk(splitNUL(tracked), 2) {
		switch status, name := record[0], record[1]; status {
		case "D":
			gone = append(gone, name)
		case "U":
			unmerged = append(unmerged, name)
			fallthrough
		default:
			present = append(present, name)
		}
	}
	present = append(present, splitNUL(untracked)...)
	if len(present) > maxChangedFiles {
		return usagef("the work tree has over %d new or edited files; ignore some, or %s", maxChangedFiles, onlyCommitted)
	}
	if err := s.update(ctx, gone, "--force-remove"); err != nil {
		return err
	}
	if err := s.add(ctx, present); err != nil || len(present) == 0 {
		return err
	}

	// No tree can be written while a conflict that was too large to add remains.
	unmerged = slices.DeleteFunc(unmerged, func(name string) bool { return s.problems[name] == "" })
	if err := s.update(ctx, unmerged, "--force-remove"); err != nil {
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
	var total int64
	for _, name := range paths {
		var size int64
		// Git itself removes a file that is gone, and reports one that it cannot read.
		if info, err := os.Lstat(filepath.Join(s.workTree, name)); err == nil {
			size = info.Size()
		}
		switch folder, nested := strings.CutSuffix(name, "/"); {
		case nested:
			s.problems[folder] = "an untracked git repository; ignore it, or " + onlyCommitted
		case size > maxFileBytes:
			s.problems[name] = tooLarge(&TooLargeError{Size: size, Limit: maxFileBytes})
		default:
			readable, total = append(readable, name), total+size
		}
	}
	if total > maxChangeBytes {
		return usagef("the work tree has over %s of new or edited files; ignore some, or %s", byteSize(maxChangeBytes), onlyCommitted)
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
		if file.Problem != "" && file.Kind == diff.Deleted { // It is on the disk, though not in the stage.
			file.Kind, file.Mode = diff.Modified, file.OldMode
		}
		delete(unlisted, file.Path)
	}
	atBase := s.Tree(base)
	for _, name := range slices.Sorted(maps.Keys(unlisted)) {
		file := &diff.File{Path: name, Kind: diff.Added, OldMode: diff.Absent, Mode: diff.Regular, Problem: unlisted[name]}
		if old, err := atBase.lookup(name); err == nil && isFile(old.mode) {
			file.Kind, file.OldPath, file.OldMode, file.Mode = diff.Modified, name, old.mode, old.mode
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", nil, err
		}
		list = append(list, changed{File: file})
	}
	return tree, list, nil
}
