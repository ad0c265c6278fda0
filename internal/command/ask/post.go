package ask

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"assay/internal/command"
	"assay/internal/report"
	"assay/internal/safetext"
)

func post(r *report.Report, view command.View) command.Post {
	answer := cmp.Or(r.Answer, &report.Answer{})
	var warnings []safetext.Markdown
	for _, caveat := range caveats(r, answer) {
		warnings = append(warnings, safetext.Paragraph(safetext.Text(caveat)))
	}
	// Making text safe can lengthen it several times over.
	for limit := 2 * answerBytes; ; limit /= 2 {
		comment := safetext.Join(question(answer, limit), reasoning(answer, limit), safetext.Join(warnings...), view.Footer)
		if comment.Len() <= command.Room || limit == 0 {
			return command.Post{Comment: comment}
		}
	}
}

func question(answer *report.Answer, limit int) safetext.Markdown {
	if answer.Question == "" {
		return safetext.Markdown{}
	}
	title := []safetext.Inline{safetext.Text("Question")}
	if answer.About != nil {
		title = append(title, safetext.Text(" on "), safetext.Code(safetext.Clip(place(*answer.About), pathBytes)))
	}
	return safetext.Join(safetext.Heading(3, title...), safetext.Prose(safetext.Clip(answer.Question, limit)))
}

func reasoning(answer *report.Answer, limit int) safetext.Markdown {
	if answer.Text == "" {
		return safetext.Trusted("### No answer")
	}
	cited := answer.Cited[:min(len(answer.Cited), mostCited)]
	var passages []safetext.Markdown
	for _, p := range cited {
		passages = append(passages, safetext.Paragraph(safetext.Code(safetext.Clip(place(p), pathBytes))),
			safetext.CodeBlock(strings.TrimPrefix(path.Ext(p.Path), "."), safetext.Clip(p.Text, limit/mostCited)))
	}
	return safetext.Join(safetext.Trusted("### Answer"), safetext.Prose(safetext.Clip(answer.Text, limit)),
		safetext.Details("Code that the answer cites, as found in the change", len(cited), safetext.Join(passages...)))
}

func text(r *report.Report, _ command.View) string {
	answer := cmp.Or(r.Answer, &report.Answer{})
	blocks := []string{cmp.Or(answer.Text, "No answer.")}
	for _, p := range answer.Cited {
		blocks = append(blocks, place(p)+"\n    "+strings.ReplaceAll(p.Text, "\n", "\n    "))
	}
	return strings.Join(append(blocks, caveats(r, answer)...), "\n\n") + "\n"
}

func place(p report.Passage) string {
	if p.Side == report.Base {
		return p.Place() + " (before the change)"
	}
	return p.Place()
}

// caveats are what a reader must know before trusting the answer.
func caveats(r *report.Report, answer *report.Answer) (says []string) {
	if answer.Text == "" {
		return nil
	}
	if !r.Complete() {
		says = append(says, "The run did not finish, so this answer may be incomplete.")
	}
	if n := len(r.Dropped); n > 0 {
		says = append(says, fmt.Sprintf("Take care: %d of the model's quotes could not be found in the change.", n))
	}
	if answer.Moved && answer.About != nil && answer.About.Line > 0 {
		says = append(says, "This thread began at an earlier commit, so its lines may have moved.")
	}
	if answer.UnseenImage {
		says = append(says, "The question links to an image. Assay fetches no links, so the model did not see it.")
	}
	return says
}
