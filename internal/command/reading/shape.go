package reading

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"

	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/report"
)

// Shapes returns, for each file of a change that has not been masked yet, a text that changes
// whenever the task's instructions do, or the guidance that bears on that file.
func Shapes[A any](ctx context.Context, job command.Job, task Task[A]) (map[*diff.File]string, error) {
	if job.Outside != nil {
		// Equip meets the same error, and the report then says so.
		if outside, err := job.Outside(ctx); err == nil {
			job.Guides = outside.Guides
		}
	}
	written := originals{}
	for _, file := range job.Change.Files {
		written[file] = file
	}
	guides, err := loadGuidance(ctx, job, written, job.Change.Files, &report.Report{})
	if err != nil {
		return nil, err
	}

	prompts := fmt.Append(nil, task.System, string(task.Schema), task.Closing, wishes(job.Settings.Commands, task.Command))
	names, _ := fs.Glob(promptFiles, "prompts/*") // The pattern is valid, and the files are in memory.
	for _, name := range names {
		text, _ := promptFiles.ReadFile(name)
		prompts = append(prompts, text...)
	}
	shapes, version := map[*diff.File]string{}, fmt.Sprintf("%x", sha256.Sum256(prompts))
	for _, file := range job.Change.Files {
		shapes[file] = version
	}
	for _, g := range guides {
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(g.text)))
		for _, file := range job.Change.Files {
			if g.applies == nil || g.applies(file) {
				shapes[file] += sum
			}
		}
	}
	return shapes, nil
}
