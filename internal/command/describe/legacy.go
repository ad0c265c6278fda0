package describe

import (
	"regexp"
	"strings"

	"assay/internal/lazy"
	"assay/internal/safetext"
)

// legacyHeading stands over the author's text in a description by PR-Agent.
const legacyHeading = "### **User description**"

// legacyPage has the headings and rules that scripts written for PR-Agent look for.
func legacyPage(parts map[safetext.Part]safetext.Markdown) safetext.Markdown {
	rule := safetext.Trusted("___")
	return safetext.Join(
		under(safetext.Trusted("### **PR Type**"), parts[safetext.TypePart], rule),
		under(safetext.Trusted("### **Description**"), parts[safetext.SummaryPart], rule),
		under(safetext.Trusted("### Diagram Walkthrough"), parts[safetext.DiagramPart]),
		under(safetext.Trusted("<details> <summary><h3> File Walkthrough</h3></summary>"), parts[safetext.WalkthroughPart], safetext.Trusted("</details>")),
	)
}

const legacyStamp = `<!-- pr-agent-generated -->\s*`

var (
	legacyTop = lazy.Regexp(`\A\s*(?:` + legacyStamp + `)?` + regexp.QuoteMeta(legacyHeading) + `[ \t]*\r?\n`)
	// PR-Agent ends each of its chunks with a rule.
	legacyRule  = lazy.Regexp(`(?m)^_{3}[ \t]*\r?$`)
	legacyChunk = lazy.Regexp(`\A\s*(?:` + legacyStamp + `)?(?:### \*\*(PR Type)\*\*|### \*\*(?:PR )?(Description)\*\*|` +
		`(### Diagram Walkthrough|### \*\*Changes (?:diagram|walkthrough)\*\*|<details(?: open)?> <summary><h3> File Walkthrough))`)
	legacyHelp = lazy.Regexp(`\A\s*(?:> <details> <summary> +Need help\?[^\n]*</details>\s*)?`)
)

// withoutLegacyHeading returns the description, less PR-Agent's heading over the author's text.
func withoutLegacyHeading(description string) string {
	return description[len(legacyTop().FindString(description)):]
}

// takeOver returns what the author wrote before and after the part that PR-Agent wrote. Where
// that part cannot be told for certain from an author's template, all of the text is kept.
func takeOver(description string) string {
	text := withoutLegacyHeading(description)
	headed := text != description

	// The part is the last run of PR-Agent's chunks, which it writes in a fixed order.
	type run struct{ ruleBefore, start, end, chunks, rank int }
	var last run
	ruleBefore, start := 0, 0
	for _, rule := range legacyRule().FindAllStringIndex(text, -1) {
		if rank := chunkRank(text[start:rule[0]]); rank > 0 && (start > 0 || !headed) {
			if last.end != start || rank < last.rank || rank == last.rank && rank < walkthroughRank || last.chunks == 0 {
				last = run{ruleBefore: ruleBefore, start: start}
			}
			last.end, last.chunks, last.rank = rule[1], last.chunks+1, rank
		}
		ruleBefore, start = rule[0], rule[1]
	}
	if last.chunks == 0 || !headed && (last.start > 0 || last.chunks < 2) {
		return description
	}
	before, after := strings.TrimRight(text[:last.ruleBefore], "\r\n"), text[last.end:]
	if after = after[len(legacyHelp().FindString(after)):]; before == "" || after == "" {
		return before + after
	}
	return before + "\n\n" + after
}

const walkthroughRank = 3

// chunkRank is a chunk's place in PR-Agent's order, from 1, or 0 if it is not one of its chunks.
func chunkRank(chunk string) int {
	for rank, heading := range legacyChunk().FindStringSubmatch(chunk) {
		if rank > 0 && heading != "" {
			return rank
		}
	}
	return 0
}
