package data

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"time"
)

// request is what a child is asked to read from the file on its standard input.
type request struct {
	// Table or Query is set for SQLite, and neither for Parquet.
	Table, Query string
	Column       string
	// Lifetime ends a child that has outlived its parent.
	Lifetime time.Duration
}

func (r request) isSQLite() bool { return r.Table != "" || r.Query != "" }

// A child answers in frames of a kind, a length and a text. A kind is a cell's, or one of these.
const (
	columnFrame = iota + blobCell + 1
	// countFrame or faultFrame comes last.
	countFrame
	faultFrame
)

var errCutShort = errors.New("the answer was cut short")

// answer writes a child's frames.
type answer struct{ to *bufio.Writer }

func (a answer) send(c cell) error {
	if len(c.text) > maxCellBytes {
		return errCellTooLarge
	}
	_, _ = a.to.Write(binary.AppendUvarint(append(a.to.AvailableBuffer(), byte(c.kind)), uint64(len(c.text))))
	_, err := a.to.WriteString(c.text) // It repeats any earlier error.
	return err
}

func (a answer) columns(names []string) error {
	for _, name := range names {
		if err := a.send(cell{kind: columnFrame, text: name}); err != nil {
			return err
		}
	}
	return nil
}

// receive reads frames up to the last. It trusts none of their sizes.
func (t *table) receive(from *bufio.Reader, visit func(cell)) error {
	for headerBytes := 0; ; {
		frame, err := readFrame(from)
		if err != nil {
			return errCutShort
		}
		switch frame.kind {
		case columnFrame:
			t.columns, headerBytes = append(t.columns, frame.text), headerBytes+len(frame.text)
			if len(t.columns) > maxColumns || headerBytes > maxRowBytes {
				return errTooManyColumns
			}
		case countFrame:
			t.rows, err = strconv.ParseInt(frame.text, 10, 64)
			return err
		case faultFrame:
			return fault(frame.text)
		default:
			visit(frame)
		}
	}
}

func readFrame(from *bufio.Reader) (cell, error) {
	kind, err := from.ReadByte()
	if err != nil {
		return cell{}, err
	}
	length, err := binary.ReadUvarint(from)
	if err != nil || length > maxCellBytes {
		return cell{}, errCutShort
	}
	text := make([]byte, length)
	_, err = io.ReadFull(from, text)
	return cell{kind: cellKind(kind), text: string(text)}, err
}
