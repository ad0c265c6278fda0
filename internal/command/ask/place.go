package ask

import (
	"cmp"
	"fmt"
	"strings"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/safetext"
)

// The bounds on what the model is shown of the place where a question was asked.
const (
	linesAround = 40
	markedBytes = 16_000
	lineBytes   = 400
	mostPosts   = 10
	postBytes   = 1500
)

// fileAt goes by the name that the forge knows, which has not been masked.
func (a asking) fileAt(path string) *diff.File {
	for _, file := range a.job.Change.Files {
		if a.Written(file).Path == path {
			return file
		}
	}
	return nil
}

func passageAt(file *diff.File, on forge.Place) *report.Passage {
	p := &report.Passage{Path: file.Path, Side: report.Head, Line: cmp.Or(on.Line, on.EndLine), EndLine: max(on.Line, on.EndLine)}
	if on.Removed {
		p.Side = report.Base
	}
	return p
}

// lines masks a whole side of a file. Only its hunks were scanned before, and a line
// from the middle of a key would not be recognised alone.
func (a asking) lines(file *diff.File, side report.Side) []string {
	if side == report.Base {
		return diff.SplitLines(a.clean.Redact(file.Old))
	}
	return diff.SplitLines(a.clean.Redact(file.New))
}

// marked shows the lines that were asked about, among their neighbours.
func (a asking) marked(file *diff.File) string {
	about := a.answer.About
	var out strings.Builder
	out.WriteString("File " + evidence.QuotePath(file.Path))
	if about.Line == 0 {
		return out.String() + "\nThe question is about the whole file.\n"
	}
	if about.Side == report.Base {
		out.WriteString(", as it was before the change")
	}
	out.WriteString("\n")
	if a.answer.Moved {
		out.WriteString("The question was asked at an earlier commit, so its lines may have moved or gone.\n")
	}

	lines := a.lines(file, about.Side)
	// Long lines before the marked ones must not crowd those out.
	first := min(about.Line, len(lines)+1)
	for used := 0; first > max(about.Line-linesAround, 1) && used < markedBytes/4; first-- {
		used += min(len(lines[first-2]), lineBytes)
	}
	for n := max(first, 1); n <= min(about.EndLine+linesAround, len(lines)); n++ {
		if out.Len() > markedBytes {
			out.WriteString("The rest is cut.\n")
			break
		}
		mark := ' '
		if about.Line <= n && n <= about.EndLine {
			mark = '>'
		}
		fmt.Fprintf(&out, "%c %d | %s\n", mark, n, safetext.Clip(lines[n-1], lineBytes))
	}
	return out.String()
}

// thread is the latest of what was said there before.
func (a asking) thread() string {
	posts := a.job.Request.Thread
	var said []string
	if earlier := len(posts) - mostPosts; earlier > 0 {
		posts, said = posts[earlier:], append(said, fmt.Sprintf("Earlier comments left out: %d.", earlier))
	}
	for _, post := range posts {
		said = append(said, post.Author.Login+" wrote:\n"+a.Clean(post.Body, postBytes))
	}
	return strings.Join(said, "\n\n")
}
