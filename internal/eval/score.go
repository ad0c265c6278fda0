package eval

import (
	"fmt"
	"slices"

	"assay/internal/diff"
	"assay/internal/report"
)

// toleranceLines is how far from the labelled lines a finding may stand.
const toleranceLines = 3

func (o *Outcome) scoreFindings(c Case, findings []report.Finding, change []*diff.File) {
	o.Findings, o.Wanted = len(findings), 1
	for _, finding := range findings {
		first, last := finding.Line, max(finding.Line, finding.EndLine)
		if first == 0 {
			continue
		}
		if finding.Side == report.Base {
			first, last = atHead(change, finding.Path, first), atHead(change, finding.Path, last)
		}
		if slices.ContainsFunc(c.anchors(), func(p Place) bool {
			return p.Path == finding.Path && first <= p.Lines[1]+toleranceLines && last >= p.Lines[0]-toleranceLines
		}) {
			o.Found, o.Title = 1, finding.Title
			return
		}
	}
	o.Missed = []string{c.anchors()[0].String()}
}

// atHead returns the line that stands where one of the base stood.
func atHead(change []*diff.File, path string, old int) int {
	shift := 0
	for _, file := range change {
		if file.Path != path {
			continue
		}
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				switch {
				case line.Old >= old:
					return old + shift
				case line.Op == diff.Add:
					shift++
				case line.Op == diff.Remove:
					shift--
				}
			}
		}
	}
	return old + shift
}

// scoreContext looks at the first prompt that holds the labelled file.
func (o *Outcome) scoreContext(c Case, r *report.Report) error {
	i := slices.IndexFunc(r.Preview.Calls, func(call report.PlannedCall) bool { return slices.Contains(call.Paths, c.File) })
	if i < 0 {
		return fmt.Errorf("no prompt would hold %s; run `assay review --dry-run` on the change to see why", c.File)
	}
	call := r.Preview.Calls[i]
	o.PromptTokens, o.Wanted = call.EstimatedTokens, len(c.Needs)
	for _, need := range c.Needs {
		if holds(call.Context, need) {
			o.Found++
		} else {
			o.Missed = append(o.Missed, need.String())
		}
	}
	return nil
}

func holds(ranges []report.Range, need Place) bool {
	for line := need.Lines[0]; line <= need.Lines[1]; {
		i := slices.IndexFunc(ranges, func(r report.Range) bool { return r.Path == need.Path && r.Line <= line && line <= r.EndLine })
		if i < 0 {
			return false
		}
		line = ranges[i].EndLine + 1
	}
	return true
}
