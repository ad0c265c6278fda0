// Package data holds the checkers that read a table from CSV, SQLite or Parquet.
//
// CSV is streamed in this process. The other two are read by a child, because a small
// hostile file can make their libraries take any amount of time or memory.
package data

import (
	"errors"
	"fmt"

	"assay/internal/check"
)

// Forms lists the forms of program that this package runs.
func Forms() []check.Form {
	return []check.Form{
		{Type: "C5", Name: "rowcount", Parse: parseRowCount},
		{Type: "C5", Name: "schema", Parse: parseSchema},
		{Type: "C5", Name: "nullrate", Parse: parseNullRate},
		{Type: "C5", Name: "domain", Parse: parseDomain},
		{Type: "C5", Name: "freshness", Parse: parseFreshness},
		{Type: "C5", Name: "snapshot", Parse: parseSnapshot},
		{Type: "C5", Name: "reconcile", Parse: parseReconcile},
	}
}

// fault is an error whose text is a result's detail: it starts with a code and quotes no cell.
type fault string

func (f fault) Error() string { return string(f) }

func faultf(format string, args ...any) fault { return fault(fmt.Sprintf(format, args...)) }

const errTableMissing fault = "table_missing"

// unread is the result for a table that could not be read.
func unread(name string, err error) check.Result {
	if errors.Is(err, errTableMissing) {
		return check.Failed(check.Place{Path: name}, "%v", err)
	} else if known, ok := errors.AsType[fault](err); ok {
		return check.Errored("%v", known)
	}
	return check.Unreadable(name, err)
}
