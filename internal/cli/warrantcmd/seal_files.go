package warrantcmd

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"assay/internal/git"
	"assay/internal/warrant"
	"assay/internal/warrant/seal"
)

// sealer is a workspace that is ready to be sealed from.
type sealer struct {
	*workspace
	repo *seal.Repo
}

// noExecution is for a command that runs no checker.
var noExecution = denial{exec: true}

// openForSealing is like open. The caller must close the result.
func (a *app) openForSealing(ctx context.Context, deny denial) (_ *sealer, err error) {
	w, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	head, err := w.Resolve(ctx, "HEAD")
	if _, noCommit := errors.AsType[git.UsageError](err); err != nil && !noCommit {
		return nil, err
	}
	repo := &seal.Repo{Snapshot: w.snapshot, Dir: w.WorkDir(), Head: string(head), Now: time.Now(), URI: w.uri, Warn: a.warnOnce()}
	if repo.Tracked, _, err = w.WorkPaths(ctx); err != nil {
		return nil, err
	}
	if repo.Checkers, err = a.checkers(w, deny); err != nil {
		return nil, err
	}
	return &sealer{w, repo}, nil
}

// warnOnce is for what several passes over the files may each come upon.
func (a *app) warnOnce() func(string, ...any) {
	said := map[string]bool{}
	return func(format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !said[text] {
			said[text] = true
			a.warn("%s", text)
		}
	}
}

func (s *sealer) artifact(name string) (string, error) {
	uri, err := s.uri(name)
	if err != nil {
		return "", fmt.Errorf("artifact: %w", err)
	}
	return uri, nil
}

// sealed loads the warrant of an artifact, which may be named by its sidecar.
func (s *sealer) sealed(name string) (*warrant.Warrant, error) {
	uri, err := s.artifact(name)
	if err != nil {
		return nil, err
	}
	w, err := s.repo.Load(uri)
	if artifact, isSidecar := strings.CutSuffix(uri, warrant.Suffix); w == nil && err == nil && isSidecar {
		uri = artifact
		w, err = s.repo.Load(uri)
	}
	switch {
	case err != nil:
		return nil, &ExitError{Revoked, err}
	case w == nil:
		return nil, fmt.Errorf("no warrant sidecar for %s; `assay warrant verify` makes one", uri)
	}
	// A moved sidecar still names its old artifact, and must not decide where a write goes.
	w.Artifact.URI = uri
	return w, nil
}

// readInput reads the file that a flag names, from the current folder.
func readInput[T any](flag, name string, parse func(string) (T, error)) (value T, err error) {
	if name == "" {
		return value, fmt.Errorf("name a file with %s", flag)
	}
	file, err := os.Open(name)
	if err != nil {
		return value, fmt.Errorf("%s: %w", flag, err)
	}
	defer file.Close()
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, warrant.MaxBytes+1)); err != nil {
		return value, fmt.Errorf("%s: %w", flag, err)
	}
	if value, err = parse(content.String()); err != nil {
		return value, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

// replaceFile writes a whole file or nothing. A symlink at name is replaced, not followed,
// and one above it is followed only within dir.
func replaceFile(dir, name string, content []byte) (err error) {
	defer func() {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
			err = cause.Err
		}
		if err != nil {
			err = fmt.Errorf("cannot write %s: %w", name, err)
		}
	}()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(name), ".assay-"+rand.Text())
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary) // The first error says more.
	}
	return err
}
