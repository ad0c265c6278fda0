package reading

import (
	"context"
	"fmt"
	"strings"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/lookup"
	"assay/internal/related"
	"assay/internal/report"
	"assay/internal/safetext"
)

const (
	// contextBytes is the most code from outside the diff that one call gets.
	contextBytes      = 30 << 10
	leastContextBytes = 512
	// pushContextBytes is what even the smallest push to a large change may get.
	pushContextBytes = 4 << 10
	// snippetFrame is the share of the room that is kept for the snippets' headings.
	snippetFrame = 10
	// quickContextFiles keeps a quick reading of a large change quick.
	quickContextFiles = 10
)

// surroundings is the code from outside the diff that one prompt holds.
type surroundings struct {
	text   string
	ranges []report.Range
}

// surround finds a group's context. It takes only the room that the diff leaves, and a
// search that fails costs the command nothing but a note.
func (rd *reading[A]) surround(ctx context.Context, g group) surroundings {
	room := min(rd.extras.contextBytes, rd.layout.diffBytes-g.size())
	if room < leastContextBytes {
		return surroundings{}
	}
	var files []*diff.File
	for _, file := range g.files() {
		// A masked path names no file, and would be given away by the real one.
		if written := rd.written[file]; written.Path == file.Path {
			files = append(files, g.narrow(file, written))
		}
	}
	find := related.Find
	if quick(rd.job) {
		find = related.Enclosing
	}
	snippets, err := find(ctx, rd.job.Code, files, room-room/snippetFrame)
	var s surroundings
	if err == nil {
		s, err = rd.present(ctx, snippets, room)
	}
	if err != nil {
		rd.report.Note("the code around the change could not be looked up, so the model saw the diff alone")
		return surroundings{}
	}
	if rd.job.Code.Partial() {
		rd.report.Note("the search for code around the change passed over some files, which were too large, too many or could not be fetched")
	}
	return s
}

func (rd *reading[A]) present(ctx context.Context, snippets []related.Snippet, room int) (s surroundings, err error) {
	for _, snippet := range snippets {
		if err := rd.learnKeys(ctx, snippet.Path); err != nil {
			return s, err
		}
		text := safetext.Reveal(fmt.Sprintf("%s, lines %d-%d (%s)\n%s\n\n",
			evidence.QuotePath(snippet.Path), snippet.Line, snippet.EndLine, snippet.Why, strings.TrimSuffix(snippet.Text, "\n")))
		if len(s.text)+len(text) <= room {
			s.text, s.ranges = s.text+text, append(s.ranges, report.Range{Path: snippet.Path, Line: snippet.Line, EndLine: snippet.EndLine})
		}
	}
	s.text, err = rd.job.Secrets.Redact(ctx, s.text)
	return s, err
}

// learnKeys shows the masker a file's whole private keys, since some lines from the
// middle of one would not be recognised.
func (rd *reading[A]) learnKeys(ctx context.Context, path string) error {
	if rd.scanned[path] {
		return nil
	}
	whole, err := rd.job.Code.Read(ctx, lookup.Head, path)
	if err == nil && strings.Contains(whole, "PRIVATE KEY") {
		_, err = rd.job.Secrets.Redact(ctx, whole)
	}
	rd.scanned[path] = err == nil
	return err
}
