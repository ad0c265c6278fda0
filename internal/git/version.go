package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Version returns the installed git's version. The error is a [UsageError] if there is none, or it is too old.
func Version(ctx context.Context) (string, error) {
	output, err := runner{env: baseEnv()}.run(ctx, "version")
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(strings.TrimSpace(output), "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("cannot read git's version from %.60q", version)
	}
	if slices.Compare([]int{major, minor}, []int{2, 32}) < 0 {
		return "", usagef("git %.60s is too old; install git 2.32 or later", version)
	}
	return version, nil
}
