package warrantcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"assay/internal/warrant"
	"assay/internal/warrant/seal"
)

type captureFlags struct {
	manual          []string
	stdin           bool
	transcript, out string
}

func (a *app) captureCommand() *cobra.Command {
	var f captureFlags
	command := &cobra.Command{
		Use:   "capture --manual PATH[:Lx-y]... | --stdin | --transcript FILE",
		Short: "Record what files or lines hold now, as a read-set for seal",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("put --manual before each path")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error { return a.capture(command.Context(), f) },
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.manual, "manual", nil, "a `path`, or some lines as in app.py:L3-9; give the flag once for each")
	flags.BoolVar(&f.stdin, "stdin", false, "read the same from standard input, one a line")
	flags.StringVar(&f.transcript, "transcript", "", "take the files that a Claude Code session read from its JSONL `file`")
	flags.StringVar(&f.out, "out", "rs.json", "the `file` to write")
	return command
}

func (a *app) capture(ctx context.Context, f captureFlags) error {
	sources := 0
	for _, given := range []bool{f.manual != nil, f.stdin, f.transcript != ""} {
		if given {
			sources++
		}
	}
	if sources != 1 {
		return errors.New("provide exactly one of --transcript, --manual, --stdin")
	}
	s, err := a.openForSealing(ctx, noExecution)
	if err != nil {
		return err
	}
	defer s.close()
	if f.stdin {
		if f.manual, err = readSpecs(a.In); err != nil {
			return err
		}
	}
	var set warrant.ReadSet
	if f.transcript != "" {
		set, err = s.captureTranscript(ctx, f.transcript)
	} else {
		set, err = s.repo.Capture(f.manual)
	}
	if err == nil {
		err = s.writeOutput(f.out, set.Marshal())
	}
	if err != nil {
		return err
	}
	a.line("captured %d read-set entries (coverage %.2f) -> %s", len(set.Entries), set.Coverage.Float(), f.out)
	return nil
}

func asText(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func readSpecs(r io.Reader) (specs []string, err error) {
	content, err := io.ReadAll(io.LimitReader(asText(r), warrant.MaxBytes+1))
	if len(content) > warrant.MaxBytes {
		return nil, fmt.Errorf("standard input is over the limit of %d MiB", warrant.MaxBytes>>20)
	}
	for line := range strings.Lines(string(content)) {
		if spec := strings.TrimSpace(line); spec != "" {
			specs = append(specs, spec)
		}
	}
	return specs, err
}

func (s *sealer) captureTranscript(ctx context.Context, name string) (warrant.ReadSet, error) {
	file, err := os.Open(name)
	if err != nil {
		return warrant.ReadSet{}, fmt.Errorf("--transcript: %w", err)
	}
	defer file.Close()
	outside := func(name string) (string, fs.FS) {
		absolute := s.resolve(name)
		return filepath.ToSlash(absolute), os.DirFS(filepath.Dir(absolute))
	}
	return s.repo.CaptureTranscript(ctx, seal.Transcript{Name: filepath.Clean(name), Content: asText(file), Outside: outside})
}

// writeOutput writes a file that is named from the current folder. Within the repository
// it trusts no symlink, since anyone may have committed one called rs.json.
func (s *sealer) writeOutput(name string, content []byte) error {
	absolute := name
	if !filepath.IsAbs(name) {
		here, err := os.Getwd()
		if err != nil {
			return err
		}
		absolute = filepath.Join(s.resolve(here), name)
	}
	if inside, err := filepath.Rel(s.WorkDir(), absolute); err == nil && filepath.IsLocal(inside) {
		return replaceFile(s.WorkDir(), filepath.ToSlash(inside), content)
	}
	return os.WriteFile(name, content, 0o666)
}
