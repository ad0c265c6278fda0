package evidence

import (
	"context"
	"io"
	"io/fs"
	"strings"

	"assay/internal/check"
	"assay/internal/report"
	"assay/internal/syntax"
)

// tryForFinding lets no comment contradict a finding, since "TODO: handle 0" handles nothing.
func (c *Checker) tryForFinding(ctx context.Context, e report.Evidence) (result, report.Outcome) {
	got, outcome := c.try(ctx, e)
	form, _, _ := strings.Cut(e.Check, ":")
	if outcome != report.Contradicted || got.gone || form != "string" && form != "regex" || syntax.LanguageOf(got.place.Path) == syntax.Unknown {
		return got, outcome
	}
	outline := c.outlineOf(ctx, c.Head, got.place.Path)
	if outline == nil {
		return doubt("the file's comments could not be told from its code"), report.NotCheckable
	}
	inCode := c.run(ctx, &check.Snapshot{Files: rewritten{c.Head.Files, outline.Code()}, Renamed: c.Head.Renamed}, e.Check)
	switch {
	case inCode.status == check.Error:
		return inCode, report.NotCheckable
	case inCode.status != got.status || inCode.status == check.Pass && mayBeComment(outline, inCode.place):
		return doubt("its result may rest on a comment"), report.NotCheckable
	default:
		return inCode, outcome
	}
}

// mayBeComment reports whether a syntax error could have made a comment there look like code.
func mayBeComment(outline *syntax.Outline, at check.Place) bool {
	sure := outline.CommentsSureUntil
	return sure < len(outline.Text) && at.EndLine >= check.PlaceOf(at.Path, outline.Text, sure, sure).Line
}

// rewritten gives one text for whichever file is read.
type rewritten struct {
	fs.FS
	text string
}

func (r rewritten) Open(name string) (fs.File, error) {
	file, err := r.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return rewrittenFile{file, strings.NewReader(r.text)}, nil
}

type rewrittenFile struct {
	fs.File
	text io.Reader
}

func (f rewrittenFile) Read(p []byte) (int, error) { return f.text.Read(p) }
