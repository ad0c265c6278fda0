package safetext

import (
	"strings"

	"assay/internal/lazy"
)

// Description is a pull request's description: its author's own text, and Markdown.
type Description struct{ text string }

// String returns the source.
func (d Description) String() string { return d.text }

// Part says what a section of a description holds.
type Part string

// The parts. An author asks for one in a place of their choice by typing pr_agent:NAME.
const (
	WholePart       Part = "all"
	TypePart        Part = "type"
	SummaryPart     Part = "summary"
	WalkthroughPart Part = "walkthrough"
	DiagramPart     Part = "diagram"
)

const (
	sectionStart = "<!-- assay:describe "
	sectionEnd   = "<!-- assay:describe end -->"
	typedPrefix  = "pr_agent:"

	// maxPlaces bounds the sections, and the typed markers, that are looked at. Each costs a parse.
	maxPlaces = 6
)

var (
	sectionMarker = lazy.Regexp(`(?m)^` + sectionStart + `(all|type|summary|walkthrough|diagram|end) -->`)
	// A typed marker ends its line, as none does in a link, a tag, a code span or a table's row.
	typedMarker = lazy.Regexp(`(?m)(?:^|[ \t])(` + typedPrefix + `(type|summary|walkthrough|diagram)|<!--[ \t]*` +
		typedPrefix + `diagram[ \t]*-->)[ \t]*\r?$`)
)

// Layout is a description as it stands: its author's text, and Assay's earlier sections.
type Layout struct{ found Frame }

// Frame is an author's text with places for sections. Nothing before a place changes how
// its section is read.
type Frame struct {
	places []place
	// rest follows the last place.
	rest string
}

type place struct {
	// before is the author's text since the previous place.
	before string
	part   Part
}

// ReadLayout finds Assay's sections in a description, as the forge holds it. A section that
// has lost a marker, or that the author quotes, is the author's text.
func ReadLayout(description string) Layout {
	var found Frame
	markers := sectionMarker().FindAllStringSubmatchIndex(description, 2*maxPlaces)
	name := func(i int) string { return description[markers[i][2]:markers[i][3]] }
	done := 0
	for i := 1; i < len(markers); i++ {
		if name(i-1) == "end" || name(i) != "end" {
			continue
		}
		before, end := description[done:markers[i-1][0]], markers[i][1]
		if upTo := found.upTo(before); !settled(upTo) && settled(upTo+description[end:]) {
			continue
		}
		found.places, done = append(found.places, place{before, Part(name(i - 1))}), end
	}
	found.rest = description[done:]
	return Layout{found}
}

// Described reports whether there is a section.
func (l Layout) Described() bool { return len(l.found.places) > 0 }

// upTo is the frame's places, with empty sections, and then more of the author's text.
func (f Frame) upTo(more string) string {
	return Frame{f.places, more}.Fill(make([]Markdown, len(f.places))).text
}

// Parts names the places, in order.
func (f Frame) Parts() []Part {
	var parts []Part
	for _, p := range f.places {
		parts = append(parts, p.part)
	}
	return parts
}

// Whole has one place: that of the first section, or else the end. Where the author's text
// leaves something open, such as a fence or a tag, the place is at the top. The heading,
// which may be empty, goes over an author's text that comes first.
func (l Layout) Whole(heading Markdown) Frame {
	before, after := l.found.rest, ""
	if len(l.found.places) > 0 {
		before = l.found.places[0].before
		for _, p := range l.found.places[1:] {
			after += p.before
		}
		after += l.found.rest
	}
	headed := before
	if heading.source != "" && strings.TrimSpace(before) != "" {
		headed = heading.source + "\n" + before
	}
	if !settled(headed) {
		headed, after = "", before+after
	}
	return Frame{[]place{{headed, WholePart}}, after}
}

// Marked has the places that the author chose, by a marker that is typed now or was filled
// earlier. A marker inside a fence, a comment or an element stays as it was typed.
func (l Layout) Marked() Frame {
	var marked Frame
	looked := 0
	open := func(part Part, typed string) {
		if looked++; looked <= maxPlaces && settled(marked.upTo(marked.rest)) {
			marked.places, marked.rest = append(marked.places, place{marked.rest, part}), ""
		} else {
			marked.rest += typed
		}
	}
	read := func(text string) {
		done := 0
		for _, at := range typedMarker().FindAllStringSubmatchIndex(text, maxPlaces) {
			// Filling the last marker of a line would free the one before it for the next run.
			if lead := text[:at[2]]; strings.Contains(lead[strings.LastIndex(lead, "\n")+1:], typedPrefix) {
				continue
			}
			part := DiagramPart
			if at[4] >= 0 {
				part = Part(text[at[4]:at[5]])
			}
			marked.rest += text[done:at[2]]
			open(part, text[at[2]:at[3]])
			done = at[3]
		}
		marked.rest += text[done:]
	}
	for _, p := range l.found.places {
		if read(p.before); p.part != WholePart {
			open(p.part, typedPrefix+string(p.part))
		}
	}
	read(l.found.rest)
	return marked
}

// AuthorsText is the text around the places, without the blank space that borders on them.
func (f Frame) AuthorsText() string {
	var texts []string
	for _, p := range f.places {
		texts = append(texts, p.before)
	}
	var kept []string
	for _, text := range append(texts, f.rest) {
		if text = strings.TrimSpace(text); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

// Fill puts a body in each place. It adds to the author's
// text only the line breaks that set a section off. No body can close an issue.
func (f Frame) Fill(bodies []Markdown) Description {
	var out strings.Builder
	for i, p := range f.places {
		writeAuthors(&out, p.before)
		if out.Len() > 0 {
			out.WriteString(missingBreaks(trailingBreaks().FindString(out.String()[max(0, out.Len()-4):])))
		}
		body := Markdown{forMessage(bodies[i].source)}
		out.WriteString(Join(Markdown{sectionStart + string(p.part) + " -->"}, body, Markdown{sectionEnd}).source)
	}
	writeAuthors(&out, f.rest)
	return Description{out.String()}
}

var (
	leadingBreaks  = lazy.Regexp(`^(?:\r?\n){0,2}`)
	trailingBreaks = lazy.Regexp(`(?:\r?\n){0,2}$`)
)

func missingBreaks(present string) string { return "\n\n"[strings.Count(present, "\n"):] }

func writeAuthors(out *strings.Builder, text string) {
	if out.Len() > 0 && text != "" {
		out.WriteString(missingBreaks(leadingBreaks().FindString(text)))
	}
	out.WriteString(text)
}
