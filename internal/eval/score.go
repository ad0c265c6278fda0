package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
)

// toleranceLines is how far from the labelled lines a finding may stand.
const toleranceLines = 3

func (o *Outcome) scoreFindings(c Case, findings []report.Finding, change []*diff.File) {
	// A rule finds the same whatever the model.
	findings = slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.Source != report.FromModel })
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

// scoreContext looks at the first prompt that holds most of the labelled lines.
func (o *Outcome) scoreContext(c Case, r *report.Report) error {
	var call *report.PlannedCall
	var shown []report.Range
	best := math.MinInt
	for _, candidate := range r.Preview.Calls {
		if !slices.Contains(candidate.Paths, c.File) {
			continue
		}
		hunks, err := hunksIn(candidate)
		if err != nil {
			return err
		}
		if lines := overlap(hunks, c.anchors()[0]); lines > best {
			call, shown, best = &candidate, slices.Concat(hunks, candidate.Context), lines
		}
	}
	if call == nil {
		return fmt.Errorf("no prompt would hold %s; run `assay review --dry-run` on the change to see why", c.File)
	}
	o.PromptTokens, o.Wanted = call.EstimatedTokens, len(c.Needs)
	for _, need := range c.Needs {
		if holds(shown, need) {
			o.Found++
		} else {
			o.Missed = append(o.Missed, need.String())
		}
	}
	return nil
}

// hunksIn reads a call's hunks back from its prompt, since a large file is split among calls.
func hunksIn(call report.PlannedCall) (ranges []report.Range, err error) {
	for _, path := range call.Paths {
		for _, piece := range strings.Split("\n"+call.Prompt, "\nFile "+evidence.QuotePath(path)+" (")[1:] {
			_, patch, _ := strings.Cut(piece, "\n")
			hunks, _, err := diff.ParseHunks(patch)
			if err != nil {
				return nil, fmt.Errorf("read the prompt's diff of %s: %w", path, err)
			}
			ranges = append(ranges, headRanges(path, hunks)...)
		}
	}
	return ranges, nil
}

func headRanges(path string, hunks []diff.Hunk) (ranges []report.Range) {
	for _, hunk := range hunks {
		r := report.Range{Path: path}
		for _, line := range hunk.Lines {
			r.Line, r.EndLine = cmp.Or(r.Line, line.New), max(r.EndLine, line.New)
		}
		if r.Line > 0 {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// overlap is the most lines of a place that one range holds. Below 0, it counts the lines between them.
func overlap(ranges []report.Range, p Place) int {
	most := math.MinInt + 1
	for _, r := range ranges {
		if r.Path == p.Path {
			most = max(most, min(r.EndLine, p.Lines[1])-max(r.Line, p.Lines[0])+1)
		}
	}
	return most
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
