package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const maxSearchTime = 20 * time.Second

var errSearchTime = errors.New("the search took too long")

// Search asks for the lines that hold any of some texts. Git is never given a
// caller's regular expression, since its engines can take exponential time.
type Search struct {
	// Files come most wanted first, since the limits drop the last.
	Files []File
	// Texts are single lines. An empty one matches every line.
	Texts []string
	// Words means that a text must not be part of a longer name.
	Words bool
	// IgnoreCase applies to ASCII letters.
	IgnoreCase bool
}

// Search runs `git grep`, and gives found each line, in the order of paths, until it
// returns false. The line's bytes are only lent. Partial means that a file was
// passed over, or that the search was stopped.
func (t *Tree) Search(ctx context.Context, search Search, found func(path string, number int, line []byte) bool) (partial bool, err error) {
	if len(search.Files) == 0 || len(search.Texts) == 0 {
		return false, nil
	}
	if slices.ContainsFunc(search.Texts, func(text string) bool { return strings.ContainsAny(text, "\x00\n") }) {
		return false, errors.New("a search cannot span lines")
	}
	files, err := t.searchable(ctx, search.Files)
	if err != nil {
		return false, err
	}
	dir, err := os.MkdirTemp(t.git.dir, "search-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	git, err := t.git.withIndexOf(ctx, filepath.Join(dir, "index"), files)
	if err != nil {
		return false, err
	}

	timed, cancel := context.WithTimeoutCause(ctx, maxSearchTime, errSearchTime)
	defer cancel()
	// One alternation is many times quicker than many texts, but not every git has PCRE.
	stopped, err := git.grep(timed, search.flags("--perl-regexp"), search.alternation(), found)
	if exit, ok := errors.AsType[*exitError](err); ok && strings.Contains(exit.stderr, "USE_LIBPCRE") {
		stopped, err = git.grep(timed, search.flags("--fixed-strings"), search.Texts, found)
	}
	if errors.Is(err, errSearchTime) {
		return true, nil
	}
	return stopped || len(files) < len(search.Files), err
}

// withIndexOf returns a runner whose index holds these files alone.
func (r runner) withIndexOf(ctx context.Context, index string, files []File) (runner, error) {
	// Git inserts each entry into an array, which is only cheap at its end.
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	var entries strings.Builder
	for _, file := range files {
		entries.WriteString("100644 " + string(file.id) + "\t" + file.Path + "\x00")
	}
	r = r.with("GIT_INDEX_FILE=" + index)
	_, err := r.feed(ctx, entries.String(), "update-index", "-z", "--index-info")
	return r, err
}

// flags has --text, with which git consults no attributes.
func (s Search) flags(syntax string) []string {
	flags := []string{"grep", "--cached", "--text", "--no-textconv", "--no-color", "--null", "--line-number", syntax, "-f", "-"}
	if s.IgnoreCase {
		flags = append(flags, "--ignore-case")
	}
	if s.Words && syntax == "--fixed-strings" {
		flags = append(flags, "--word-regexp")
	}
	return flags
}

func (s Search) alternation() []string {
	// Texts are grouped by their first letter, so that most are never tried at a given place.
	endings := map[string][]string{}
	for _, text := range s.Texts {
		_, size := utf8.DecodeRuneInString(text)
		endings[text[:size]] = append(endings[text[:size]], regexp.QuoteMeta(text[size:]))
	}
	var groups []string
	for _, first := range slices.Sorted(maps.Keys(endings)) {
		groups = append(groups, regexp.QuoteMeta(first)+"(?:"+strings.Join(endings[first], "|")+")")
	}
	either := "(?:" + strings.Join(groups, "|") + ")"
	if s.Words {
		either = `(?<!\w)` + either + `(?!\w)`
	}
	return []string{either}
}

func (r runner) grep(ctx context.Context, args, patterns []string, found func(string, int, []byte) bool) (stopped bool, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	// Git would otherwise map whole packs, and keep 96 MiB of delta bases.
	cmd := r.configured("core.packedGitWindowSize", "4m").
		configured("core.packedGitLimit", "32m").
		configured("core.deltaBaseCacheLimit", "24m").
		configured("grep.threads", "2").
		command(running, args...)
	stderr := cappedText{limit: maxListingBytes}
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(patterns, "\n")+"\n"), &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return false, fmt.Errorf("start git grep: %w", err)
	}
	stopped, readErr := readMatches(out, found)
	if stopped || readErr != nil {
		stop()
	}
	err = cmd.Wait()

	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case stopped:
		return true, nil
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case readErr != nil:
		return false, fmt.Errorf("read from git grep: %w", readErr)
	case failed && exit.ExitCode() != 1, stderr.text.Len() > 0: // Git only warns of a file that it cannot read.
		return false, &exitError{command: "grep", status: cmd.ProcessState.ExitCode(), stderr: strings.TrimSpace(stderr.text.String())}
	case failed:
		return false, nil
	}
	return false, err
}

// readMatches reads records of "path\0number\0line\n". A path may hold a line break, and a line a NUL.
func readMatches(out io.Reader, found func(string, int, []byte) bool) (stopped bool, err error) {
	records := bufio.NewReaderSize(out, MaxSearchFileBytes+1)
	var name string
	for {
		field, err := records.ReadSlice(0)
		if errors.Is(err, io.EOF) && len(field) == 0 {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if field = field[:len(field)-1]; string(field) != name {
			name = string(field)
		}
		if field, err = records.ReadSlice(0); err != nil {
			return false, err
		}
		number, err := strconv.Atoi(string(field[:len(field)-1]))
		if err != nil {
			return false, err
		}
		if field, err = records.ReadSlice('\n'); err != nil {
			return false, err
		}
		if !found(name, number, bytes.TrimRight(field, "\r\n")) {
			return true, nil
		}
	}
}
