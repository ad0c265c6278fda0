package check

import (
	"fmt"
	"strings"
)

// Status is a checker's answer.
type Status int

// The zero value is Error, which is never read as either of the others.
const (
	// Error means that the checker could not tell.
	Error Status = iota
	// Fail means that the claim is false.
	Fail
	Pass
)

func (s Status) String() string {
	switch s {
	case Pass:
		return "PASS"
	case Fail:
		return "FAIL"
	default:
		return "ERROR"
	}
}

// Result is one checker's answer.
type Result struct {
	Status Status
	// Detail starts with a code such as "symbol_missing". It may name things from the
	// repository, so it is untrusted, but it holds no cell of a table and no setting's value.
	Detail string
	// Relocated is set on a pass that found its subject somewhere new.
	Relocated bool
	// Place is what bore the claim out or contradicted it, as nearly as is known.
	Place Place
}

// Place is some lines of a file. Line is 0 for the whole file.
type Place struct {
	Path          string
	Line, EndLine int
}

// PlaceOf returns the lines of a file's text that hold the bytes from start to end.
func PlaceOf(path, text string, start, end int) Place {
	line := 1 + strings.Count(text[:start], "\n")
	return Place{Path: path, Line: line, EndLine: line + strings.Count(strings.TrimSuffix(text[start:end], "\n"), "\n")}
}

// Passed says that the claim holds.
func Passed(at Place) Result { return Result{Status: Pass, Place: at} }

// Failed says that the claim is false.
func Failed(at Place, format string, args ...any) Result {
	return Result{Status: Fail, Place: at, Detail: fmt.Sprintf(format, args...)}
}

// Errored says that the checker could not tell.
func Errored(format string, args ...any) Result { return Result{Detail: fmt.Sprintf(format, args...)} }
