package data

import (
	"context"
	"errors"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"assay/internal/check"
)

// The limits on a table. Its length is bound only by time.
const (
	maxCellBytes = 1 << 20
	maxRowBytes  = 1 << 20
	maxColumns   = 16_384
)

var (
	errCellTooLarge   = faultf("table_too_large: a cell is over the limit of %d MiB", maxCellBytes>>20)
	errTooManyColumns = faultf("table_too_large: it has over %d columns", maxColumns)
)

// source is a table as a program names it.
type source struct {
	written, clean string
	// table or query is set for SQLite.
	table, query string
}

// parseSource reads FILE, or DATABASE#TABLE.
func parseSource(name string) (source, error) {
	s := source{written: name}
	if at := strings.LastIndexByte(name, '#'); at >= 0 && isDatabase(name[:at]) {
		s.written, s.table = name[:at], name[at+1:]
	}
	if isDatabase(s.written) && s.table == "" {
		return source{}, errors.New("name one of the database's tables, as in app.sqlite#users")
	}
	var err error
	s.clean, err = check.CleanPath(s.written)
	return s, err
}

func isDatabase(name string) bool {
	return slices.Contains([]string{".sqlite", ".sqlite3", ".db", ".db3"}, strings.ToLower(path.Ext(name)))
}

func (s source) Paths() []string { return []string{s.written} }

type cellKind byte

const (
	nullCell cellKind = iota
	textCell
	integerCell
	realCell
	blobCell
)

// cell is one value, spelled as Python prints it. Its line is 0 outside CSV.
type cell struct {
	kind cellKind
	text string
	line int
}

func (c cell) isNull() bool {
	return c.kind == nullCell || c.kind == textCell && strings.TrimSpace(c.text) == ""
}

func realNumber(n float64) cell {
	size := math.Abs(n)
	if size != 0 && (size < 1e-4 || size >= 1e16) || math.IsNaN(n) {
		return cell{kind: realCell, text: strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(n, 'e', -1, 64)), "+")}
	}
	text := strconv.FormatFloat(n, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return cell{kind: realCell, text: text}
}

// table is what a pass over a source found.
type table struct {
	// name is the file's present path.
	name    string
	columns []string
	rows    int64

	// The rest is for CSV alone.
	headerLine int
	// emptyRows are not among rows, as they may be records of nulls or a spreadsheet's padding.
	emptyRows      int64
	firstEmptyLine int
	// early holds the first few rows, in case one of them is the real header.
	early []earlyRow
}

type earlyRow struct {
	line  int
	cells []string
}

// read passes over a table, and visits each cell of a column if the table has it.
func (s source) read(ctx context.Context, in *check.Snapshot, column string, visit func(cell)) (table, error) {
	t := table{name: in.Locate(s.clean)}
	file, err := in.Open(t.name)
	if err != nil {
		return t, err
	}
	defer file.Close()
	ask := request{Table: s.table, Query: s.query, Column: column}
	switch {
	case ask.isSQLite():
		if err = refuseJournal(in, t.name); err == nil {
			err = t.readInChild(ctx, file, ask, visit)
		}
	case strings.EqualFold(path.Ext(t.name), ".parquet"):
		err = t.readInChild(ctx, file, ask, visit)
	default:
		err = t.readCSV(check.Interruptible(ctx, file), column, visit)
	}
	return t, err
}

func (t table) at(line int) check.Place { return check.Place{Path: t.name, Line: line, EndLine: line} }

// indexOf gives -1 for a column that is absent, and for none.
func indexOf(columns []string, column string) int {
	if column == "" {
		return -1
	}
	return slices.Index(columns, column)
}

// has says whether a column is there. It will not call one absent that seems to be there in another form.
func (t table) has(column string) (bool, error) {
	if slices.Contains(t.columns, column) {
		return true, nil
	}
	folded := foldName(column)
	isAlike := func(name string) bool { return foldName(name) == folded }
	if i := slices.IndexFunc(t.columns, isAlike); i >= 0 {
		return false, faultf("column_ambiguous: column %d is %s but for letter case or spacing; spell them alike", i+1, column)
	}
	for _, row := range t.early {
		if slices.ContainsFunc(row.cells, isAlike) {
			return false, faultf("csv_malformed: the header seems to be on line %d; remove the rows above it", row.line)
		}
	}
	return false, nil
}

func foldName(name string) string {
	words := strings.FieldsFunc(name, func(c rune) bool { return unicode.IsSpace(c) || c == '_' || c == '-' || c == '\uFEFF' })
	return strings.ToLower(strings.Join(words, " "))
}

// eitherWay judges a table with and without its empty rows, and answers only if they make no difference.
func (t table) eitherWay(judge func(emptyRows int64) check.Result) check.Result {
	without := judge(0)
	if t.emptyRows > 0 && judge(t.emptyRows).Status != without.Status {
		return t.undecided()
	}
	return without
}

func (t table) undecided() check.Result {
	return check.Errored("csv_ambiguous: the answer depends on whether empty rows count, the first at line %d; remove them", t.firstEmptyLine)
}
