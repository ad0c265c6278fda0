// Package source holds the checkers that read a file's syntax.
package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"assay/internal/check"
	"assay/internal/syntax"
)

// maxOperandBytes bounds what a program says after its file.
const maxOperandBytes = 64 << 10

// Forms lists the forms of program that this package runs.
func Forms(parser *syntax.Parser) []check.Form {
	form := func(name string, parse func(operand string) (question, error)) check.Form {
		return check.Form{Type: "C3", Name: name, Parse: func(rest string, _ check.Spec) (check.Program, error) {
			name, operand, _ := strings.Cut(rest, "::")
			if operand == "" || len(operand) > maxOperandBytes {
				return nil, fmt.Errorf("want FILE::OPERAND, with an operand of 1 to %d bytes", maxOperandBytes)
			}
			path, err := check.CleanPath(name)
			if err != nil {
				return nil, err
			}
			ask, err := parse(operand)
			if err != nil {
				return nil, err
			}
			return program{parser: parser, name: name, path: path, ask: ask}, nil
		}}
	}
	return []check.Form{
		form("symbol", parseSymbol),
		form("code", parseCode),
		form("py-signature", func(operand string) (question, error) { return parseSignature(operand, true) }),
		form("signature", func(operand string) (question, error) { return parseSignature(operand, false) }),
		form("py-const", func(operand string) (question, error) { return parseConst(operand, true) }),
		form("const", func(operand string) (question, error) { return parseConst(operand, false) }),
	}
}

// question is what a program asks of its file.
type question func(ctx context.Context, f file) check.Result

type program struct {
	parser     *syntax.Parser
	name, path string
	ask        question
}

func (p program) Paths() []string { return []string{p.name} }

func (p program) Run(ctx context.Context, in *check.Snapshot) check.Result {
	path := in.Locate(p.path)
	text, err := in.Text(path)
	if err != nil {
		return check.Unreadable(path, err)
	}
	return p.ask(ctx, file{parser: p.parser, path: path, text: text, language: syntax.LanguageOf(path)})
}

// file is the one that a program names.
type file struct {
	parser     *syntax.Parser
	path, text string
	language   syntax.Language
}

func (f file) outline(ctx context.Context) (*syntax.Outline, error) {
	return f.parser.Outline(ctx, f.language, f.text)
}

func (f file) whole() check.Place { return check.Place{Path: f.path} }

func (f file) at(span syntax.Span) check.Place {
	return check.Place{Path: f.path, Line: span.Line, EndLine: span.EndLine}
}

// unsure is an ERROR that points at its cause.
func (f file) unsure(span syntax.Span, format string, args ...any) check.Result {
	result := check.Errored(format, args...)
	result.Place = f.at(span)
	return result
}

// unparsed is the ERROR for a file that has no outline.
func (f file) unparsed(code string, err error) check.Result {
	if errors.Is(err, syntax.ErrUnsupported) {
		code = "language_unsupported"
	}
	return check.Errored("%s: %s: %v", code, f.path, err)
}

// misparsed is the ERROR for a file whose syntax error is in the way.
func (f file) misparsed(code string, at syntax.Span) check.Result {
	return f.unsure(at, "%s: %s does not parse as %v near line %d", code, f.path, f.language, at.Line)
}

// splitName takes "QUAL::REST" apart.
func splitName(operand, want string) (name, rest string, err error) {
	name, rest, found := strings.Cut(operand, "::")
	if name = strings.TrimSpace(name); !found || name == "" {
		return "", "", fmt.Errorf("want FILE::NAME::%s", want)
	}
	return name, strings.TrimSpace(rest), nil
}

// errNoReading means that what a claim expects is not valid in its file's language.
var errNoReading = errors.New("it does not parse")

// probe outlines a small file made around a piece of a claim, and returns its first
// definition of that name. The piece must not have closed the frame and gone on.
func (f file) probe(ctx context.Context, text string) (*syntax.Definition, error) {
	outline, err := f.parser.Outline(ctx, f.language, text)
	if err != nil {
		return nil, err
	}
	found := outline.Find(probeName)
	if len(outline.Errors) > 0 || len(found) != 1 {
		return nil, errNoReading
	}
	d := found[0]
	// A comma after the value would go on to define a second name.
	if strings.Trim(codeAfter(outline, d.Span), " \n;}") != "" || d.Value.Exists() && strings.Contains(codeAfter(outline, d.Value.Span()), ",") {
		return nil, errNoReading
	}
	return d, nil
}

// codeAfter counts characters, since blanking a comment can change its length in bytes.
func codeAfter(outline *syntax.Outline, span syntax.Span) string {
	return string([]rune(outline.Code())[utf8.RuneCountInString(outline.Text[:span.End]):])
}

// probeName is a valid constant, and a valid function, in every language.
const probeName = "AssayProbe"

// badProbe is the ERROR for a piece of a claim that could not be read.
func (f file) badProbe(err error, what, piece string) check.Result {
	if errors.Is(err, errNoReading) {
		return check.Errored("bad_program: %.80q is not %s in %v", piece, what, f.language)
	}
	return f.unparsed("target_unparseable", err)
}
