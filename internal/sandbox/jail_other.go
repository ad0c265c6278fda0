//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"context"
	"fmt"
	"io"
)

// ServeIfChild returns at once: no sandbox starts a child on this system.
func ServeIfChild() {}

func (*Sandbox) chooseJail() (*jail, error) {
	return nil, fmt.Errorf("%w: one needs Linux on amd64 or arm64; set ASSAY_SANDBOX=off to run code that you trust without one", ErrUnavailable)
}

func (*Workspace) runConfined(context.Context, *jail, process, io.Writer, io.Writer) (int, error) {
	return 0, ErrUnavailable
}
