// Package review reads a change with the rules and a model, and returns a report.
// It writes nothing.
package review

import (
	"context"
	_ "embed" // The prompts are files.

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/report"
	"assay/internal/rule"
	"assay/internal/slash"
)

var (
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/evidence.md
	evidencePrompt string
	//go:embed prompts/answer.json
	answerSchema []byte
)

func newTask() reading.Task[answer] {
	return reading.Task[answer]{
		Command: slash.Review, System: systemPrompt + "\n" + evidencePrompt, Schema: answerSchema, Context: true, Check: (*answer).check,
		Closing: "Review the hunks in the DIFF block, and answer with the JSON object.",
	}
}

// Run reviews a change. A step that fails is recorded in the report; an error means
// that there is no report that could safely be shown.
func Run(ctx context.Context, job command.Job) (*report.Report, error) {
	s, err := reading.Begin(ctx, job, slash.Review)
	if err != nil {
		return nil, err
	}
	r := s.Report
	if err := applyRules(ctx, job, s); err != nil {
		return nil, err
	}
	checkProposedSettings(job.Change, r)

	task := newTask()
	task.Second, task.Escalate = job.Second, escalation(job, r)
	parts, err := reading.Read(ctx, s, task)
	if err != nil {
		return nil, err
	}
	if job.Second != nil && (len(parts) > 0 || r.Preview != nil) {
		r.Note(job.Settings.Depth.Second + " gave a second opinion, and the stricter verdict stands")
	}
	if job.Deep && r.Preview != nil {
		r.Note("these are the first calls of a deep review; turns with tools and a second look at each finding may follow, within the ceiling")
	}
	if len(parts) > 0 {
		job.Equipment = s.Equipment()
		if err := collect(ctx, job, parts, r); err != nil {
			return nil, err
		}
	}
	return s.Finish()
}

func applyRules(ctx context.Context, job command.Job, s *reading.Session) error {
	r, repo := s.Report, job.Settings.Repo
	result, err := rule.Check(ctx, rule.Input{Masked: job.Change, Scrubbed: s.Scrubbed, Waivers: repo.Rules, Steers: repo.Steers, Code: job.Code, Secrets: job.Secrets})
	r.Findings, r.Dropped, r.Failures, r.Notes = result.Findings, result.Waived, result.Failures, append(r.Notes, result.Notes...)
	return err
}
