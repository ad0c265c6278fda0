package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

var (
	errNoWorkTree  = UsageError("this repository has no work tree; run the command in a checkout")
	errSpecialFile = errors.New("it is not an ordinary file")
)

// WorkDir returns the top of the work tree. It is empty in a bare repository.
func (l *Local) WorkDir() string { return l.workTree }

// WorkFS returns the files on disk, ignored ones included, without .git. Symlinks are
// followed only within the work tree. An ordinary file opens as an [*os.File].
func (l *Local) WorkFS() (fs.FS, error) {
	root, err := l.openWorkTree()
	if err != nil {
		return nil, err
	}
	// The root closes itself once nothing refers to it.
	return workFS{root}, nil
}

func (l *Local) openWorkTree() (*os.Root, error) {
	if !l.HasWorkTree() {
		return nil, errNoWorkTree
	}
	return os.OpenRoot(l.workTree)
}

type workFS struct{ root *os.Root }

func (f workFS) Stat(name string) (fs.FileInfo, error) {
	if _, err := follow(f.root, name, true); err != nil {
		return nil, pathError("stat", name, err)
	}
	return f.root.Stat(name)
}

func (f workFS) Lstat(name string) (fs.FileInfo, error) {
	if _, err := follow(f.root, name, false); err != nil {
		return nil, pathError("stat", name, err)
	}
	return f.root.Lstat(name)
}

func (f workFS) ReadLink(name string) (string, error) {
	if _, err := follow(f.root, name, false); err != nil {
		return "", pathError("readlink", name, err)
	}
	return f.root.Readlink(name)
}

func (f workFS) Open(name string) (fs.File, error) {
	switch info, err := f.Stat(name); {
	case err != nil:
		return nil, pathError("open", name, err)
	case info.Mode().IsRegular():
		return f.root.FS().Open(name)
	case info.IsDir():
		entries, err := fs.ReadDir(f.root.FS(), name)
		if err != nil {
			return nil, err
		}
		return &openFolder{info, slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return isReservedName(e.Name()) })}, nil
	default:
		// Opening a named pipe would wait for ever.
		return nil, pathError("open", name, errSpecialFile)
	}
}

// WorkPaths lists the paths in the index, some of which may be gone from the disk, and
// the other files that are not ignored. It leaves out untracked repositories.
func (l *Local) WorkPaths(ctx context.Context) (tracked, untracked []string, err error) {
	return l.workPaths(ctx, "--cached", "--others")
}

func (l *Local) workPaths(ctx context.Context, which ...string) (tracked, untracked []string, err error) {
	if !l.HasWorkTree() {
		return nil, nil, errNoWorkTree
	}
	git := l.user.printing(maxListingBytes)
	git.dir = l.workTree
	output, err := git.run(ctx, append([]string{"ls-files", "-z", "-t", "--exclude-standard"}, which...)...)
	if err != nil {
		return nil, nil, err
	}
	for _, record := range splitNUL(output) {
		if tag, name, _ := strings.Cut(record, " "); tag != "?" {
			tracked = append(tracked, name)
		} else if !strings.HasSuffix(name, "/") {
			untracked = append(untracked, name)
		}
	}
	// A path in conflict is listed once for each side.
	return slices.Compact(tracked), untracked, nil
}

// Rename is a changed path. From is empty for an addition and To for a deletion; they
// are equal for an edit.
type Rename struct{ From, To string }

// maxMoveCandidates bounds the untracked files among which a deleted one is sought.
const maxMoveCandidates = 1000

// ChangedSince lists how the work tree differs from a commit, untracked files included.
// It must not run beside [Local.WorkingFiles] or itself, whose private index it shares.
func (l *Local) ChangedSince(ctx context.Context, base ID) ([]Rename, error) {
	if err := checkIDs(base); err != nil {
		return nil, err
	}
	_, untracked, err := l.workPaths(ctx, "--others")
	if err != nil {
		return nil, err
	}
	stage, err := l.newStage(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := stage.changedNames(ctx, base)
	if err != nil {
		return nil, err
	}

	// Git sees a move by plain `mv` only once it is told of the new name.
	if len(untracked) > 0 && len(untracked) <= maxMoveCandidates && slices.ContainsFunc(changes, func(r Rename) bool { return r.To == "" }) {
		if _, err := stage.git.with("GIT_LITERAL_PATHSPECS=1").feed(ctx, joinNUL(untracked),
			"add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
			return nil, err
		}
		return stage.changedNames(ctx, base)
	}
	for _, name := range untracked {
		changes = append(changes, Rename{To: name})
	}
	return changes, nil
}

func (s *stage) changedNames(ctx context.Context, base ID) (changes []Rename, err error) {
	// Unlike diff-index, diff passes over a file that was only touched.
	output, err := s.git.printing(maxListingBytes).run(ctx,
		"diff", "-z", "--name-status", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", string(base), "--")
	if err != nil {
		return nil, err
	}
	for fields := splitNUL(output); len(fields) > 0; {
		paths := 1
		if strings.HasPrefix(fields[0], "R") {
			paths = 2
		}
		if len(fields) <= paths {
			return nil, fmt.Errorf("cannot parse git's list of changes at %.80q", fields[0])
		}
		change := Rename{From: fields[1], To: fields[paths]}
		switch fields[0] {
		case "A":
			change.From = ""
		case "D":
			change.To = ""
		}
		changes, fields = append(changes, change), fields[1+paths:]
	}
	return changes, nil
}
