package audit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// Options says where records go. With neither Path nor Mirror, none is kept.
type Options struct {
	// Path is a file that any number of processes may append to.
	Path string
	// Mirror, such as a CI job's log, gets each line behind "assay-audit: ".
	Mirror io.Writer
	// Mask hides secrets in each string of a record.
	Mask func(string) string
	// Now is the clock, by default [time.Now].
	Now func() time.Time
}

// Log is the record of one run. It is safe for concurrent use.
type Log struct {
	options Options
	run     string

	mu     sync.Mutex
	last   link
	closed bool
}

// Open starts a run's record. It fails at once if the file cannot be continued.
func Open(options Options) (*Log, error) {
	if options.Mask == nil {
		options.Mask = func(text string) string { return text }
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Path != "" {
		if err := prepare(options.Path); err != nil {
			return nil, fmt.Errorf("open the audit log (ASSAY_AUDIT_LOG): %w", err)
		}
	}
	return &Log{options: options, run: rand.Text()}, nil
}

// Append adds a record. When it returns nil, the record is on disk and in the mirror.
func (l *Log) Append(record Record) error {
	if err := l.append(record); err != nil {
		return fmt.Errorf("write the audit record: %w", err)
	}
	return nil
}

func (l *Log) append(record Record) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed:
		return errors.New("the log is closed")
	case !record.Kind.known():
		return fmt.Errorf("unknown kind %q", record.Kind)
	}

	previous := l.last
	var file *lockedFile
	if l.options.Path != "" {
		if file, err = lock(l.options.Path); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		previous = file.last
	}

	next := link{Version: version, Seq: previous.Seq + 1, Prev: previous.hash, Run: l.run, RunSeq: l.last.RunSeq + 1, RunPrev: l.last.hash}
	var line string
	if line, next.hash, err = seal(next, l.options.Now(), record.cleaned(l.options.Mask)); err != nil {
		return err
	}
	if file != nil {
		if err := file.appendLine(line); err != nil {
			return err
		}
	}
	l.last = next
	if l.options.Mirror != nil {
		_, err = io.WriteString(l.options.Mirror, mirrorPrefix+line+"\n")
	}
	return err
}

// Close ends the run's record: a later Append fails.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return nil
}
