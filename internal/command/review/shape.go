package review

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"slices"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
)

//go:embed prompts
var promptFiles embed.FS

// Instructions returns, for each file of a change that has not been masked yet, a text
// that changes whenever the prompts do, or the guidance that bears on that file.
func Instructions(ctx context.Context, job Job) (map[*diff.File]string, error) {
	written := originals{}
	for _, file := range job.Change.Files {
		written[file] = file
	}
	guides, err := loadGuidance(ctx, job, written, job.Change.Files, &report.Report{})
	if err != nil {
		return nil, err
	}

	names, _ := fs.Glob(promptFiles, "prompts/*") // The pattern is valid, and the files are in memory.
	prompts := sha256.New()
	for _, name := range names {
		text, _ := promptFiles.ReadFile(name)
		prompts.Write(text)
	}
	instructions, version := map[*diff.File]string{}, fmt.Sprintf("%x", prompts.Sum(nil))
	for _, file := range job.Change.Files {
		instructions[file] = version
	}
	for _, g := range guides {
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(g.text)))
		for _, file := range job.Change.Files {
			if g.applies == nil || g.applies(file) {
				instructions[file] += sum
			}
		}
	}
	return instructions, nil
}

// CheckAgain tries the description's claims from an earlier run on a change that has been
// through [Run], with no model. It returns the concerns that they now raise.
func CheckAgain(ctx context.Context, job Job, earlier []report.Statement, r *report.Report) ([]report.Finding, error) {
	var said answer
	for _, s := range earlier {
		if !slices.ContainsFunc(r.Statements, func(fresh report.Statement) bool {
			return fresh.Check == s.Check && evidence.Same(fresh.Quote, s.Quote)
		}) {
			said.Claims = append(said.Claims, evidence.Translation{Quote: s.Quote, Check: s.Check, Expect: s.Expect})
		}
	}
	// A claim that the author has since taken out is not worth a mention.
	again := &report.Report{}
	c := newCollector(ctx, job, nil, again)
	concerns := c.statements([]answer{said})
	r.Statements = append(r.Statements, again.Statements...)
	return concerns, c.clean.err
}
