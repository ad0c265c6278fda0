package publish

import (
	"fmt"

	"assay/internal/command"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/safetext"
	"assay/internal/slash"
)

// Increment plans the comment that `/review -i` adds. Every review reads only what is new,
// so this is just a notice, and the summary still has every finding.
func (p Planner) Increment(r *report.Report, origin Origin) Post {
	read := 0
	for _, file := range r.Coverage {
		if file.Status == report.Reviewed && file.Reason != report.EarlierReason {
			read++
		}
	}
	news := fmt.Sprintf("Files read that are new or changed since the last review: %d.", read)
	if read == 0 && r.Complete() {
		news = "No file has changed since the last review."
	}
	text := safetext.Paragraph(
		safetext.Text(news+" The verdict on "), safetext.Code(fmt.Sprintf("%.7s", r.Subject.Head)), safetext.Text(" is "),
		safetext.Strong(safetext.Text(string(r.Verdict))), safetext.Text(", and Assay's summary comment has every finding."))
	if p.Commands.LegacyMarkers {
		opening, closing := render.LegacyReview(r, true)
		text = safetext.Join(opening, text, closing)
	}
	return Post{Name: slash.Review, Origin: origin, Post: command.Post{Comment: text}}
}
