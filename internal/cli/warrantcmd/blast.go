package warrantcmd

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/warrant"
	"assay/internal/warrant/recheck"
)

type blastHit struct {
	recallJSON
	Standing string `json:"trust_state"`
}

func (a *app) blastCommand() *cobra.Command {
	var maxDepth int
	command := &cobra.Command{
		Use:   "blast (PATH | ID)",
		Short: "List the warrants downstream of a file or a warrant",
		Args:  cobra.ExactArgs(1),
		RunE: a.withCatalogue(func(c *catalogue, args []string) error {
			if maxDepth < 0 {
				return errors.New("--max-depth cannot be negative")
			}
			target, seeds, err := c.seeds(args[0])
			if err != nil {
				return err
			}
			hits := []blastHit{}
			for _, recall := range recheck.NewLineage(c.sidecars).Downstream(seeds, maxDepth) {
				hits = append(hits, blastHit{recallJSON(recall), c.standing(recall.WarrantID).String()})
			}
			return cmp.Or(a.showBlast(target, hits), exit(a.reportFaults(c, OK)))
		}),
	}
	command.Flags().IntVar(&maxDepth, "max-depth", recheck.RecallDepth, "follow at most this `number` of steps")
	return command
}

// seeds gives the warrants that read a path, or the one with an id, which may be cut as status cuts it.
func (c *catalogue) seeds(name string) (target string, seeds []string, err error) {
	if strings.HasPrefix(name, "sha256:") {
		for _, sidecar := range c.sidecars {
			if id := sidecar.Warrant.ID; strings.HasPrefix(id, name) && strings.HasPrefix(name, abbreviate(id)) {
				return id, []string{id}, nil
			}
		}
		return name, []string{name}, nil
	}
	if target, err = c.uri(name); err != nil {
		return "", nil, err
	}
	for _, sidecar := range c.sidecars {
		if slices.ContainsFunc(sidecar.Warrant.ReadSet, func(e warrant.Entry) bool { return e.URI == target }) {
			seeds = append(seeds, sidecar.Warrant.ID)
		}
	}
	return target, seeds, nil
}

func (a *app) showBlast(target string, hits []blastHit) error {
	if a.json {
		return a.printJSON(struct {
			Hits   []blastHit `json:"hits"`
			Target string     `json:"target"`
		}{hits, target})
	}
	if len(hits) == 0 {
		a.line("no downstream warrants")
	}
	for _, hit := range hits {
		a.line("%-9s %s  depth=%d  via %s", hit.Standing, hit.Artifact, hit.Depth, abbreviate(hit.Via))
	}
	return nil
}
