package evidence

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"assay/internal/check"
	"assay/internal/secret"
	"assay/internal/syntax"
)

// The bounds on what one Checker runs.
const (
	// MostCheckBytes bounds a check's text.
	MostCheckBytes = 1000
	mostRuns       = 200
	timeForOne     = 5 * time.Second
	timeForAll     = 30 * time.Second
)

// Checker runs the checks that a model wrote, and executes nothing whatever Forms
// allows. A check that needs a field which is nil shows nothing. It is not safe for
// concurrent use.
type Checker struct {
	Forms      check.Set
	Head, Base *check.Snapshot
	Parser     *syntax.Parser
	// Hidden marks the files that a model may not learn of, even one bit at a time.
	Hidden func(path string) bool

	runs  int
	spent time.Duration
}

// result is all that is kept of a checker's answer, whose detail may quote any file.
type result struct {
	status check.Status
	// doubt says, in Assay's words alone, why the status is an error.
	doubt string
	// gone is set on a failure for want of the file.
	gone bool
	// paths are the files that the check names, if it ran.
	paths []string
	// place is what decided the result, as nearly as is known.
	place check.Place
	// widened is set on a pass that the form alone would not have given.
	widened bool
}

func doubt(why string) result { return result{doubt: why} }

// Type finds the type of a check that reads and does not execute.
func (c *Checker) Type(program string) (checkerType string, found bool) {
	name, _, _ := strings.Cut(program, ":")
	for _, form := range c.Forms.Forms {
		if form.Name != "" && form.Name == name && form.Needs == check.Read {
			return form.Type, true
		}
	}
	return "", false
}

func (c *Checker) run(ctx context.Context, in *check.Snapshot, program string) result {
	if in == nil {
		return doubt("the code was not at hand")
	}
	checkerType, found := c.Type(program)
	if !found {
		return doubt("it is not a checker that only reads")
	}
	// The prompt spelt these differently from the file, so the check would fail for no reason.
	if strings.Contains(program, secret.Placeholder) || strings.Contains(program, "<U+") {
		return doubt("it is about masked text")
	}
	forms, spec := check.Set{Forms: c.Forms.Forms}, check.Spec{Type: checkerType, Program: program}
	if len(program) > MostCheckBytes {
		return doubt("it is too long")
	}
	form, parsed, err := forms.Parse(spec)
	if err != nil {
		return doubt("it is malformed")
	}
	ctx, done, allowed := c.begin(ctx)
	if !allowed {
		return doubt("the limit on checks was reached")
	}
	defer done()
	if slices.ContainsFunc(parsed.Paths(), func(name string) bool { return !c.visible(in, name) }) {
		return doubt("its file is not open to the model")
	}

	answer := forms.Run(ctx, in, spec)
	got := c.read(ctx, in, form, program, answer)
	got.place = answer.Place
	for _, name := range parsed.Paths() {
		got.paths = append(got.paths, path.Clean(name))
	}
	return got
}

// read takes from a checker's answer what may be kept.
func (c *Checker) read(ctx context.Context, in *check.Snapshot, form check.Form, program string, got check.Result) result {
	switch {
	case got.Status == check.Error:
		return doubt("the checker could not tell")
	case got.Status == check.Fail && got.Detail == "file_gone":
		return result{status: check.Fail, gone: true}
	case got.Status == check.Fail && form.Name == "symbol":
		_, name, _ := strings.Cut(program, "::")
		return c.missingSymbol(ctx, in, got.Place.Path, strings.ReplaceAll(name, "::", "."))
	default:
		return result{status: got.Status}
	}
}

// begin takes one run from the allowance. The caller must call done if it is allowed.
func (c *Checker) begin(ctx context.Context) (_ context.Context, done func(), allowed bool) {
	if c.runs >= mostRuns || c.spent >= timeForAll {
		return ctx, nil, false
	}
	c.runs++
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, timeForOne)
	return ctx, func() {
		cancel()
		c.spent += time.Since(start)
	}, true
}

// Visible reports whether a model may learn of a file at the head.
func (c *Checker) Visible(name string) bool { return c.Head != nil && c.visible(c.Head, name) }

// visible refuses every symlink, since one could lead to a hidden file.
func (c *Checker) visible(in *check.Snapshot, name string) bool {
	name, err := check.CleanPath(name)
	if err != nil {
		return false
	}
	name = in.Locate(name)
	// A SQLite table's name follows its file's.
	file, _, _ := strings.Cut(name, "#")
	for _, name := range slices.Compact([]string{name, file}) {
		if c.Hidden != nil && c.Hidden(name) {
			return false
		}
		for ; name != "."; name = path.Dir(name) {
			info, err := fs.Lstat(in.Files, name)
			if err == nil && info.Mode()&fs.ModeSymlink != 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
				return false
			}
		}
	}
	return true
}

// missingSymbol looks again at a name that the form did not find. A model means "is
// defined", while the form counts only a def or class in Python and in unknown languages.
func (c *Checker) missingSymbol(ctx context.Context, in *check.Snapshot, file, name string) result {
	outline := c.outlineOf(ctx, in, file)
	if outline == nil {
		return doubt("the file's definitions could not be listed")
	}
	if outline.Language == syntax.Python && len(outline.Find(name)) > 0 {
		return result{status: check.Pass, widened: true}
	}
	if slices.ContainsFunc(outline.Imports, func(i syntax.Import) bool {
		return i.Name == name || i.Alias == name || outline.Language == syntax.Python && (i.Name == "*" || i.Name == "" && i.Path == name)
	}) {
		return doubt("the file may import that name")
	}
	return result{status: check.Fail}
}

func (c *Checker) outlineOf(ctx context.Context, in *check.Snapshot, file string) *syntax.Outline {
	text, err := in.Text(file)
	if err != nil || c.Parser == nil {
		return nil
	}
	outline, err := c.Parser.Outline(ctx, syntax.LanguageOf(file), text)
	if err != nil {
		return nil
	}
	return outline
}
