package check

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Hash returns the content hash of a stream, or of the lines that a selector such as
// "L3-9" picks from it. Line endings do not alter it.
func Hash(r io.Reader, selector string) (string, error) {
	span, err := Span(r, selector)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, span); err != nil {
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

// Span returns the bytes that [Hash] hashes.
func Span(r io.Reader, selector string) (io.Reader, error) {
	if selector == "" {
		return withLF(r), nil
	}
	first, last, err := ParseSelector(selector)
	if err != nil {
		return nil, err
	}
	return &spanReader{from: unicode.UTF8.NewDecoder().Reader(withLF(r)), skip: first - 1, take: last - first + 1}, nil
}

// spanReader skips some lines, and then gives some, without the last one's ending.
type spanReader struct {
	from       io.Reader
	skip, take int
}

func (r *spanReader) Read(p []byte) (int, error) {
	if r.take == 0 {
		return 0, io.EOF
	}
	n, err := r.from.Read(p)
	start := 0
	for at, c := range p[:n] {
		if c != '\n' {
			continue
		}
		if r.skip > 0 {
			r.skip, start = r.skip-1, at+1
		} else if r.take--; r.take == 0 {
			return copy(p, p[start:at]), io.EOF
		}
	}
	if r.skip > 0 {
		return 0, err
	}
	return copy(p, p[start:n]), err
}

// withLF turns each CRLF, and each lone CR, into LF.
func withLF(r io.Reader) io.Reader { return &lfReader{from: r} }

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
