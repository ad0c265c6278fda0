package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	unified "github.com/rogpeppe/go-internal/diff"

	"assay/internal/forge"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const (
	// maxDiff, in characters, leaves room in a comment for the edits themselves.
	maxDiff = 24_000
	// maxBlanks, in columns, keeps a line's end from being pushed out of sight.
	maxBlanks = 100
)

var (
	errLongDiff = fmt.Errorf("its diff is over %d characters", maxDiff)
	errHidden   = errors.New("a new line holds something that a comment would not show as it is, such as a hidden character or an HTML comment")
	errSecret   = errors.New("an edited line holds a credential, or the word that masks one")
)

// show gives one file's diff, and refuses a change that a reader of it could mistake.
func (g Guard) show(ctx context.Context, s *source, file forge.File) (string, error) {
	before, after := s.raw, file.Content
	if strings.HasPrefix(before, byteOrderMark) {
		before, after = before[len(byteOrderMark):], after[len(byteOrderMark):]
	}
	if before == after {
		return "", errors.New("the edits change nothing")
	}
	// The library's header has three lines.
	hunks := strings.SplitN(string(unified.Diff("a", []byte(before), "b", []byte(after))), "\n", 4)[3]
	if hunks = strings.ReplaceAll(hunks, "\r\n", "\n"); len(hunks) > 4*maxDiff {
		return "", errLongDiff
	}
	added := addedLines(hunks)
	if !showsExactly(added) {
		return "", errHidden
	}

	from := "a/" + file.Path
	if file.New {
		from = "/dev/null"
	}
	header := "--- " + from + "\n+++ b/" + file.Path + "\n"
	masked, err := g.maskedLines(ctx, header, before, after)
	if err != nil {
		return "", fmt.Errorf("credentials could not be looked for: %w", err)
	}
	// A suggestion or an offer repeats the lines that an edit touches, even those that it leaves as they are.
	exposed := []string{header}
	for _, at := range s.spans {
		wide := at.widened()
		exposed = append(exposed, s.text[wide.start:wide.end], wide.with)
	}
	for _, line := range added {
		exposed = append(exposed, line[1:])
	}
	if slices.ContainsFunc(strings.Split(strings.Join(exposed, "\n"), "\n"), func(line string) bool {
		return masked[keyOf(line)] != "" || strings.Contains(line, secret.Placeholder)
	}) {
		return "", errSecret
	}

	var shown strings.Builder
	for line := range strings.Lines(hunks) {
		text := strings.TrimSuffix(line[1:], "\n")
		shown.WriteString(line[:1] + cmp.Or(masked[keyOf(text)], text) + "\n")
	}
	return header + shown.String(), nil
}

// A lineKey is a line without its final carriage returns, of which a file and its diff may keep different numbers.
type lineKey string

func keyOf(line string) lineKey { return lineKey(strings.TrimRight(line, "\r")) }

// maskedLines maps each line that holds a credential to its masked form. It scans whole
// texts, since a hunk may hold only the middle of a key.
func (g Guard) maskedLines(ctx context.Context, texts ...string) (map[lineKey]string, error) {
	masked := map[lineKey]string{}
	for _, text := range texts {
		text = strings.ReplaceAll(text, "\r\n", "\n")
		screened, err := g.Secrets.Screen(ctx, text)
		if err != nil {
			return nil, err
		}
		was, is := strings.Split(text, "\n"), strings.Split(screened, "\n")
		if len(was) != len(is) {
			return nil, errors.New("masking moved the lines")
		}
		for i, line := range was {
			if line != is[i] {
				masked[keyOf(line)] = cmp.Or(string(keyOf(is[i])), secret.Placeholder)
			}
		}
	}
	return masked, nil
}

func addedLines(hunks string) (added []string) {
	for line := range strings.Lines(hunks) {
		if line[0] == '+' {
			added = append(added, line)
		}
	}
	return added
}

func showsExactly(added []string) bool {
	return !slices.ContainsFunc(added, func(line string) bool {
		return !strings.Contains(safetext.CodeBlock("diff", line).String(), "\n "+line) || widestBlank(line) > maxBlanks
	})
}

func widestBlank(line string) (widest int) {
	width := 0
	for _, r := range line {
		switch {
		case r == '\t':
			width += 4
		case strings.TrimSpace(string(r)) == "" || r == '\u2800':
			width++
		default:
			width = 0
		}
		widest = max(widest, width)
	}
	return widest
}
