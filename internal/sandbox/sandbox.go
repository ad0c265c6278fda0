// Package sandbox runs a repository's own code in a throwaway copy, away from the
// network, the host's files and Assay itself.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Kind is a way of confining a command.
type Kind int

// The zero Kind is the best that the machine has, and is never Off.
const (
	Auto Kind = iota
	Bubblewrap
	Landlock
	Off
)

var kindNames = [...]string{Auto: "auto", Bubblewrap: "bubblewrap", Landlock: "landlock", Off: "off"}

func (k Kind) String() string { return kindNames[k] }

// ParseKind reads a setting. An empty one is Auto.
func ParseKind(text string) (Kind, error) {
	text = strings.TrimSpace(text)
	for kind, name := range kindNames {
		if text == "" || strings.EqualFold(text, name) {
			return Kind(kind), nil
		}
	}
	return Auto, fmt.Errorf("%.40q is not a sandbox; want auto, bubblewrap, landlock or off", text)
}

// Options are the host's choices. None may come from the repository.
type Options struct {
	Kind Kind
	// Env is the host's environment, in which toolchains are sought. It is not passed on.
	Env map[string]string
	// Repository is the original work tree, if there is one. It stays hidden, but for
	// its .venv, and editable installs of it are pointed at the copy.
	Repository string
	// ReadOnly are more absolute paths that a command may read.
	ReadOnly []string
	Limits   Limits
}

// Limits bound all of a command's processes together. A zero field has its default.
type Limits struct {
	MemoryBytes int64
	// Processes counts threads too.
	Processes int
	// DiskBytes bounds each file, and all that is added to the copy and the temp folder.
	DiskBytes int64
	// OutputBytes bounds each of standard output and standard error.
	OutputBytes int
}

func (l Limits) withDefaults() Limits {
	return Limits{
		MemoryBytes: cmp.Or(l.MemoryBytes, 2<<30),
		Processes:   cmp.Or(l.Processes, 1024),
		DiskBytes:   cmp.Or(l.DiskBytes, 2<<30),
		OutputBytes: cmp.Or(l.OutputBytes, 8<<20),
	}
}

// LimitError names the limit at which a command was ended.
type LimitError string

// The limits that a command can pass.
const (
	ErrMemory    LimitError = "memory"
	ErrProcesses LimitError = "processes"
	ErrDisk      LimitError = "disk"
	ErrOutput    LimitError = "output"
)

func (e LimitError) Error() string { return "the command passed the limit on " + string(e) }

// The other reasons for which a command has no exit status.
var (
	ErrUnavailable = errors.New("no sandbox works here")
	ErrNotFound    = errors.New("the program is not on PATH")
	ErrKilled      = errors.New("the command was ended by a signal")
)

// Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	options Options
	tools   func() toolchains
	// jail is nil when the sandbox is off.
	jail func() (*jail, error)
}

// New probes nothing until a command is run.
func New(options Options) *Sandbox {
	options.Limits = options.Limits.withDefaults()
	s := &Sandbox{options: options, tools: sync.OnceValue(func() toolchains { return findToolchains(options) })}
	if options.Kind != Off {
		s.jail = sync.OnceValues(s.chooseJail)
	}
	return s
}

// Kind returns the kind that commands run under, which is never Auto. The error is
// [ErrUnavailable], with the remedy.
func (s *Sandbox) Kind() (Kind, error) {
	if s.jail == nil {
		return Off, nil
	}
	jail, err := s.jail()
	if err != nil {
		return Auto, err
	}
	return jail.kind, nil
}

// jail is a kind of sandbox that has been seen to work here.
type jail struct {
	kind Kind
	// bwrap is bubblewrap's program.
	bwrap string
	// abi is the version of Landlock to use.
	abi int
}
