// Package reading takes a whole change through a model, in as many calls as that needs,
// and accounts for every file.
package reading

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/model"
	"assay/internal/report"
	"assay/internal/safetext"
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
	// Second reads every part too. Escalate hears how each of the first model's calls ended,
	// and gives a model that is to read that part again, or nil. Either may be nil.
	Second   *model.Client
	Escalate func(Outcome[A]) *model.Client
}

// Block is untrusted text under a name in capitals, such as "QUESTION".
type Block struct{ Name, Text string }

// Part is one call's answer, whose text has not been masked, and the files that it read.
type Part[A any] struct {
	Answer A
	Files  []*diff.File
}

// Read asks about every file, riskiest first. With no model, in a dry run, or when every
// call fails, it gives no parts, and the report says why. An error means that the run must stop.
func Read[A any](ctx context.Context, s *Session, task Task[A]) ([]Part[A], error) {
	defer s.tally()
	files, err := s.triage(ctx)
	if err != nil {
		return nil, err
	}
	files = s.sift(files, task.Wants, task.Unwanted)
	if !s.needsModel(files) {
		return nil, nil
	}
	rd, err := prepare(ctx, s, task, files)
	if rd == nil {
		return nil, err
	}
	rd.plan(byRisk(files, s.Report.Findings))
	if s.job.DryRun {
		rd.preview(ctx)
		return nil, nil
	}
	if err := rd.reserve(ctx); err != nil {
		return nil, err
	}
	if err := rd.run(ctx); err != nil {
		return nil, err
	}
	return rd.parts(), nil
}

// Once makes one call that holds the task's blocks and the author's words, but no diff, such
// as to merge parts. If it gives false, the report has the failure, or a dry run's preview.
func Once[A any](ctx context.Context, s *Session, task Task[A]) (answer A, ok bool, err error) {
	defer s.tally()
	task.Context = false
	rd, err := prepare(ctx, s, task, nil)
	if rd == nil {
		return answer, false, err
	}
	if rd.layout.diffBytes < 0 {
		s.Report.Fail("the model's window leaves no room for all that it must read: raise ASSAY_CONTEXT_TOKENS")
		return answer, false, nil
	}
	if rd.queue = []group{{}}; s.job.DryRun {
		rd.preview(ctx)
		return answer, false, nil
	}
	if err := rd.reserve(ctx); err != nil {
		return answer, false, err
	}
	request, _ := rd.layout.request(group{}, surroundings{})
	call, err := s.job.Model.Begin(ctx, request)
	if err == nil {
		rd.layout.everywhere.record(s.Report)
		err = call.Finish(ctx, task.into(&answer))
	}
	if err != nil {
		rd.giveUp(group{}, err)
	}
	return answer, err == nil, ctx.Err()
}

// prepare gathers all that a task's prompts hold besides the diff. It gives nil if no model can be asked.
func prepare[A any](ctx context.Context, s *Session, task Task[A], files []*diff.File) (*reading[A], error) {
	if why := s.equip(ctx); why != "" {
		s.cover(files, report.Unread, "no model could be asked")
		s.Report.Fail(s.words.noModel + why)
		return nil, ctx.Err()
	}
	job, failures := s.job, len(s.Report.Failures)
	if !task.Context {
		job.Code, job.Tools = nil, nil
	}
	guides, err := loadGuidance(ctx, job, s.written, files, s.Report)
	if err != nil {
		return nil, err
	}
	if len(s.Report.Failures) > failures && job.Unfinished != nil {
		job.Unfinished(files)
	}
	f, err := task.frame(job, s.clean)
	if err != nil {
		return nil, err
	}
	return &reading[A]{
		Session: s, task: task, job: job, report: s.Report, layout: newLayout(job, f, guides, job.Settings.Model.ContextTokens),
		scanned: map[string]bool{}, rank: map[*diff.File]int{}, unread: map[*diff.File]string{},
	}, nil
}

func (t Task[A]) frame(job command.Job, clean *Cleaner) (frame, error) {
	var schema bytes.Buffer
	if err := json.Compact(&schema, t.Schema); err != nil {
		return frame{}, fmt.Errorf("the schema of %s: %w", t.Command, err)
	}
	f := frame{
		instructions: instructions(job, t.System) + clean.Redact(wishes(job.Settings.Commands, t.Command)),
		closing:      t.Closing, schema: model.Schema{Name: cmp.Or(string(t.Command), "answer"), JSON: schema.Bytes()},
	}
	for _, block := range t.Blocks {
		f.blocks = append(f.blocks, Block{block.Name, safetext.Reveal(clean.Redact(block.Text))})
	}
	return f, clean.Err()
}

// into decodes an answer, and keeps nothing of one that is refused.
func (t Task[A]) into(answer *A) func(string) error {
	return func(text string) error {
		var got A
		err := model.DecodeJSON(text, &got)
		if err == nil && t.Check != nil {
			err = t.Check(&got)
		}
		if err == nil {
			*answer = got
		}
		return err
	}
}
