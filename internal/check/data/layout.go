package data

import (
	"slices"
	"strings"
)

// titleAdvice is for the rows that people add to a sheet, which must not be counted as data.
const titleAdvice = "keep only the data, under one header that names every column"

// misfit says why a record is not a row under the header, if it is not.
func (t *table) misfit(record []string, unnamed []int) string {
	const nameless = "has a value in a column with no name"
	for _, i := range unnamed {
		if i >= len(record) {
			break
		} else if isFilled(record[i]) {
			return nameless
		}
	}
	switch width := len(t.columns); {
	case len(record) > width && slices.ContainsFunc(record[width:], isFilled):
		return nameless
	case width > 1 && len(record) == 1:
		return "has no separator"
	case width > 1 && slices.Equal(record, t.columns):
		return "repeats the header"
	default:
		return ""
	}
}

// isTotal knows the row that a spreadsheet adds under a table: a label, sums and gaps.
func isTotal(record []string) bool {
	label := record[slices.IndexFunc(record, isFilled)]
	label = strings.TrimSuffix(strings.TrimSpace(label), ":")
	isLabel := func(word string) bool { return strings.EqualFold(label, word) }
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, isLabel) && slices.ContainsFunc(record, isBlank)
}

// isUnits knows a row that starts with a gap, and has only words where the next has numbers.
func isUnits(record, next []string) bool {
	for i, text := range record {
		if isFilled(text) && (i == 0 || i >= len(next) || hasDigit(text) || !hasDigit(next[i])) {
			return false
		}
	}
	return true
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
