package labels

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/safetext"
)

// Field describes an answer's `labels` to a model that is shown the Menu.
//
//go:embed prompts/labels.md
var Field string

const (
	// mostDropped bounds the refused names that a report keeps, and nameBytes each of them.
	mostDropped = 50
	nameBytes   = 100
)

// Menu is the block that offers the labels to a model.
func Menu(allowed []config.Label) reading.Block {
	var lines []string
	for _, label := range allowed {
		lines = append(lines, strings.Join(append([]string{strconv.Quote(label.Name)}, strings.Fields(label.Description)...), " "))
	}
	return reading.Block{Name: "LABELS", Text: strings.Join(lines, "\n")}
}

// Among returns those of allowed that are asked for, whatever the case, in their own spelling
// and order. It also returns the other names, each once.
func Among(allowed, asked []string) (chosen, others []string) {
	key := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	wanted := map[string]bool{}
	for _, name := range asked {
		wanted[key(name)] = true
	}
	take := func(names []string) (taken []string) {
		for _, name := range names {
			if k := key(name); k != "" && wanted[k] {
				taken, wanted[k] = append(taken, name), false
			}
		}
		return taken
	}
	chosen = take(allowed)
	return chosen, take(asked)
}

func names(labels []config.Label) []string {
	var all []string
	for _, label := range labels {
		all = append(all, label.Name)
	}
	return all
}

// Record puts a model's choice in the session's report, and drops what is not allowed.
func Record(s *reading.Session, allowed []config.Label, asked []string) {
	chosen, others := Among(names(allowed), asked)
	s.Report.Labels = chosen
	for _, name := range others[:min(len(others), mostDropped)] {
		s.Report.Dropped = append(s.Report.Dropped, report.Dropped{Title: s.Clean(name, nameBytes), Reason: "not a configured label"})
	}
}

// Apply turns a report's labels into a write. The remark tells of those that are not written.
func Apply(r *report.Report, view command.View) (labelling command.Labelling, remark safetext.Markdown) {
	allowed := names(view.Settings.Commands.Labels)
	chosen, others := Among(allowed, r.Labels)
	if len(others) > 0 {
		remark = safetext.Paragraph(safetext.Text(fmt.Sprintf("Labels left out because they are not configured: %d.", len(others))))
	}
	switch {
	case len(chosen) == 0:
	case !view.MayLabel:
		remark = safetext.Join(safetext.Paragraph(slices.Concat(
			[]safetext.Inline{safetext.Text("Assay may not set labels here. These would fit: ")}, listed(chosen))...), remark)
	case r.Complete():
		labelling = command.Labelling{Chosen: chosen, Among: allowed}
	default:
		// What went unread may be the reason for a label that is there.
		labelling = command.Labelling{Chosen: chosen, Among: chosen}
	}
	return labelling, remark
}

func listed(labels []string) []safetext.Inline {
	var parts []safetext.Inline
	for _, label := range labels {
		parts = append(parts, safetext.Text(", "), safetext.Code(label))
	}
	return parts[1:]
}

// Text is the labels' line in a terminal.
func Text(r *report.Report, view command.View) string {
	chosen, _ := Among(names(view.Settings.Commands.Labels), r.Labels)
	if len(chosen) == 0 {
		return "No label was chosen.\n"
	}
	return "Labels: " + strings.Join(chosen, ", ") + "\n"
}
