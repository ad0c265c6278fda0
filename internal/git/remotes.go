package git

import (
	"context"
	"slices"
	"strings"
)

// RemoteAddresses gives origin's address, or where there is no origin every remote's. One may hold a password.
func (l *Local) RemoteAddresses(ctx context.Context) (addresses []string, err error) {
	output, err := l.user.run(ctx, "remote")
	names := strings.Fields(output)
	if slices.Contains(names, "origin") {
		names = []string{"origin"}
	}
	for i := 0; i < len(names) && err == nil; i++ {
		output, err = l.user.run(ctx, "remote", "get-url", "--", names[i])
		addresses = append(addresses, strings.TrimSpace(output))
	}
	return addresses, err
}
