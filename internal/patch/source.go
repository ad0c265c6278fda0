package patch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"assay/internal/report"
)

const (
	maxFileBytes  = 1 << 20
	byteOrderMark = "\uFEFF"
)

// source is a file at the head, and the edits to it.
type source struct {
	// raw is what git holds. text is that as a model sees it: with LF, and no byte-order mark.
	raw, text          string
	absent, executable bool
	spans              []span
}

// span replaces some bytes of a source's text.
type span struct {
	*source
	start, end int
	with       string
}

// Text reads a file that a patch of this kind may change, in the form that an edit quotes.
// It has not been masked. A changelog that may be created is empty.
func (g Guard) Text(kind Kind, name string) (string, error) {
	name, err := CleanPath(name)
	if err != nil {
		return "", err
	}
	s, err := g.open(kind, name)
	if err != nil {
		return "", fmt.Errorf("`%s` %w", name, err)
	}
	return s.text, nil
}

// open gives errors that follow the file's name in a sentence.
func (g Guard) open(kind Kind, name string) (*source, error) {
	if what := protected(g.Repo, name); what != "" {
		return nil, fmt.Errorf("is %s, which no patch may change", what)
	}
	if kind == Changelog && !IsChangelog(name) {
		return nil, errors.New("is not a changelog")
	}
	mode, err := regularFile(g.Head, name)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && kind == Changelog && name == NewChangelog:
		return &source{absent: true}, nil
	case absent:
		return nil, errors.New("is not in the head commit, and a patch changes only existing files")
	case err != nil:
		return nil, err
	}
	if kind == Fix {
		if what, err := protectedByLink(g.Head, g.Repo, name); err != nil {
			return nil, unreadable(err)
		} else if what != "" {
			return nil, fmt.Errorf("is %s through a symlink, which no patch may change", what)
		}
	}

	s := &source{executable: mode&0o100 != 0}
	if kind == Changelog && s.executable {
		return nil, errors.New("is executable, so it is not taken for a changelog")
	}
	s.raw, err = readText(g.Head, name)
	s.text = strings.ReplaceAll(strings.TrimPrefix(s.raw, byteOrderMark), "\r\n", "\n")
	return s, err
}

func unreadable(err error) error { return fmt.Errorf("could not be read: %w", err) }

// regularFile follows no symlink, in any part of the path.
func regularFile(head fs.FS, name string) (mode fs.FileMode, err error) {
	links, ok := head.(fs.ReadLinkFS)
	if !ok {
		return 0, errors.New("cannot be told from a symlink")
	}
	parts := strings.Split(name, "/")
	for i := range parts {
		info, err := links.Lstat(strings.Join(parts[:i+1], "/"))
		if err != nil {
			return 0, unreadable(err)
		}
		if mode = info.Mode(); mode&fs.ModeSymlink != 0 {
			return 0, errors.New("is a symlink, or lies behind one")
		}
	}
	if !mode.IsRegular() {
		return 0, errors.New("is a folder or a submodule")
	}
	return mode, nil
}

func readText(head fs.FS, name string) (string, error) {
	file, err := head.Open(name)
	if err != nil {
		return "", unreadable(err)
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return "", unreadable(err)
	case len(raw) > maxFileBytes:
		return "", fmt.Errorf("is over %d MiB", maxFileBytes>>20)
	case !utf8.Valid(raw) || slices.Contains(raw, 0):
		return "", errors.New("is not UTF-8 text")
	}
	return string(raw), nil
}

// locate finds an edit's place in the file as the head has it, so the edits' order is of no account.
func (s *source) locate(edit report.Edit) (at span, err error) {
	if edit.Old == "" {
		at, err = s.before(edit.Line, edit.New)
	} else {
		at, err = s.only(edit.Old, edit.New)
	}
	if err != nil {
		return span{}, err
	}
	if slices.ContainsFunc(s.spans, func(other span) bool { return at.start < other.end && other.start < at.end }) {
		return span{}, errors.New("two edits overlap")
	}
	s.spans = append(s.spans, at)
	return at, nil
}

func (s *source) only(old, with string) (span, error) {
	start := strings.Index(s.text, old)
	switch {
	case start < 0 || !utf8.ValidString(old):
		return span{}, errors.New("the text to replace is not there")
	case strings.Contains(s.text[start+1:], old):
		return span{}, errors.New("the text to replace is there more than once")
	}
	return span{s, start, start + len(old), with}, nil
}

func (s *source) before(line int, lines string) (span, error) {
	start, number := 0, 1
	for text := range strings.Lines(s.text) {
		if number == line {
			break
		}
		start, number = start+len(text), number+1
	}
	if number != line {
		return span{}, errors.New("there is no such line")
	}
	if start > 0 && s.text[start-1] != '\n' {
		lines = "\n" + lines
	}
	return span{s, start, start, lines}, nil
}

// edited keeps every byte that no edit replaces.
func (s *source) edited() string {
	var out strings.Builder
	done := 0
	for _, at := range slices.SortedFunc(slices.Values(s.spans), func(a, b span) int { return cmp.Compare(a.start, b.start) }) {
		start := s.rawOffset(at.start)
		out.WriteString(s.raw[done:start])
		out.WriteString(strings.ReplaceAll(at.with, "\n", s.endingAt(start)))
		done = s.rawOffset(at.end)
	}
	return out.String() + s.raw[done:]
}

func (s *source) rawOffset(inText int) int {
	at := len(s.raw) - len(strings.TrimPrefix(s.raw, byteOrderMark))
	for range inText {
		if strings.HasPrefix(s.raw[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}

// endingAt is that of the line at a raw offset, or else of the line before.
func (s *source) endingAt(offset int) string {
	end := strings.LastIndexByte(s.raw, '\n')
	if next := strings.IndexByte(s.raw[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	if end > 0 && s.raw[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
