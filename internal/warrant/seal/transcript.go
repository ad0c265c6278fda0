package seal

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/shlex"

	"assay/internal/warrant"
)

// maxRecordBytes bounds one line of a transcript. The whole is streamed.
const maxRecordBytes = 64 << 20

// Transcript is a Claude Code session, one JSON record a line.
type Transcript struct {
	Name    string
	Content io.Reader
	// Outside locates a file that is not in the repository: its absolute name, and its folder.
	Outside func(name string) (absolute string, folder fs.FS)
}

type record struct {
	Type    string
	Message struct{ Content []toolUse }
}

type toolUse struct {
	Type, Name string
	Input      struct {
		FilePath      string `json:"file_path"`
		Path, Command string
		Offset, Limit json.RawMessage
	}
}

// fileRead is a path that a session touched.
type fileRead struct {
	name, selector string
	// searched marks the root of a search, which counts only inside the repository.
	searched bool
}

// CaptureTranscript records the files that a session read, as they are now.
func (r *Repo) CaptureTranscript(ctx context.Context, t Transcript) (warrant.ReadSet, error) {
	if r.Head == "" {
		return warrant.ReadSet{}, ErrNoCommit
	}
	reads, err := r.readsOf(t)
	if err != nil {
		return warrant.ReadSet{}, fmt.Errorf("%s: %w", t.Name, err)
	}
	set := r.newReadSet("claude-code")
	set.ProducedBy.RunRef = t.Name
	found, listed, recorded := map[fileRead]bool{}, map[warrant.Entry]bool{}, 0
	for _, read := range reads {
		if err := ctx.Err(); err != nil {
			return warrant.ReadSet{}, err
		}
		if _, tried := found[read]; !tried {
			entry, ok := r.entryOf(read, t)
			if found[read] = ok; ok && !listed[entry] {
				listed[entry] = true
				entry.ID = entryID(len(set.Entries))
				set.Entries = append(set.Entries, entry)
			}
		}
		if found[read] {
			recorded++
		}
	}
	set.Coverage = warrant.Float(float64(recorded) / float64(max(1, len(reads))))
	return set, nil
}

// entryOf gives nothing for a file that cannot be read now, which lowers the coverage.
func (r *Repo) entryOf(read fileRead, t Transcript) (warrant.Entry, bool) {
	if uri, err := r.URI(read.name); err == nil {
		entry, err := r.entry(uri, read.selector)
		return entry, err == nil
	}
	if read.searched {
		return warrant.Entry{}, false
	}
	absolute, folder := t.Outside(read.name)
	hash, err := hashOf(folder, path.Base(absolute), read.selector)
	return warrant.Entry{URI: absolute, Selector: read.selector, Hash: hash, Version: r.Head, Scope: warrant.External}, err == nil
}

// fullReads fills each buffer. A scanner searches its whole line again after every read, so a
// decoder's small reads would make a long line take quadratic time.
type fullReads struct{ io.Reader }

func (r fullReads) Read(p []byte) (n int, err error) {
	for more := 0; n < len(p) && err == nil; n += more {
		more, err = r.Reader.Read(p[n:])
	}
	return n, err
}

func (r *Repo) readsOf(t Transcript) (reads []fileRead, err error) {
	lines := bufio.NewScanner(fullReads{t.Content})
	lines.Buffer(nil, maxRecordBytes+len("\r\n"))
	records, broken := 0, 0
	for lines.Scan() && len(lines.Bytes()) <= maxRecordBytes {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		// A field of another type is left empty, and the rest is still read.
		var rec record
		if _, notJSON := errors.AsType[*json.SyntaxError](json.Unmarshal(lines.Bytes(), &rec)); notJSON {
			broken++
			continue
		}
		if records++; rec.Type == "assistant" {
			for _, use := range rec.Message.Content {
				reads = append(reads, use.reads()...)
			}
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong) || len(lines.Bytes()) > maxRecordBytes:
		return nil, fmt.Errorf("a line is over the limit of %d MiB", maxRecordBytes>>20)
	case records == 0 && broken > 0:
		return nil, errors.New("no line is JSON; a transcript has one record a line")
	case broken > 0:
		r.Warn("%s: %d line(s) are not JSON, and were passed over", t.Name, broken)
	}
	return reads, lines.Err()
}

func (u toolUse) reads() []fileRead {
	switch in := u.Input; {
	case u.Type != "tool_use":
	case u.Name == "Read" && in.FilePath != "":
		read := fileRead{name: in.FilePath}
		offset, offsetErr := strconv.ParseInt(string(in.Offset), 10, 32)
		limit, limitErr := strconv.ParseInt(string(in.Limit), 10, 32)
		if first := max(1, offset); offsetErr == nil && limitErr == nil && limit > 0 {
			read.selector = fmt.Sprintf("L%d-%d", first, first+limit-1)
		}
		return []fileRead{read}
	case (u.Name == "Grep" || u.Name == "Glob") && in.Path != "":
		return []fileRead{{name: in.Path, searched: true}}
	case u.Name == "Bash":
		return commandReads(in.Command)
	}
	return nil
}

// commandReads guesses the files of a command that only reads.
func commandReads(command string) (reads []fileRead) {
	readers := []string{"awk", "cat", "grep", "head", "ls", "sed", "tail"}
	endings := []string{".cfg", ".csv", ".ini", ".json", ".md", ".py", ".rst", ".toml", ".txt", ".yaml", ".yml"}
	words := shellWords(command)
	if len(words) == 0 || !slices.Contains(readers, words[0]) {
		return nil
	}
	for _, word := range words[1:] {
		word = strings.Trim(word, "\"'`;|&<>()")
		if !strings.HasPrefix(word, "-") && (strings.Contains(word, "/") || slices.Contains(endings, strings.ToLower(path.Ext(word)))) {
			reads = append(reads, fileRead{name: word})
		}
	}
	return reads
}

// shellWords splits a command line, and expands nothing.
func shellWords(command string) []string {
	words, err := shlex.Split(command)
	if err != nil {
		return strings.Fields(command)
	}
	return words
}
