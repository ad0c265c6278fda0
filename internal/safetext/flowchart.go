package safetext

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"assay/internal/lazy"
)

// The bounds of a flowchart. Labels are counted in characters.
const (
	MaxArrows     = 30
	maxNodeLabel  = 60
	maxArrowLabel = 30
)

// Arrow joins two boxes of a flowchart, which are known by their untrusted labels.
type Arrow struct{ From, To, Label string }

// Flowchart is a Mermaid diagram of the first MaxArrows arrows, running rightwards unless
// it is to run downwards. All its syntax and ids are written here.
func Flowchart(arrows []Arrow, downwards bool) Markdown {
	if len(arrows) == 0 {
		return Markdown{}
	}
	var boxes, links strings.Builder
	ids := map[string]int{}
	id := func(label string) int {
		if ids[label] == 0 {
			ids[label] = len(ids) + 1
			fmt.Fprintf(&boxes, "  n%d[\"%s\"]\n", ids[label], cmp.Or(chartLabel(label, maxNodeLabel), "…"))
		}
		return ids[label]
	}
	for _, arrow := range arrows[:min(len(arrows), MaxArrows)] {
		label := chartLabel(arrow.Label, maxArrowLabel)
		if label != "" {
			label = `|"` + label + `"|`
		}
		fmt.Fprintf(&links, "  n%d -->%s n%d\n", id(arrow.From), label, id(arrow.To))
	}
	direction := "LR"
	if downwards {
		direction = "TD"
	}
	return Markdown{"```mermaid\nflowchart " + direction + "\n" + boxes.String() + links.String() + "```"}
}

var (
	// Mermaid finds this statement anywhere in a line, even between quotes.
	directionStatement = lazy.Regexp(`(direction) (TB|TD|BT|RL|LR)`)
	// Mermaid reads a label as Markdown, and shows no list or rule.
	labelOpener = lazy.Regexp(`^(?:[0-9]+[.)](?: |$)|[-+](?: |$)|[-_ ]{3,}$)`)
)

// chartLabel keeps the ASCII punctuation that means nothing in a quoted label, and swaps the
// rest for its full-width twin. Mermaid's own escapes, such as #35;, would name an issue.
func chartLabel(untrusted string, limit int) string {
	line := directionStatement().ReplaceAllString(plainLine(untrusted, limit), "$1, $2")
	line = labelOpener().ReplaceAllStringFunc(line, func(opener string) string { return widen(opener, " ") })
	return strings.TrimSpace(widen(line, ` .,'()/+-_=?`))
}

func widen(text, kept string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '¶' || r == '°': // Mermaid's stand-ins for the ends of an entity
			return ' '
		case r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(kept, r):
			return r
		}
		return r - '!' + '！'
	}, text)
}
