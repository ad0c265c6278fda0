// Package command says what a command is. Each has a folder below this one, and a row in
// the package all. A command returns a report, and says how to show it; it writes nothing.
package command

import (
	"context"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
)

// Command is one thing that can be asked for.
type Command struct {
	Name slash.Name
	// Takes names the text that it needs, such as "QUESTION". Purpose is one sentence.
	Takes, Purpose string
	// Free is set when it calls no model. Its job then has only Settings, Subject and Request.
	Free bool
	// Light is set when the host's weaker model will do.
	Light bool
	// Run gives a concluded report, in which a failed step is recorded. An error means that
	// there is no report that could safely be shown.
	Run func(ctx context.Context, job Job) (*report.Report, error)
	// Post is pure. It trusts nothing in the report, which may have come from a saved plan.
	Post func(r *report.Report, view View) Post
	// Text is the result for a terminal. The caller makes it safe, and adds the footer.
	Text func(r *report.Report, view View) string
}

// View is what showing a report depends on, besides the report.
type View struct {
	Settings config.Settings
	// Change has been masked. It is nil for a free command, and if it could not be read.
	Change *diff.Change
	// Number is 0 outside a pull request.
	Number int
	// MayEdit covers the description and the title. What may not be written goes in the comment.
	MayEdit, MayLabel, MaySuggest bool
	// ByHand is set where the forge cannot commit a suggestion.
	ByHand bool
	// Footer says what was left out, used and spent. It must end the comment or the description.
	Footer safetext.Markdown
}

// Room is the most characters that a post's comment may have, its footer included.
const Room = forge.MaxBodyLength - 500

// Post is what a report would have written. A field that is zero is no write.
type Post struct {
	Comment safetext.Markdown
	// Persistent replaces the command's last such comment, where there is one.
	Persistent bool
	// Suggestions each hold a Replacement for whole lines of one hunk.
	Suggestions []report.Finding
	// Describe makes the description from the one that stands just before the write. When it
	// gives an error, which is fit to post, the description is left alone.
	Describe func(current string) (safetext.Description, error)
	Title    safetext.Title
	Labels   Labelling
}

// Labelling adds the labels in Chosen, and removes the others in Among.
type Labelling struct{ Chosen, Among []string }
