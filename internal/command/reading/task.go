// Package reading takes a whole change through a model, in as many calls as that needs,
// and accounts for every file.
package reading

import (
	"context"

	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/slash"
)

// Task is what a command asks of a model. A is the type that an answer is decoded into.
type Task[A any] struct {
	// Command chooses the maintainers' further instructions.
	Command slash.Name
	// System holds the command's own instructions. Those about marks, blocks, the diff's
	// layout, guidance and the language are added to it.
	System string
	// Schema is the answer's, fit for strict mode. Closing is the prompt's last sentence.
	Schema  []byte
	Closing string
	// Blocks are further untrusted text for every call. They are masked here.
	Blocks []Block
	// Wants, if set, narrows the files that the model reads. The others are accounted for as skipped, for the reason Unwanted.
	Wants    func(*diff.File) bool
	Unwanted string
	// Context adds related code, and the tools where the job has them.
	Context bool
	// Check's error, which goes back to the model, refuses an answer. It may be nil.
	Check func(*A) error
}

// Block is untrusted text under a name in capitals, such as "QUESTION".
type Block struct{ Name, Text string }

// Part is one call's answer, whose text has not been masked, and the files that it read.
type Part[A any] struct {
	Answer A
	Files  []*diff.File
}

// Session is one command's reading of a change.
type Session struct {
	// Report has the subject, and gains coverage, guidance, failures, notes and a dry run's preview.
	Report *report.Report
}

// Begin masks the job's change in place. An error means that nothing may be shown.
func Begin(ctx context.Context, job command.Job, name slash.Name) (*Session, error) { panic("pending") }

// Read asks about every file, riskiest first. With no model, in a dry run, or when every
// call fails, it gives no parts, and the report says why. An error means that the run must stop.
func Read[A any](ctx context.Context, s *Session, task Task[A]) ([]Part[A], error) { panic("pending") }

// Once makes one call that holds the task's blocks and the author's words, but no diff, such
// as to merge parts. If it gives false, the report has the failure.
func Once[A any](ctx context.Context, s *Session, task Task[A]) (answer A, ok bool, err error) {
	panic("pending")
}

// Clean masks a model's text, and cuts it to limit bytes. What cannot be scanned is withheld.
func (s *Session) Clean(text string, limit int) string { panic("pending") }

// Written returns a masked file as its author wrote it. That is for deciding, and is never shown.
func (s *Session) Written(file *diff.File) *diff.File { panic("pending") }

// Finish counts what the session spent, and concludes its report.
func (s *Session) Finish() (*report.Report, error) { panic("pending") }
