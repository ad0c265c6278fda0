package warrantcmd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/warrant"
	"assay/internal/warrant/recheck"
)

type warrantStatus struct {
	Artifact    string         `json:"artifact_uri"`
	ClaimStates map[string]int `json:"claim_states"`
	Drifted     []string       `json:"drifted,omitzero"`
	ID          string         `json:"id"`
	Standing    string         `json:"trust_state"`
}

func (a *app) statusCommand() *cobra.Command {
	var checkDrift bool
	command := &cobra.Command{
		Use:   "status [ARTIFACT]",
		Short: "Show each warrant's last known state, without running a checker",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.withCatalogue(func(c *catalogue, args []string) error {
			if len(args) == 1 {
				if err := a.narrow(c, args[0]); err != nil {
					return err
				}
			}
			statuses, worst := c.statuses(checkDrift)
			return cmp.Or(a.showStatuses(statuses), exit(a.reportFaults(c, Status(worst.Exit()))))
		}),
	}
	command.Flags().BoolVar(&checkDrift, "check", false, "also list the artifact and read-set entries whose text has changed")
	return command
}

// narrow keeps one artifact's warrant. It may be named by its sidecar.
func (a *app) narrow(c *catalogue, artifact string) error {
	uri, err := c.uri(artifact)
	if err != nil {
		return err
	}
	c.sidecars = slices.DeleteFunc(c.sidecars, func(s recheck.Sidecar) bool {
		return s.Warrant.Artifact.URI != uri && s.Path != uri && s.Path != uri+warrant.Suffix
	})
	if len(c.sidecars) == 0 {
		a.warn("no warrant for %s", uri)
	}
	return nil
}

func (c *catalogue) statuses(checkDrift bool) (statuses []warrantStatus, worst recheck.Weight) {
	slices.SortFunc(c.sidecars, func(a, b recheck.Sidecar) int {
		return cmp.Or(cmp.Compare(a.Warrant.SealedAt, b.Warrant.SealedAt), cmp.Compare(a.Warrant.ID, b.Warrant.ID))
	})
	statuses, hashes := []warrantStatus{}, map[span]string{}
	for _, sidecar := range c.sidecars {
		w, memory := sidecar.Warrant, c.memory[sidecar.Warrant.ID]
		standing, weight := memory.Fold(w)
		status := warrantStatus{Artifact: w.Artifact.URI, ID: w.ID, Standing: standing.String(), ClaimStates: map[string]int{}}
		for i := range w.Claims {
			status.ClaimStates[memory.State(&w.Claims[i]).String()]++
		}
		if checkDrift {
			status.Drifted = c.drifted(w, hashes)
		}
		statuses, worst = append(statuses, status), max(worst, weight)
	}
	return statuses, worst
}

// span is a file, or some lines of it.
type span struct{ uri, selector string }

// drifted lists what cannot be shown to be as it was sealed.
func (c *catalogue) drifted(w *warrant.Warrant, hashes map[span]string) []string {
	drifted, listed := []string{}, map[span]bool{}
	artifact := warrant.Entry{URI: w.Artifact.URI, Hash: w.Artifact.ContentHash, Scope: warrant.Project}
	for _, entry := range append(slices.Clip(w.ReadSet), artifact) {
		at := span{entry.URI, entry.Selector}
		if entry.Scope != warrant.Project || listed[at] {
			continue
		}
		if _, known := hashes[at]; !known {
			hashes[at], _ = recheck.HashFile(c.snapshot.Files, at.uri, at.selector) // An error gives no hash.
		}
		if hashes[at] == "" || hashes[at] != entry.Hash {
			drifted, listed[at] = append(drifted, strings.TrimSuffix(at.uri+":"+at.selector, ":")), true
		}
	}
	return drifted
}

func (a *app) showStatuses(statuses []warrantStatus) error {
	if a.json {
		return a.printJSON(struct {
			Warrants []warrantStatus `json:"warrants"`
		}{statuses})
	}
	for _, status := range statuses {
		var counts []string
		for _, state := range slices.Sorted(maps.Keys(status.ClaimStates)) {
			counts = append(counts, fmt.Sprintf("%s=%d", state, status.ClaimStates[state]))
		}
		a.line("%-9s %s  %s  %s", status.Standing, status.Artifact, abbreviate(status.ID), strings.Join(counts, " "))
		for _, where := range status.Drifted {
			a.line("  drifted: %s", where)
		}
	}
	return nil
}
