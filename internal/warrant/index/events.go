package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"
)

const (
	logFile = "events.jsonl"
	// maxLogBytes is the size at which the log drops its older half.
	maxLogBytes = 32 << 20
)

// Event is one thing that happened to a warrant. Its kinds are dorian's.
type Event struct {
	// Seq is its place in the log, from 1.
	Seq       int       `json:"-"`
	At        time.Time `json:"at"`
	Actor     string    `json:"actor,omitempty"`
	Kind      string    `json:"kind"`
	WarrantID string    `json:"warrant_id"`
	ClaimID   string    `json:"claim_id,omitempty"`
	Cause     *Cause    `json:"cause,omitempty"`
}

// Cause says why. Each kind of event sets its own fields.
type Cause struct {
	Changed  []string `json:"changed,omitzero"`
	ClaimIDs []string `json:"claim_ids,omitzero"`
	Depth    int      `json:"depth,omitzero"`
	Detail   *string  `json:"detail,omitzero"`
	From     string   `json:"from,omitzero"`
	To       string   `json:"to,omitzero"`
	Via      string   `json:"via,omitzero"`
}

// header is the log's first line.
type header struct {
	Version int `json:"version"`
	// Dropped counts the lines that have been cut from the log's start.
	Dropped int `json:"dropped"`
}

// Events reads the log, oldest first. It passes over a line that a crash cut short.
func (x *Index) Events() (events []Event, err error) {
	f, err := openFolder(x.top, false)
	var h header
	var lines []byte
	if err == nil {
		defer f.Close()
		h, lines, err = f.readLog()
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	seq := h.Dropped
	for line := range bytes.Lines(lines) {
		seq++
		event := Event{Seq: seq}
		if err := json.Unmarshal(line, &event); err == nil {
			events = append(events, event)
		} else if _, torn := errors.AsType[*json.SyntaxError](err); !torn {
			return nil, damaged(logFile, err)
		}
	}
	return events, nil
}

func (f folder) readLog() (h header, lines []byte, err error) {
	content, err := f.read(logFile)
	if err != nil {
		return h, nil, err
	}
	first, lines, _ := bytes.Cut(content, []byte("\n"))
	if err := json.Unmarshal(first, &h); err != nil {
		return h, nil, damaged(logFile, err)
	} else if h.Version != version {
		return h, nil, otherVersion(logFile, h.Version)
	}
	return h, lines, nil
}

// log appends events. The caller holds the lock.
func (x *Index) log(f folder, events []Event) error {
	if len(events) == 0 {
		return nil
	}
	var lines bytes.Buffer
	encoder, now := json.NewEncoder(&lines), time.Now().UTC().Truncate(time.Second)
	for _, event := range events {
		event.At, event.Actor = now, x.Actor
		if err := encoder.Encode(event); err != nil {
			return err
		}
	}
	switch size, err := f.size(logFile); {
	case errors.Is(err, fs.ErrNotExist):
		return f.rewriteLog(header{Version: version}, lines.Bytes())
	case err != nil:
		return err
	case size > 0:
		if fitted, err := f.appendLog(size, lines.Bytes()); fitted || err != nil {
			return err
		}
	}
	h, old, err := f.readLog()
	if err != nil {
		return err
	}
	if len(old) > 0 && old[len(old)-1] != '\n' {
		old = append(old, '\n')
	}
	return f.rewriteLog(h, append(old, lines.Bytes()...))
}

// appendLog writes nothing if the lines would take the log past its limit.
func (f folder) appendLog(size int64, lines []byte) (fitted bool, err error) {
	file, err := f.OpenFile(logFile, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return false, err
	}
	last := make([]byte, 1)
	if _, err = file.ReadAt(last, size-1); err == nil {
		if last[0] != '\n' {
			lines = append([]byte("\n"), lines...)
		}
		if fitted = size+int64(len(lines)) <= maxLogBytes; fitted {
			_, err = file.Write(lines)
		}
	}
	return fitted, errors.Join(err, file.Close())
}

func (f folder) rewriteLog(h header, lines []byte) error {
	for len(lines) > maxLogBytes/2 {
		_, lines, _ = bytes.Cut(lines, []byte("\n"))
		h.Dropped++
	}
	first, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return f.replace(logFile, append(append(first, '\n'), lines...))
}
