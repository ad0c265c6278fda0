package assess

import (
	"path"
	"slices"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/filekind"
	"assay/internal/report"
)

// securityRules are those whose findings are security concerns.
var securityRules = []string{
	"secret", "privileged-checkout", "script-injection", "unpinned-action", "write-all", "hidden-text", "prompt-injection", "symlink-escape",
}

// Compute decides all that needs no model. Of the report's assessment it keeps only the
// tickets' words, and it marks the security rules' findings. Change is nil if it could not be read.
func Compute(r *report.Report, change *diff.Change, options config.ReviewOptions) {
	var a report.Assessment
	if options.Tickets && r.Assessment != nil {
		a.Tickets = upTo(slices.Clone(r.Assessment.Tickets), mostNamed)
		for i := range a.Tickets {
			conclude(&a.Tickets[i])
		}
	}
	if options.Effort && change != nil {
		a.Effort = effort(toRead(r, change))
	}
	if options.Tests && change != nil {
		a.Tests = tests(change)
	}
	if found := markSecurity(r); options.Security {
		a.Security = &report.Security{Findings: found, Whole: r.Complete() && !slices.ContainsFunc(r.Coverage, func(c report.Coverage) bool {
			return c.Status == report.RulesOnly
		})}
	}

	if r.Assessment = &a; r.Denial != "" {
		r.Assessment = &report.Assessment{}
	}
}

// toRead leaves out what the review skipped, such as a lockfile.
func toRead(r *report.Report, change *diff.Change) *diff.Change {
	skipped := map[string]bool{}
	for _, file := range r.Coverage {
		skipped[file.Path] = file.Status == report.Skipped
	}
	return &diff.Change{Files: slices.DeleteFunc(slices.Clone(change.Files), func(f *diff.File) bool { return skipped[f.Path] })}
}

// A line is one point. A level ends at each of levelEnds.
const pointsPerFile, pointsPerFolder = 10, 20

var levelEnds = [report.MostEffort - 1]int{80, 250, 700, 1600}

func effort(change *diff.Change) *report.Effort {
	folders := map[string]bool{}
	for _, file := range change.Files {
		folders[path.Dir(file.Path)] = true
	}
	added, removed := change.Count()
	e := report.Effort{Lines: added + removed, Files: len(change.Files), Folders: len(folders)}
	passed, _ := slices.BinarySearch(levelEnds[:], e.Lines+pointsPerFile*e.Files+pointsPerFolder*e.Folders)
	e.Level = passed + 1
	return &e
}

func tests(change *diff.Change) *report.Tests {
	var t report.Tests
	for _, file := range change.Files {
		onlyMoved := file.Content == diff.Text && len(file.Hunks) == 0
		if file.Kind != diff.Deleted && !onlyMoved && filekind.IsTest(file.Path) {
			t.Files++
		}
	}
	return &t
}

func markSecurity(r *report.Report) (marked int) {
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Security = f.Security || f.Steering || f.Source == report.FromRule && slices.Contains(securityRules, f.Rule)
		if f.Security {
			marked++
		}
	}
	return marked
}

// conclude bounds a ticket and gives its verdict. It keeps a requirement of each status,
// so the verdict is the same when it is computed again.
func conclude(t *report.Ticket) {
	var met, unmet, open []report.Requirement
	for _, requirement := range t.Requirements {
		switch {
		case requirement.Status == report.Met && requirement.Path != "":
			met = append(met, requirement)
		case requirement.Status == report.Unmet:
			unmet = append(unmet, requirement)
		default:
			open = append(open, report.Requirement{Text: requirement.Text, Status: report.NeedsAHuman})
		}
	}
	switch {
	case len(t.Requirements) == 0:
		t.Verdict = report.NotAssessed
	case len(unmet) > 0 && len(met) > 0:
		t.Verdict = report.PartiallyCompliant
	case len(unmet) > 0:
		t.Verdict = report.NotCompliant
	case len(open) > 0:
		t.Verdict = report.CodeVerified
	default:
		t.Verdict = report.FullyCompliant
	}

	all := len(t.Requirements)
	unmet = upTo(unmet, mostListed-min(len(open), 1)-min(len(met), 1))
	open = upTo(open, mostListed-len(unmet)-min(len(met), 1))
	met = upTo(met, mostListed-len(unmet)-len(open))
	t.Requirements = slices.Concat(unmet, open, met)
	t.Unlisted = max(t.Unlisted, 0) + all - len(t.Requirements)
}

func upTo[T any](items []T, most int) []T { return items[:min(len(items), most)] }
