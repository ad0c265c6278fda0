package diff

import (
	"fmt"
	"strconv"
	"strings"

	"assay/internal/lazy"
)

var hunkHeader = lazy.Regexp(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?`)

// ParseHunks reads the unified hunks at the start of patch, and returns the text
// after them. The counts in each header decide where a hunk ends, so no line of a
// file can pass for a header.
func ParseHunks(patch string) (hunks []Hunk, rest string, err error) {
	for strings.HasPrefix(patch, "@@") {
		var hunk Hunk
		if hunk, patch, err = parseHunk(patch); err != nil {
			return nil, "", err
		}
		hunks = append(hunks, hunk)
	}
	return hunks, patch, nil
}

// cursor walks one side of a hunk.
type cursor struct{ next, left int }

func newCursor(start, count string) cursor {
	// The header's pattern admits only short runs of digits, and no count means 1.
	c := cursor{left: 1}
	c.next, _ = strconv.Atoi(start)
	if count != "" {
		c.left, _ = strconv.Atoi(count)
	}
	return c
}

func (c *cursor) startsAtZero() bool { return c.next == 0 && c.left > 0 }

func (c *cursor) take() int {
	c.left--
	c.next++
	return c.next - 1
}

func parseHunk(patch string) (Hunk, string, error) {
	header, patch, _ := strings.Cut(patch, "\n")
	match := hunkHeader().FindStringSubmatch(header)
	if match == nil {
		return Hunk{}, "", fmt.Errorf("malformed hunk header %.40q", header)
	}
	hunk := Hunk{Heading: cleanLine(header[len(match[0]):])}
	before, after := newCursor(match[1], match[2]), newCursor(match[3], match[4])
	if before.startsAtZero() || after.startsAtZero() {
		return Hunk{}, "", fmt.Errorf("hunk %q starts before the first line", match[0])
	}

	for before.left > 0 || after.left > 0 {
		var raw string
		if raw, patch, _ = strings.Cut(patch, "\n"); raw == "" {
			return Hunk{}, "", fmt.Errorf("hunk %q ends early", match[0])
		}
		line := Line{Op: Op(raw[0]), Text: cleanLine(raw[1:])}
		// "\ No newline at end of file" is no line on either side. With no line
		// ending to belong to, a last carriage return is text.
		if strings.HasPrefix(patch, `\`) {
			_, patch, _ = strings.Cut(patch, "\n")
			line.Text = scrub(raw[1:])
		}
		switch {
		case line.Op == Keep && before.left > 0 && after.left > 0:
			line.Old, line.New = before.take(), after.take()
		case line.Op == Add && after.left > 0:
			line.New = after.take()
		case line.Op == Remove && before.left > 0:
			line.Old = before.take()
		default:
			return Hunk{}, "", fmt.Errorf("hunk %q does not match its header", match[0])
		}
		hunk.Lines = append(hunk.Lines, line)
	}
	return hunk, patch, nil
}

func cleanLine(raw string) string {
	return strings.TrimSuffix(scrub(raw), "\r")
}

// Rewrite returns the hunks that remove all of one text and add all of another.
// Both have been through [Clean].
func Rewrite(before, after string) []Hunk {
	removed, added := SplitLines(before), SplitLines(after)
	lines := make([]Line, 0, len(removed)+len(added))
	for i, text := range removed {
		lines = append(lines, Line{Op: Remove, Old: i + 1, Text: text})
	}
	for i, text := range added {
		lines = append(lines, Line{Op: Add, New: i + 1, Text: text})
	}
	if len(lines) == 0 {
		return nil
	}
	return []Hunk{{Lines: lines}}
}

// SplitLines splits cleaned text into lines as git counts them.
func SplitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// Count returns how many lines the change adds and removes.
func (c *Change) Count() (added, removed int) {
	for _, file := range c.Files {
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				switch line.Op {
				case Add:
					added++
				case Remove:
					removed++
				case Keep:
				}
			}
		}
	}
	return added, removed
}
