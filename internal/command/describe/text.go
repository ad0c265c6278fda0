package describe

import (
	"fmt"
	"strings"

	"assay/internal/command"
	"assay/internal/command/labels"
	"assay/internal/report"
	"assay/internal/safetext"
)

// text always has the title, since in a terminal there may be no pull request yet.
func text(r *report.Report, view command.View) string {
	d, options := r.Description, view.Settings.Commands.Describe
	if d == nil {
		return "No description was written.\n"
	}
	var blocks []string
	add := func(wanted bool, heading, margin string, lines ...string) {
		if !wanted || strings.Join(lines, "") == "" {
			return
		}
		for i, line := range lines {
			lines[i] = margin + safetext.TerminalLine(line)
		}
		blocks = append(blocks, heading+strings.Join(lines, "\n")+"\n")
	}
	add(true, "", "", safetext.NewTitle(d.Title).String())
	add(options.Type, "Type: ", "", strings.Join(knownTypes(d.Types), ", "))
	if options.Labels {
		blocks = append(blocks, labels.Text(r, view))
	}
	add(options.Summary && options.Bullets, "", "- ", points(d.Summary)...)
	add(options.Summary && !options.Bullets, "", "", strings.Join(d.Summary, " "))
	var arrows []string
	for _, edge := range d.Diagram {
		arrows = append(arrows, edgeText(edge))
	}
	add(options.Diagram, "Diagram\n", "  ", arrows...)
	for _, g := range groups(r, view.Change) {
		var rows []string
		for _, file := range g.rows {
			rows = append(rows, strings.TrimSpace(fmt.Sprintf("%s: %s  %s", file.name(), file.summary, file.lines)))
		}
		add(options.Walkthrough, g.String()+"\n", "  ", rows...)
	}
	return strings.Join(blocks, "\n")
}
