package evidence

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"assay/internal/report"
)

// Merge keeps the most serious of the findings that say the same thing about the
// same lines, and returns the others as dropped.
func Merge(findings []report.Finding) (kept []report.Finding, repeats []report.Dropped) {
	type place struct {
		path, where string
		side        report.Side
	}
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })

	seen := map[place][]int{}
	for _, f := range findings {
		at := place{f.Path, f.Where, f.Side}
		if i := slices.IndexFunc(seen[at], func(earlier int) bool { return same(kept[earlier], f) }); i >= 0 {
			earlier := &kept[seen[at][i]]
			earlier.Security = earlier.Security || f.Security
			repeats = append(repeats, report.Dropped{Title: f.Title, Path: f.Path, Reason: "repeats another finding"})
			continue
		}
		seen[at], kept = append(seen[at], len(kept)), append(kept, f)
	}
	return kept, repeats
}

// same asks for overlapping lines and titles that share most of their words, since
// one line can hold two different bugs.
func same(a, b report.Finding) bool {
	if a.EndLine < b.Line || b.EndLine < a.Line {
		return false
	}
	wordsA, wordsB := words(a.Title), words(b.Title)
	shared := 0
	for _, word := range wordsA {
		if _, found := slices.BinarySearch(wordsB, word); found {
			shared++
		}
	}
	return a.Title == b.Title || 3*shared > len(wordsA)+len(wordsB)
}

func words(title string) []string {
	list := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(list)
	return slices.Compact(list)
}
