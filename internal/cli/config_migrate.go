package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/git"
	"assay/internal/safetext"
)

func (a *app) migrateCommand() *cobra.Command {
	var dir string
	var toStdout bool
	command := &cobra.Command{
		Use:   "migrate",
		Short: "Write the .assay.toml that matches the working tree's .pr_agent.toml",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir = cmp.Or(dir, ".")
			if repo, err := git.Open(command.Context(), dir); err == nil { // Outside a repository, the folder itself serves.
				dir = cmp.Or(repo.WorkDir(), dir)
				repo.Close()
			}
			return a.migrate(dir, toStdout)
		},
	}
	command.Flags().StringVarP(&dir, "directory", "C", "", "work on the repository in `dir`")
	command.Flags().BoolVar(&toStdout, "stdout", false, "print the file, and write nothing")
	command.Flags().BoolVar(&toStdout, "dry-run", false, "the same as --stdout")
	return command
}

func (a *app) migrate(dir string, toStdout bool) error {
	theirs, err := readPRAgentFile(dir)
	if err != nil {
		return &config.Error{Where: filepath.Join(dir, config.PRAgentFile), Err: err}
	}
	own, notes, err := config.Migrate(theirs)
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.console.log(note)
	}
	if toStdout {
		shown := safetext.Terminal(own)
		if shown != own {
			a.console.log("some characters could act in a terminal, and are shown otherwise; only the written file is exact")
		}
		_, err := io.WriteString(a.console.out, shown)
		return err
	}

	name := filepath.Join(dir, config.RepoFile)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		err = errors.New("it is already there, and is left alone; pass --stdout to see what to add to it")
	}
	if err != nil {
		return &config.Error{Where: name, Err: err}
	}
	_, err = io.WriteString(file, own)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	a.console.log(fmt.Sprintf("wrote %s; it takes effect once it is on the default branch, and %s can then go", name, config.PRAgentFile))
	return nil
}

// readPRAgentFile follows no link out of dir, and reads one byte past the limit so that the parser can refuse it.
func readPRAgentFile(dir string) (string, error) {
	file, err := os.OpenInRoot(dir, config.PRAgentFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("no such file, so there is nothing to migrate")
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, config.MaxFileBytes+1))
	return string(content), err
}
