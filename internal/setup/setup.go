// Package setup plans and writes the files that put Assay to work on a repository.
// It only ever adds files.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"assay/internal/config"
)

// Request is what the user asked for, and what is known of their repository.
type Request struct {
	// Forge is empty when it is to be worked out.
	Forge Forge
	// Action and Image are the flags. ReleasedAction is the build's own, as owner/repo@commit.
	Action, Image, ReleasedAction string
	Host                          config.Host
	// Remotes are addresses, which may hold passwords. Tracked are the paths in the index.
	Remotes, Tracked []string
}

// Plan is what is to be written, and what is left for a person to do.
type Plan struct {
	Forge Forge
	// Reason is what the forge was chosen by.
	Reason string
	Files  []File
	// Notes are about what the repository already has.
	Notes, Steps []string
}

// File is one file of a set-up.
type File struct {
	Path, Content string
	// Exists is set for one that is left alone.
	Exists bool
}

// Prepare reads the work tree at root, and writes nothing.
func Prepare(root *os.Root, request Request) (plan Plan, err error) {
	tree := workTree{root}
	if plan.Forge, plan.Reason, err = chooseForge(tree, request); err != nil {
		return Plan{}, err
	}
	address, err := request.address(plan.Forge)
	if err != nil {
		return Plan{}, err
	}
	jobs, err := tree.jobFiles()
	if err != nil {
		return Plan{}, err
	}
	plan.Files = plan.jobs(tree, jobs, address)
	if err := tree.markExisting(plan.Files); err != nil {
		return Plan{}, err
	}
	plan.Steps = plan.nextSteps(address == "")
	plan.Notes = append(plan.Notes, neighbours(jobs, plan.Files, request.Tracked)...)

	// A second file would outrank theirs key by key, and `config migrate` would refuse to replace it.
	if tree.has(config.PRAgentFile) && !tree.has(config.RepoFile) {
		plan.Notes = append(plan.Notes, fmt.Sprintf(
			"Assay reads %s as it is, so no %s is written. `assay config migrate` turns the one into the other.", config.PRAgentFile, config.RepoFile))
		return plan, nil
	}
	plan.Files = append(plan.Files, File{config.RepoFile, template("settings.toml"), tree.has(config.RepoFile)})
	return plan, nil
}

// Write makes the files that do not exist, or none of them.
func (p Plan) Write(root *os.Root) error {
	var made []string
	for _, file := range p.Files {
		if file.Exists {
			continue
		}
		if err := (workTree{root}).create(file); err != nil {
			for _, name := range made {
				err = errors.Join(err, root.Remove(name))
			}
			return fmt.Errorf("write %s: %w", file.Path, err)
		}
		made = append(made, file.Path)
	}
	return nil
}

// workTree reaches nothing outside a checkout, and writes through no symlink inside it.
type workTree struct{ root *os.Root }

// has counts a symlink that leads nowhere, and whatever cannot be looked at.
func (t workTree) has(name string) bool {
	_, err := t.root.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func (t workTree) markExisting(files []File) error {
	for i, file := range files {
		if err := t.checkFolder(path.Dir(file.Path)); err != nil {
			return err
		}
		files[i].Exists = t.has(file.Path)
	}
	return nil
}

// checkFolder refuses a folder that is, or lies under, a symlink or a file. It need not exist.
func (t workTree) checkFolder(name string) error {
	at := ""
	for part := range strings.SplitSeq(name, "/") {
		at = path.Join(at, part)
		switch info, err := t.root.Lstat(at); {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || !info.IsDir():
			return &config.Error{Where: at, Err: cmp.Or(err, errors.New("a symlink or a file is here, so nothing was written; make it a real folder"))}
		}
	}
	return nil
}

func (t workTree) create(f File) error {
	if err := t.checkFolder(path.Dir(f.Path)); err != nil {
		return err
	}
	if err := t.root.MkdirAll(path.Dir(f.Path), 0o777); err != nil {
		return err
	}
	file, err := t.root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, f.Content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, t.root.Remove(f.Path))
	}
	return nil
}
