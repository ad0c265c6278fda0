package recheck

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"assay/internal/lazy"
	"assay/internal/warrant"
)

// plainWord matches a name that reads the same once it is shown in a comment, pasted and parsed.
var plainWord = lazy.Regexp(`\A\w[\w./#:-]{0,99}\z`)

// acceptable is true of what an honest change can be stuck on.
func (c *candidate) acceptable() bool { return c.Alteration != Unchanged || c.unexecuted || c.adrift }

// names gives the short name, the full name and a digest. The last two come from the
// sidecar's path, which unlike the artifact's uri no other sidecar can copy.
func (c *candidate) names() []string {
	if !c.acceptable() {
		return nil
	}
	sum := sha256.Sum256([]byte(c.Sidecar + "\x00" + c.WarrantID + "\x00" + c.ID))
	digest := fmt.Sprintf("claim-%x", sum[:16])
	if c.WarrantID == "" {
		return []string{c.Sidecar, digest}
	}
	return []string{c.ID, strings.TrimSuffix(c.Sidecar, warrant.Suffix) + "#" + c.ID, digest}
}

func (r *run) accept(candidates []*candidate) {
	fits := map[string]int{}
	for _, c := range candidates {
		for _, name := range c.names() {
			fits[name]++
		}
	}
	for _, c := range candidates {
		for _, name := range c.names() {
			if fits[name] != 1 || name == "" {
				continue
			}
			if c.AcceptAs == "" && plainWord().MatchString(name) {
				c.AcceptAs = name
			}
			if login := r.Accepted[name]; login != "" {
				c.State, c.AcceptedBy, c.Relocated = Accepted, login, false
			}
		}
	}
	for name := range r.Accepted {
		if fits[name] == 0 {
			r.note(NotAccepted, name, "not accepted: only a claim that this change adds, edits or deletes, or that was not executed or has lost its file, can be")
		} else if fits[name] > 1 {
			r.note(NotAccepted, name, "not accepted: it names %d claims; write it as ARTIFACT#ID", fits[name])
		}
	}
}
