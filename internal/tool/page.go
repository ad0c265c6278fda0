package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"assay/internal/lookup"
	"assay/internal/safetext"
)

const (
	maxLineBytes = 512
	// noticeRoom is kept free for saying that a result was cut.
	noticeRoom = 200
)

// page is a result that is cut between lines. What it is given must be masked already.
type page struct {
	text strings.Builder
	full bool
}

// add reports whether the line fitted.
func (p *page) add(line string) bool {
	line = safetext.Reveal(line)
	if p.full = p.full || p.text.Len()+len(line) > maxResultBytes-noticeRoom; !p.full {
		p.text.WriteString(line + "\n")
	}
	return !p.full
}

func (p *page) addSource(prefix, line string) bool {
	return p.add(prefix + safetext.Clip(line, maxLineBytes))
}

// end never lets a search that was cut read as proof that there is nothing.
func (p *page) end(cut bool, none, advice string) string {
	if cut || p.full {
		return p.text.String() + "(cut, so there may be more; " + advice + ")"
	}
	return cmp.Or(p.text.String(), none)
}

// source is a file that was masked whole, since a few lines of a private key do not show what they are.
type source struct {
	path, label string
	lines       []string
	// secretName is set when masking changed the path.
	secretName bool
}

func (b *Box) open(ctx context.Context, side lookup.Side, path string) (source, error) {
	text, err := b.options.Repo.Read(ctx, side, path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("that commit has no regular file to show at that path; try list_files")
	}
	if err != nil {
		return source{}, err
	}
	if text, err = b.mask(ctx, text); err != nil {
		return source{}, err
	}
	label, err := b.mask(ctx, path)
	file := source{path: path, label: safetext.TerminalLine(label), secretName: label != path}
	if text != "" {
		file.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	return file, err
}

// line counts from 1.
func (s source) line(number int) string {
	if number < 1 || number > len(s.lines) {
		return ""
	}
	return strings.TrimSuffix(s.lines[number-1], "\r")
}

// show adds numbered lines, and returns the last that fitted.
func (s source) show(p *page, first, last int) int {
	for number := first; number <= last; number++ {
		if !p.addSource(fmt.Sprint(number, ": "), s.line(number)) {
			return number - 1
		}
	}
	return last
}

// sources opens the files of results that come in order of path.
type sources struct {
	box     *Box
	side    lookup.Side
	current source
	// missed is set once a file could not be opened.
	missed bool
}

// at gives a file with no lines when it cannot be shown. So does one with a secret in its
// name, or a glob could spell that out.
func (s *sources) at(ctx context.Context, path string) source {
	if s.current.path != path {
		file, err := s.box.open(ctx, s.side, path)
		if s.missed = s.missed || err != nil; err != nil || file.secretName {
			file = source{path: path}
		}
		s.current = file
	}
	return s.current
}
