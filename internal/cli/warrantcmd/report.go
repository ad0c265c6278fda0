package warrantcmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/warrant/index"
)

func (a *app) reportCommand() *cobra.Command {
	var since string
	var audit bool
	command := &cobra.Command{
		Use:   "report",
		Short: "Show what has happened to this checkout's warrants",
		Args:  cobra.NoArgs,
		RunE: a.withCatalogue(func(c *catalogue, _ []string) (err error) {
			var cutoff time.Time
			if since != "" || !audit {
				since = cmp.Or(since, "7d")
				if cutoff, err = cutoffOf(since, time.Now()); err != nil {
					return err
				}
			}
			events, err := c.index.Events()
			if err != nil {
				return err
			}
			events = slices.DeleteFunc(events, func(e index.Event) bool { return e.At.Before(cutoff) })
			a.reportFaults(c, OK) // The log is whole, whatever the sidecars hold now.
			if audit {
				return a.showAudit(events)
			}
			return a.showDigest(digest{cutoff, since, c.histories(events)})
		}),
	}
	command.Flags().StringVar(&since, "since", "", "a `window` such as 24h (default 7d, or all with --audit)")
	command.Flags().BoolVar(&audit, "audit", false, "print every event as a line of JSON")
	return command
}

func cutoffOf(window string, now time.Time) (time.Time, error) {
	const maxCount = 100_000
	digits, unit := strings.ToLower(strings.TrimSpace(window)), time.Duration(0)
	if days, ok := strings.CutSuffix(digits, "d"); ok {
		digits, unit = days, 24*time.Hour
	} else if hours, ok := strings.CutSuffix(digits, "h"); ok {
		digits, unit = hours, time.Hour
	}
	count, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || unit == 0 || count > maxCount {
		return time.Time{}, fmt.Errorf("bad since spec %.40q: give up to %d days or hours, as in 7d or 24h", window, maxCount)
	}
	return now.UTC().Truncate(time.Second).Add(-time.Duration(count) * unit), nil
}

// auditLine is dorian's export format.
type auditLine struct {
	Actor     string       `json:"actor"`
	At        time.Time    `json:"at"`
	Cause     *index.Cause `json:"cause"`
	ClaimID   *string      `json:"claim_id"`
	Kind      string       `json:"kind"`
	Schema    string       `json:"schema"`
	Seq       int          `json:"seq"`
	WarrantID string       `json:"warrant_id"`
}

func (a *app) showAudit(events []index.Event) error {
	for _, e := range events {
		if err := a.printJSON(auditLine{e.Actor, e.At, e.Cause, orNull(e.ClaimID), e.Kind, "dorian-audit-v1", e.Seq, e.WarrantID}); err != nil {
			return err
		}
	}
	return nil
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func orElse(text *string, fallback string) string { return *cmp.Or(text, &fallback) }

type digest struct {
	Cutoff   time.Time  `json:"cutoff"`
	Since    string     `json:"since"`
	Warrants []*history `json:"warrants"`
}

type history struct {
	Artifact  *string       `json:"artifact_uri"`
	Events    []digestEvent `json:"events"`
	Standing  string        `json:"trust_state"`
	WarrantID string        `json:"warrant_id"`
}

type digestEvent struct {
	At time.Time `json:"at"`
	// Cause is JSON inside a string, as dorian has it.
	Cause   *string `json:"cause"`
	ClaimID *string `json:"claim_id"`
	Kind    string  `json:"kind"`
}

// histories groups events by warrant, in order of each one's first.
func (c *catalogue) histories(events []index.Event) []*history {
	all, byID := []*history{}, map[string]*history{}
	for _, e := range events {
		h := byID[e.WarrantID]
		if h == nil {
			h = &history{WarrantID: e.WarrantID, Standing: c.standing(e.WarrantID).String()}
			if w := c.byID[e.WarrantID]; w != nil {
				h.Artifact = &w.Artifact.URI
			}
			all, byID[e.WarrantID] = append(all, h), h
		}
		var cause []byte
		if e.Cause != nil {
			cause, _ = json.Marshal(e.Cause) // Strings and numbers always encode.
		}
		h.Events = append(h.Events, digestEvent{e.At, orNull(string(cause)), orNull(e.ClaimID), e.Kind})
	}
	return all
}

func (a *app) showDigest(d digest) error {
	if a.json {
		return a.printJSON(d)
	}
	a.line("events since %s (%s)", d.Cutoff.Format(time.RFC3339), d.Since)
	if len(d.Warrants) == 0 {
		a.line("  (none)")
	}
	for _, h := range d.Warrants {
		a.line("%s [%s] %s", orElse(h.Artifact, "(unindexed)"), h.Standing, abbreviate(h.WarrantID))
		for _, e := range h.Events {
			a.line("  %-14s %-6s %s @ %s", e.Kind, orElse(e.ClaimID, "-"), orElse(e.Cause, ""), e.At.Format(time.RFC3339))
		}
	}
	return nil
}
