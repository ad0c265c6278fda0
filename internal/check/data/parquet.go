package data

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// errParquet stands for all of the library's errors, which may quote the file.
const errParquet fault = "parquet_malformed: the file is damaged, encrypted or not Parquet"

// readParquet reads the footer, and then only the pages of one column.
func readParquet(content *io.SectionReader, column string, out answer) (rows int64, err error) {
	defer func() {
		if crash := recover(); crash != nil {
			err = errParquet
		}
	}()
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return 0, errParquet
	}
	for _, group := range file.RowGroups() {
		if rows += group.NumRows(); group.NumRows() < 0 || rows < 0 {
			return 0, errParquet
		}
	}
	columns := file.Root().Columns()
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name()
	}
	if err := out.columns(names); err != nil {
		return 0, err
	}
	if i := indexOf(names, column); i >= 0 {
		err = sendParquetColumn(file, columns[i], out)
	}
	return rows, err
}

func sendParquetColumn(file *parquet.File, column *parquet.Column, out answer) error {
	if !column.Leaf() || column.Repeated() {
		return faultf("column_unsupported: %.80s holds lists or records", column.Name())
	}
	spell := speller(column.Type())
	if spell == nil {
		return faultf("column_unsupported: %.80s has the type %v", column.Name(), column.Type())
	}
	for _, group := range file.RowGroups() {
		left := group.NumRows()
		values := parquet.NewColumnChunkValueReader(group.ColumnChunks()[column.Index()])
		batch := make([]parquet.Value, 256)
		for ended := left == 0; !ended; {
			n, err := values.ReadValues(batch)
			left, ended = left-int64(n), errors.Is(err, io.EOF)
			if err != nil && !ended || left < 0 || ended && left > 0 {
				return errParquet
			}
			if err := sendValues(batch[:n], spell, out); err != nil {
				return err
			}
		}
		values.Close()
	}
	return nil
}

func sendValues(values []parquet.Value, spell func(parquet.Value) cell, out answer) error {
	for _, value := range values {
		var c cell
		if !value.IsNull() {
			c = spell(value)
		}
		if err := out.send(c); err != nil {
			return err
		}
	}
	return nil
}
