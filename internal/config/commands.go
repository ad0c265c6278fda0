package config

import "assay/internal/slash"

// Commands shape what each command says. The host, a repository and a comment may all
// set them, so there is no field for an address, a credential or a ceiling.
type Commands struct {
	// Language is the one to answer in, and empty for English.
	Language string
	// Instructions are the maintainers' further words to one command's model.
	Instructions map[slash.Name]string
	// Labels are all that a command may choose from.
	Labels []Label
	// LegacyMarkers adds the headings and markers that scripts written for PR-Agent look for.
	LegacyMarkers bool

	Review    ReviewOptions
	Describe  DescribeOptions
	Improve   ImproveOptions
	Ask       AskOptions
	AddDocs   AddDocsOptions
	Changelog ChangelogOptions
}

// Label is a label and when it applies.
type Label struct{ Name, Description string }

// ReviewOptions choose a review's sections and their labels.
type ReviewOptions struct {
	Effort, Tests, Security, Tickets bool
	EffortLabel, SecurityLabel       bool
	// TicketFromBranch also takes an issue's number from the branch's name.
	TicketFromBranch bool
}

// DescribeOptions shape a description.
type DescribeOptions struct {
	Type, Summary, Bullets, Diagram, Walkthrough bool
	// Direction is "LR", "TD", or empty to turn downwards beyond DirectionThreshold nodes in a row.
	Direction          string
	DirectionThreshold int
	// FoldAbove is the count of files above which each kind of file is folded.
	FoldAbove int
	// Title and Labels are set too.
	Title, Labels bool
	// Markers replaces only the markers that the author typed.
	Markers bool
	// AsComment leaves the description alone. Persistent edits the last such comment.
	AsComment, Persistent bool
}

// ImproveOptions shape suggestions. Scores run from 0 to 10.
type ImproveOptions struct {
	// Committable posts suggestion blocks in place of the table. InlineFrom, if above 0,
	// posts them beside the table from that score.
	Committable bool
	InlineFrom  int
	// LeastScore drops what is below it. High and Medium are the least scores of those impacts.
	LeastScore, High, Medium int
	ProblemsOnly             bool
	PerCall                  int
	// Persistent edits the last table. PostEmpty posts even when there is nothing to suggest.
	Persistent, PostEmpty bool
}

// AskOptions shape an answer.
type AskOptions struct {
	// History shows the model the thread that the question is in.
	History bool
}

// AddDocsOptions shape suggested documentation.
type AddDocsOptions struct {
	// Style is Python's docstring style. File and Symbol, if set, narrow what is documented.
	Style, File, Symbol string
}

// ChangelogOptions shape a changelog's entry.
type ChangelogOptions struct {
	// Commit offers the entry as a commit, which waits for approval.
	Commit, Link, SkipCI bool
}

// DefaultCommands are in force where nothing is set.
func DefaultCommands() Commands {
	return Commands{
		Labels: []Label{{Name: "Bug fix"}, {Name: "Tests"}, {Name: "Enhancement"}, {Name: "Documentation"}, {Name: "Other"}},
		Review: ReviewOptions{Effort: true, Tests: true, Security: true, Tickets: true, TicketFromBranch: true},
		Describe: DescribeOptions{
			Type: true, Summary: true, Bullets: true, Diagram: true, Walkthrough: true, DirectionThreshold: 5, FoldAbove: 6, Persistent: true,
		},
		Improve:   ImproveOptions{High: 9, Medium: 7, ProblemsOnly: true, PerCall: 3, Persistent: true, PostEmpty: true},
		Ask:       AskOptions{History: true},
		AddDocs:   AddDocsOptions{Style: "Sphinx"},
		Changelog: ChangelogOptions{Link: true, SkipCI: true},
	}
}
