package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Local is a repository on this machine.
type Local struct {
	*Store
	// user sees the repository's own refs and settings, and only ever reads them.
	user      runner
	gitDir    string
	commonDir string
	// workTree is empty in a bare repository.
	workTree string
	shallow  bool
	// snapshot is the tree that WorkingFiles last compared.
	snapshot ID
}

// Open finds the repository that holds dir. The caller must close it.
func Open(ctx context.Context, dir string) (*Local, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, usagef("%s is not a folder that can be opened; check the value of -C", dir)
	}
	user := runner{dir: dir, env: baseEnv(append(slices.Clone(homeEnv),
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES", "SUDO_UID")...)}
	// A revision such as ":a" loads the index, which would start the file monitor.
	user = user.configured("core.fsmonitor", "")

	output, err := user.run(ctx, "rev-parse", "--show-object-format", "--is-shallow-repository", "--is-inside-work-tree",
		"--path-format=absolute", "--git-dir", "--git-common-dir")
	if exit, ok := errors.AsType[*exitError](err); ok {
		if strings.Contains(exit.stderr, "not a git repository") {
			return nil, usagef("not in a git repository; run Assay inside one, or name one with -C DIR")
		}
		return nil, usagef("git will not open this repository: %s", exit.stderr)
	}
	if err != nil {
		return nil, err
	}
	facts := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	if len(facts) != 5 {
		return nil, usagef("cannot locate the repository; Assay needs git 2.32 or later, and a path with no line break")
	}

	local := &Local{user: user, shallow: facts[1] == "true", gitDir: facts[3], commonDir: facts[4]}
	if facts[2] == "true" {
		if output, err = user.run(ctx, "rev-parse", "--show-toplevel"); err != nil {
			return nil, err
		}
		local.workTree = strings.TrimSuffix(output, "\n")
	}
	if local.Store, err = newStore(ctx, os.TempDir(), facts[0], filepath.Join(local.commonDir, "objects")); err != nil {
		return nil, err
	}
	return local, nil
}

// Resolve pins a revision to a commit.
func (l *Local) Resolve(ctx context.Context, revision string) (ID, error) {
	output, err := l.user.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	_, refused := errors.AsType[*exitError](err)
	switch id := strings.TrimSpace(output); {
	case err == nil && !strings.HasPrefix(id, "^"):
		return ID(id), nil
	case err != nil && !refused:
		return "", err
	case revision == "HEAD":
		return "", usagef("this branch has no commits yet; make a first commit, then review what follows it")
	case strings.Contains(revision, ".."):
		return "", usagef("%q is a range; name its ends with --base and --head", revision)
	case l.shallow:
		return "", usagef("unknown revision %q in this shallow clone; %s", revision, deepen)
	default:
		return "", usagef("unknown revision %q; check its spelling, or fetch it with `git fetch`", revision)
	}
}

// defaultBranches are tried in order. The remote's come first, because a pull
// request would be compared with them.
var defaultBranches = []string{
	"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master",
	"refs/heads/main", "refs/heads/master", "refs/heads/trunk", "refs/heads/develop",
}

// DefaultBranch returns the full name of the branch that changes are merged into.
func (l *Local) DefaultBranch(ctx context.Context) (string, error) {
	output, err := l.user.run(ctx, append([]string{"for-each-ref", "--format=%(refname) %(symref)"}, defaultBranches...)...)
	if err != nil {
		return "", err
	}
	for _, candidate := range defaultBranches {
		for line := range strings.Lines(output) {
			if name, target, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); name == candidate {
				return cmp.Or(target, name), nil
			}
		}
	}
	if l.shallow {
		return "", usagef("this shallow clone lacks the default branch; fetch it with `git fetch --unshallow origin BRANCH:BRANCH`, and name it with --base")
	}
	return "", usagef("cannot tell which branch is the default; name it with --base, or run `git remote set-head origin --auto`")
}

const deepen = "run `git fetch --unshallow` (with actions/checkout, set `fetch-depth: 0`)"

// MergeBase returns the commit at which head left base.
func (l *Local) MergeBase(ctx context.Context, base, head ID) (ID, error) {
	output, err := l.user.run(ctx, "merge-base", string(base), string(head))
	if err != nil && !answeredNo(err) {
		return "", err
	}
	mergeBase := ID(strings.TrimSpace(output))
	if l.shallow && mergeBase != base && mergeBase != head {
		// A better merge base could lie beyond the cut.
		if cut, err := l.historyIsCut(ctx, base, head); err != nil {
			return "", err
		} else if cut || mergeBase == "" {
			return "", fmt.Errorf("this shallow clone does not reach the merge base; %s", deepen)
		}
	}
	if mergeBase == "" {
		return "", usagef("the base and the head share no history; name another base with --base")
	}
	return mergeBase, nil
}

func (l *Local) historyIsCut(ctx context.Context, base, head ID) (bool, error) {
	edges, err := os.ReadFile(filepath.Join(l.commonDir, "shallow"))
	if err != nil {
		return false, err
	}
	diverged, err := l.user.run(ctx, "rev-list", string(base+"..."+head))
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(strings.Fields(string(edges)), func(id string) bool { return strings.Contains(diverged, id) }), nil
}
