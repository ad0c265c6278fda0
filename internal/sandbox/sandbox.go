// Package sandbox runs a repository's own code in a throwaway copy, away from the
// network, the host's files and Assay itself.
package sandbox

import (
	"fmt"
	"strings"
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

// Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	options Options
}

// New probes nothing until a command is run.
func New(options Options) *Sandbox { return &Sandbox{options: options} }

// ServeIfChild returns at once, unless a [Sandbox] started this process.
func ServeIfChild() {}
