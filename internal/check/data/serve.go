package data

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	"assay/internal/confine"
)

// serving records that a copy of this program would act as a child.
var serving atomic.Bool

// ServeIfChild reads a table for a parent process and never returns, if this process was
// started for that. Call it first in main, and in a TestMain whose tests read SQLite or Parquet.
func ServeIfChild() {
	serving.Store(true)
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	out := answer{bufio.NewWriterSize(os.Stdout, 64<<10)}
	rows, err := serve(os.Args[2], os.Stdin, out)
	last := cell{kind: countFrame, text: strconv.FormatInt(rows, 10)}
	if known, ok := errors.AsType[fault](err); ok {
		last = cell{kind: faultFrame, text: string(known)}
	} else if err != nil {
		last = cell{kind: faultFrame, text: "reader_failed: " + err.Error()}
	}
	if out.send(last) != nil || out.to.Flush() != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(encoded string, file *os.File, out answer) (rows int64, err error) {
	var ask request
	if err := json.Unmarshal([]byte(encoded), &ask); err != nil {
		return 0, err
	}
	time.AfterFunc(ask.Lifetime, func() { os.Exit(1) })
	debug.SetMemoryLimit(maxChildBytes / 2)
	if err := confine.Self(maxChildBytes); err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	content := io.NewSectionReader(file, 0, info.Size())
	start := make([]byte, len(pointerPrefix))
	if n, _ := content.ReadAt(start, 0); isPointer(start[:n]) {
		return 0, errPointer
	}
	if ask.isSQLite() {
		return readSQLite(content, ask, out)
	}
	return readParquet(content, ask.Column, out)
}
