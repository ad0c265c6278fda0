package describe

import (
	"iter"
	"strings"

	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/safetext"
)

const (
	// mostListed is more files of one group than a description has room for.
	mostListed = 1024
	// briefFooter is room for a footer that only counts.
	briefFooter = 200
)

// page is a description at one length. A part that the settings turn off is empty.
type page struct {
	parts  map[safetext.Part]safetext.Markdown
	footer safetext.Markdown
	legacy bool
}

// pages gives ever shorter forms of a description. Each says what it leaves out.
func pages(r *report.Report, view command.View) iter.Seq[page] {
	return func(yield func(page) bool) {
		options, d := view.Settings.Commands.Describe, r.Description
		p := page{map[safetext.Part]safetext.Markdown{}, view.Footer, view.Settings.Commands.LegacyMarkers}
		if options.Type {
			p.parts[safetext.TypePart] = safetext.Paragraph(safetext.Text(strings.Join(knownTypes(d.Types), ", ")))
		}
		p.parts[safetext.SummaryPart] = summary(first(d.Summary, mostPoints), options)
		if options.Diagram {
			p.parts[safetext.DiagramPart] = diagram(d.Diagram, options)
		}
		var files []group
		if options.Walkthrough {
			files = groups(r, view.Change)
		}
		longest := 1
		for _, g := range files {
			longest = max(longest, len(g.rows))
		}
		for listed := min(longest, mostListed); listed > 0; listed = listed * 2 / 3 {
			if p.parts[safetext.WalkthroughPart] = walkthrough(files, options.FoldAbove, listed); !yield(p) {
				return
			}
		}

		var counts [][]safetext.Inline
		for _, g := range files {
			counts = append(counts, []safetext.Inline{safetext.Text(g.String())})
		}
		p.parts[safetext.WalkthroughPart] = safetext.List(counts...)
		p.parts[safetext.SummaryPart], p.parts[safetext.DiagramPart] = summary(first(d.Summary, 1), options), safetext.Markdown{}
		p.footer = safetext.Join(
			safetext.Trusted("For lack of room, this has no diagram, only counts the files, and keeps one point of the summary."),
			render.Footer(r, briefFooter))
		yield(p)
	}
}

func summary(points []string, options config.DescribeOptions) safetext.Markdown {
	if !options.Summary {
		return safetext.Markdown{}
	}
	var items [][]safetext.Inline
	var sentences []safetext.Inline
	for _, point := range points {
		items = append(items, []safetext.Inline{safetext.Text(point)})
		sentences = append(sentences, safetext.Text(point), safetext.Text(" "))
	}
	if options.Bullets {
		return safetext.List(items...)
	}
	return safetext.Paragraph(sentences...)
}

// whole is every part under its heading.
func (p page) whole() safetext.Markdown {
	if p.legacy {
		return legacyPage(p.parts)
	}
	return safetext.Join(
		under(safetext.Trusted("### Type"), p.parts[safetext.TypePart]),
		under(safetext.Trusted("### Summary"), p.parts[safetext.SummaryPart]),
		under(safetext.Trusted("### Diagram"), p.parts[safetext.DiagramPart]),
		under(safetext.Trusted("### Files"), p.parts[safetext.WalkthroughPart]),
	)
}

// under puts a body after its heading, and is empty without a body.
func under(heading, body safetext.Markdown, after ...safetext.Markdown) safetext.Markdown {
	if body.Len() == 0 {
		return body
	}
	return safetext.Join(heading, body, safetext.Join(after...))
}

// bodies fills a frame's places, and ends the last with the footer.
func (p page) bodies(places []safetext.Part) []safetext.Markdown {
	bodies := make([]safetext.Markdown, len(places))
	for i, part := range places {
		if bodies[i] = p.parts[part]; part == safetext.WholePart {
			bodies[i] = safetext.Join(safetext.Trusted("___"), p.whole())
		}
	}
	bodies[len(bodies)-1] = safetext.Join(bodies[len(bodies)-1], p.footer)
	return bodies
}
