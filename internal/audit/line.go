package audit

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"assay/internal/safetext"
)

const (
	version      = 1
	maxLineBytes = 8 << 20
	// mirrorPrefix marks a record among the other lines of a job log.
	mirrorPrefix = "assay-audit: "
	lineStart    = `{"v":`
	hashKey      = `,"hash":"`
	bom          = "\uFEFF"
)

// link is a record's place in two chains: its file's, and its run's. A job log
// shows only one run's part of a shared file, and is checked by the second.
type link struct {
	Version int    `json:"v"`
	Seq     int64  `json:"seq"`
	Prev    string `json:"prev,omitempty"`
	Run     string `json:"run"`
	RunSeq  int64  `json:"run_seq"`
	RunPrev string `json:"run_prev,omitempty"`

	hash string
}

// seal returns a record's line, without a newline, and its hash. The hash is that of the
// line's own bytes up to the hash field, so checking it needs no list of fields.
func seal(at link, when time.Time, record Record) (line, hash string, err error) {
	encoded, err := json.Marshal(struct {
		link
		Time time.Time `json:"time"`
		Record
	}{at, when.UTC(), record})
	if err != nil {
		return "", "", err
	}
	body := strings.TrimSuffix(safetext.JSON(string(encoded)), "}")
	hash = digest(body)
	if line = body + hashKey + hash + `"}`; len(line) > maxLineBytes {
		return "", "", fmt.Errorf("the record is over %d MiB", maxLineBytes>>20)
	}
	return line, hash, nil
}

// unseal checks one line against its own hash. Its errors follow the words "line N".
func unseal(line string) (link, error) {
	cut := strings.LastIndex(line, hashKey)
	if cut < 0 || !strings.HasSuffix(line, `"}`) {
		return link{}, errors.New("is not a whole record")
	}
	at := link{hash: digest(line[:cut])}
	if line[cut:] != hashKey+at.hash+`"}` {
		return link{}, errors.New("was edited: it does not match its hash")
	}
	if err := json.Unmarshal([]byte(line), &at); err != nil || at.Version < 1 || at.Seq < 1 || at.Run == "" || at.RunSeq < 1 {
		return link{}, errors.New("is not a record that Assay wrote")
	}
	return at, nil
}

func digest(body string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(body))) }
