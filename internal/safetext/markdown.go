package safetext

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Markdown is a run of whole blocks that is safe to post. Each block is closed,
// so none changes how the next is read. No line starts with "/", and there is no
// carriage return. The zero value is empty.
type Markdown struct{ source string }

// constant is unexported so that another package can supply only an untyped
// string constant, never a variable.
type constant string

// String returns the Markdown source, without a final newline.
func (m Markdown) String() string { return m.source }

// Len counts characters, as a forge's size limit does.
func (m Markdown) Len() int { return utf8.RuneCountInString(m.source) }

// Trusted is markup written in Assay's own source, such as a marker or a link.
// Markup that would break Markdown's guarantees is treated as untrusted prose.
func Trusted(markup constant) Markdown {
	source := string(markup)
	if Terminal(source) != source || strings.Contains("\n"+source, "\n/") || !closed(source) {
		return Prose(source)
	}
	return Markdown{source}
}

// closed reports whether a code block that follows source is read as its own.
func closed(source string) bool {
	const probe = "\n\n ~~~\n x\n ~~~\n"
	last := goldmark.DefaultParser().Parse(text.NewReader([]byte(source + probe))).LastChild()
	return last.Kind() == ast.KindFencedCodeBlock && last.Lines().Len() == 1
}

// Join puts blocks one after another, leaving out empty ones.
func Join(blocks ...Markdown) Markdown {
	var sources []string
	for _, block := range blocks {
		if block.source != "" {
			sources = append(sources, block.source)
		}
	}
	return Markdown{strings.Join(sources, "\n\n")}
}

// Paragraph is its parts on one line.
func Paragraph(parts ...Inline) Markdown {
	return Markdown{concat(parts).markup()}
}

// Heading is its parts as a heading, of a level from 1 to 6.
func Heading(level int, parts ...Inline) Markdown {
	return Markdown{strings.Repeat("#", min(max(level, 1), 6)) + " " + concat(parts).markup()}
}

// List is a bulleted list. Each item is the parts of one line.
func List(items ...[]Inline) Markdown {
	var lines []string
	for _, item := range items {
		if markup := concat(item).markup(); markup != "" {
			lines = append(lines, "- "+markup)
		}
	}
	return Markdown{strings.Join(lines, "\n")}
}

// Parsers disagree on whether the pipe in `\\|` ends a cell, so a pipe after a
// backslash is spelt out.
var cellPipes = strings.NewReplacer(`\|`, `\<U+007C>`, "|", `\|`)

// Table is a table whose first row is its header.
func Table(header []Inline, rows ...[]Inline) Markdown {
	if len(header) == 0 {
		return Markdown{}
	}
	lines := []string{tableRow(header), "|" + strings.Repeat(" --- |", len(header))}
	for _, row := range rows {
		lines = append(lines, tableRow(row))
	}
	return Markdown{strings.Join(lines, "\n")}
}

func tableRow(cells []Inline) string {
	markup := make([]string, len(cells))
	for i, cell := range cells {
		markup[i] = cellPipes.Replace(cell.markup())
	}
	return "| " + strings.Join(markup, " | ") + " |"
}

// Details folds body under a label and a count.
func Details(label constant, count int, body Markdown) Markdown {
	return details(fmt.Sprintf("%s (%d)", htmlText.Replace(TerminalLine(string(label))), count), body)
}

// Fold folds body under an untrusted label, which is shown as Text shows it.
func Fold(label string, body Markdown) Markdown {
	var summary strings.Builder
	for _, s := range Text(label).quoted() {
		// Markdown is not read inside the label.
		escaped := htmlText.Replace(breakLogCommands(s.text))
		if s.code {
			escaped = "<code>" + escaped + "</code>"
		}
		summary.WriteString(escaped)
	}
	return details(strings.TrimSpace(summary.String()), body)
}

// htmlText uses no numeric entity, which holds what reads as an issue's number.
var htmlText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func details(summary string, body Markdown) Markdown {
	if body.source == "" {
		return Markdown{}
	}
	return Markdown{"<details>\n<summary>" + summary + "</summary>\n\n" + body.source + "\n\n</details>"}
}

// Quote sets body off as a quotation.
func Quote(body Markdown) Markdown {
	var out strings.Builder
	for line := range strings.Lines(body.source) {
		if line == "\n" {
			out.WriteString(">\n")
		} else {
			out.WriteString("> " + line)
		}
	}
	return Markdown{out.String()}
}
