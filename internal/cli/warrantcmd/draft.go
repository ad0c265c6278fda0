package warrantcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/budget"
	"assay/internal/check/all"
	"assay/internal/command/draft"
	"assay/internal/evidence"
	"assay/internal/warrant"
)

func (a *app) draftCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "draft DOCUMENT",
		Short: "Have a model draft a document's claims, for a person to read and seal",
		Long: `Have a model draft a document's claims, for a person to read and seal.

The model is sent the document and the tracked files that it names. Each check that it
writes is run, and those that hold now go into a new claims file. Nothing is sealed,
overwritten or executed.

Exit status: 0 the file was written; 2 it could not be drafted; 5 no claim holds.`,
		Args: oneArtifact,
		RunE: func(command *cobra.Command, args []string) error {
			if err := vacant(out); err != nil {
				return err
			}
			if a.Draft == nil {
				return errors.New("this build can ask no model")
			}
			w, err := a.open(command.Context())
			if err != nil {
				return err
			}
			defer w.close()
			job, err := a.Draft(command, w.WorkDir())
			if err == nil {
				err = w.prepareDraft(command.Context(), args[0], &job)
			}
			if err != nil {
				return err
			}
			result, err := draft.Run(command.Context(), job)
			if errors.Is(err, budget.ErrCeiling) {
				return fmt.Errorf("%w: raise ASSAY_MAX_TOKENS_PER_RUN or ASSAY_MAX_COST_PER_RUN", err)
			} else if err != nil {
				return err
			}
			return a.finishDraft(args[0], out, result)
		},
	}
	command.Flags().StringVar(&out, "out", "claims.json", "the new claims `file`")
	return command
}

// vacant refuses, before anything is spent, a file that could not be written.
func vacant(out string) error {
	if _, err := os.Lstat(out); err == nil {
		return fmt.Errorf("%s exists, and is never overwritten; name another file with --out", out)
	}
	if info, err := os.Stat(filepath.Dir(out)); out == "" || err != nil || !info.IsDir() {
		return errors.New("--out must name a new file in a folder that exists")
	}
	return nil
}

// prepareDraft hides from the model each file that git does not track, such as a .env,
// and each that git would filter, since the work tree holds git-crypt's plaintext.
func (w *workspace) prepareDraft(ctx context.Context, document string, job *draft.Job) (err error) {
	if job.Document, err = w.uri(document); err != nil {
		return err
	}
	if job.Paths, _, err = w.WorkPaths(ctx); err != nil {
		return err
	}
	filtered, err := w.WorkMarked(ctx, "filter", append([]string{job.Document}, job.Paths...))
	if err != nil {
		return err
	}
	if filtered[job.Document] {
		return fmt.Errorf("git would filter %s (as git-crypt does), so no model is shown it; write its claims by hand", document)
	}
	job.Checker = &evidence.Checker{
		Forms: all.New(all.Options{Parser: w.parser}), Head: w.snapshot, Parser: w.parser,
		Hidden: func(path string) bool {
			info, err := fs.Lstat(w.snapshot.Files, path)
			untracked := err == nil && !info.IsDir() && !slices.Contains(job.Paths, path)
			return untracked || filtered[path] || job.Settings.Repo.Ignore.Match(path)
		},
	}
	return nil
}

func (a *app) finishDraft(document, out string, result draft.Result) error {
	status, written := Unknown, ""
	if len(result.Claims) > 0 {
		if err := createFile(out, warrant.MarshalClaims(result.Claims)); err != nil {
			return err
		}
		status, written = OK, out
	}
	if a.json {
		return errors.Join(a.printJSON(struct {
			draft.Result
			Written string `json:"written,omitempty"`
		}{result, written}), exit(status))
	}

	for _, s := range result.Statements {
		a.line("%s: line %d: %s", s.Outcome, s.Line, s.Quote)
		a.line("    %s", strings.TrimSpace(s.Check+" ("+s.Reason+")"))
	}
	if result.Invented > 0 {
		a.line("dropped %d claim(s) that the document does not make", result.Invented)
	}
	if len(result.NotShown) > 0 {
		a.line("not shown to the model: %s", strings.Join(result.NotShown, ", "))
	}
	a.line("usage: %d call(s), %d tokens in, %d out", result.Usage.Calls, result.Usage.InputTokens, result.Usage.OutputTokens)
	if written == "" {
		a.line("no claim holds now, so nothing was written")
	} else {
		a.line("wrote the %d claim(s) that hold now to %s. A model made the checks: read them, then seal with", len(result.Claims), out)
		a.line("    assay warrant verify %s --claims %s", document, out)
	}
	return exit(status)
}

// createFile never replaces a file, nor follows a symlink to one.
func createFile(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name) // The first error says more.
	}
	return err
}
