package render

import (
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"assay/internal/safetext"
)

const (
	defaultWidth = 100
	minWidth     = 40
	// maxProseWidth keeps paragraphs readable on a wide terminal.
	maxProseWidth = 100

	ellipsis = "…"
	tab      = "    "
)

// columns measures text the same way in every locale.
var columns = &runewidth.Condition{StrictEmojiNeutral: true}

// colour is the parameter of a terminal's escape for styling text.
type colour string

const (
	plain      colour = ""
	bold       colour = "1"
	faint      colour = "2"
	red        colour = "31"
	green      colour = "32"
	boldRed    colour = "1;31"
	boldGreen  colour = "1;32"
	boldYellow colour = "1;33"
	boldBlue   colour = "1;34"
	boldCyan   colour = "1;36"
)

// piece is text in one colour.
type piece struct {
	colour colour
	text   string
}

// page collects the text format. All text reaches it through line.
type page struct {
	out      strings.Builder
	coloured bool
	width    int
	// spaced is set when a blank line is due before the next one.
	spaced bool
}

func newPage(opts Options) *page {
	p := &page{coloured: opts.Colour, width: defaultWidth}
	if opts.Width > 0 {
		p.width = max(opts.Width, minWidth)
	}
	return p
}

// gap puts one blank line between what came before and whatever comes next.
func (p *page) gap() { p.spaced = p.out.Len() > 0 }

// line writes pieces as one line. It makes the line safe as a whole, since a
// workflow command depends on where text lands, and then colours each piece's share.
func (p *page) line(pieces ...piece) {
	if p.spaced {
		p.out.WriteByte('\n')
		p.spaced = false
	}
	var joined strings.Builder
	for _, piece := range pieces {
		joined.WriteString(piece.text)
	}
	whole := joined.String()
	safe := strings.TrimRight(show(whole), " ")

	raw, done := 0, 0
	for i, piece := range pieces {
		raw += len(piece.text)
		end := len(safe)
		if i < len(pieces)-1 {
			end = max(done, min(end, len(show(whole[:raw]))))
		}
		if share := safe[done:end]; p.coloured && piece.colour != plain && share != "" {
			p.out.WriteString("\x1b[" + string(piece.colour) + "m" + share + "\x1b[0m")
		} else {
			p.out.WriteString(share)
		}
		done = end
	}
	p.out.WriteByte('\n')
}

// show is text as it will appear on a line.
func show(text string) string {
	return safetext.TerminalLine(strings.ReplaceAll(text, "\t", tab))
}

// wrapped writes text after a label, with later lines indented by hang columns.
// Fenced and indented code is left unwrapped.
func (p *page) wrapped(label piece, hang int, c colour, text string) {
	width := min(p.width, maxProseWidth)
	fenced := false
	for line := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n") {
		line = strings.ReplaceAll(line, "\t", tab)
		fence := strings.HasPrefix(strings.TrimSpace(line), "```")
		rows := []string{line}
		if !fenced && !fence && !strings.HasPrefix(line, tab) {
			rows = wrap(line, width-columns.StringWidth(show(label.text)), width-hang)
		}
		fenced = fenced != fence
		for _, row := range rows {
			p.line(label, piece{c, row})
			label = piece{plain, strings.Repeat(" ", hang)}
		}
	}
}

// wrap breaks a line at spaces, keeping a list item's text under itself. A word
// that is too long stays whole, so that a path or an address can be copied.
func wrap(line string, firstWidth, width int) []string {
	body := strings.TrimLeft(line, " ")
	hang := len(line) - len(body)
	if marker, _, found := strings.Cut(body, " "); found && len(marker) <= 3 && isListMarker(marker) {
		hang += len(marker) + 1
	}

	var rows []string
	var row strings.Builder
	row.WriteString(line[:len(line)-len(body)])
	used, room, empty := row.Len(), firstWidth, true
	for word := range strings.SplitSeq(body, " ") {
		for i, part := range breakable(word) {
			space := ""
			if i == 0 && !empty {
				space = " "
			}
			size := columns.StringWidth(show(part))
			if !empty && used+len(space)+size > room {
				rows = append(rows, row.String())
				row.Reset()
				row.WriteString(strings.Repeat(" ", hang))
				used, room, space = hang, width, ""
			}
			row.WriteString(space + part)
			used, empty = used+len(space)+size, false
		}
	}
	return append(rows, row.String())
}

func isListMarker(word string) bool {
	rest := strings.TrimLeft(word, "0123456789")
	return word == "-" || word == "*" || rest != word && (rest == "." || rest == ")")
}

// breakable splits a word before each character of a script written without spaces.
func breakable(word string) []string {
	var parts []string
	start := 0
	for i, r := range word {
		if i > 0 && r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			parts = append(parts, word[start:i])
			start = i
		}
	}
	return append(parts, word[start:])
}
