package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"assay/internal/report"
)

// spanEdge is how many lines are shown at each end of a long span.
const spanEdge = 4

// excerpt draws a finding's code behind a gutter of line numbers.
type excerpt struct {
	*page
	finding report.Finding
	digits  int
}

func newExcerpt(p *page, f report.Finding) excerpt {
	highest := max(lastLine(f), f.Line+len(replacementLines(f))-1)
	for _, line := range f.Excerpt {
		highest = max(highest, line.Number)
	}
	return excerpt{p, f, max(2, len(strconv.Itoa(highest)))}
}

// room is the width left for code, beside the gutter and a span's bracket.
func (e excerpt) room() int { return max(e.width-e.digits-len(" | | "), minWidth/2) }

func (e excerpt) gutter(label string) piece {
	return piece{boldBlue, fmt.Sprintf("%*s | ", e.digits, label)}
}

// source draws the excerpt. A span on one line is underlined, and a longer one
// gets a bracket down its left side.
func (e excerpt) source() {
	f := e.finding
	if len(f.Excerpt) == 0 {
		return
	}
	e.line(e.gutter(""))
	for _, line := range f.Excerpt {
		fromEdge := min(line.Number-f.Line, lastLine(f)-line.Number)
		switch {
		case fromEdge < spanEdge || lastLine(f)-f.Line <= 2*spanEdge:
			e.sourceLine(line)
		case line.Number == f.Line+spanEdge:
			e.line(e.gutter(ellipsis), piece{styleOf(f.Severity).colour, "|"})
		}
	}
	e.line(e.gutter(""))
}

func (e excerpt) sourceLine(line report.ExcerptLine) {
	f, text := e.finding, lineText(line)
	gutter, mark := e.gutter(strconv.Itoa(line.Number)), styleOf(f.Severity).colour
	label := ""
	if f.Side == report.Base {
		label = " removed"
	}
	start, end := e.span(line.Number, text)
	v := window(text, start, end, e.room())

	switch {
	case f.Line == lastLine(f) || f.Line <= 0:
		e.line(gutter, piece{plain, v.text})
		if covers(f, line.Number) {
			e.line(e.gutter(""), piece{plain, strings.Repeat(" ", v.before)}, piece{mark, strings.Repeat("^", v.marked) + label})
		}
	case !covers(f, line.Number):
		e.line(gutter, piece{plain, "  " + v.text})
	case line.Number == f.Line && f.Column > 0:
		e.line(gutter, piece{plain, "  " + v.text})
		e.line(e.gutter(""), piece{mark, " " + strings.Repeat("_", v.before+1) + "^"})
	case line.Number == f.Line:
		e.line(gutter, piece{mark, "/ "}, piece{plain, v.text})
	default:
		e.line(gutter, piece{mark, "| "}, piece{plain, v.text})
		if line.Number == lastLine(f) {
			e.line(e.gutter(""), piece{mark, "|" + strings.Repeat("_", v.before+v.marked) + "^" + label})
		}
	}
}

// span returns the bytes of a line to mark and keep in view. Where a span runs
// over several lines, that is its first character on one and its last on another.
func (e excerpt) span(number int, text string) (start, end int) {
	f := e.finding
	if !covers(f, number) {
		return 0, 0
	}
	start, end = len(text)-len(strings.TrimLeft(text, " \t")), len(strings.TrimRight(text, " \t"))
	if number == f.Line && f.Column > 0 {
		start = byteOffset(text, f.Column)
	}
	if number == lastLine(f) && f.EndColumn > 0 {
		end = byteOffset(text, f.EndColumn)
		if number != f.Line {
			_, size := utf8.DecodeLastRuneInString(text[:end])
			start = end - size
		}
	}
	return start, max(start, end)
}

// edit draws the replacement as a diff.
func (e excerpt) edit() {
	f := e.finding
	before, after := flagged(f), replacementLines(f)
	// Keep the first difference in view, or two long lines would look the same.
	differs := 0
	if len(before) == 1 && len(after) == 1 {
		for differs < min(len(before[0]), len(after[0])) && before[0][differs] == after[0][differs] {
			differs++
		}
		for differs > 0 && differs < len(before[0]) && !utf8.RuneStart(before[0][differs]) {
			differs--
		}
	}
	side := func(sign string, c colour, lines []string, room int) {
		for i, text := range lines {
			number := fmt.Sprintf("%*d ", e.digits, f.Line+i)
			e.line(piece{boldBlue, number}, piece{c, sign + window(text, differs, differs, room).text})
		}
	}
	e.line(e.gutter(""))
	side("- ", red, before, e.room())
	side("+ ", green, after, e.room())
	e.line(e.gutter(""))
}

// byteOffset finds a column, counted in code points from 1, or the end of text.
func byteOffset(text string, column int) int {
	for offset := range text {
		if column--; column <= 0 {
			return offset
		}
	}
	return len(text)
}

// view is the part of a line that is shown, and where its span falls in columns.
type view struct {
	text           string
	before, marked int
}

// window cuts a line to about room columns, keeping text[start:end] in view.
func window(text string, start, end, room int) view {
	from, to := 0, reach(text, room)
	if to < len(text) {
		room -= 2 * columns.StringWidth(ellipsis)
		if to = reach(text, room); end > to && start > reach(text, room/2) || start >= to {
			from = reachBack(text[:start], room/3)
			to = from + reach(text[from:], room)
		}
	}

	lead, tail := "", ""
	if from > 0 {
		lead = ellipsis
	}
	if to < len(text) {
		tail = ellipsis
	}
	// Measure behind a gutter, as the line will be shown.
	upTo := func(offset int) int { return columns.StringWidth(show("|"+lead+text[from:min(offset, to)])) - 1 }
	before := upTo(start)
	return view{lead + text[from:to] + tail, before, max(1, upTo(end)-before)}
}

// reach returns how many bytes from the start of text fit in room columns.
func reach(text string, room int) int {
	for offset := 0; offset < len(text); {
		_, size := utf8.DecodeRuneInString(text[offset:])
		if room -= charWidth(text[offset : offset+size]); room < 0 {
			return offset
		}
		offset += size
	}
	return len(text)
}

// reachBack returns the offset from which the end of text fits in room columns.
func reachBack(text string, room int) int {
	for text != "" {
		_, size := utf8.DecodeLastRuneInString(text)
		if room -= charWidth(text[len(text)-size:]); room < 0 {
			break
		}
		text = text[:len(text)-size]
	}
	return len(text)
}

// charWidth counts at least one column, so that a run of combining marks is cut too.
func charWidth(char string) int {
	if ' ' <= char[0] && char[0] <= '~' {
		return 1
	}
	return max(1, columns.StringWidth(show(char)))
}
