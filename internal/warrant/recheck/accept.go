package recheck

import (
	"strings"

	"assay/internal/warrant"
)

// acceptable is true of what an honest change can be stuck on.
func (c *candidate) acceptable() bool { return c.Alteration != Unchanged || c.unexecuted }

// names gives the short and the full name. The full one comes from the sidecar's path,
// which unlike the artifact's uri no other sidecar can copy.
func (c *candidate) names() []string {
	if c.WarrantID == "" {
		return []string{c.Sidecar}
	}
	return []string{c.ID, strings.TrimSuffix(c.Sidecar, warrant.Suffix) + "#" + c.ID}
}

func (r *run) accept(candidates []*candidate) {
	fits := map[string]int{}
	for _, c := range candidates {
		if c.acceptable() {
			for _, name := range c.names() {
				fits[name]++
			}
		}
	}
	for _, c := range candidates {
		for _, name := range c.names() {
			if !c.acceptable() || fits[name] != 1 || name == "" {
				continue
			}
			if c.AcceptAs == "" {
				c.AcceptAs = name
			}
			if login := r.Accepted[name]; login != "" {
				c.State, c.AcceptedBy, c.Relocated = Accepted, login, false
			}
		}
	}
	for name := range r.Accepted {
		if fits[name] == 0 {
			r.note(NotAccepted, name, "not accepted: only a claim that this change adds, edits or deletes, or that was not executed, can be")
		} else if fits[name] > 1 {
			r.note(NotAccepted, name, "not accepted: it names %d claims; write it as ARTIFACT#ID", fits[name])
		}
	}
}
