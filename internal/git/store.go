package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ID is the full name of a git object.
type ID string

// Store reads objects through a private, throwaway git directory. That directory
// has no hooks, filters, diff drivers or file monitor, so nothing that a
// repository configures or that a change's attributes name can run.
type Store struct {
	dir     string
	git     runner
	objects *objectReader
	// upstream supplies absent objects. It is nil for a repository on this machine.
	upstream *upstream
}

// overrides outrank every .gitattributes file. Both attributes would let a change
// rewrite an uncommitted file before it is read.
const overrides = "* -ident -working-tree-encoding\n"

// newStore makes a store in parent that borrows the objects in the folder borrowed, if any.
func newStore(ctx context.Context, parent, objectFormat, borrowed string) (*Store, error) {
	dir, err := filepath.Abs(parent)
	if err == nil {
		dir, err = os.MkdirTemp(dir, "assay-git-")
	}
	if err != nil {
		return nil, fmt.Errorf("make a scratch folder (set TMPDIR to a writable one): %w", err)
	}
	git := runner{dir: dir, env: baseEnv(homeEnv...)}.
		with("GIT_DIR="+dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull).
		configured("core.attributesFile", os.DevNull)
	store := &Store{dir: dir, git: git, objects: newObjectReader(ctx, git)}

	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		store.write("HEAD", "ref: refs/heads/none\n"),
		store.configure(objectFormat),
		store.write(".gitignore", "*\n"), // TMPDIR may lie in the work tree.
		store.write("info/attributes", overrides),
		store.write("objects/info/alternates", borrowed+"\n"),
	)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

func (s *Store) configure(objectFormat string) error {
	return s.write("config", "[core]\nrepositoryFormatVersion = 1\nlooseCompression = 0\nuntrackedCache = false\n"+
		"[extensions]\nobjectFormat = "+objectFormat+"\n")
}

// write makes a file in the private directory, and cannot make one outside it.
func (s *Store) write(name, content string) error {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	name = filepath.FromSlash(name)
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(content), 0o600)
}

// Close stops the store's processes and removes its private directory.
func (s *Store) Close() error {
	s.objects.rest()
	return os.RemoveAll(s.dir)
}
