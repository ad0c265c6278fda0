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
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errEncoding
	case !errors.Is(err, io.EOF):
		return err
	case len(t.early) > 1 && isUnits(t.early[0].cells, t.early[1].cells):
		return faultf("csv_malformed: line %d seems to give units; %s", t.early[0].line, titleAdvice)
	default:
		return nil
	}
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
			return 0, fault("csv_malformed: the first row has one cell and a row below it has more; " + titleAdvice + ", or quote that cell")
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
	for totalLine := 0; ; {
		record, err := rows.next()
		if errors.Is(err, io.EOF) && totalLine > 0 {
			return faultf("csv_malformed: line %d seems to be a total; %s", totalLine, titleAdvice)
		} else if err != nil {
			return err
		}
		if len(t.columns) == 1 {
			// With one column, a blank line is how a null is written.
			t.addEmpty(nextLine, rows.line-nextLine)
			nextLine = rows.line + 1 + strings.Count(record[0], "\n")
		}
		if !slices.ContainsFunc(record, isFilled) {
			if len(record) > 1 || len(t.columns) == 1 {
				t.addEmpty(rows.line, 1)
			}
			continue
		}
		if totalLine = 0; isTotal(record) {
			totalLine = rows.line
		}
		if problem := t.misfit(record, unnamed); problem != "" {
			return faultf("csv_malformed: line %d %s; %s", rows.line, problem, titleAdvice)
		}
		t.addRow(record, rows.line, column, visit)
	}
}

func (t *table) addRow(record []string, line, column int, visit func(cell)) {
	if t.rows++; t.rows <= maxEarlyRows {
		t.early = append(t.early, earlyRow{line, slices.Clone(record)})
	}
	if column >= len(record) {
		visit(cell{line: line})
	} else if column >= 0 {
		visit(cell{kind: textCell, text: record[column], line: line})
	}
}

func (t *table) addEmpty(line, count int) {
	if t.emptyRows == 0 {
		t.firstEmptyLine = line
	}
	t.emptyRows += int64(count)
}
