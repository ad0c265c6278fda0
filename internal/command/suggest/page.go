package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
)

// Page is how one command shows its suggestions.
type Page struct {
	Heading safetext.Markdown
	// Nothing is what to say when a model read the change and offered none.
	Nothing string
	// Columns follow each suggestion's title and place.
	Columns []Column
	// Inline chooses those to put on the diff, where that can be done. Brief then leaves
	// their reasons and edits out of the comment.
	Inline func(report.Suggestion) bool
	Brief  bool
	// Allows, if set, is the command's own test of a suggestion from a saved plan.
	Allows func(report.Suggestion) bool
}

// Column is one fact about each suggestion.
type Column struct {
	Name string
	Of   func(report.Suggestion) string
}

// Post gives the comment, and the suggestions for the diff.
func (p Page) Post(r *report.Report, view command.View) command.Post {
	var post command.Post
	var rows [][]safetext.Inline
	var folds []safetext.Markdown
	shown, files := p.valid(r, view.Change)
	for i, s := range shown {
		inline := view.MaySuggest && len(post.Suggestions) < view.Settings.Publishing.MaxInline && p.Inline(s) &&
			files[s.Path] != nil && inOneHunk(s, files[s.Path]) && fitsBlock(s.Replacement)
		var fold safetext.Markdown
		if inline {
			post.Suggestions = append(post.Suggestions, finding(s))
		}
		if !inline || !p.Brief {
			fold = safetext.Fold(fmt.Sprintf("%d. %s", i+1, title(s)), safetext.Join(safetext.Prose(s.Reason), safetext.CodeBlock("diff", patch(s))))
		}
		rows, folds = append(rows, p.row(i+1, s, inline)), append(folds, fold)
	}

	opening := safetext.Paragraph(safetext.Text(p.opening(r, len(shown), len(post.Suggestions) > 0 && !view.ByHand)))
	first := func(n int) safetext.Markdown {
		var table, cut safetext.Markdown
		if n > 0 {
			table = safetext.Table(p.header(), rows[:n]...)
		}
		if n < len(rows) {
			cut = safetext.Paragraph(safetext.Strong(safetext.Text("Shortened to fit:")), safetext.Text(fmt.Sprintf(" the last %d of %d left out.", len(rows)-n, len(rows))))
		}
		return safetext.Join(p.Heading, opening, table, safetext.Join(folds[:n]...), cut, view.Footer)
	}
	if post.Comment = first(len(rows)); post.Comment.Len() > command.Room {
		post.Comment = first(max(sort.Search(len(rows), func(n int) bool { return first(n).Len() > command.Room })-1, 0))
	}
	return post
}

// fitsBlock reports whether code can be posted as it stands. A block that had to alter it
// to make it safe would commit the alteration.
func fitsBlock(code string) bool {
	lines := strings.Split(safetext.CodeBlock("", code).String(), "\n")
	lines = lines[1 : len(lines)-1]
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, " ")
	}
	return strings.Join(lines, "\n") == strings.TrimSuffix(code, "\n")
}

// Text is the suggestions for a terminal.
func (p Page) Text(r *report.Report, view command.View) string {
	shown, _ := p.valid(r, view.Change)
	blocks := []string{p.opening(r, len(shown), false)}
	for i, s := range shown {
		about := []string{place(s)}
		for _, column := range p.Columns {
			about = append(about, column.Of(s))
		}
		body := strings.Join(about, " · ") + "\n" + s.Reason
		body = strings.TrimSpace(body) + "\n\n" + patch(s)
		blocks = append(blocks, fmt.Sprintf("%d. %s\n   %s", i+1, title(s), strings.NewReplacer("\n\n", "\n\n   ", "\n", "\n   ").Replace(body)))
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// valid checks a report's suggestions again. With no change to check them against, they
// can be shown but not put on the diff.
func (p Page) valid(r *report.Report, change *diff.Change) (kept []report.Suggestion, files map[string]*diff.File) {
	files = map[string]*diff.File{}
	if change != nil {
		for _, file := range change.Files {
			files[file.Path] = file
		}
	}
	all := ranked(r.Suggestions)
	for _, s := range all[:min(len(all), most)] {
		applies := change == nil || files[s.Path] != nil && sound(s, files[s.Path]) == nil
		if applies && !overlaps(s, kept) && (p.Allows == nil || p.Allows(s)) {
			kept = append(kept, s)
		}
	}
	return kept, files
}

// Finished reports whether a model read all that it should have. Only then does a
// lack of suggestions mean that there is nothing to suggest.
func Finished(r *report.Report) bool {
	return r.Complete() && r.Preview == nil && !has(r, report.RulesOnly)
}

func has(r *report.Report, status report.Status) bool {
	return slices.ContainsFunc(r.Coverage, func(c report.Coverage) bool { return c.Status == status })
}

func (p Page) opening(r *report.Report, shown int, committable bool) string {
	var says []string
	if shown > 0 {
		says = append(says, count(shown)+commit(r.Subject)+".")
	}
	if committable {
		says = append(says, "Those marked “on the diff” can be committed there.")
	}
	if lost := len(r.Suggestions) - shown; lost > 0 {
		says = append(says, "Left out, for not applying to the change or for being past the limit: "+count(lost)+".")
	}
	switch {
	case r.Preview != nil:
		says = append(says, "This is a dry run, so no model was asked.")
	case !Finished(r) && shown > 0:
		says = append(says, "The run did not finish, so some of the change was not looked at.")
	case !Finished(r):
		says = append(says, "The run did not finish, so this says nothing about the change.")
	case len(says) > 0:
	case len(r.Dropped) > 0:
		says = append(says, "The model offered "+count(len(r.Dropped))+", but none passed the checks.")
	case !has(r, report.Reviewed):
		says = append(says, "The change has no file that this command reads.")
	default:
		says = append(says, p.Nothing)
	}
	return strings.Join(says, " ")
}

func count(n int) string {
	if n == 1 {
		return "1 suggestion"
	}
	return fmt.Sprintf("%d suggestions", n)
}

// commit names the head, since a comment outlasts it.
func commit(s report.Subject) string {
	const short = 7
	if len(s.Head) < short || s.Uncommitted {
		return ""
	}
	return " for commit `" + s.Head[:short] + "`"
}

func (p Page) header() []safetext.Inline {
	names := []string{"", "Suggestion", "Where"}
	for _, column := range p.Columns {
		names = append(names, column.Name)
	}
	cells := make([]safetext.Inline, len(names))
	for i, name := range names {
		cells[i] = safetext.Text(name)
	}
	return cells
}

func (p Page) row(number int, s report.Suggestion, inline bool) []safetext.Inline {
	label := title(s)
	if inline {
		label += " (on the diff)"
	}
	cells := []safetext.Inline{safetext.Text(strconv.Itoa(number)), safetext.Text(label), safetext.Code(place(s))}
	for _, column := range p.Columns {
		cells = append(cells, safetext.Text(column.Of(s)))
	}
	return cells
}

func title(s report.Suggestion) string {
	return cmp.Or(strings.Join(strings.Fields(s.Title), " "), "Suggested edit")
}

func place(s report.Suggestion) string {
	return report.Passage{Path: s.Path, Line: s.Line, EndLine: s.EndLine}.Place()
}

func patch(s report.Suggestion) string {
	var lines []string
	add := func(sign string, texts []string) {
		for _, text := range texts {
			lines = append(lines, sign+text)
		}
	}
	edit := EditOf(s)
	add(" ", edit.Before)
	add("-", edit.Removed)
	add("+", edit.Added)
	add(" ", edit.After)
	return strings.Join(lines, "\n")
}

func finding(s report.Suggestion) report.Finding {
	f := report.Finding{
		Source: report.FromModel, Severity: report.Concern, Path: s.Path, Side: report.Head, Line: s.Line, EndLine: s.EndLine,
		Title: title(s), Body: s.Reason, Replacement: &s.Replacement, Checked: s.Checked,
	}
	for i, text := range strings.Split(s.Present, "\n") {
		f.Excerpt = append(f.Excerpt, report.ExcerptLine{Number: s.Line + i, Text: text})
	}
	return f
}
