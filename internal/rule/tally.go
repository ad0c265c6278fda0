package rule

import (
	"fmt"

	"assay/internal/report"
)

// maxFindings is how many findings of one severity a rule gives for one file.
// Severities are counted apart, so that lesser findings cannot crowd out a blocker.
const maxFindings = 5

// tally keeps the first of one rule's findings in one file, and counts the rest.
type tally struct {
	kept []report.Finding
	// count and last are indexed by the severity's rank.
	count, last [4]int
}

func (t *tally) add(f report.Finding) {
	rank := f.Severity.Rank()
	if t.count[rank]++; t.count[rank] <= maxFindings {
		t.last[rank] = len(t.kept)
		t.kept = append(t.kept, f)
	}
}

func (t *tally) list() []report.Finding {
	for rank, count := range t.count {
		if count > maxFindings {
			t.kept[t.last[rank]].Body += fmt.Sprintf(" The rule found %d more here, not listed.", count-maxFindings)
		}
	}
	return t.kept
}
