package command

import (
	"context"

	"assay/internal/background"
	"assay/internal/budget"
	"assay/internal/check"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/lookup"
	"assay/internal/model"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/syntax"
)

// Policy is a commit that the change's author does not control.
type Policy interface {
	config.Files
	// Prefetch readies files that are about to be read.
	Prefetch(ctx context.Context, paths []string) error
	// Marked returns those of paths to which the commit gives a git attribute.
	Marked(ctx context.Context, attribute string, paths []string) (map[string]bool, error)
}

// Job is everything that one command needs.
type Job struct {
	// Change is masked in place, its paths too.
	Change   *diff.Change
	Subject  report.Subject
	Request  Request
	Policy   Policy
	Settings config.Settings
	Secrets  *secret.Scanner
	// Model is nil when only the rules run, and NoModel then says why. That is a
	// failure unless the host meant it.
	Model     *model.Client
	NoModel   string
	RulesOnly bool
	// BeforeSpend is told the worst case of each round of calls before its first, and can stop it.
	// It may be nil.
	BeforeSpend func(ctx context.Context, worst budget.Ceiling) error
	// Deep adds tools and a second look at each finding. Degraded is a deep review that the
	// gate holds to one pass; it keeps its context.
	Deep, Degraded bool
	// Code searches the two commits.
	Code *lookup.Repo
	// Equip is called once it is certain that a model will be asked. It may be nil.
	Equip func(ctx context.Context) (Equipment, error)
	Equipment
	// Outside gives the part of Equip's result that holds the guides, so that a review can tell
	// whether they have changed since the last. It may be nil.
	Outside func(ctx context.Context) (Equipment, error)
	// Stronger and Second are other readers, which share Model's budget. Either may be nil.
	Stronger, Second *model.Client
	// Checkers execute nothing, and Head is the code that they read. Parser outlines it.
	Checkers   check.Set
	Head, Base *check.Snapshot
	Parser     *syntax.Parser
	// MayPatch is set when the host wants patches, and the grant allows them.
	MayPatch bool
	// AlreadyRead reports whether an earlier run's model read a file's diff as it now is.
	// It is asked once for each file that a model should read, and may be nil.
	AlreadyRead func(*diff.File) bool
	// Unfinished is told of files that may count as reviewed though a step of their reading
	// failed, so that a later run can read them again. It may be nil.
	Unfinished func([]*diff.File)
	// DryRun plans the model's calls and makes none.
	DryRun bool
	// Progress is told how many of the calls known so far have ended. It may be nil.
	Progress func(done, total int)
}

// Equipment is what a model gets from outside the repository's code.
type Equipment struct {
	// Tools is nil unless the review is deep.
	Tools model.Toolbox
	// Guides come from outside the repository: the host's skills, and siblings' files.
	Guides []Guide
	// Issues is nil outside a pull request.
	Issues *background.Issues
	// Background has been masked, and Notes say what is missing from either.
	Background []background.Item
	Notes      []string
}

// Guide is a text that a model is to follow. Name is what the report calls it.
type Guide struct{ Name, Text string }

// Request is what was asked, and where. Nothing in it has been masked.
type Request struct {
	// Text is what followed the command, such as a question.
	Text string
	// Number, Branch and Repo are zero outside a pull request.
	Number       int
	Repo, Branch string
	// Reference is how the forge writes that number, such as "#7".
	Reference string
	// On is the place of a comment on the diff, and Thread what trusted people said there before.
	On     forge.Place
	Thread []forge.Post
}
