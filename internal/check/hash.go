package check

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Hash returns the content hash of a stream, or of the lines that a selector such as
// "L3-9" picks from it. Line endings do not alter it.
func Hash(r io.Reader, selector string) (string, error) {
	sum := sha256.New()
	if err := CopySpan(sum, r, selector); err != nil {
		return "", err
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), nil
}

// ParseSelector returns the first and last line of a selector such as "L3-9".
func ParseSelector(selector string) (first, last int, err error) {
	lines, prefixed := strings.CutPrefix(selector, "L")
	from, to, _ := strings.Cut(lines, "-")
	start, startErr := strconv.ParseUint(from, 10, strconv.IntSize-1)
	end, endErr := strconv.ParseUint(to, 10, strconv.IntSize-1)
	if !prefixed || startErr != nil || endErr != nil || start < 1 || end < start {
		return 0, 0, fmt.Errorf("bad selector %.40q: want a first and a last line, as in L3-9", selector)
	}
	return int(start), int(end), nil
}

// CopySpan writes the bytes that [Hash] hashes.
func CopySpan(w io.Writer, r io.Reader, selector string) error {
	r = WithLF(r)
	if selector == "" {
		_, err := io.Copy(w, r)
		return err
	}
	first, last, err := ParseSelector(selector)
	if err != nil {
		return err
	}
	lines := bufio.NewReader(unicode.UTF8.NewDecoder().Reader(r))
	for line := 1; ; {
		piece, readErr := lines.ReadSlice('\n')
		done := errors.Is(readErr, io.EOF)
		if readErr != nil && !done && !errors.Is(readErr, bufio.ErrBufferFull) {
			return readErr
		}
		if readErr == nil && line == last {
			piece, done = piece[:len(piece)-1], true
		}
		if line >= first {
			_, err = w.Write(piece)
		}
		if done || err != nil {
			return err
		}
		if readErr == nil {
			line++
		}
	}
}

// WithLF turns each CRLF, and each lone CR, into LF.
func WithLF(r io.Reader) io.Reader { return &lfReader{from: r} }

type lfReader struct {
	from    io.Reader
	afterCR bool
}

func (r *lfReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	kept := 0
	for rest := p[:n]; len(rest) > 0; {
		if r.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var run []byte
		run, rest, r.afterCR = bytes.Cut(rest, []byte{'\r'})
		if kept += copy(p[kept:], run); r.afterCR {
			p[kept] = '\n'
			kept++
		}
	}
	return kept, err
}
