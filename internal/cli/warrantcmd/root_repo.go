package warrantcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/check"
	"assay/internal/check/all"
	"assay/internal/git"
	"assay/internal/sandbox"
	"assay/internal/syntax"
)

// workspace is an open repository, and its work tree as checkers see it.
type workspace struct {
	*git.Local
	snapshot *check.Snapshot
	parser   *syntax.Parser
	// from is the --repo folder, with no symlink in it.
	from string
}

// open opens the repository that holds --repo. The caller must close it.
func (a *app) open(ctx context.Context) (*workspace, error) {
	from, err := filepath.Abs(a.repo)
	if err == nil {
		from, err = filepath.EvalSymlinks(from)
	}
	if info, statErr := os.Stat(from); err != nil || statErr != nil || !info.IsDir() {
		return nil, fmt.Errorf("not a directory: %s; check the value of --repo", a.repo)
	}
	local, err := git.Open(ctx, from)
	if usage, ok := errors.AsType[git.UsageError](err); ok {
		return nil, errors.New(strings.Replace(string(usage), " -C", " --repo", 1))
	} else if err != nil {
		return nil, err
	}
	files, err := local.WorkFS()
	if err != nil {
		return nil, errors.Join(err, local.Close())
	}
	at := func(ctx context.Context, commit string) (fs.FS, error) {
		id, err := local.Resolve(ctx, commit)
		if err != nil {
			return nil, err
		}
		return local.Tree(id).FS(ctx), nil
	}
	return &workspace{
		Local: local, from: from, parser: syntax.NewParser(),
		snapshot: &check.Snapshot{Files: files, At: at, CopyTo: local.CopyWorkTo},
	}, nil
}

func (w *workspace) close() {
	w.parser.Close()
	_ = w.Close() // Only a temporary folder is left to remove.
}

// uri turns a path that is absolute, or relative to --repo, into one from the top of
// the repository. The file need not exist.
func (w *workspace) uri(name string) (string, error) {
	relative, err := filepath.Rel(w.WorkDir(), w.resolve(name))
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("path outside repo: %s", name)
	}
	return check.CleanPath(filepath.ToSlash(relative))
}

// resolve makes a path absolute, and follows the symlinks of as much of it as exists.
func (w *workspace) resolve(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.from, name)
	}
	for known, rest := filepath.Clean(name), ""; ; {
		if resolved, err := filepath.EvalSymlinks(known); err == nil {
			return filepath.Join(resolved, rest)
		}
		parent := filepath.Dir(known)
		if parent == known {
			return name
		}
		known, rest = parent, filepath.Join(filepath.Base(known), rest)
	}
}

// denial holds the flags that forbid executing checkers.
type denial struct{ exec, shell bool }

func (d *denial) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&d.exec, "deny-exec", false, "run no test and no shell command; such a checker gives ERROR (or ASSAY_DENY_EXEC)")
	command.Flags().BoolVar(&d.shell, "deny-shell", false, "run no shell command; such a checker gives ERROR (or ASSAY_DENY_SHELL)")
}

// checkers returns every form, allowed what neither a flag nor a variable denies.
func (a *app) checkers(w *workspace, deny denial) (check.Set, error) {
	options := all.Options{Parser: w.parser}
	switch {
	case deny.exec || a.settings.DenyExec:
		return all.New(options), nil
	case deny.shell || a.settings.DenyShell:
		options.Allow = check.RunTests
	default:
		options.Allow = check.RunShell
	}
	var err error
	if options.Sandbox, err = a.sandbox(w); err != nil {
		return check.Set{}, err
	}
	return all.New(options), nil
}

func (a *app) sandbox(w *workspace) (*sandbox.Sandbox, error) {
	if a.Sandbox != nil {
		return a.Sandbox()
	}
	kind, err := sandbox.ParseKind(string(a.settings.Sandbox))
	return sandbox.New(sandbox.Options{Kind: kind, Env: a.Env, Repository: w.WorkDir()}), err
}
