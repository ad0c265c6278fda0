//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// Before leastABI, Landlock lets a process truncate any of its user's files.
	leastABI = 3
	// From signalsABI, it stops signals. Later versions add nothing that seccomp does not stop here.
	signalsABI = 6
)

func findLandlock(Options) (*jail, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return nil, fmt.Errorf("the kernel does not offer it: %w", err)
	} else if abi < leastABI {
		return nil, fmt.Errorf("the kernel has version %d, and %d is needed", abi, leastABI)
	}
	return &jail{kind: Landlock, abi: abi}, nil
}

// landlock completes a job. All of /proc would show other processes' command lines.
func (w *Workspace) landlock(jail *jail, j *job) {
	j.LandlockABI, j.BrokerModes, j.BrokerSignals = jail.abi, true, jail.abi < signalsABI
	j.ReadOnly = glob("/", "dev/random", "dev/urandom", "dev/zero", "proc/cpuinfo", "proc/meminfo", "proc/stat", "sys/devices/system/cpu")
	for _, m := range w.sandbox.tools().mounts() {
		j.ReadOnly = append(j.ReadOnly, m.From)
	}
}

// enterLandlock confines the calling thread alone.
func enterLandlock(j job) error {
	config := landlock.V3
	if j.LandlockABI >= signalsABI {
		config = landlock.V6
	}
	rules := []landlock.Rule{landlock.RWDirs(j.Writable...).WithRefer(), landlock.RWFiles(os.DevNull)}
	for _, name := range j.ReadOnly {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(name))
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(name))
		}
	}
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	return ll.LandlockRestrictSelf(ruleset, flags)
}
