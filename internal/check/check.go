// Package check gives PASS, FAIL or ERROR for one checker of one claim. Its
// subpackages hold the forms of program.
package check

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Spec is a checker as a claim states it.
type Spec struct {
	// Type is C1, C3, C4 or C5.
	Type, Program, Expect string
	Timeout               time.Duration
	// Supports are the read-set entries that the claim rests on.
	Supports []Support
}

// Support is what a file, or some lines of it, held when a claim was sealed.
type Support struct{ ID, URI, Selector, Hash, Version string }

// Form is one kind of program, such as C3's "symbol:".
type Form struct {
	// Name is empty for a type whose programs have no prefix.
	Type, Name string
	Needs      Right
	// Parse is given what follows the name's colon. It reads nothing and is cheap.
	Parse func(operand string, spec Spec) (Program, error)
}

// Right is what a form needs in order to run.
type Right int

// Each right includes those before it.
const (
	Read Right = iota
	RunTests
	RunShell
)

// Program is a parsed checker.
type Program interface {
	// Paths lists the files that it names, as it names them.
	Paths() []string
	// Run stops when ctx ends, which is at the checker's timeout.
	Run(ctx context.Context, in *Snapshot) Result
}

// Set runs the forms that it was given. Its zero Allow executes nothing.
type Set struct {
	Forms []Form
	Allow Right
}

// Parse finds a checker's form, and parses its program.
func (s Set) Parse(spec Spec) (Form, Program, error) {
	name, operand, _ := strings.Cut(spec.Program, ":")
	var names []string
	for _, form := range s.Forms {
		switch {
		case form.Type != spec.Type:
		case form.Name == "":
			program, err := form.Parse(spec.Program, spec)
			return form, program, err
		case form.Name == name:
			program, err := form.Parse(operand, spec)
			return form, program, err
		default:
			names = append(names, form.Name)
		}
	}
	if names == nil {
		return Form{}, nil, fmt.Errorf("unknown checker type %.20q", spec.Type)
	}
	return Form{}, nil, fmt.Errorf("unknown form %.40q; a %s program starts with one of %s", name, spec.Type, strings.Join(names, ", "))
}

// The bounds on a checker's time. A claim's own timeout cannot pass MaxTimeout.
const (
	DefaultTimeout = 30 * time.Second
	MaxTimeout     = 30 * time.Minute
)

// Run runs one checker.
func (s Set) Run(ctx context.Context, in *Snapshot, spec Spec) (result Result) {
	defer func() {
		if crash := recover(); crash != nil {
			result = Errored("checker_crashed: %.200v", crash)
		}
	}()
	form, program, err := s.Parse(spec)
	if err != nil {
		return Errored("bad_program: %v", err)
	}
	if form.Needs > s.Allow {
		return Errored("%s: this run may not execute a %s checker", Blocked, form.Name)
	}

	if spec.Timeout <= 0 {
		spec.Timeout = DefaultTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, min(spec.Timeout, MaxTimeout))
	defer cancel()
	result = program.Run(ctx, in)
	// What was cut short has shown nothing, whatever it concluded.
	if result.Status != Error && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return Errored("timeout")
	} else if result.Status != Error && ctx.Err() != nil {
		return Errored("interrupted")
	}
	return result
}

// Blocked is the code of a checker that was not allowed to execute.
const Blocked = "blocked_by_policy"
