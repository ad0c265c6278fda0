package data

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"assay/internal/check"
)

const (
	// csvBufferBytes is also how much is looked at to find the separator.
	csvBufferBytes = 64 << 10
	maxEarlyRows   = 5
	separators     = ",;\t|"
	titleAdvice    = "remove any title, note or total, so that the header comes first and names every column"
)

// csvRows reads records, each within maxRowBytes.
type csvRows struct {
	records *csv.Reader
	// input runs out when a record is too long.
	input *io.LimitedReader
	// line is where the last record began.
	line int
}

func (t *table) readCSV(file io.Reader, column string, visit func(cell)) error {
	rows, err := openCSV(file)
	if err == nil {
		err = t.readHeader(rows)
	}
	if err == nil {
		err = t.readRows(rows, indexOf(t.columns, column), visit)
	}
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return errEncoding
	} else if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

const errEncoding fault = "csv_encoding: it is not UTF-8, nor UTF-16 with a byte-order mark; save it as CSV UTF-8"

func openCSV(file io.Reader) (*csvRows, error) {
	input := &io.LimitedReader{R: transform.NewReader(check.Decoded(file), encoding.UTF8Validator), N: maxRowBytes}
	text := bufio.NewReaderSize(input, csvBufferBytes)
	start, err := text.Peek(csvBufferBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case slices.Contains(start, 0):
		return nil, errEncoding
	case isPointer(start):
		return nil, errPointer
	}
	rows := &csvRows{records: csv.NewReader(text), input: input}
	rows.records.FieldsPerRecord, rows.records.ReuseRecord = -1, true

	first, _, _ := strings.Cut(string(start), "\n")
	if declared, ok := strings.CutPrefix(strings.ToLower(strings.Trim(first, `"`)), "sep="); ok && len(declared) == 1 {
		_, err = rows.next()
		rows.records.Comma = rune(declared[0])
		return rows, err
	}
	rows.records.Comma, err = findSeparator(string(start))
	return rows, err
}

// findSeparator takes the one that the header uses outside quotes.
func findSeparator(start string) (rune, error) {
	header, rest := separatorsOfLine(start)
	if header != "|" {
		header = strings.ReplaceAll(header, "|", "")
	}
	if len(header) > 1 {
		return 0, fault("csv_ambiguous: the first row has more than one kind of separator; " + titleAdvice + ", or start the file with a line such as sep=;")
	} else if header != "" {
		return rune(header[0]), nil
	}
	for range maxEarlyRows {
		var below string
		if below, rest = separatorsOfLine(rest); below != "" {
			return 0, fault("csv_malformed: the first row has one cell and a row below it has more; " + titleAdvice)
		}
	}
	return ',', nil
}

// separatorsOfLine lists the kinds of separator in the first record that is not blank.
func separatorsOfLine(text string) (found, rest string) {
	text = strings.TrimLeft(text, "\n")
	quoted := false
	for i, c := range text {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '\n':
			return found, text[i:]
		case strings.ContainsRune(separators, c) && !strings.ContainsRune(found, c):
			found += string(c)
		}
	}
	return found, ""
}

func (r *csvRows) next() ([]string, error) {
	r.input.N = maxRowBytes + csvBufferBytes
	offset := r.records.InputOffset()
	record, err := r.records.Read()
	if r.input.N == 0 || r.records.InputOffset()-offset > maxRowBytes {
		return nil, faultf("table_too_large: the row after line %d is over the limit of %d MiB, or has a quote that is not closed", r.line, maxRowBytes>>20)
	}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, faultf("csv_malformed: line %d has a stray or unclosed quote; quote the whole cell, and double each quote inside it", syntax.StartLine)
	} else if err != nil {
		return nil, err
	}
	if r.line, _ = r.records.FieldPos(0); len(record) > maxColumns {
		return nil, errTooManyColumns
	}
	return record, nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func isFilled(text string) bool { return !isBlank(text) }

func (t *table) readHeader(rows *csvRows) error {
	for {
		record, err := rows.next()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(record, isFilled) {
			t.columns, t.headerLine = slices.Clone(record), rows.line
			return nil
		}
	}
}

func (t *table) readRows(rows *csvRows, column int, visit func(cell)) error {
	// The first column may lack a name, as a data frame's index does.
	var unnamed []int
	for i, name := range t.columns {
		if i > 0 && isBlank(name) {
			unnamed = append(unnamed, i)
		}
	}
	nextLine := t.headerLine + 1 + strings.Count(t.columns[0], "\n")
	for {
		record, err := rows.next()
		if err != nil {
			return err
		}
		if len(t.columns) == 1 {
			// With one column, a blank line is how a null is written.
			t.addEmpty(nextLine, rows.line-nextLine)
			nextLine = rows.line + 1 + strings.Count(record[0], "\n")
		}
		if !slices.ContainsFunc(record, isFilled) {
			t.addEmpty(rows.line, 1)
			continue
		}
		if problem := t.misfit(record, unnamed); problem != "" {
			return faultf("csv_malformed: line %d %s; %s", rows.line, problem, titleAdvice)
		}
		if t.rows++; t.rows <= maxEarlyRows {
			t.early = append(t.early, earlyRow{rows.line, slices.Clone(record)})
		}
		if column >= len(record) {
			visit(cell{line: rows.line})
		} else if column >= 0 {
			visit(cell{kind: textCell, text: record[column], line: rows.line})
		}
	}
}

func (t *table) addEmpty(line, count int) {
	if t.emptyRows == 0 {
		t.firstEmptyLine = line
	}
	t.emptyRows += int64(count)
}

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
