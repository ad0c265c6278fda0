package audit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"assay/internal/lazy"
)

// Summary describes a log that is intact.
type Summary struct {
	Records, Runs int
	LastHash      string
	// Resumed holds each run of a job log that carries on from records that the
	// job log does not show, because only the run's file has them.
	Resumed []Resumption
}

// Resumption is a place where a chain starts mid-way.
type Resumption struct {
	Line int
	// Seq is the number of the record on that line, and Prev the hash before it.
	Seq  int64
	Prev string
}

// BrokenError is a log that was read and is not intact.
type BrokenError struct {
	// Line is the first at which the fault shows, or 0 when there are no records.
	Line   int
	Reason string
}

func (e *BrokenError) Error() string {
	if e.Line == 0 {
		return e.Reason
	}
	return fmt.Sprintf("line %d %s", e.Line, e.Reason)
}

// Verify checks a log file, or the records in a CI job's log. An error that is
// not a [*BrokenError] means that it could not be read.
func Verify(r io.Reader) (Summary, error) {
	v := verifier{runs: map[string]link{}}
	reader := bufio.NewReader(r)
	for number, more := 1, true; more; number++ {
		line, err := readLine(reader)
		if more = err == nil; !more && !errors.Is(err, io.EOF) {
			return Summary{}, err
		}
		if err := v.take(number, line); err != nil {
			return Summary{}, err
		}
	}
	if v.Records == 0 {
		return Summary{}, &BrokenError{Reason: "no audit records found; give an audit log or a job's log as UTF-8 text, not as an archive"}
	}
	v.Runs, v.LastHash = len(v.runs), v.last.hash
	return v.Summary, nil
}

// readLine drops the rest of a line that is too long to hold a record.
func readLine(reader *bufio.Reader) (string, error) {
	var line strings.Builder
	for {
		part, err := reader.ReadSlice('\n')
		if line.Len() < maxLineBytes+maxLeadBytes {
			line.Write(part)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.TrimPrefix(strings.TrimRight(line.String(), "\r\n"), bom), err
		}
	}
}

const maxLeadBytes = 4 << 10

// jobLogLead matches what may stand before the prefix: the job and step that `gh run view
// --log` adds, a timestamp, and GitLab's stream number. A prefix after anything else is quoted text.
var jobLogLead = lazy.Regexp(`^(?:(?:[^\t]*\t[^\t]*\t\x{FEFF}?)?\d{4}-\d\d-\d\dT[\d:.]+Z (?:[0-9a-f]{2}[OE] )?)?$`)

type verifier struct {
	Summary
	// isFile is decided by the first record. A file holds nothing but records.
	isFile bool
	// firstOther is the first line that was passed over.
	firstOther int
	last       link
	runs       map[string]link
}

func (v *verifier) take(number int, line string) error {
	if line == "" {
		return nil
	}
	if v.Records == 0 && strings.HasPrefix(line, lineStart) {
		if v.isFile = true; v.firstOther != 0 {
			return &BrokenError{v.firstOther, "is not a record"}
		}
	}
	if !v.isFile {
		lead, record, found := strings.Cut(line, mirrorPrefix)
		if !found || !jobLogLead().MatchString(lead) {
			if v.firstOther == 0 {
				v.firstOther = number
			}
			return nil
		}
		line = record
	}

	at, err := unseal(line)
	if err == nil {
		err = v.follow(number, at)
	}
	if err != nil {
		return &BrokenError{number, err.Error()}
	}
	v.Records++
	v.last, v.runs[at.Run] = at, at
	return nil
}

func (v *verifier) follow(number int, at link) error {
	if v.isFile {
		return follows("the log", v.last.Seq, v.last.hash, at.Seq, at.Prev)
	}
	if at.RunSeq == 1 && at.Seq > 1 && at.Prev != v.last.hash {
		v.Resumed = append(v.Resumed, Resumption{Line: number, Seq: at.Seq, Prev: at.Prev})
	}
	before := v.runs[at.Run]
	return follows("its run", before.RunSeq, before.hash, at.RunSeq, at.RunPrev)
}

func follows(chain string, lastSeq int64, lastHash string, seq int64, prev string) error {
	switch {
	case seq > lastSeq+1:
		return fmt.Errorf("holds record %d of %s: record %d was removed or moved", seq, chain, lastSeq+1)
	case seq <= lastSeq:
		return fmt.Errorf("holds record %d of %s after record %d: it was repeated or moved", seq, chain, lastSeq)
	case prev != lastHash:
		return fmt.Errorf("does not follow from record %d of %s: one of the two was rewritten", lastSeq, chain)
	}
	return nil
}
