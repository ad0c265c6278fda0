package describe

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"assay/internal/command"
	"assay/internal/command/labels"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/safetext"
)

var (
	errNoMarkers = errors.New("it has no marker to fill: " +
		"end a line with `pr_agent:type`, `pr_agent:summary`, `pr_agent:diagram` or `pr_agent:walkthrough`, outside any code, link or HTML")
	errNoRoom = fmt.Errorf("its author's text leaves no room within %d characters", forge.MaxBodyLength)
)

func post(r *report.Report, view command.View) command.Post {
	if r.Description == nil {
		return command.Post{Comment: safetext.Join(safetext.Trusted("### No description was written"), view.Footer)}
	}
	options := view.Settings.Commands.Describe
	var p command.Post
	var title safetext.Title
	var remark safetext.Markdown
	if options.Title {
		title = safetext.NewTitle(r.Description.Title)
	}
	if options.Labels {
		p.Labels, remark = labels.Apply(r, view)
	}
	if options.AsComment || !view.MayEdit {
		p.Comment, p.Persistent = comment(r, view, title, remark), options.Persistent
		return p
	}
	if view.Change != nil {
		p.Title = title.Replacing(view.Change.Title)
	}
	p.Comment = remark
	p.Describe = func(current string) (safetext.Description, error) { return splice(r, view, current) }
	return p
}

func comment(r *report.Report, view command.View, title safetext.Title, remark safetext.Markdown) safetext.Markdown {
	suggested := safetext.Paragraph(safetext.Text(title.String()))
	top := safetext.Join(safetext.Trusted("## Description"), under(safetext.Trusted("### Title"), suggested))
	if view.Settings.Commands.LegacyMarkers {
		if suggested.Len() == 0 && view.Change != nil {
			suggested = safetext.Paragraph(safetext.Text(view.Change.Title))
		}
		top = safetext.Join(safetext.Trusted("## Title"), suggested, safetext.Trusted("___"))
	}
	var body safetext.Markdown
	for p := range pages(r, view) {
		if body = safetext.Join(top, p.whole(), remark, p.footer); body.Len() <= command.Room {
			break
		}
	}
	return body
}

// splice puts the longest form that fits beside the author's text.
func splice(r *report.Report, view command.View, current string) (safetext.Description, error) {
	frame, err := frameFor(current, view.Settings.Commands)
	if err != nil {
		return safetext.Description{}, err
	}
	for p := range pages(r, view) {
		if d := frame.Fill(p.bodies(frame.Parts())); utf8.RuneCountInString(d.String()) <= forge.MaxBodyLength {
			return d, nil
		}
	}
	return safetext.Description{}, errNoRoom
}

func frameFor(current string, settings config.Commands) (safetext.Frame, error) {
	if len(current) > utf8.UTFMax*forge.MaxBodyLength {
		return safetext.Frame{}, errNoRoom
	}
	current = takenOver(current)
	if settings.Describe.Markers {
		frame := safetext.ReadLayout(current).Marked()
		if len(frame.Parts()) == 0 {
			return frame, errNoMarkers
		}
		return frame, nil
	}
	if !settings.LegacyMarkers {
		return safetext.ReadLayout(current).Whole(safetext.Markdown{}), nil
	}
	return safetext.ReadLayout(withoutLegacyHeading(current)).Whole(safetext.Trusted(legacyHeading)), nil
}

// takenOver leaves alone what Assay has described, since its section may have PR-Agent's headings.
func takenOver(description string) string {
	if authors := takeOver(description); authors != description && !safetext.ReadLayout(description).Described() {
		return authors
	}
	return description
}

// AuthorsText is a description less all that Assay or PR-Agent wrote in it, the markers that
// ask for that, and the blank space around either. Describing does not change it.
func AuthorsText(description string) string {
	return safetext.ReadLayout(withoutLegacyHeading(takenOver(description))).Marked().AuthorsText()
}
