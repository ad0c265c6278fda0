package propose

import (
	"fmt"
	"slices"
	"strings"

	"assay/internal/command/reading"
	"assay/internal/patch"
	"assay/internal/report"
	"assay/internal/safetext"
)

const mostBytes = 200_000

// gather takes findings, the most serious first, while they and their files fit.
func (p *proposal) gather(findings []report.Finding) {
	// At three bytes to a token, this leaves half of the window for the diff and the answer.
	room := min(int(p.job.Settings.Model.ContextTokens)*3/2, mostBytes)
	p.texts = map[string]string{}
	for _, f := range findings[:min(len(findings), patch.MaxEdits)] {
		blocks := []reading.Block{{Name: "FINDING", Text: describe(f)}}
		text, shown := p.texts[f.Path]
		if !shown {
			var err error
			if text, err = p.text(f.Path); err != nil {
				p.note("a finding gets no patch", err)
				continue
			}
			blocks = append(blocks, reading.Block{Name: "FILE", Text: f.Path + "\n" + text})
		}
		size := 0
		for i, block := range blocks {
			if size += len(block.Text); size <= room {
				blocks[i].Text = safetext.Reveal(p.clean.Redact(block.Text))
			}
		}
		if size > room {
			p.note("a finding gets no patch", fmt.Errorf("the model has no room for `%s`", f.Path))
			continue
		}
		room, p.blocks, p.texts[f.Path] = room-size, append(p.blocks, blocks...), text
	}
}

// text gives only a file that a model has read in the review, so nothing that is ignored or withheld.
func (p *proposal) text(name string) (string, error) {
	switch {
	case len(p.texts) == patch.MaxFiles:
		return "", fmt.Errorf("a patch changes at most %d files", patch.MaxFiles)
	case !slices.ContainsFunc(p.report.Coverage, func(c report.Coverage) bool { return c.Path == name && c.Status == report.Reviewed }):
		return "", fmt.Errorf("no model has read `%s`", name)
	}
	return p.guard.Text(patch.Fix, name)
}

func describe(f report.Finding) string {
	var text strings.Builder
	fmt.Fprintf(&text, "A %s in %s: %s\n%s\n", f.Severity, f.Path, f.Title, f.Body)
	if f.Side == report.Base {
		text.WriteString("It is about lines that the change removed.\n")
	}
	for _, line := range f.Excerpt {
		if f.Line <= line.Number && line.Number <= f.EndLine {
			fmt.Fprintf(&text, "%d: %s\n", line.Number, line.Text)
		}
	}
	return text.String()
}
